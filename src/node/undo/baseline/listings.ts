import type { Stored } from './packs';

/** Why a path's content is not in the baseline; empty if it is. The index is stored, so keep the order. */
const OMISSIONS = ['', 'ignored', 'repository', 'large', 'limit', 'unreadable', 'name'] as const;
export type Omission = Exclude<(typeof OMISSIONS)[number], ''>;

/** A file, link or folder as it was last seen. */
export interface FileRecord extends Stored {
  name: string;
  /** Type and permission bits. */
  mode: number;
  inode: number;
  /** The sum of ctime and mtime, which changes with each write; 0 if the file was too recent to rely on that. */
  stamp: number;
  /** The id of the ignore rules that were applied to it. */
  rules: number;
  omitted: Omission | '';
  /** The git object that holds its content, which is then in no pack. */
  oid?: string;
}

/** A row with only a name records a removal. */
export type ListingRow = [name: string, numbers?: number[], oid?: string];
export type Line = [folder: string, rows: ListingRow[]];

const OPEN_FOLDERS = 3;
/** A folder this large stays open, since each step may come back to it. */
const LARGE_FOLDER = 1000;

export function rowOf(record: FileRecord): ListingRow {
  const { name, mode, inode, stamp, rules, omitted, pack, offset, size, check, oid } = record;
  const numbers = [mode, inode, stamp, rules, OMISSIONS.indexOf(omitted), pack, offset, size, check];
  return oid ? [name, numbers, oid] : [name, numbers];
}

export function recordFrom([name, numbers, oid]: ListingRow): FileRecord | undefined {
  if (!numbers) return undefined;
  const [mode = 0, inode = 0, stamp = 0, rules = 0, omitted = 0, pack = 0, offset = 0, size = 0, check = 0] = numbers;
  return { name, mode, inode, stamp, rules, omitted: OMISSIONS[omitted] ?? '', pack, offset, size, check, oid };
}

/**
 * The entries of every folder. All but the few in use are kept as the bytes of their line in the inventory, because
 * an object for each of 20,000 files makes the heap grow by 20 MB, and most are never needed.
 */
export class Listings {
  private readonly closed = new Map<string, Buffer>();
  private readonly open = new Map<string, Map<string, FileRecord>>();
  /** The small ones among the open folders, oldest first. */
  private readonly recent: string[] = [];

  has(folder: string): boolean {
    return this.open.has(folder) || this.closed.has(folder);
  }

  folders(): string[] {
    return [...new Set([...this.closed.keys(), ...this.open.keys()])];
  }

  lineOf(folder: string): Buffer {
    const rows = () => Array.from(this.read(folder).values(), rowOf);
    return this.closed.get(folder) ?? Buffer.from(JSON.stringify([folder, rows()]));
  }

  addLine(folder: string, line: Buffer): void {
    this.closed.set(folder, line);
  }

  /** The result is valid only until another folder is read. */
  read(folder: string): ReadonlyMap<string, FileRecord> {
    return this.open.get(folder) ?? this.unpack(folder);
  }

  write(folder: string): Map<string, FileRecord> {
    const entries = this.open.get(folder) ?? this.unpack(folder);
    this.closed.delete(folder);
    return entries;
  }

  private unpack(folder: string): Map<string, FileRecord> {
    if (this.recent.push(folder) > OPEN_FOLDERS) this.close(this.recent.shift() ?? '');
    const entries = new Map<string, FileRecord>();
    const [, rows]: Line = JSON.parse(this.closed.get(folder)?.toString() ?? '["", []]');
    for (const record of rows.map(recordFrom)) if (record) entries.set(record.name, record);
    this.open.set(folder, entries);
    return entries;
  }

  private close(folder: string): void {
    const entries = this.open.get(folder);
    if (!entries || entries.size >= LARGE_FOLDER) return;
    if (entries.size > 0) this.closed.set(folder, this.lineOf(folder));
    this.open.delete(folder);
  }
}
