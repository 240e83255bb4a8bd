import type * as vscode from 'vscode';
import type { PersonRequest } from '../../protocol/requests';

/** What a notification needs to know of the request that it shows. */
export interface NativePrompt {
  /** Cancelled once the request is answered anywhere or stopped. It closes the request's quick picks. */
  settled: vscode.CancellationToken;
  /** The session's title, where it is not the one in focus. */
  otherSession?: string;
  showInChat(): unknown;
  showDiff(): Thenable<unknown>;
}

export function askerOf({ agent, task }: PersonRequest, { otherSession }: NativePrompt): string {
  const who = task ? `The subagent ${agent} ("${task}")` : `The ${agent} agent`;
  return otherSession ? `${who} in "${otherSession}"` : who;
}
