import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import type { Environment, Workspace } from '../core/base/workspace';
import { nodeDisk } from './disk';
import { gitOptions } from './undo/git/git';

const GIT_TIME_LIMIT_MS = 3000;

export function openWorkspace(root: string, env: Environment, roots: readonly string[] = [root]): Workspace {
  return {
    root,
    roots,
    repository: looksForRepository(env) ? repositoryAbove(root, env) : undefined,
    namesBareObject(folder, revisions) {
      const input = revisions.map((revision) => `${revision}^{}\n`).join('');
      const options = { ...gitOptions(folder, env), input, timeout: GIT_TIME_LIMIT_MS };
      const { status, stdout } = spawnSync('git', ['cat-file', '--batch-check=%(objecttype)'], options);
      return status !== 0 || /^(blob|tree)$| ambiguous$/m.test(stdout.toString());
    },
    ...userFolders(env),
    scratch: scratchFolderOf(root, env),
    platform: process.platform,
    env,
  };
}

export function userFolders(env: Environment): Pick<Workspace, 'home' | 'configHome' | 'store'> {
  const home = (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
  const folder = (chosen: string | undefined, usual: string) =>
    chosen && isAbsolute(chosen) ? chosen : join(home, usual);
  return {
    home,
    configHome: folder(env.XDG_CONFIG_HOME, '.config'),
    store: join(folder(env.XDG_DATA_HOME, '.local/share'), 'reins'),
  };
}

/** Not in /tmp, where another user could make a folder of this name first. */
function scratchFolderOf(root: string, env: Environment): string {
  const cache =
    env.XDG_CACHE_HOME && isAbsolute(env.XDG_CACHE_HOME) ? env.XDG_CACHE_HOME : join(userFolders(env).home, '.cache');
  return join(cache, 'reins', `scratch-${createHash('sha256').update(root).digest('hex').slice(0, 8)}`);
}

/** Follows links. */
export function isSameFolder(a: string, b: string): boolean {
  return a === b || (nodeDisk.realPath(a) ?? a) === (nodeDisk.realPath(b) ?? b);
}

export function looksForRepository(env: Environment): boolean {
  return ![env.REINS_DISABLE_WORKTREES, env.OPENCODE_DISABLE_WORKTREES].some((value) =>
    /^(true|1)$/i.test(value ?? ''),
  );
}

function repositoryAbove(folder: string, env: Environment): Workspace['repository'] {
  if (existsSync(join(folder, '.git'))) return repositoryAt(folder, env);
  return dirname(folder) === folder ? undefined : repositoryAbove(dirname(folder), env);
}

export function repositoryAt(folder: string, env: Environment): NonNullable<Workspace['repository']> {
  const marker = join(folder, '.git');
  return {
    top: folder,
    branch: () => branchOf(marker),
    changes: () =>
      import('./git-status')
        .then(({ gitStatus }) => gitStatus(folder, gitFolderOf(marker), env))
        .catch(() => undefined),
  };
}

const textOf = (file: string) => Buffer.from(nodeDisk.read(file)).toString();

/** In a linked worktree or a submodule, `.git` is a file that names the folder. */
function gitFolderOf(marker: string): string {
  return statSync(marker).isFile() ? resolve(dirname(marker), textOf(marker).replace('gitdir:', '').trim()) : marker;
}

/** Reads git's files, since starting git would cost more than the rest of start-up. */
function branchOf(marker: string): string | undefined {
  try {
    const head = textOf(join(gitFolderOf(marker), 'HEAD'));
    const branch = /^ref: refs\/heads\/(.+)/.exec(head)?.[1];
    // A repository in the reftable format keeps this placeholder in HEAD.
    return branch === '.invalid' ? undefined : branch;
  } catch {
    return undefined;
  }
}
