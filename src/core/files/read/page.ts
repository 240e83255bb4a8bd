import { ToolError } from '../../base/errors';
import { headOf } from '../../base/strings';
import type { ShownLines } from '../seen';

const MAX_LINES = 2000;
const MAX_LINE_LENGTH = 2000;
const MAX_CHARACTERS = 45_000;

/** Collects the numbered lines that one read shows, from text that may come in parts. */
export class Page {
  private readonly shown: string[] = [];
  private room: number;
  private lines = 0;
  private open = { head: '', length: 0 };
  private closed = false;
  private firstCutLine = Infinity;

  constructor(
    private readonly first: number,
    private readonly limit = MAX_LINES,
    /** The model's window in tokens. One page takes about a fifth of it at most. */
    contextLimit = Infinity,
  ) {
    this.room = Math.min(MAX_CHARACTERS, Math.max(2 * MAX_LINE_LENGTH, contextLimit * 0.8));
  }

  get isFull(): boolean {
    return this.closed;
  }

  /** Holds once all of a file was added and rendered. */
  get shownInFull(): ShownLines {
    const last = Math.min(this.first + this.shown.length, this.firstCutLine) - 1;
    return { first: this.first, last: last >= this.lines ? Infinity : last };
  }

  /** Takes text with LF line endings. */
  add(text: string): void {
    for (let at = 0; at < text.length; ) {
      const found = text.indexOf('\n', at);
      const end = found < 0 ? text.length : found;
      if (this.wantsLine())
        this.open.head += text.slice(at, Math.min(end, at + MAX_LINE_LENGTH + 1 - this.open.head.length));
      this.open.length += end - at;
      if (found >= 0) this.endLine();
      at = end + 1;
    }
  }

  /** `whole` says whether all of the file was added. */
  render(whole: boolean): string {
    if (this.open.length > 0) this.endLine();
    if (this.lines === 0 && whole) return '(The file is empty.)';
    if (this.shown.length === 0) {
      const reason = whole ? `the file has ${this.lines} lines` : 'that is too far into this file; use bash';
      throw new ToolError(`Line ${this.first} cannot be shown: ${reason}.`);
    }
    const last = this.first + this.shown.length - 1;
    const more = `\n(Lines ${this.first}-${last}${whole ? ` of ${this.lines}` : ''}. Continue with offset ${last + 1}.)`;
    return this.shown.join('\n') + (whole && last === this.lines ? '' : more);
  }

  private wantsLine(): boolean {
    return !this.closed && this.lines + 1 >= this.first;
  }

  private endLine(): void {
    if (this.wantsLine()) {
      const { head, length } = this.open;
      const cut = length > MAX_LINE_LENGTH ? `… (line cut; it has ${length} characters)` : '';
      if (cut) this.firstCutLine = Math.min(this.firstCutLine, this.lines + 1);
      const line = `${this.lines + 1}|${headOf(head, MAX_LINE_LENGTH).toWellFormed()}${cut}`;
      this.room -= line.length + 1;
      if (this.room >= 0) this.shown.push(line);
      this.closed = this.room < 0 || this.shown.length >= Math.min(this.limit, MAX_LINES);
      this.open.head = '';
    }
    this.lines++;
    this.open.length = 0;
  }
}
