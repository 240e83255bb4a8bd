import { join, resolve } from 'node:path';
import type { Environment } from '../core/base/workspace';
import { nodeDisk } from './disk';
import { gitOptions, gitOutput } from './undo/git/git';

const TIME_LIMIT_MS = 1000;
/** About 5,000 files. In a larger repository the first request would wait noticeably for git. */
const LARGEST_INDEX_BYTES = 512 * 1024;
const STATUS = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=normal', '--ignore-submodules=all'];

const textOf = (file: string) =>
  nodeDisk.info(file)?.kind === 'file' ? Buffer.from(nodeDisk.read(file)).toString() : '';

/** `git status` runs the filters that a repository's own config names, and nobody has approved those. */
function mayRunPrograms(gitFolder: string): boolean {
  const shared = resolve(gitFolder, textOf(join(gitFolder, 'commondir')).trim());
  const configs = [join(shared, 'config'), join(gitFolder, 'config.worktree')];
  return configs.some((file) => /\[\s*(filter|include)/i.test(textOf(file)));
}

/** Undefined where the status would be slow or unsafe to get, or git fails. */
export async function gitStatus(top: string, gitFolder: string, env: Environment) {
  const indexBytes = nodeDisk.info(join(gitFolder, 'index'))?.size ?? 0;
  const isUsable = nodeDisk.info(join(gitFolder, 'HEAD'))?.kind === 'file' && indexBytes <= LARGEST_INDEX_BYTES;
  if (!isUsable || mayRunPrograms(gitFolder)) return undefined;
  const options = gitOptions(top, env, { GIT_DIR: gitFolder, GIT_WORK_TREE: top });
  const output = await gitOutput(STATUS, { ...options, timeout: TIME_LIMIT_MS });
  const records = output?.toString().split('\0').filter(Boolean);
  return records?.map((record) => ({ state: record.slice(0, 2), path: join(top, record.slice(3)) }));
}
