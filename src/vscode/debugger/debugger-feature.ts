import * as vscode from 'vscode';
import type { Tool } from '../../engine';
import { ReinsError, shownPath, within } from '../../engine/light';
import { sessionFor } from '../actions/new-session';
import type { Chat } from '../chat/chat';
import { readsFreely } from '../chat/context/editor';
import type { Feature } from '../feature';
import type { Sessions } from '../sessions';
import { Breakpoints } from './breakpoints';
import type { DebugDriver } from './driver';
import { debuggerTool } from './tool';
import type { DebugWatch } from './watch';

const REVEAL_MS = 2000;

interface Parts {
  sessions: Sessions;
  chat: Chat;
  debugging: DebugWatch;
  memory: vscode.Memento;
}

export function debuggerFeature({ sessions, chat, debugging, memory }: Parts): Feature & { tool: Tool } {
  const breakpoints = new Breakpoints(memory);
  const drivers = new Map<string, DebugDriver>();

  async function open(session: string): Promise<DebugDriver> {
    const { DebugDriver } = await import('./driver');
    const driver =
      drivers.get(session) ?? new DebugDriver(session, debugging, breakpoints, () => rememberView(session));
    drivers.set(session, driver);
    return driver;
  }

  /** At a pause, VS Code's debug view takes the chat's place in the side bar. */
  function rememberView(id: string): () => Promise<void> {
    const session = sessions.all().find((each) => each.id === id);
    const wasShown = session && chat.shows(session);
    return async () => {
      if (wasShown && sessions.focused === session && !chat.shows(session))
        await within(REVEAL_MS, chat.reveal(session));
    };
  }

  async function askAboutPause(): Promise<void> {
    const { pauses } = debugging;
    const pause = pauses.get(vscode.debug.activeStackItem?.session.id ?? '') ?? [...pauses.values()].at(-1);
    if (!pause) throw new ReinsError('usage', 'No program is paused in the debugger. Pause one, and then ask.');
    const session = await sessionFor(sessions, pause.session.workspaceFolder?.uri, 'debug');
    const { folders } = session;
    const { text, place } = await (await open(session.id)).join(pause, { folders, mayRead: readsFreely(session) });
    await chat.reveal(session, { focus: true });
    await chat.attach([
      {
        kind: 'text',
        label: place ? `Paused at ${shownPath(place.path, folders)}:${place.line}` : 'Paused program',
        text: `The user has paused their program. The debugger tool is joined to it, so do not start it again.\n${text}`,
      },
    ]);
  }

  return {
    tool: debuggerTool({ open, find: (session) => drivers.get(session) }),
    commands: { 'reins.askAboutPause': askAboutPause },
    subscriptions: [
      breakpoints.listener,
      sessions.onDidClose(({ id }) => {
        void drivers.get(id)?.leave();
        drivers.delete(id);
      }),
    ],
  };
}
