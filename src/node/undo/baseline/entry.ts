import {
  closeSync,
  constants,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  type Stats,
} from 'node:fs';
import { basename, dirname, sep } from 'node:path';
import { codeOf, quietly } from '../../../core/base/errors';
import { CLOCK_TICK_MS } from '../../../core/undo/ledger/attribution';
import type { PathContent } from '../../../core/undo/ledger/change';
import { blobId, type GitObjects } from '../git/objects';
import type { FileRecord, Omission } from './listings';
import type { Packs, Stored } from './packs';

/** One side of a change: the content, undefined if nothing was there, or the reason why there is no copy. */
export type Side = PathContent | undefined | Omission | 'lost';

const NO_THROW = { throwIfNoEntry: false } as const;
/** If a pipe or a link has just replaced the file, opening it must neither block nor follow the link. */
const READ_FLAGS = constants.O_RDONLY | (constants.O_NONBLOCK ?? 0) | (constants.O_NOFOLLOW ?? 0);

const typeOf = (record: FileRecord) => record.mode & constants.S_IFMT;
export const isFolder = (record: FileRecord) => typeOf(record) === constants.S_IFDIR;
export const stampOf = (stats: Stats) => stats.ctimeMs + stats.mtimeMs;

/** A second write within one tick of the file system's clock would leave the times as they are. */
export const isRecent = (time: number) => Date.now() - time < (time % 1000 === 0 ? 2000 : CLOCK_TICK_MS);
const reliableStampOf = (stats: Stats) => (isRecent(stats.ctimeMs) ? 0 : stampOf(stats));

/** Pipes, sockets and devices count as nothing. */
export function statsOf(path: string): Stats | undefined | 'unreadable' {
  try {
    const stats = lstatSync(path, NO_THROW) ?? (path.includes('\uFFFD') ? misnamedStats(path) : undefined);
    return stats?.isFile() || stats?.isDirectory() || stats?.isSymbolicLink() ? stats : undefined;
  } catch (error) {
    return codeOf(error) === 'ENOTDIR' ? undefined : 'unreadable';
  }
}

/** Node reads the bytes of a name that are not UTF-8 as U+FFFD, and then finds no file of that name. */
function misnamedStats(path: string): Stats | undefined {
  const names = quietly(() => readdirSync(dirname(path), 'buffer'));
  const name = names?.find((bytes) => bytes.toString() === basename(path));
  return name && lstatSync(Buffer.concat([Buffer.from(dirname(path) + sep), name]), NO_THROW);
}

export const isMisnamed = (path: string) => path.includes('\uFFFD') && !lstatSync(path, NO_THROW);

/** Estimates when a path was removed, by the last change to the nearest folder above it that still exists. */
export function lastChangeAbove(path: string): number {
  const stats = statsOf(dirname(path));
  if (typeof stats === 'object') return stats.ctimeMs;
  return dirname(path) === path ? 0 : lastChangeAbove(dirname(path));
}

export function entryWithoutContent(name: string, stats: Stats, rules: number, omitted: Omission | ''): FileRecord {
  const { mode, ino: inode } = stats;
  const stamp = omitted ? stampOf(stats) : 0;
  return { name, mode, inode, stamp, rules, omitted, pack: 0, offset: 0, size: 0, check: 0, oid: undefined };
}

/** The entry for a file whose bytes are those of a git object. Undefined where they are not. */
export function entryInGit(path: string, stats: Stats, entry: FileRecord, objects: GitObjects, old?: FileRecord) {
  const former = old?.oid && old.size === stats.size ? { oid: old.oid, isSure: false } : undefined;
  const { oid, isSure } = (stats.isFile() && (objects.candidateFor(path, stats) ?? former)) || {};
  if (!oid) return undefined;
  const stamp = reliableStampOf(stats);
  const bytes = isSure ? undefined : quietly(() => withOpenFile(path, (descriptor) => readFileSync(descriptor)));
  const matches = isSure || (bytes && blobId(bytes, oid) === oid);
  return matches ? Object.assign(entry, { stamp, oid, size: stats.size }) : undefined;
}

/** Copies a file's bytes or a link's target into the pack, unless they are the same as `old`. */
export function entryWithContent(path: string, stats: Stats, entry: FileRecord, packs: Packs, old?: Stored) {
  const stamp = reliableStampOf(stats);
  const copyFile = (descriptor: number) =>
    packs.add(stats.size, (buffer, offset, length) => readSync(descriptor, buffer, offset, length, null), old);
  const stored = stats.isFile() ? withOpenFile(path, copyFile) : copyLink(path, packs, old);
  if (!stored) return entryWithoutContent(entry.name, stats, entry.rules, 'unreadable');
  const { pack, offset, size, check } = stored;
  return Object.assign(entry, { stamp, pack, offset, size, check });
}

/** Undefined where the file cannot be opened. */
function withOpenFile<Result>(path: string, use: (descriptor: number) => Result): Result | undefined {
  const descriptor = quietly(() => openSync(path, READ_FLAGS));
  if (descriptor === undefined) return undefined;
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function copyLink(path: string, packs: Packs, old?: Stored): Stored | undefined {
  const target = quietly(() => readlinkSync(path, 'buffer'));
  if (!target) return undefined;
  let done = 0;
  const source = (buffer: Buffer, offset: number, length: number) => {
    done += length;
    return target.copy(buffer, offset, done - length, done);
  };
  return packs.add(target.length, source, old);
}

/** Compares content and mode, so a file that was only touched does not differ. */
export function differs(one: FileRecord, other: FileRecord): boolean {
  if (one.omitted && other.omitted) return one.stamp !== other.stamp;
  return (['omitted', 'mode', 'size', 'check', 'oid'] as const).some((field) => one[field] !== other[field]);
}

export function sideOf(record: FileRecord | undefined, read: (record: FileRecord) => Buffer | undefined): Side {
  if (!record || record.omitted) return record?.omitted || undefined;
  const mode = record.mode & 0o7777;
  if (isFolder(record)) return { kind: 'folder', mode };
  const bytes = read(record);
  if (!bytes) return 'lost';
  if (typeOf(record) === constants.S_IFLNK) return { kind: 'link', target: bytes.toString() };
  return { kind: 'file', bytes, mode };
}
