import { appendFileSync, closeSync, fstatSync, ftruncateSync, mkdirSync, openSync, readSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, ReinsError } from '../../core/base/errors';
import type { SessionLog } from '../../core/thread/store';
import type { Entry, LogHeader } from '../../protocol/entries';
import { dropLease, takeLease } from './lease';
import { entriesIn, lineOf, wholeLength } from './log-format';

export class LogFile implements SessionLog {
  private descriptor?: number;
  private isLeased = false;

  /** `length` is how many bytes of the file `entries` account for. */
  constructor(
    private readonly file: string,
    readonly header: LogHeader,
    readonly entries: readonly Entry[] = [],
    private length = 0,
  ) {}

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

  append(entry: Entry): void {
    const { descriptor } = this;
    if (descriptor === undefined) throw new Error('the session log was written without its lease');
    const bytes = Buffer.from((this.length === 0 ? lineOf(this.header) : '') + lineOf(entry));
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
    if (size < this.length) {
      throw new ReinsError(
        'store',
        'This session was deleted or cut short elsewhere. Open it again, or start a new session.',
      );
    }
    const added = Buffer.alloc(size - this.length);
    readSync(descriptor, added, 0, added.length, this.length);
    this.length += wholeLength(added);
    if (this.length < size) ftruncateSync(descriptor, this.length);
    return entriesIn(added);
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
