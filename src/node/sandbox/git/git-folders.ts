import { readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { quietly } from '../../../core/base/errors';
import { entryAt } from '../move-aside';

const LARGEST_FILE = 4_000_000;

export const realPathOf = (path: string): string | undefined => quietly(() => realpathSync.native(path));

/** Undefined for anything but an ordinary file of a sane size. Reading a pipe that a command left would never end. */
export function textAt(path: string): string | undefined {
  const entry = entryAt(path);
  return entry?.isFile() && entry.size <= LARGEST_FILE ? quietly(() => readFileSync(path, 'utf8')) : undefined;
}

/** Follows a file that holds one path, as `.git`, `commondir` and `gitdir` do. */
function pointedAt(file: string, prefix = ''): string | undefined {
  const text = textAt(file)?.replace(/[\r\n]+$/, '');
  if (!text?.startsWith(prefix)) return undefined;
  const path = text.slice(prefix.length);
  // Not normalised, since `..` after a link leads elsewhere than the text says.
  return realPathOf(path.startsWith('/') ? path : `${dirname(file)}/${path}`);
}

/** Git takes any folder with these entries for a repository, whatever its name. */
export function isGitFolder(folder: string): boolean {
  const has = (name: string) => entryAt(join(folder, name)) !== undefined;
  return has('HEAD') && (has('commondir') || (has('objects') && has('refs')));
}

/** The folder that a work tree's `.git` stands for. */
export function gitFolderAt(marker: string): string | undefined {
  return entryAt(marker)?.isFile() ? pointedAt(marker, 'gitdir: ') : realPathOf(marker);
}

/** The repository of which this is a linked worktree's folder. Undefined unless it lies where git puts those. */
export function commonFolderOf(folder: string): string | undefined {
  const common = pointedAt(join(folder, 'commondir'));
  return common !== undefined && folder === join(common, 'worktrees', basename(folder)) ? common : undefined;
}

/**
 * The folder that git writes to for a work tree, which may lie outside it. A `.git` file counts only if that folder
 * points back, or else a downloaded project could name any of the user's repositories.
 */
export function repositoryFolderOf(top: string): string | undefined {
  const marker = join(top, '.git');
  if (entryAt(marker)?.isDirectory()) return marker;
  const folder = pointedAt(marker, 'gitdir: ');
  if (!folder || !isGitFolder(folder)) return undefined;
  if (pointedAt(join(folder, 'gitdir')) === marker) return commonFolderOf(folder);
  const workTree = /^\s*worktree = "?(.+?)"?$/m.exec(textAt(join(folder, 'config')) ?? '')?.[1];
  return workTree && realPathOf(resolve(folder, workTree)) === top ? folder : undefined;
}
