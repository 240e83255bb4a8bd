import type * as vscode from 'vscode';
import type { PersonRequest } from '../../protocol/requests';

export interface NativePrompt {
  /** Cancelled once the request is answered anywhere or stopped. It closes the request's quick picks. */
  settled: vscode.CancellationToken;
  root: string;
  /** The session's title, where it is not the one in focus. */
  otherSession?: string;
  /** Tells whether this click on a button is the second half of a double click on another notification. */
  isStrayClick(button: string): boolean;
  showInChat(): unknown;
  showDiff(): Thenable<unknown>;
}

export function askerOf({ agent, task }: PersonRequest, { otherSession }: NativePrompt): string {
  const who = task ? `The subagent ${agent} ("${task}")` : `The ${agent} agent`;
  return otherSession ? `${who} in "${otherSession}"` : who;
}

const DOUBLE_CLICK_MS = 700;

/**
 * When a notification is answered, the next one moves under the pointer. A click that follows at once is ignored if it
 * repeats the first or would allow something.
 */
export function strayClickDetector(): NativePrompt['isStrayClick'] {
  let last = { button: '', time: -Infinity };
  return (button) => {
    const time = performance.now();
    const isStray = time - last.time < DOUBLE_CLICK_MS && [last.button, 'Allow once'].includes(button);
    last = { button, time };
    return isStray;
  };
}
