import * as vscode from 'vscode';
import type { Session } from '../../engine';
import { oneLine } from '../../engine/light';
import { checkOutcome, evidenceHeading } from '../../protocol/checks';
import { replyText } from '../../protocol/entries';
import type { Sessions } from '../sessions';
import { plainText } from '../ui';

interface Parts {
  sessions: Sessions;
  shows(session: Session): boolean;
  reveal(session: Session): Promise<void>;
}

/** Notifies the user of turns that end or fail out of sight, and remembers which they have yet to see. */
export class Endings implements vscode.Disposable {
  private readonly unseen = new Set<string>();
  private readonly reportedElsewhere = new WeakSet<Session>();
  private readonly listening: vscode.Disposable;

  constructor(private readonly parts: Parts) {
    this.listening = parts.sessions.onEvent(({ session, event }) => {
      if (event.type === 'state' && event.changed.activity?.kind === 'idle') void this.announce(session);
    });
  }

  isUnseen(sessionId: string): boolean {
    return this.unseen.has(sessionId);
  }

  markVisibleAsSeen(): void {
    for (const session of this.parts.sessions.all()) if (this.parts.shows(session)) this.unseen.delete(session.id);
  }

  /** For a command that shows its own message when the session's next turn ends. */
  skipNext(session: Session): void {
    this.reportedElsewhere.add(session);
  }

  dispose(): void {
    this.listening.dispose();
  }

  private async announce(session: Session): Promise<void> {
    const end = session.entries.findLast((entry) => entry.type === 'turn-end');
    if (this.reportedElsewhere.delete(session) || !end || end.outcome === 'stopped' || this.parts.shows(session))
      return;
    this.unseen.add(session.id);
    const title = `"${session.state.title}"`;
    const done =
      end.evidence && checkOutcome(end.evidence) === 'failed' ? `done, but ${evidenceHeading(end.evidence)}` : 'done';
    const answer = await (end.failure
      ? vscode.window.showErrorMessage(plainText(`${title} failed: ${end.failure.message}`), 'Open Session')
      : vscode.window.showInformationMessage(
          plainText(`${title} is ${done}. ${end.compacts ? '' : lastWords(session)}`),
          'Open Session',
        ));
    if (answer) await this.parts.reveal(await this.parts.sessions.open(session.id));
  }
}

function lastWords({ entries }: Session): string {
  const reply = entries.findLast((entry) => entry.type === 'reply');
  return oneLine(replyText(reply?.parts ?? []), 200);
}
