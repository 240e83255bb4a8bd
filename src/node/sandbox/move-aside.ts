import { chmodSync, lstatSync, renameSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { quietly } from '../../core/base/errors';

export const entryAt = (path: string): Stats | undefined => quietly(() => lstatSync(path, { throwIfNoEntry: false }));

/** Renames the path to NAME.blocked, so that nothing reads it as config and nothing is lost. Says what became of it. */
export function moveAside(path: string, move: (path: string, target: string) => void = renameSync): string {
  let target = `${path}.blocked`;
  for (let count = 2; entryAt(target); count++) target = `${path}.blocked-${count}`;
  const { mode = 0o700 } = entryAt(dirname(path)) ?? {};
  try {
    // The command may have made the folder read-only to keep its file there.
    if (!(mode & 0o200)) chmodSync(dirname(path), mode | 0o700);
    move(path, target);
    return `${path} is now ${target.slice(dirname(path).length + 1)}`;
  } catch {
    return `${path} could not be moved, so check it now`;
  }
}
