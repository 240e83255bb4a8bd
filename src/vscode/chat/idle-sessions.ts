import type * as vscode from 'vscode';
import type { Session } from '../../engine';
import type { SessionState } from '../../protocol/events';
import type { Sessions } from '../sessions';

const KEPT_OPEN = 3;

interface Options {
  sessions: Sessions;
  isShown(session: Session): boolean;
  report(error: unknown): void;
}

/** Closing would end its turn, jobs or queue, or a terminal that the person may be working in. */
function holdsWork({ activity, jobs, queue, shell }: SessionState): boolean {
  return activity.kind !== 'idle' || jobs.length > 0 || queue.length > 0 || shell.kind === 'terminal';
}

/** An open session keeps its MCP servers running, so of those that nobody uses only the latest few stay open. */
export function closeIdleSessions({ sessions, isShown, report }: Options): vscode.Disposable[] {
  const byLastUse = new Set<Session>();
  function used(session: Session): void {
    byLastUse.delete(session);
    byLastUse.add(session);
    const idle = [...byLastUse].filter((each) => each !== sessions.focused && !isShown(each) && !holdsWork(each.state));
    for (const old of idle.slice(0, -KEPT_OPEN)) {
      byLastUse.delete(old);
      sessions.close(old.id).catch(report);
    }
  }
  return [
    sessions.onDidOpen(used),
    sessions.onDidFocus(used),
    sessions.onDidClose((session) => byLastUse.delete(session)),
    sessions.onEvent(({ session, event }) => {
      if (event.type === 'state' && event.changed.activity?.kind === 'idle') used(session);
    }),
  ];
}
