import type { Failure, TurnChanges, TurnEndEntry, Usage } from '../../protocol/entries';
import { failureOf, messageOf } from '../errors';
import type { PromptInbox } from './inbox';
import type { Thread } from './thread';

export interface TurnReport {
  outcome: TurnEndEntry['outcome'];
  failure?: Failure;
  /** The model's last words, where the turn came to its end. */
  text: string;
  usage: Usage;
  /** A call was rejected for want of a person. */
  wantedPerson: boolean;
}

/** Wraps a turn's work in its limits, its undo record and its closing entry. Never rejects. */
export async function runTurn(thread: Thread, inbox: PromptInbox, work: () => Promise<string>): Promise<TurnReport> {
  const { turn, session } = thread;
  const { history, services } = session;
  const id = inbox.prompts[0]?.id ?? history.facts.turn ?? '';
  let text = '';
  try {
    services.journal.turnStarts(id);
    limitByConfig(thread);
    text = services.secrets.redact(await work());
  } catch (error) {
    turn.fail(error);
  }
  turn.end();

  const report: TurnReport = { outcome: 'done', text, usage: turn.usage, wantedPerson: turn.wantedPerson };
  const failWith = (error: unknown) =>
    Object.assign(report, { outcome: 'failed', failure: services.secrets.redactAll(failureOf(error)) });
  if (turn.wasStopped) report.outcome = 'stopped';
  else if (turn.signal.aborted) failWith(turn.signal.reason);

  const changes = await services.journal.turnEnds().catch((error) => unrecorded(error, thread));
  const hasChanges = changes.files.length > 0 || changes.uncovered.length > 0;
  const closingWrites = [
    () => history.closeOpenCalls(),
    () => inbox.deliverNotes(thread),
    () =>
      thread.append({
        type: 'turn-end',
        turn: id,
        outcome: report.outcome,
        failure: report.failure,
        changes: hasChanges ? changes : undefined,
      }),
  ];
  for (const write of closingWrites) {
    try {
      write();
    } catch (error) {
      failWith(error);
    }
  }
  return report;
}

function limitByConfig({ turn, session }: Thread): void {
  try {
    turn.limitTo(session.services.config.current().limits);
  } catch {
    // The first step meets the same error, once the prompt is safely in the log.
  }
}

function unrecorded(error: unknown, { session }: Thread): TurnChanges {
  const reason = `Undo could not record this turn: ${messageOf(error)}`;
  return { files: [], uncovered: [{ path: session.services.workspace.root, reason }] };
}
