import { appendFileSync, closeSync, fstatSync, ftruncateSync, mkdirSync, openSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, ReinsError } from '../../core/base/errors';
import type { SessionLog } from '../../core/thread/store';
import type { Entry, LogHeader } from '../../protocol/entries';
import { LazyTexts, logIsGone } from './lazy-texts';
import { dropLease, takeLease } from './lease';
import { entryIn, lineOf } from './log-format';
import { linesIn } from './log-lines';

/** Less than this is simply held in memory. */
const LARGE_BYTES = 2 << 20;

export class LogFile implements SessionLog {
  entries: readonly Entry[] = [];
  private descriptor?: number;
  private isLeased = false;
  /** How many bytes of the file have been read or written. */
  private length = 0;
  private readonly texts: LazyTexts;

  constructor(
    private readonly file: string,
    readonly header: LogHeader,
  ) {
    this.texts = new LazyTexts(file);
  }

  static open(file: string, header: LogHeader): LogFile {
    const log = new LogFile(file, header);
    log.entries = log.readOn(statSync(file).size);
    return log;
  }

  load(entries: readonly Entry[]): void {
    for (const entry of entries) this.texts.load(entry);
  }

  acquire(): Entry[] {
    if (this.descriptor !== undefined) return [];
    return this.reporting(() => {
      mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
      takeLease(`${this.file}.lock`, this.file);
      this.isLeased = true;
      this.descriptor = openSync(this.file, 'a+', 0o600);
      return this.catchUp(this.descriptor);
    });
  }

  release(): void {
    try {
      if (this.descriptor !== undefined) closeSync(this.descriptor);
      if (this.isLeased) dropLease(`${this.file}.lock`);
    } catch {
      // A lock that stays behind is taken over once this process has ended.
    }
    this.descriptor = undefined;
    this.isLeased = false;
  }

  storeHeader(): void {
    try {
      this.acquire();
      this.write('');
    } finally {
      this.release();
    }
  }

  append(entry: Entry): void {
    this.write(lineOf(entry));
  }

  private write(line: string): void {
    const { descriptor } = this;
    if (descriptor === undefined) throw new Error('the session log was written without its lease');
    const bytes = Buffer.from((this.length === 0 ? lineOf(this.header) : '') + line);
    this.reporting(() => {
      try {
        appendFileSync(descriptor, bytes);
      } catch (error) {
        // Half a line in the middle of the log would spoil the next one too.
        ftruncateSync(descriptor, this.length);
        throw error;
      }
    });
    this.length += bytes.length;
  }

  private catchUp(descriptor: number): Entry[] {
    const { size } = fstatSync(descriptor);
    if (size < this.length) throw logIsGone();
    const added = size > this.length ? this.readOn(size) : [];
    if (this.length < size) ftruncateSync(descriptor, this.length);
    return added;
  }

  private readOn(size: number): Entry[] {
    const isLarge = size - this.length > LARGE_BYTES;
    const entries: Entry[] = [];
    let end = this.length;
    for (const line of linesIn(this.file, this.length)) {
      end += line.bytes.length;
      const entry = entryIn(line, entries.at(-1)?.time);
      if (!entry) continue;
      if (isLarge) this.texts.unload(entry, line);
      entries.push(entry);
    }
    this.length = end;
    return entries;
  }

  private reporting<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (error instanceof ReinsError) throw error;
      const advice = 'Free some space or fix the access rights, then retry.';
      throw new ReinsError('store', `The session could not be saved to ${this.file} (${messageOf(error)}). ${advice}`);
    }
  }
}
