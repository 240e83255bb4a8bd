import type { CheckRun, Evidence } from '../../../protocol/checks';
import type { Entry, ResultEntry } from '../../../protocol/entries';
import type { Check } from '../../base/config';
import { quietly } from '../../base/errors';
import { pathsOf } from '../../base/paths';
import { ANY_MODEL, contextOf } from '../../gate/caller';
import type { Problem } from '../../language/language';
import { locate } from '../../permissions/path-rules';
import type { Thread } from '../../thread/thread';
import type { TurnProgress } from '../../undo/ledger/journal';

const MOST_ROUNDS = 3;

export function goalNote(goal: string): string {
  return goal ? `Goal: from now on, this must pass at the end of each turn: ${goal}` : 'The goal was removed.';
}

/** One run of all the checks, or of those that came before Stop. */
interface Round {
  runs: CheckRun[];
  /** The name of the check that has begun and not ended. */
  running?: string;
  since: number;
  /** The turn's latest change by the end of the round, since checks may write files too. */
  changedAt: number;
  /** How many entries the turn had by then. */
  entries: number;
}

/** Runs one turn's checks whenever the model has answered, and gathers the turn's evidence. */
export class TurnChecks {
  private readonly firstEntry: number;
  private readonly publishedErrors?: () => Problem[];
  /** The turn is taken up again, and had changed files before it broke off. */
  private readonly hasEarlierChanges: boolean;
  private round?: Round;
  private roundsSentBack = 0;

  constructor(
    private readonly thread: Thread,
    resumes: boolean,
  ) {
    const { history, services } = thread.session;
    this.firstEntry = history.entries.length;
    this.publishedErrors = services.language?.watchOpenFiles();
    this.hasEarlierChanges = resumes && history.projection.lastEnd?.evidence !== undefined;
  }

  /** Runs the checks that are due. True if one failed and the model has been told to repair it. */
  async sendBackFailures(): Promise<boolean> {
    const { thread } = this;
    const progress = await thread.turn.waitFor(() => thread.session.services.journal.progress());
    const due = this.due(progress);
    if (due.length === 0) return false;
    const { failureNote } = await import('./run-check');
    const hasActed = !this.round || this.entries.slice(this.round.entries).some(({ type }) => type === 'result');
    if (hasActed || this.round?.changedAt !== progress.changedAt) await this.runRound(due, progress);

    const failed = this.round?.runs.filter(({ status, refused }) => status === 'failed' && !refused) ?? [];
    if (failed.length === 0 || this.roundsSentBack === MOST_ROUNDS || !this.canRepair()) return false;
    const text = failureNote(failed, MOST_ROUNDS - ++this.roundsSentBack, this.unsaved(progress));
    thread.append({ type: 'note', audience: 'model', text, checks: failed });
    return true;
  }

  /** Undefined for a turn that changed nothing and ran no check. */
  async evidence(): Promise<Evidence | undefined> {
    const { services } = this.thread.session;
    const progress = await services.journal.progress();
    if (!this.hasChanges(progress) && !this.round) return undefined;
    const { modelRuns, testCommands, remainingProblems } = await import('./observations');
    const { testChanges } = await import('./test-changes');
    const due = quietly(() => this.due(progress)) ?? [];
    const round = this.round?.changedAt === progress.changedAt ? this.round : undefined;
    const checks = round?.runs ?? [];
    const commands = due.length > 0 ? [] : testCommands(modelRuns(this.entries, progress.changedAt));
    const time = Date.now();
    return {
      since: round?.since ?? Math.min(time, ...commands.map(({ started }) => started)),
      time,
      checks,
      pending: due.filter(({ name }) => !checks.some((run) => run.name === name)).map(({ name }) => name),
      interrupted: round?.running,
      commands: commands.map(({ run }) => run),
      problems: await remainingProblems(this.entries, this.publishedErrors?.() ?? [], this.thread),
      unsaved: this.unsaved(progress),
      testChanges: testChanges(progress.files, due, services.workspace.root),
    };
  }

  private get entries(): Entry[] {
    return this.thread.session.history.entries.slice(this.firstEntry);
  }

  private hasChanges({ files, isIncomplete }: TurnProgress): boolean {
    return files.length > 0 || isIncomplete || this.hasEarlierChanges;
  }

  private unsaved({ files }: TurnProgress): string[] {
    const editor = this.thread.session.services.files;
    return files
      .filter(({ path, unsaved }) => unsaved && editor.unsavedText(path) !== undefined)
      .map(({ path }) => path);
  }

  /** What cannot be placed in a folder counts for the session's own. */
  private changedFolders({ files, isIncomplete }: TurnProgress): string[] {
    const { services } = this.thread.session;
    const { root, roots } = services.workspace;
    const changed = new Set(files.map(({ path }) => (roots.length > 1 && locate(path, services).root) || root));
    if (isIncomplete || this.hasEarlierChanges) changed.add(root);
    return roots.filter((each) => changed.has(each));
  }

  private checksOf(root: string): Check[] {
    const { config, workspace } = this.thread.session.services;
    if (root === workspace.root) return config.current().checks;
    const folder = pathsOf(workspace.platform).basename(root);
    return config.current(root).checks.map(({ name, command }) => ({ name: `${folder}: ${name}`, command, root }));
  }

  private due(progress: TurnProgress): Check[] {
    const { turn, session } = this.thread;
    const configured = this.changedFolders(progress).flatMap((root) => this.checksOf(root));
    const goals = new Set([session.history.projection.choices.goal ?? '', ...(turn.unattended?.checks ?? [])]);
    const added = [...goals].filter(
      (goal) => goal && !configured.some(({ command, root }) => command === goal && !root),
    );
    return [...configured, ...added.map((command) => ({ name: command, command }))];
  }

  private async runRound(due: Check[], { changedAt }: TurnProgress): Promise<void> {
    const { thread, entries } = this;
    const [{ runCheck }, { modelRuns }] = await Promise.all([import('./run-check'), import('./observations')]);
    const round: Round = { runs: [], since: Date.now(), changedAt, entries: entries.length };
    const results = entries.filter((entry) => entry.type === 'result');
    const isCheck = ({ display }: ResultEntry) =>
      display?.kind === 'command' && due.some(({ command }) => command === display.command.trim());
    // Undo does not see ignored files, so any later command that can write may have broken or repaired the check.
    const lastWriter = results.findLastIndex(
      (result) => thread.turn.writingCalls.has(result.callId) && !isCheck(result),
    );
    const reusable = modelRuns(entries, changedAt).filter(
      ({ run, result, isInRoot }) =>
        isInRoot && results.indexOf(result) > lastWriter && (run.status === 'passed' || result === results.at(-1)),
    );
    const runNow = async (check: Check) => {
      thread.turn.signal.throwIfAborted();
      round.running = check.name;
      const run = await runCheck(check, thread);
      round.changedAt = (await thread.session.services.journal.progress()).changedAt;
      thread.turn.signal.throwIfAborted();
      round.running = undefined;
      return run;
    };
    this.round = round;
    let outdated = 0;
    for (const [index, check] of due.entries()) {
      const before = round.changedAt;
      const earlier =
        before === changedAt && !check.root && reusable.findLast(({ run }) => run.command === check.command);
      if (earlier) round.since = Math.min(round.since, earlier.started);
      round.runs.push(earlier ? { ...earlier.run, name: check.name, reused: true } : await runNow(check));
      if (round.changedAt !== before) outdated = index;
    }
    // A check such as `lint --fix` changed files, so the ones before it saw other files. They run once more.
    round.runs.splice(0, outdated);
    for (const [index, check] of due.slice(0, outdated).entries()) round.runs.splice(index, 0, await runNow(check));
  }

  private canRepair(): boolean {
    const { thread } = this;
    const { policy, agent } = contextOf({ thread, agent: thread.message?.agent ?? '', model: ANY_MODEL });
    return !policy.readOnly && (agent.steps === undefined || thread.steps <= agent.steps);
  }
}
