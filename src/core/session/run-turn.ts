import type { Evidence } from '../../protocol/checks';
import type { Failure, TurnChanges, TurnEndEntry, Usage } from '../../protocol/entries';
import { failureOf, messageOf } from '../base/errors';
import { stopHooks } from '../hooks/lifecycle';
import { compact } from '../loop/ask-model';
import { runLoop } from '../loop/loop';
import { prepareStep } from '../loop/step';
import type { Thread } from '../thread/thread';
import { TurnChecks } from './checks/turn-checks';
import type { PromptInbox } from './inbox';

export interface TurnReport {
  outcome: TurnEndEntry['outcome'];
  failure?: Failure;
  text: string;
  usage: Usage;
  /** A call was rejected because it needed a person and the turn was unattended. */
  wantedPerson: boolean;
  evidence?: Evidence;
}

export type TurnKind = 'answer' | 'resume' | 'compact';

const RESUME = 'Take up your last reply again. This is no answer to anything that you asked.';

/** Wraps a turn's work in its limits, its undo record and its closing entry. Never rejects. */
export async function runTurn(thread: Thread, inbox: PromptInbox, kind: TurnKind): Promise<TurnReport> {
  const { turn, session } = thread;
  const { history, services } = session;
  const id = (kind === 'answer' ? inbox.next?.id : undefined) ?? history.projection.turn ?? '';
  const checks = new TurnChecks(thread, kind === 'resume');
  let text = '';
  try {
    limitByConfig(thread);
    if (services.worktree) await (await import('./open-worktree')).openWorktree(thread, services.worktree);
    services.journal.turnStarts(id);
    await work(thread, inbox, kind, checks, (answer) => {
      text = services.secrets.redact(answer);
    });
  } catch (error) {
    turn.fail(error);
  }
  turn.end();
  await endTools(thread);

  const report: TurnReport = { outcome: 'done', text, usage: turn.usage, wantedPerson: turn.wantedPerson };
  const failWith = (error: unknown) =>
    Object.assign(report, { outcome: 'failed', failure: services.secrets.redactAll(failureOf(error)) });
  if (turn.wasStopped) report.outcome = 'stopped';
  else if (turn.signal.aborted) failWith(turn.signal.reason);

  const evidence = kind === 'compact' ? undefined : await checks.evidence().catch(services.reportError ?? (() => {}));
  if (evidence) report.evidence = services.secrets.redactAll(evidence);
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
        evidence: report.evidence,
        compacts: kind === 'compact' || undefined,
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

/** An answer stands while its checks and hooks run, even if a limit ends them, and is taken back if they object. */
async function work(
  thread: Thread,
  inbox: PromptInbox,
  kind: TurnKind,
  checks: TurnChecks,
  setAnswer: (answer: string) => void,
): Promise<void> {
  if (kind === 'compact') return compact(await prepareStep(thread));
  // A request cannot end with a reply of the model's, so a note follows it, which the user sees too.
  if (kind === 'resume' && endsWithReply(thread)) thread.append({ type: 'note', audience: 'both', text: RESUME });
  const goesOn = stopHooks(thread);
  for (;;) {
    const answer = await runLoop(thread, inbox);
    setAnswer(answer);
    await endTools(thread);
    if (!(await checks.sendBackFailures()) && !(await goesOn(answer))) return;
    setAnswer('');
  }
}

function endTools({ session: { id, services } }: Thread): Promise<unknown> {
  return Promise.allSettled(services.tools.map((tool) => tool.workEnds?.(id)));
}

function endsWithReply({ entries }: Thread): boolean {
  const last = entries.findLast((entry) => {
    if (entry.type === 'reply') return entry.parts.some((part) => part.type === 'text' && part.text.trim());
    return entry.type === 'user' || entry.type === 'result' || (entry.type === 'note' && entry.audience !== 'person');
  });
  return last?.type === 'reply';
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
