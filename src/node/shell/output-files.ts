import { appendFileSync, closeSync, mkdirSync, openSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, messageOf } from '../../core/base/errors';
import type { OutputFile } from '../../core/shell/output';

const MEGABYTE = 1024 * 1024;
const LARGEST_FILE = 16 * MEGABYTE;
const FOLDER_QUOTA = 256 * MEGABYTE;
const KEPT_MS = 7 * 24 * 60 * 60 * 1000;

/** Never throws: if the disk is full, the command still runs, without a saved copy. */
export function openOutputFile(folder: string): OutputFile {
  const path = join(folder, `${crypto.randomUUID().slice(0, 13)}.txt`);
  let descriptor: number | undefined;
  let room = LARGEST_FILE;
  let failure: string | undefined;
  const attempt = (work: () => void) => {
    try {
      work();
    } catch (error) {
      failure ??= codeOf(error) ?? messageOf(error);
    }
  };
  attempt(() => {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    removeOld(folder);
    descriptor = openSync(path, 'wx', 0o600);
  });
  return {
    append(text) {
      if (failure || room < 0) return;
      const bytes = Buffer.from(text);
      let end = Math.min(bytes.length, room);
      while (((bytes[end] ?? 0) & 0xc0) === 0x80) end--;
      room -= bytes.length;
      attempt(() => appendFileSync(descriptor ?? path, bytes.subarray(0, end)));
    },
    close() {
      attempt(() => descriptor !== undefined && closeSync(descriptor));
      if (failure) return `They could not be saved (${failure}).`;
      return `Read or grep ${room < 0 ? `the first ${LARGEST_FILE / MEGABYTE} MB` : 'the whole output'} in ${path}`;
    },
  };
}

function removeOld(folder: string): void {
  const files = readdirSync(folder).flatMap((name) => {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    return stats?.isFile() ? [{ path: join(folder, name), size: stats.size, written: stats.mtimeMs }] : [];
  });
  let used = 0;
  for (const { path, size, written } of files.sort((a, b) => b.written - a.written)) {
    used += size;
    if (used > FOLDER_QUOTA || Date.now() - written > KEPT_MS) rmSync(path, { force: true });
  }
}
