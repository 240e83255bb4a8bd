import { existsSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { quietly } from '../../core/base/errors';
import { isInside } from '../../core/base/paths';
import type { Workspace } from '../../core/base/workspace';

/** One session's record of changes, with the contents on both sides of each. */
export const ledgerFolder = (store: string, sessionId = '') => join(store, 'undo', 'sessions', sessionId);

export const baselineKey = (root: string) => hashOf(root).slice(0, 16);

/** The last known state of one workspace folder, shared by its sessions. */
export const baselineFolder = (store: string, key = '') => join(store, 'undo', 'baselines', key);

/** One file for each turn that is watching for changes by commands. */
export const runningFolder = (store: string) => join(store, 'undo', 'running');

/** One file for each write that has begun and is not yet in a ledger. */
export const intentFolder = (store: string) => join(store, 'undo', 'intents');

/** Copies of files that commands wrote and an undo then removed or overwrote. Clean-up leaves it alone. */
export const trashFolder = (store: string) => join(store, 'undo', 'trash');

export const writeLockFile = (store: string) => join(store, 'undo', 'write.lock');

/** The workspace's roots with links resolved, without those that lie inside another. */
export function outermostRoots({ roots, platform }: Workspace): string[] {
  const real = [...new Set(roots.flatMap((root) => quietly(() => realpathSync.native(root)) ?? []))];
  return real.filter((root) => !real.some((other) => other !== root && isInside(root, other, platform)));
}

/** Resolves the links above the path, but not the path itself. */
export const inRealFolder = (path: string) =>
  join(quietly(() => realpathSync.native(dirname(path))) ?? dirname(path), basename(path));

/** Empty for a folder that is missing or unreadable. The check first avoids the cost of an exception on each turn. */
export const pathsIn = (folder: string): string[] =>
  existsSync(folder) ? (quietly(() => readdirSync(folder)) ?? []).map((name) => join(folder, name)) : [];

export const PRIVATE_FOLDER = { recursive: true, mode: 0o700 } as const;
export const PRIVATE_FILE = { mode: 0o600 } as const;

/** Removes the file again if the write fails, since a partial one would only fill the disk further. */
export function writeOrRemove(file: string, content: Uint8Array | string): void {
  try {
    writeFileSync(file, content, PRIVATE_FILE);
  } catch (error) {
    rmSync(file, { force: true });
    throw error;
  }
}

/** node:crypto is loaded here and not at start-up, which it would delay. */
export function hashOf(content: Uint8Array | string): string {
  return process.getBuiltinModule('node:crypto').hash('sha256', content, 'hex');
}
