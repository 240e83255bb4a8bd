import * as vscode from 'vscode';

/** The workspace state that holds Reins's breakpoints, so that those which a reload interrupted can be removed. */
export const OWN_BREAKPOINTS = 'reins.breakpoints';

const RESUMING = ['continue', 'next', 'stepIn', 'stepOut', 'stepBack', 'reverseContinue', 'restartFrame', 'restart'];

interface AdapterBreakpoint {
  id?: number;
  verified?: boolean;
}

/** A message of the Debug Adapter Protocol, with the fields that Reins reads. */
export interface AdapterMessage {
  type: 'request' | 'response' | 'event';
  seq: number;
  request_seq?: number;
  command?: string;
  event?: string;
  success?: boolean;
  message?: string;
  arguments?: {
    source?: { path?: string };
    breakpoints?: { line: number }[];
    filters?: string[];
    filterOptions?: { filterId: string }[];
  };
  body?: Partial<Omit<Pause, 'session'>> & {
    category?: string;
    output?: string;
    exitCode?: number;
    error?: { format?: string };
    breakpoint?: AdapterBreakpoint;
    breakpoints?: AdapterBreakpoint[];
    exceptionBreakpointFilters?: { filter: string }[];
  };
}

export interface Pause {
  session: vscode.DebugSession;
  threadId?: number;
  reason: string;
  text?: string;
}

export const resumes = ({ type, command = '' }: AdapterMessage) => type === 'request' && RESUMING.includes(command);

/** VS Code has no event for a pause, and can only track a debug session from its start. So this starts with the window. */
export class DebugWatch implements vscode.Disposable {
  /** By debug session id, oldest first. */
  readonly pauses = new Map<string, Pause>();
  private readonly messages = new vscode.EventEmitter<{ session: vscode.DebugSession; message: AdapterMessage }>();
  readonly onMessage = this.messages.event;
  private readonly registered = vscode.Disposable.from(
    this.messages,
    vscode.debug.registerDebugAdapterTrackerFactory('*', { createDebugAdapterTracker: (each) => this.track(each) }),
    vscode.debug.onDidTerminateDebugSession(({ id }) => this.pauses.delete(id)),
  );

  dispose(): void {
    this.registered.dispose();
  }

  private track(session: vscode.DebugSession): vscode.DebugAdapterTracker {
    const { id } = session;
    // The next pause can be announced before the answer to the step that led there.
    let leaving: { seq: number; pause?: Pause } | undefined;
    const take = (message: AdapterMessage) => {
      const { event, body, success } = message;
      if (resumes(message)) leaving = { seq: message.seq, pause: this.pauses.get(id) };
      const hasLeft = success && message.request_seq === leaving?.seq && this.pauses.get(id) === leaving?.pause;
      if (hasLeft || event === 'continued' || event === 'stopped') this.pauses.delete(id);
      if (event === 'stopped')
        this.pauses.set(id, { session, threadId: body?.threadId, reason: body?.reason ?? 'pause', text: body?.text });
      this.messages.fire({ session, message });
    };
    return { onWillReceiveMessage: take, onDidSendMessage: take };
  }
}
