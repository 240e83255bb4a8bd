import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { CommandArguments, HostMessage, ViewCommand, ViewMessage, ViewSessionCommand } from '../src/protocol/view';

type Kept = Record<string, unknown>;

declare function acquireVsCodeApi(): {
  postMessage(message: ViewMessage): void;
  getState(): Kept | undefined;
  setState(state: Kept): void;
};

const api = acquireVsCodeApi();

export const post = (message: ViewMessage) => api.postMessage(message);
export const tell = (command: ViewSessionCommand) => post({ type: 'session', command });
export const run = (command: ViewCommand, args?: CommandArguments) => post({ type: 'run', command, args });
export const openFile = (path: string, line?: number) => post({ type: 'open-file', path, line });

/** For a control that its own command removes: the focus moves to the message box. */
export function tellAndLeave(command: ViewSessionCommand): void {
  tell(command);
  document.getElementById('message')?.focus();
}

export function useHostMessages(listener: (message: HostMessage) => void): void {
  const latest = useRef(listener);
  latest.current = listener;
  useLayoutEffect(() => {
    const receive = (event: MessageEvent<HostMessage>) => {
      if (event.origin === window.origin) latest.current(event.data);
    };
    window.addEventListener('message', receive);
    return () => window.removeEventListener('message', receive);
  }, []);
}

/** VS Code hands this back when it rebuilds the webview. */
export function keep(key: string, value: unknown): void {
  api.setState({ ...api.getState(), [key]: value });
}

const MAX_KEPT_FIELDS = 20;

/** State for something half typed, which outlives both its component and the webview. */
export function useKept<T>(key: string, initial: T): [T, (value: T) => void] {
  const fields = () => (api.getState()?.fields ?? []) as [string, T][];
  const [value, setValue] = useState(() => fields().find(([name]) => name === key)?.[1] ?? initial);
  const change = (next: T) => {
    setValue(next);
    keep('fields', [...fields().filter(([name]) => name !== key), [key, next]].slice(-MAX_KEPT_FIELDS));
  };
  return [value, change];
}

type Unsent = { id: string; sessionId: unknown; text: string }[];
const unsent = () => (api.getState()?.unsent ?? []) as Unsent;

/** Records words typed into a request's card or a queued message. Empty text says that they were sent or discarded. */
export function keepUnsent(id: string, text: string): void {
  const others = unsent().filter((other) => other.id !== id);
  keep('unsent', text.trim() ? [...others, { id, sessionId: api.getState()?.sessionId, text }] : others);
}

/** Moves unsent words to the message box once their card or queued message is gone, as after Stop or a reload. */
export function giveBackUnsent(sessionId: string, present: string[]): void {
  for (const typed of unsent()) {
    if (typed.sessionId !== sessionId || present.includes(typed.id)) continue;
    keepUnsent(typed.id, '');
    post({ type: 'give-back', text: typed.text });
  }
}

export function useWindowFocus(listener: () => void): void {
  useEffect(() => {
    window.addEventListener('focus', listener);
    return () => window.removeEventListener('focus', listener);
  }, [listener]);
}
