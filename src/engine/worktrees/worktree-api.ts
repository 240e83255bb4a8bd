import { join, relative } from 'node:path';
import type { ConfigSource } from '../../core/base/config';
import { ReinsError } from '../../core/base/errors';
import type { UndoSession } from '../../core/undo/commands';
import type { Uncovered } from '../../core/undo/ledger/change';
import type { Applied } from '../../core/undo/plan';
import { isFolderStep } from '../../core/undo/report';
import { Undo } from '../../core/undo/undo';
import { type ChangedPath, isSameForGit, survey } from '../../node/worktrees/differences';
import { Git } from '../../node/worktrees/git';
import { saveAsBranch } from '../../node/worktrees/remove';
import { hasOpenConflict, markConflicts, performTransfer, planTransfer } from '../../node/worktrees/transfer';
import type { Inspection, Worktree } from '../../node/worktrees/worktree';
import type { ChangedFile } from '../../protocol/display';
import { type Comparison, conflictsOf, previewOf } from '../undo/comparisons';
import type { FileNote, UndoReport } from '../undo/undo-api';
import { byFolder, leftoversOf, listed, unappliedWork } from './leftovers';

const SIDES = `The side "project" has the user's changes, and "worktree" the agent's.`;

/** What applying a worktree would do to the project, or what it did. */
export interface ApplyReport {
  files: { name: string; kind: ChangedFile['kind'] }[];
  /** The project's files that are left as they are. */
  conflicts: UndoReport['conflicts'];
  /** What may be new in the worktree, but cannot be applied. */
  left: FileNote[];
}

interface Owner {
  session: UndoSession;
  config: ConfigSource;
  title(): string;
  stopJobs(): Promise<unknown>;
  /** Called when the worktree's state may have changed. */
  changed(): void;
}

/** What a person can do with a session's worktree. All but looking needs the session to be idle. */
export class WorktreeApi {
  private readonly sources = new WeakMap<ApplyReport, Applied & { inspection: Inspection; layers: number }>();
  private readonly undo: Undo;

  constructor(
    private readonly worktree: Worktree,
    private readonly owner: Owner,
  ) {
    this.undo = new Undo(worktree.store, owner.session.services.files, []);
  }

  /** Brings `SessionState.worktree` up to date. A worktree that cannot be inspected says why when it is used. */
  async refresh(): Promise<void> {
    await this.worktree.inspect().catch(() => {});
    this.owner.changed();
  }

  /** For a session that the user has open: until it closes, nobody else removes the worktree without asking. */
  hold(): void {
    this.worktree.stored.hold();
  }

  /** Returns the worktree's root for opening as a folder. From then on it is never cleaned up unasked. */
  async pin(): Promise<string> {
    await this.inspect();
    this.worktree.stored.change({ isPinned: true });
    return this.place.root;
  }

  /** Finishes an apply, update or undo that a crash cut short, and says whether there was one. Any other use does so too. */
  async finishInterrupted(): Promise<boolean> {
    return (await this.worktree.store.recover(this.owner.session.id)) !== undefined;
  }

  /** A sentence on the ignored files that were written in the worktree and that no apply carries, if there are any. */
  async describeIgnored(): Promise<string | undefined> {
    const { ignored } = await this.worktree.leftovers(await this.inspect());
    if (ignored.length === 0) return undefined;
    return `Git ignores these, so they stay in ${this.place.folder}: ${listed(byFolder(ignored), 10)}.`;
  }

  async preview(): Promise<ApplyReport> {
    const inspection = await this.inspect();
    const { steps, conflicts } = await this.planApply(inspection);
    return this.report({ done: steps, conflicts }, inspection);
  }

  /** Merges the work into the project's files as they are now. With a preview, only the work that it showed. */
  apply(preview?: ApplyReport): Promise<ApplyReport> {
    return this.exclusive('apply its worktree', async () => {
      const shown = preview && this.sources.get(preview);
      const inspection = shown?.inspection ?? (await this.inspect());
      if (shown && shown.layers !== inspection.parts.base.layers().length)
        throw new ReinsError('usage', 'The worktree was applied or updated since the preview, so no file was changed.');
      // Config that the agent wrote can only tighten the rules until a person confirms it, as after a command.
      const ends = this.owner.config.commandStarts();
      const applied = await this.worktree.store
        .locked(async () => performTransfer(await this.planApply(inspection), this.owner.session.id, inspection.parts))
        .finally(ends);
      const report = this.report(applied, inspection);
      if (report.files.length + report.conflicts.length > 0) this.owner.session.note('both', appliedNote(report));
      return report;
    });
  }

  /**
   * Merges what is new in the project into the worktree, with markers where both changed the same lines. Resolves with
   * a prompt that asks the agent to resolve the conflicts, if there are any.
   */
  update(): Promise<string | undefined> {
    return this.exclusive('update its worktree', async () => {
      const { git, parts } = await this.inspect();
      const { top, folder, root } = this.place;
      const { differences } = await survey(await Git.at(top, this.worktree.env), parts);
      const names = (all: readonly { path: string }[]) => listed(all.map(({ path }) => relative(root, path)));
      return this.worktree.store.locked(async () => {
        const transfer = await planTransfer(differences, { source: top, target: folder }, parts);
        const marked = await markConflicts(transfer, differences, git, this.worktree.stored.folder);
        const { done, conflicts } = await performTransfer(transfer, this.owner.session.id, parts);
        const files = done.filter((step) => !isFolderStep(step));
        const withMarkers = files.filter(({ path }) => marked.includes(path));
        if (files.length > 0)
          this.owner.session.note(
            'both',
            `The project's changes were merged into the worktree: ${names(files)}.${withMarkers.length > 0 ? ` Conflict markers are in ${names(withMarkers)}. ${SIDES}` : ''}`,
          );
        const requests = [
          withMarkers.length > 0 &&
            `Resolve the conflict markers in ${names(withMarkers)}. ${SIDES} Keep what both meant, and check the result.`,
          conflicts.length > 0 &&
            `These differ from the project in a way that cannot be merged: ${names(conflicts)}. Describe the worktree's changes there, so that one side can be chosen.`,
        ];
        return requests.filter(Boolean).join('\n\n') || undefined;
      });
    });
  }

  /** Both sides of each step or conflict of a report. */
  compare(report: ApplyReport, part: 'steps' | 'conflicts'): Promise<Comparison[]> {
    const { done = [], conflicts = [] } = this.sources.get(report) ?? {};
    return part === 'steps' ? previewOf(this.undo, done) : conflictsOf(this.undo, conflicts);
  }

  /** The work that is not applied, beside what it started from or beside another worktree's version of the files. */
  async changes(other?: WorktreeApi): Promise<Comparison[]> {
    const byName = async (api?: WorktreeApi) =>
      new Map<string, ChangedPath>((await api?.inspect())?.differences.map((each) => [each.name, each]));
    const [own, others] = await Promise.all([byName(this), byName(other)]);
    const steps = [...new Set([...own.keys(), ...others.keys()])].sort().map((name) => {
      const [mine, theirs] = [own.get(name), others.get(name)];
      return {
        path: join(this.place.top, name),
        present: theirs ? theirs.now : mine?.base,
        wanted: mine ? mine.now : theirs?.base,
      };
    });
    return previewOf(
      this.undo,
      steps.filter(({ present, wanted }) => !isSameForGit(present, wanted)),
    );
  }

  /** What a discard would lose, as a phrase. Undefined where nothing would be lost. */
  async loss(): Promise<string | undefined> {
    const { stored } = this.worktree;
    const { status } = stored.state();
    if (status === 'removed' || !this.owner.session.services.disk.info(this.place.folder)) return undefined;
    try {
      const inspection = await this.inspect();
      const { steps, conflicts } = await this.planApply(inspection);
      const report = this.report({ done: steps, conflicts }, inspection);
      const names = [...report.files, ...report.conflicts, ...report.left].map(({ name }) => name);
      const work = names.length > 0 ? [unappliedWork(names)] : [];
      return [...work, ...(await leftoversOf(this.worktree, inspection))].join('; and it has ') || undefined;
    } catch {
      return 'files that Reins cannot compare with the project';
    }
  }

  /**
   * Resolves with a sentence on what happened. Without `force`, refuses where anything would be lost, unless that is
   * still the loss that the user has `confirmed`.
   */
  discard({ force = false, confirmed }: { force?: boolean; confirmed?: string } = {}): Promise<string> {
    return this.exclusive('discard its worktree', async () => {
      const loss = force ? undefined : await this.loss();
      if (loss && loss !== confirmed)
        throw new ReinsError(
          'usage',
          `The worktree was not removed, because it ${confirmed ? 'now ' : ''}has ${loss}.`,
        );
      if (!this.worktree.stored.read() && !this.owner.session.services.disk.info(this.place.folder))
        return "This session's worktree has already been removed.";
      return this.remove();
    });
  }

  /** Commits the worktree as a new branch, and removes it unless it has work that git does not take. */
  keepAsBranch(branch: string): Promise<string> {
    return this.exclusive('keep its work as a branch', async () => {
      const { env, stored } = this.worktree;
      const inspection = await this.inspect();
      const unsettled = inspection.differences.filter(hasOpenConflict).map(({ name }) => name);
      if (unsettled.length > 0)
        throw new ReinsError('usage', `No branch was made, because conflict markers are left in ${listed(unsettled)}.`);
      const message = this.owner.title() || 'Work from a Reins session';
      const ignored = await saveAsBranch(inspection.git, inspection, { branch, message, env, scratch: stored.folder });
      const { folder } = this.place;
      const unsaved = inspection.differences
        .map(({ name }) => name)
        .filter((name) => inspection.parts.files.unsavedText(join(folder, name)) !== undefined)
        .map((name) => `the unsaved text of ${name}`);
      const left = [...ignored, ...unsaved, ...inspection.left.map(({ path }) => relative(folder, path))];
      const reasons = [
        ...(left.length > 0 ? [`the branch lacks ${listed(left)}`] : []),
        ...(await leftoversOf(this.worktree, inspection)).map((phrase) => `it has ${phrase}`),
      ];
      const outcome = reasons.length > 0 ? `The worktree stays, since ${reasons.join('; and ')}.` : await this.remove();
      return `The work is on the branch ${branch}. ${outcome}`;
    });
  }

  private get place() {
    return this.worktree.stored.place;
  }

  private async remove(): Promise<string> {
    await this.owner.stopJobs();
    const branch = await this.worktree.remove();
    const text = `The worktree was removed.${branch ? ` Its branch ${branch} stays, since it has commits.` : ''}`;
    if (this.owner.title()) this.owner.session.note('person', text);
    return text;
  }

  /** Taking the write lock finishes an apply that was killed, which changes what is left to apply. */
  private async inspect(): Promise<Inspection> {
    await this.worktree.store.locked(async () => {});
    return this.worktree.inspect().finally(this.owner.changed);
  }

  private planApply({ differences, parts }: Inspection) {
    return planTransfer(differences, { source: this.place.folder, target: this.place.top }, parts);
  }

  private async exclusive<Result>(wish: string, work: () => Promise<Result>): Promise<Result> {
    const { session } = this.owner;
    try {
      return await session.exclusive(() => this.worktree.locked(work), wish);
    } finally {
      this.worktree.stored.change({ usedAt: Date.now() });
      await this.refresh();
      session.changed();
    }
  }

  private report({ done, conflicts }: Applied, inspection: Inspection): ApplyReport {
    const { top, folder, root } = this.place;
    const projectRoot = join(top, relative(folder, root));
    const note = ({ path, reason }: Uncovered, from: string) => ({ path, reason, name: relative(from, path) });
    const steps = new Map(done.filter((step) => !isFolderStep(step)).map((step) => [step.path, step]));
    const report: ApplyReport = {
      files: [...steps.values()]
        .map(({ path, present, wanted }) => ({
          name: relative(projectRoot, path),
          kind: !present
            ? ('added' as const)
            : wanted && wanted.kind !== 'folder'
              ? ('changed' as const)
              : ('deleted' as const),
        }))
        .sort((one, other) => one.name.localeCompare(other.name)),
      conflicts: conflicts.map((conflict) => ({ ...note(conflict, projectRoot), regions: conflict.regions })),
      left: inspection.left.map((each) => note(each, root)),
    };
    this.sources.set(report, { done, conflicts, inspection, layers: inspection.parts.base.layers().length });
    return report;
  }
}

function appliedNote({ files, conflicts }: ApplyReport): string {
  const [applied, left] = [files, conflicts].map((all) => listed(all.map(({ name }) => name)));
  return [applied && `Applied to the project: ${applied}.`, left && `Not applied because of a conflict: ${left}.`]
    .filter(Boolean)
    .join(' ');
}
