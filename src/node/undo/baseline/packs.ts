import { closeSync, openSync, readdirSync, readSync, rmSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { quietly } from '../../../core/base/errors';
import { PRIVATE_FILE } from '../folders';

/** Where a file's bytes are kept. */
export interface Stored {
  pack: number;
  offset: number;
  size: number;
  /** The CRC-32 of the bytes. */
  check: number;
}

/** Reads the next bytes into the buffer and returns how many there were, or 0 at the end. */
type Source = (buffer: Buffer, offset: number, length: number) => number;

const BUFFER_BYTES = 256 * 1024;
const MOST_PACKS = 32;
const TOLERATED_WASTE = 16 * 1024 * 1024;

/**
 * The contents of a baseline, end to end in a few large files, since one small file for each costs ten times
 * as much. Every turn appends to a pack of its own, so that sessions need no lock.
 */
export class Packs {
  private readonly sizes = new Map<number, number>();
  private readonly own = 1 + Math.floor(Math.random() * 2 ** 29);
  private readonly buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  private descriptor?: number;
  private written = 0;
  private buffered = 0;

  constructor(private readonly folder: string) {
    for (const name of readdirSync(folder).filter((each) => each.endsWith('.pack'))) {
      this.sizes.set(Number.parseInt(name, 10), quietly(() => statSync(join(folder, name)).size) ?? 0);
    }
  }

  has({ pack, offset, size }: Stored): boolean {
    return size === 0 || pack === this.own || offset + size <= (this.sizes.get(pack) ?? 0);
  }

  /** Appends up to `size` bytes. If they equal `previous`, nothing is added and `previous` is returned. */
  add(size: number, source: Source, previous?: Stored): Stored {
    const stored = { pack: this.own, offset: this.written + this.buffered, size: 0, check: 0 };
    while (stored.size < size) {
      if (this.buffered === BUFFER_BYTES) this.flush();
      const length = source(this.buffer, this.buffered, Math.min(BUFFER_BYTES - this.buffered, size - stored.size));
      if (length === 0) break;
      stored.check = crc32(this.buffer.subarray(this.buffered, this.buffered + length), stored.check);
      stored.size += length;
      this.buffered += length;
    }
    if (!previous || previous.size !== stored.size || previous.check !== stored.check || !this.has(previous))
      return stored;
    this.written = Math.min(this.written, stored.offset);
    this.buffered = stored.offset - this.written;
    return previous;
  }

  /** Undefined where the pack is missing or damaged. */
  read({ pack, offset, size, check }: Stored): Buffer | undefined {
    const bytes = Buffer.allocUnsafe(size);
    if (size === 0) return bytes;
    if (pack === this.own) this.flush();
    const descriptor = quietly(() => openSync(this.fileOf(pack), 'r'));
    if (descriptor === undefined) return undefined;
    const length = quietly(() => readSync(descriptor, bytes, 0, size, offset));
    closeSync(descriptor);
    return length === size && crc32(bytes) === check ? bytes : undefined;
  }

  flush(): void {
    for (let done = 0; done < this.buffered; ) {
      this.descriptor ??= openSync(this.fileOf(this.own), 'wx', PRIVATE_FILE.mode);
      done += writeSync(this.descriptor, this.buffer, done, this.buffered - done, this.written + done);
    }
    this.written += this.buffered;
    this.buffered = 0;
  }

  /** Removes packs that are mostly unused, and small ones if there are many. The next scan copies their files again. */
  thin(liveBytes: ReadonlyMap<number, number>): void {
    const largestFirst = [...this.sizes].sort(([, one], [, other]) => other - one);
    const kept = largestFirst.length > MOST_PACKS ? MOST_PACKS / 4 : MOST_PACKS;
    for (const [rank, [pack, size]] of largestFirst.entries()) {
      const live = liveBytes.get(pack) ?? 0;
      if (rank < kept && live > 0 && size - live <= Math.max(live, TOLERATED_WASTE)) continue;
      rmSync(this.fileOf(pack), { force: true });
      this.sizes.delete(pack);
    }
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private fileOf(pack: number): string {
    return join(this.folder, `${pack}.pack`);
  }
}
