import { randomUUID } from 'node:crypto';
import {
  closeSync,
  constants,
  fstatSync,
  ftruncateSync,
  lstatSync,
  mkdirSync,
  openSync,
  readSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf, messageOf } from '../core/base/errors';
import type { Files } from '../core/base/files';

/** Files under /proc claim to be empty, and some of them never end. */
const MAX_UNSIZED_BYTES = 1 << 20;

/** Writes in place, to keep hard links and owners, and synchronously, so that nothing runs in the middle of a write. */
export const diskFiles: Files = {
  async readBytes(path) {
    try {
      return withFile(path, constants.O_RDONLY, (file, size) => readAt(file, 0, size || MAX_UNSIZED_BYTES));
    } catch (error) {
      if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
      throw error;
    }
  },
  readPart: async (path, start, length) => withFile(path, constants.O_RDONLY, (file) => readAt(file, start, length)),
  async writeBytes(path, bytes, modeIfNew) {
    try {
      withFile(path, constants.O_RDWR, (file, size) => overwrite(file, readAt(file, 0, size), bytes));
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw error;
      create(path, bytes, modeIfNew);
    }
  },
  async move(from, to) {
    mkdirSync(dirname(to), { recursive: true });
    renameSync(from, to);
  },
  async remove(path) {
    if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) rmdirSync(path);
    else rmSync(path, { force: true });
  },
  unsavedText: () => undefined,
  unsavedPaths: () => [],
  async replaceUnsavedText(path) {
    throw new Error(`${path} is not open in an editor.`);
  },
  encodingOf: () => undefined,
};

function withFile<T>(path: string, access: number, use: (file: number, size: number) => T): T {
  // Without O_NONBLOCK, opening a pipe would wait for its other end.
  const file = openSync(path, access | (constants.O_NONBLOCK ?? 0));
  try {
    const stats = fstatSync(file);
    if (!stats.isFile()) throw new Error(`${path} is not a regular file.`);
    return use(file, stats.size);
  } finally {
    closeSync(file);
  }
}

function readAt(file: number, start: number, length: number): Uint8Array {
  const bytes = Buffer.allocUnsafe(length);
  let filled = 0;
  while (filled < length) {
    const count = readSync(file, bytes, filled, length - filled, start + filled);
    if (count === 0) return Buffer.from(bytes.subarray(0, filled));
    filled += count;
  }
  return bytes;
}

/** Written beside its place and renamed, so that a killed process cannot leave it empty or cut short. */
function create(path: string, bytes: Uint8Array, mode?: number): void {
  const draft = join(dirname(path), `.reins-new-${randomUUID()}`);
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(draft, bytes, { flag: 'wx', mode });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/**
 * In place, since a renamed copy would lose hard links, owner and attributes. The file grows first, so that a full
 * disk is met before any old byte is touched. Undo holds the old bytes, and relies on this order to recognise a torn file.
 */
function overwrite(file: number, old: Uint8Array, bytes: Uint8Array): void {
  const shared = Math.min(old.length, bytes.length);
  let overwritten = 0;
  const write = (source: Uint8Array, from: number, to: number) => writeSync(file, source, from, to - from, from);
  try {
    for (let at = shared; at < bytes.length; ) at += write(bytes, at, bytes.length);
    while (overwritten < shared) overwritten += write(bytes, overwritten, shared);
    if (bytes.length < old.length) ftruncateSync(file, bytes.length);
  } catch (error) {
    try {
      ftruncateSync(file, old.length);
      for (let at = 0; at < overwritten; ) at += write(old, at, overwritten);
    } catch {
      throw new Error(`${messageOf(error)}. The file may be damaged`);
    }
    throw error;
  }
}
