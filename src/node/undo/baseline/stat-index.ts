import { type BigIntStats, mkdirSync, writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { dirname, join } from 'node:path';
import type { Environment } from '../../../core/base/workspace';
import { PRIVATE_FILE, PRIVATE_FOLDER } from '../folders';
import { gitOptions, gitOutput } from '../git/git';

// Git compares the times of many files several times faster than Node, on all cores. So a large baseline is also
// written in the format of git's index, in a repository of its own in the store. Only its times and sizes are real.

const EMPTY_BLOB = Buffer.from('e69de29bb2d1d6434b8b29ae775ad8c2e48c5391', 'hex');
const NAME_OFFSET = 62;
const SECOND = 1_000_000_000n;

/** Without `stats`, the file is always reported as changed. */
export function indexEntry(relativePath: string, stats: BigIntStats | undefined): Buffer {
  const length = Buffer.byteLength(relativePath);
  const entry = Buffer.allocUnsafe((NAME_OFFSET + length + 8) & ~7).fill(0);
  const mode = stats?.isSymbolicLink() ? 0o120000n : stats && stats.mode & 0o100n ? 0o100755n : 0o100644n;
  const { ctimeNs = 0n, mtimeNs = 0n, dev = 0n, ino = 0n, uid = 0n, gid = 0n, size = 0n } = stats ?? {};
  const fields = [
    ctimeNs / SECOND,
    ctimeNs % SECOND,
    mtimeNs / SECOND,
    mtimeNs % SECOND,
    dev,
    ino,
    mode,
    uid,
    gid,
    size,
  ];
  for (const [index, field] of fields.entries()) entry.writeUInt32BE(Number(BigInt.asUintN(32, field)), index * 4);
  EMPTY_BLOB.copy(entry, 40);
  entry.writeUInt16BE(Math.min(length, 0xfff), 60);
  entry.write(relativePath, NAME_OFFSET);
  return entry;
}

/** `entries` hold `count` entries, in the order of their paths. */
export function writeStatIndex(file: string, entries: readonly Buffer[], count: number): void {
  for (const name of ['objects', 'refs']) mkdirSync(join(dirname(file), name), PRIVATE_FOLDER);
  writeFileSync(join(dirname(file), 'HEAD'), 'ref: refs/heads/none\n', PRIVATE_FILE);
  const header = Buffer.from('DIRC\0\0\0\x02\0\0\0\0');
  header.writeUInt32BE(count, 8);
  const body = Buffer.concat([header, ...entries]);
  const checksum = process.getBuiltinModule('node:crypto').hash('sha1', body, 'buffer');
  writeFileSync(file, Buffer.concat([body, checksum]), PRIVATE_FILE);
}

/** The files, relative to `root`, that are not as the index has them. Undefined where git cannot say. */
export async function changedSince(file: string, root: string, env: Environment): Promise<string[] | undefined> {
  const own = { GIT_DIR: dirname(file), GIT_INDEX_FILE: file, GIT_WORK_TREE: root };
  const options = gitOptions(root, env, { ...own, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' });
  return (await gitOutput(['diff-files', '--name-only', '-z'], options))?.toString().split('\0').slice(0, -1);
}
