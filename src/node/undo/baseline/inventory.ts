import { appendFileSync, existsSync, readFileSync, renameSync } from 'node:fs';
import { join, sep } from 'node:path';
import { crc32 } from 'node:zlib';
import writeFileAtomic from 'write-file-atomic';
import { quietly } from '../../../core/base/errors';
import { PRIVATE_FILE } from '../folders';
import { asLine, recordsIn } from '../json-lines';
import { isFolder } from './entry';
import { type FileRecord, type Line, type ListingRow, Listings, recordFrom, rowOf } from './listings';

/** Version 2 added git objects and the header. A file of version 1 is one of version 2 that has neither. */
const VERSION = 2;
const NEWLINE = Buffer.from('\n');

/** Parents come first. A stamp of 0 matches nothing, and a folder that is left out has no `inside`. */
export type FolderRow = [
  path: string,
  stamp: number,
  inode: number,
  inside?: { entries: number; rules?: number; ruleFiles: string[] },
];

export interface Checkpoint {
  id: string;
  folders: FolderRow[];
  /** The checkpoint is only valid while each pack has at least this size. */
  packs: [pack: number, size: number][];
}

/** Describes the lines that follow it, so that they need not be parsed. Updates come after those. */
interface Header {
  total: Inventory['total'];
  liveBytes: [number, number][];
  lines: [folder: string, length: number][];
  check: number;
  checkpoint?: Checkpoint;
}

/** The root itself is the only entry of the folder "". `join` would cost as much as the `lstat` that follows. */
export function pathIn(folder: string, name: string): string {
  return folder === '' || folder.endsWith(sep) ? folder + name : folder + sep + name;
}

/**
 * The list of what is in a workspace folder. Updates are appended as they are made, so that the list on disk
 * is current when a process is killed, and the end of a turn has nothing to save.
 */
export class Inventory {
  /** How many entries there are, how many bytes in packs, and how many files are left out for their size. */
  readonly total = { entries: 0, bytes: 0, large: 0, beyondLimit: 0 };
  /** By pack, how many of its bytes are in use. */
  readonly liveBytes = new Map<number, number>();
  checkpoint?: Checkpoint;
  /** By folder, the names that have been set since the checkpoint. */
  readonly updated = new Map<string, Set<string>>();
  private readonly listings = new Listings();
  private readonly file: string;
  private unsaved = new Map<string, ListingRow[]>();
  private rowsOnDisk = 0;

  constructor(folder: string) {
    this.file = join(folder, `inventory-${VERSION}.jsonl`);
    const older = join(folder, 'inventory-1.jsonl');
    if (!existsSync(this.file) && existsSync(older)) quietly(() => renameSync(older, this.file));
  }

  *load(): Generator<void> {
    const updates: Line[] = [];
    for (const line of recordsIn<Line>(this.takeHeader(quietly(() => readFileSync(this.file)) ?? Buffer.alloc(0)))) {
      if (this.listings.has(line[0])) updates.push(line);
      else yield this.take(line);
    }
    // Folder by folder, so that none is opened twice. The sort keeps the order within each.
    for (const line of updates.sort(([one], [other]) => (one < other ? -1 : Number(one > other))))
      yield this.take(line);
  }

  /** Undefined for an empty folder. The result is valid only until another folder is read. */
  in(folder: string): ReadonlyMap<string, FileRecord> | undefined {
    const entries = this.listings.read(folder);
    return entries.size > 0 ? entries : undefined;
  }

  *all(): Generator<[folder: string, known: FileRecord]> {
    for (const folder of this.listings.folders()) {
      for (const record of [...this.listings.read(folder).values()]) yield [folder, record];
    }
  }

  set(folder: string, name: string, record: FileRecord | undefined): void {
    this.put(folder, name, record);
    const rows = this.unsaved.get(folder) ?? [];
    rows.push(record ? rowOf(record) : [name]);
    this.unsaved.set(folder, rows);
  }

  save(): void {
    if (this.unsaved.size === 0) return;
    appendFileSync(this.file, [...this.unsaved].map(asLine).join(''), PRIVATE_FILE);
    for (const rows of this.unsaved.values()) this.rowsOnDisk += rows.length;
    this.unsaved = new Map();
  }

  /** A third of the list on disk is out of date. */
  get isWasteful(): boolean {
    return this.rowsOnDisk >= this.total.entries * 1.5 + 2000;
  }

  /** Replaces the file with a compact one that has no outdated rows. */
  *rewrite(checkpoint?: Checkpoint): Generator<void> {
    const header: Header = { total: this.total, liveBytes: [...this.liveBytes], lines: [], check: 0, checkpoint };
    const lines: Buffer[] = [];
    for (const folder of this.listings.folders()) {
      const line = this.listings.lineOf(folder);
      lines.push(NEWLINE, line);
      header.lines.push([folder, line.length]);
      header.check = crc32(line, header.check);
      yield;
    }
    const content = Buffer.concat([Buffer.from(JSON.stringify(header)), ...lines]);
    writeFileAtomic.sync(this.file, content, { ...PRIVATE_FILE, fsync: false });
    this.rowsOnDisk = this.total.entries;
    this.checkpoint = checkpoint;
    this.updated.clear();
  }

  /** Loads the lines that the header describes and returns the rest, or all of them if the header's checksum fails. */
  private takeHeader(bytes: Buffer): Buffer {
    if (bytes.toString('latin1', 0, 1) !== '{') return bytes;
    const end = bytes.includes(NEWLINE) ? bytes.indexOf(NEWLINE) : bytes.length;
    const [header] = recordsIn<Header>(bytes.subarray(0, end));
    let [start, check] = [end, 0];
    const lines = (header?.lines ?? []).map(([folder, length]) => {
      const line = bytes.subarray(start + 1, start + 1 + length);
      [start, check] = [start + 1 + length, crc32(line, check)];
      return { folder, line };
    });
    if (header?.check !== check) return bytes.subarray(end);
    for (const { folder, line } of lines) this.listings.addLine(folder, line);
    Object.assign(this.total, header.total);
    for (const [pack, size] of header.liveBytes) this.liveBytes.set(pack, size);
    this.checkpoint = header.checkpoint;
    this.rowsOnDisk = this.total.entries;
    return bytes.subarray(start);
  }

  private take([folder, rows]: Line): void {
    for (const row of rows) this.put(folder, row[0], recordFrom(row));
    this.rowsOnDisk += rows.length;
  }

  private put(folder: string, name: string, record: FileRecord | undefined): void {
    const entries = this.listings.write(folder);
    this.count(entries.get(name), -1);
    this.count(record, 1);
    if (record) entries.set(name, record);
    else entries.delete(name);
    if (this.checkpoint) this.updated.set(folder, (this.updated.get(folder) ?? new Set()).add(name));
  }

  private count(record: FileRecord | undefined, sign: 1 | -1): void {
    if (!record) return;
    this.total.entries += sign;
    if (record.omitted === 'large') this.total.large += sign;
    if (record.omitted === 'limit' && !isFolder(record)) this.total.beyondLimit += sign;
    if (record.oid) return;
    this.total.bytes += sign * record.size;
    this.liveBytes.set(record.pack, (this.liveBytes.get(record.pack) ?? 0) + sign * record.size);
  }
}
