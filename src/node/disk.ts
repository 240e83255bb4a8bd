import {
  type Dirent,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  type Stats,
  statSync,
} from 'node:fs';
import type { Disk, FileKind } from '../core/base/disk';

const QUIETLY = { throwIfNoEntry: false } as const;

function kindOf(entry: Stats | Dirent): FileKind {
  if (entry.isFile()) return 'file';
  if (entry.isDirectory()) return 'folder';
  return entry.isSymbolicLink() ? 'link' : 'special';
}

function orNothing<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

export const nodeDisk: Disk = {
  info(path) {
    const stats = orNothing(() => statSync(path, QUIETLY));
    if (!stats) return undefined;
    const version = `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}`;
    return { kind: kindOf(stats), size: stats.size, version };
  },
  linkTarget: (path) => orNothing(() => (lstatSync(path, QUIETLY)?.isSymbolicLink() ? readlinkSync(path) : undefined)),
  realPath: (path) => orNothing(() => realpathSync.native(path)),
  list(folder) {
    const entries = orNothing(() => readdirSync(folder, { withFileTypes: true })) ?? [];
    return entries.map((entry) => ({ name: entry.name, kind: kindOf(entry) }));
  },
  read(path) {
    // Opening a FIFO would block the whole process until something writes to it.
    if (kindOf(statSync(path)) === 'special') throw new Error(`${path} is not an ordinary file`);
    return readFileSync(path);
  },
};
