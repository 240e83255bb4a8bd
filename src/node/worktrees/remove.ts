import { existsSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ReinsError } from '../../core/base/errors';
import type { Environment } from '../../core/base/workspace';
import { hashOf } from '../undo/folders';
import type { ChangedPath, Survey } from './differences';
import { asInput, Git, namesIn } from './git';
import type { StoredWorktree, WorktreeRecord } from './records';

/**
 * Removes the folder, git's entry for it, its branch and its record. A branch with commits that no other branch
 * has stays, and its name is returned.
 */
export async function removeWorktree(stored: StoredWorktree, record: WorktreeRecord, env: Environment) {
  const { folder, top } = stored.place;
  const { branch, head, gitFolder, isReady } = record;
  if (isReady && gitFolder && existsSync(join(gitFolder, 'locked')))
    throw new ReinsError('usage', `The worktree ${folder} is locked. Run "git worktree unlock" on it first.`);
  const git = existsSync(top) ? await Git.at(top, env) : undefined;
  const tip = await git?.commitOf(`refs/heads/${branch}`);
  const elsewhere = ['--not', head, `--exclude=${branch}`, '--branches', '--tags'];
  const keepsBranch = !!tip && tip !== head && !!(await git?.line(['rev-list', '--max-count=1', tip, ...elsewhere]));

  stored.change({ isReady: false });
  await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  // Both fail where the user has already done the same, which is as good.
  await git?.attempt(['worktree', 'remove', '--force', '--force', folder]);
  if (tip && !keepsBranch) await git?.attempt(['branch', '--delete', '--force', branch]);
  rmSync(stored.folder, { recursive: true, force: true });
  return keepsBranch ? branch : undefined;
}

/** Commits the worktree's files on top of its HEAD, as a new branch. Returns the differences that git ignores. */
export async function saveAsBranch(
  git: Git,
  { differences }: Survey,
  { branch, message, env, scratch }: { branch: string; message: string; env: Environment; scratch: string },
): Promise<string[]> {
  if (branch.startsWith('-') || !(await git.succeeds(['check-ref-format', `refs/heads/${branch}`])))
    throw new ReinsError('usage', `"${branch}" is not a valid name for a branch.`);
  if (await git.commitOf(`refs/heads/${branch}`))
    throw new ReinsError('usage', `There is a branch "${branch}" already. Choose another name.`);
  const parent = await git.commitOf('HEAD');
  if (!parent) throw new ReinsError('usage', `The branch of ${git.folder} has been deleted. Apply its work instead.`);

  const changed = differences.map(({ name }) => name);
  const uncommitted = (await git.uncommitted()).filter((name) => !name.endsWith('/'));
  const attributes = (await git.bytes(['check-attr', '-z', '--stdin', 'filter'], asInput(uncommitted)))
    .toString()
    .split('\0');
  const filtered = new Set(
    uncommitted.filter((_, index) => !['unspecified', 'unset'].includes(attributes[index * 3 + 2] ?? '')),
  );
  // With its filter off, git can take a file that was just committed through it for changed.
  const suspects = differences.filter(({ name, now }) => now && filtered.has(name));
  const inCommit = await Promise.all(suspects.map((file) => isCommittedWithLfs(git, file)));
  const needsFilter = suspects.find((_, index) => !inCommit[index])?.name;
  if (needsFilter) {
    const advice = `Commit it yourself in ${git.folder}, or apply the work.`;
    throw new ReinsError(
      'usage',
      `${needsFilter} needs a git filter, such as Git LFS, and Reins runs none by itself. ${advice}`,
    );
  }

  const identity = Object.entries(env).filter(([name]) => /^GIT_(AUTHOR|COMMITTER)_/.test(name));
  const index = join(scratch, 'index');
  rmSync(`${index}.lock`, { force: true });
  const apart = git.with({ ...Object.fromEntries(identity), GIT_INDEX_FILE: index });
  await apart.bytes(['read-tree', parent]);
  const names = uncommitted.filter((name) => !filtered.has(name) || !existsSync(join(git.folder, name)));
  await apart.bytes(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], asInput(names));
  const tree = await apart.line(['write-tree']);
  const isCommitted = tree === (await git.line(['rev-parse', `${parent}^{tree}`]));
  const commit = isCommitted
    ? parent
    : await apart.line(['commit-tree', '--no-gpg-sign', '-p', parent, tree], `${message}\n`);
  await git.bytes(['branch', '--no-track', branch, commit]);
  const { stdout } = await apart.attempt(
    ['check-ignore', '-z', '--stdin'],
    asInput(changed.map((name) => `./${name}`)),
  );
  return namesIn(stdout).map((name) => name.slice(2));
}

/** Git LFS commits a short text in place of the file, which has the SHA-256 of its content. */
async function isCommittedWithLfs(git: Git, { name, now }: ChangedPath): Promise<boolean> {
  const { stdout } = await git.attempt(['cat-file', 'blob', `HEAD:${name}`]);
  return now?.kind === 'file' && stdout.includes(`\noid sha256:${hashOf(now.bytes)}\n`);
}
