import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, quietly, ReinsError } from '../../core/base/errors';
import type { Files } from '../../core/base/files';
import { isInside } from '../../core/base/paths';
import type { Environment } from '../../core/base/workspace';
import type { PathContent } from '../../core/undo/ledger/change';
import { isApplied } from '../../core/undo/ledger/history';
import type { UndoStore } from '../../core/undo/ledger/store';
import { countLines } from '../../core/undo/merge/merge';
import type { WorktreeTotals } from '../../protocol/worktrees';
import { openUndoStore } from '../undo/store';
import { withLock } from '../undo/write-lock';
import { openWorkspace } from '../workspace';
import { MergeBase } from './base';
import { type Survey, type SurveyParts, survey } from './differences';
import { Git, namesIn } from './git';
import { IgnoredFiles } from './ignored-files';
import { makeWorktree } from './make';
import { allRecords, StoredWorktree } from './records';
import { removeWorktree } from './remove';

/** How long a worktree stays once all its work is applied, so that the work can be undone and applied again. */
const KEPT_AFTER_APPLY_MS = 7 * 24 * 3600_000;

export type Inspection = Survey & { git: Git; parts: SurveyParts };

interface Leftovers {
  ignored: string[];
  /** Files of which git's index holds a version that is neither committed nor on disk. */
  staged: string[];
  looseCommits: number;
}

/** The life of one worktree: it is made, set up, inspected and removed. */
export class Worktree {
  readonly store: UndoStore;

  constructor(
    readonly stored: StoredWorktree,
    readonly env: Environment,
    private readonly files: Files,
  ) {
    const { root, top, folder } = stored.place;
    this.store = openUndoStore(openWorkspace(root, env, [top, folder]), files);
  }

  /** Runs `work` while no other session or process makes, merges or removes this worktree. */
  locked<Result>(work: () => Promise<Result>): Promise<Result> {
    return withLock(`${this.stored.folder}.lock`, work).catch((error) => {
      if (!(error instanceof Error && 'syscall' in error)) throw error;
      throw new ReinsError('store', `A file of the worktree could not be read or written: ${messageOf(error)}`);
    });
  }

  /** Makes the worktree unless it is there, and returns whether it did. */
  open(order: { session: string; copy: readonly string[]; group?: string }): Promise<boolean> {
    const { stored, env } = this;
    stored.hold();
    return this.locked(async () => {
      if (stored.read()?.isReady) {
        const { sessions, branch, head, gitFolder } = await this.expectThere();
        if (
          stored.state().branch === branch &&
          !(await (await Git.at(stored.place.folder, env, gitFolder)).commitOf('HEAD'))
        ) {
          const advice = `Its files are untouched. Apply or discard them, or go on after "git branch ${branch} ${lastCommitIn(gitFolder) ?? head}".`;
          throw new ReinsError('usage', `The worktree's branch ${branch} was deleted outside Reins. ${advice}`);
        }
        stored.change({ sessions: [...new Set([...sessions, order.session])], usedAt: Date.now(), totals: undefined });
        return false;
      }
      await this.remove();
      try {
        await makeWorktree(stored, { ...order, env });
      } catch (error) {
        await this.remove().catch(() => {});
        throw error;
      }
      return true;
    });
  }

  /** Runs the set-up command unless it has run. What it changes in an untouched worktree is not work to apply. */
  async setUp(run: () => Promise<void>): Promise<void> {
    if (this.stored.read()?.isSetUp) return;
    const before = await this.inspect();
    const wasUntouched = before.differences.length === 0;
    const ignored = new IgnoredFiles(this.stored, before.git);
    const written = await ignored.changed();
    await run();
    await this.locked(async () => {
      const { differences, parts } = await this.inspect();
      if (wasUntouched) parts.base.add({ files: differences.map(({ name, now }) => parts.base.save(name, now)) });
      await ignored.accept(written);
      this.stored.change({ isSetUp: true, totals: undefined });
    });
  }

  /** Finds what is new in the worktree, and notes the totals. */
  async inspect(): Promise<Inspection> {
    const { stored, store, files } = this;
    const record = await this.expectThere();
    const git = await Git.at(stored.place.folder, this.env, record.gitFolder);
    const parts = { record, store, files, base: new MergeBase(stored.folder) };
    const found = await survey(git, parts);
    stored.change({ totals: totalsOf(found) });
    return { ...found, git, parts };
  }

  /** What the worktree alone has, besides its differences. It costs a look at every ignored file. */
  async leftovers({ git, parts, differences }: Inspection): Promise<Leftovers> {
    const [changed, loose, staged, editedSince] = await Promise.all([
      new IgnoredFiles(this.stored, git).changed(),
      git.attempt(['rev-list', '--count', 'HEAD', '--not', parts.record.head, '--branches', '--tags', '--remotes']),
      git.attempt(['diff-index', '-z', '--cached', '--name-only', '--diff-filter=d', 'HEAD', '--']),
      git.names(['diff', '-z', '--name-only', '--no-renames', '--no-ext-diff', '--no-textconv']),
    ]);
    const carried = new Set([...parts.base.files(this.store).keys(), ...differences.map(({ name }) => name)]);
    return {
      ignored: changed.filter((name) => !carried.has(name)),
      staged: namesIn(staged.stdout).filter((name) => editedSince.includes(name)),
      looseCommits: Number(loose.stdout.toString()),
    };
  }

  /** The caller holds the lock. Returns the name of a branch that stays. */
  async remove(): Promise<string | undefined> {
    const { stored, store } = this;
    const record = stored.read();
    if (!record) {
      if (existsSync(stored.place.folder)) throw this.recordLost();
      return undefined;
    }
    const keptBranch = await removeWorktree(stored, record, this.env);
    // The changes in the folder are gone with it, so undo must go past them.
    for (const ledger of record.sessions.map((id) => store.ledger(id))) {
      const isInFolder = ({ path }: { path: string }) => isInside(path, stored.place.folder, process.platform);
      const turns = ledger.history().turns.filter(({ changes }) => changes.some(isInFolder));
      const changes = turns.flatMap((turn) => turn.changes).filter((change) => isApplied(change) && isInFolder(change));
      if (changes.length > 0)
        ledger.append({ type: 'skip', turns: turns.map(({ id }) => id), changes: changes.map(({ id }) => id) });
    }
    return keptBranch;
  }

  /** Removes a worktree that nobody uses and that has nothing new, or that a crash left half made. */
  cleanUp(): Promise<void> {
    return this.locked(async () => {
      const record = this.stored.read();
      if (!record || this.stored.isHeldByOthers()) return;
      if (record.isReady) {
        const inspection = await this.inspect();
        const { differences, left, git, parts } = inspection;
        if (record.isPinned || differences.length + left.length > 0) return;
        const wasApplied = parts.base.layers().some(({ turn }) => turn);
        const stays = wasApplied
          ? Date.now() - record.usedAt < KEPT_AFTER_APPLY_MS
          : (await git.commitOf('HEAD')) !== record.head;
        if (stays) return;
        const { ignored, staged, looseCommits } = await this.leftovers(inspection);
        if (ignored.length + staged.length + looseCommits > 0) return;
      }
      await this.remove();
    });
  }

  /** Cleans up the other worktrees, except those that are known to hold work. */
  async sweep(): Promise<void> {
    for (const { place, isReady, totals, usedAt } of allRecords(this.stored.store)) {
      const isWaiting = totals && (totals.files > 0 || Date.now() - usedAt < KEPT_AFTER_APPLY_MS);
      const other = new StoredWorktree(this.stored.store, place);
      if (place.folder === this.stored.place.folder || (isReady && isWaiting) || other.isHeldByOthers()) continue;
      // One that cannot be inspected stays, and says why when its own session is used.
      await new Worktree(other, this.env, this.files).cleanUp().catch(() => {});
    }
  }

  private async expectThere() {
    const { folder, top } = this.stored.place;
    const record = this.stored.read();
    if (!record && existsSync(folder)) throw this.recordLost();
    if (!record?.isReady)
      throw new ReinsError('usage', "This session's worktree has been removed. Its next message makes a new one.");
    if (this.stored.state().status === 'missing') {
      const tip = existsSync(top) && (await (await Git.at(top, this.env)).commitOf(`refs/heads/${record.branch}`));
      const commits = tip && tip !== record.head ? ` Its commits are still on the branch ${record.branch}.` : '';
      const advice = 'Put it back, or discard it so that the session can go on in a new one.';
      throw new ReinsError('usage', `The worktree ${folder} was removed or moved outside Reins.${commits} ${advice}`);
    }
    if (!existsSync(record.gitFolder ?? '')) {
      const advice = 'Its files are untouched. If the repository was moved, put it back; otherwise copy them by hand.';
      throw new ReinsError('usage', `The repository ${top} no longer knows the worktree ${folder}. ${advice}`);
    }
    return record;
  }

  private recordLost(): ReinsError {
    const advice = 'Its files are untouched. Take what you need, and remove it with "git worktree remove".';
    return new ReinsError(
      'store',
      `Reins cannot read its record of the worktree ${this.stored.place.folder}. ${advice}`,
    );
  }
}

function totalsOf({ differences, left }: Survey): WorktreeTotals {
  const bytesOf = (item?: PathContent) => (item?.kind === 'file' ? item.bytes : new Uint8Array());
  const counts = differences.map(({ base, now }) => countLines(bytesOf(base), bytesOf(now)));
  const sum = (key: 'addedLines' | 'removedLines') => counts.reduce((total, count) => total + count[key], 0);
  return { files: differences.length + left.length, addedLines: sum('addedLines'), removedLines: sum('removedLines') };
}

/** From the worktree's own reflog, which outlasts its branch. */
function lastCommitIn(gitFolder = ''): string | undefined {
  const log = quietly(() => readFileSync(join(gitFolder, 'logs', 'HEAD'), 'utf8')) ?? '';
  return [...log.matchAll(/^\w+ (\w+) /gm)].map(([, commit = '']) => commit).findLast((commit) => /[^0]/.test(commit));
}
