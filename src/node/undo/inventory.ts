import { appendFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { PRIVATE_FILE } from './folders';
import { asLine, recordsIn } from './json-lines';
import type { Stored } from './packs';
import { quietly } from './quietly';

const VERSION = 1;

/** Why the content of a file or folder is not in the baseline. */
export type Omission = 'ignored' | 'repository' | 'large' | 'limit' | 'unreadable';

/** A file, link or folder as it was last seen. */
export interface Known extends Stored {
  name: string;
  /** Type and permission bits. */
  mode: number;
  inode: number;
  /** Differs once the file was written; 0 where that cannot be relied on. */
  stamp: number;
  /** Identifies the ignore rules under which it was judged. */
  rules: number;
  omitted: Omission | '';
}

/** A name alone says that it is gone. */
type Row = [string] | [string, number, number, number, number, Known['omitted'], number, number, number, number];
type Line = [folder: string, rows: Row[]];

function rowOf({ name, mode, inode, stamp, rules, omitted, pack, offset, size, check }: Known): Row {
  return [name, mode, inode, stamp, rules, omitted, pack, offset, size, check];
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
  /** How many entries there are, and how many bytes of content. */
  readonly total = { entries: 0, bytes: 0 };
  private readonly folders = new Map<string, Map<string, Known>>();
  private readonly file: string;
  private unsaved = new Map<string, Row[]>();
  private rowsOnDisk = 0;

  constructor(folder: string) {
    this.file = join(folder, `inventory-${VERSION}.jsonl`);
  }

  /** Pauses after each folder. */
  *load(): Generator<void> {
    for (const [folder, rows] of recordsIn<Line>(quietly(() => readFileSync(this.file)) ?? Buffer.alloc(0))) {
      for (const row of rows) {
        if (row.length === 1) this.put(folder, row[0], undefined);
        else {
          const [name, mode, inode, stamp, rules, omitted, pack, offset, size, check] = row;
          this.put(folder, name, { name, mode, inode, stamp, rules, omitted, pack, offset, size, check });
        }
      }
      this.rowsOnDisk += rows.length;
      yield;
    }
  }

  in(folder: string): ReadonlyMap<string, Known> | undefined {
    return this.folders.get(folder);
  }

  *all(): Generator<Known> {
    for (const entries of this.folders.values()) yield* entries.values();
  }

  set(folder: string, name: string, known: Known | undefined): void {
    this.put(folder, name, known);
    const rows = this.unsaved.get(folder) ?? [];
    rows.push(known ? rowOf(known) : [name]);
    this.unsaved.set(folder, rows);
  }

  save(): void {
    if (this.unsaved.size === 0) return;
    appendFileSync(this.file, [...this.unsaved].map(asLine).join(''), PRIVATE_FILE);
    for (const rows of this.unsaved.values()) this.rowsOnDisk += rows.length;
    this.unsaved = new Map();
  }

  /** Writes the list anew once a third of it is out of date. */
  *compact(): Generator<void> {
    if (this.rowsOnDisk < this.total.entries * 1.5 + 2000) return;
    const draft = `${this.file}.draft`;
    writeFileSync(draft, '', PRIVATE_FILE);
    for (const [folder, entries] of this.folders) {
      appendFileSync(draft, asLine([folder, [...entries.values()].map(rowOf)]));
      yield;
    }
    renameSync(draft, this.file);
    this.rowsOnDisk = this.total.entries;
  }

  private put(folder: string, name: string, known: Known | undefined): void {
    const entries = this.folders.get(folder) ?? new Map<string, Known>();
    const old = entries.get(name);
    this.total.entries += (known ? 1 : 0) - (old ? 1 : 0);
    this.total.bytes += (known?.size ?? 0) - (old?.size ?? 0);
    if (known) entries.set(name, known);
    else entries.delete(name);
    if (entries.size > 0) this.folders.set(folder, entries);
    else this.folders.delete(folder);
  }
}
