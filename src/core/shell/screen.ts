// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are this file's subject
import { headOf } from '../base/strings';

const HAS_CONTROL = /[\x00-\x08\x0b-\x1f\x7f]/;
const COLOUR = /\x1b\[[0-9;:]*m/g;
/** A control sequence, a string such as a title or a link, a short escape, or one control character. */
const CONTROL =
  /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]|[\x00-\x08\x0b-\x1f\x7f]/g;
const UNFINISHED = /\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b\n]*\x1b?|[ -/]*)$/;
const LONGEST_ESCAPE = 4096;
/** How much text a program can still go back to and redraw, in characters. */
const REACH = 8192;
const LONGEST_LINE = 65_536;
const FARTHEST_MOVE = 200;

/**
 * Turns terminal output into the plain text that would be left on a screen. Unlike on a screen, writing into
 * a line drops the rest of it, and clearing the screen loses nothing.
 */
export class Screen {
  private above = '';
  private line = '';
  private below: string[] = [];
  private column = 0;
  private unfinished = '';

  /** `settled` gets the text that can no longer be redrawn. */
  constructor(private readonly settled: (text: string) => void) {}

  write(chunk: string): void {
    const text = this.unfinished + chunk;
    this.unfinished = '';
    if (HAS_CONTROL.test(text)) this.interpret(text);
    else this.print(text);
    this.scroll();
  }

  get text(): string {
    return this.above + [this.line, ...this.below.toReversed()].join('\n');
  }

  flush(): void {
    this.settled(this.text);
    this.above = this.line = '';
    this.below = [];
    this.column = 0;
  }

  private interpret(raw: string): void {
    this.unfinished = UNFINISHED.exec(raw.slice(-LONGEST_ESCAPE))?.[0] ?? '';
    const text = raw
      .slice(0, raw.length - this.unfinished.length)
      .replace(COLOUR, '')
      .replaceAll('\r\n', '\n');
    let position = 0;
    for (const { 0: control, 1: argument, 2: action, index } of text.matchAll(CONTROL)) {
      this.print(text.slice(position, index));
      position = index + control.length;
      if (action) this.obey(action, Math.min(Number(argument) || 0, FARTHEST_MOVE));
      else if (control === '\r') this.column = 0;
      else if (control === '\b') this.obey('D', 1);
      // Separates the names that `find -print0` and `git -z` print.
      else if (control === '\0' && this.line) this.print('\n');
    }
    this.print(text.slice(position));
  }

  private obey(action: string, argument: number): void {
    const count = argument || 1;
    if (action === 'A' || action === 'F') for (let i = 0; i < count && this.above; i++) this.up();
    else if (action === 'B' || action === 'E') for (let i = 0; i < count && this.below.length > 0; i++) this.down();
    else if (action === 'C') this.column = Math.min(this.column + count, this.line.length + FARTHEST_MOVE);
    else if (action === 'D') this.column = Math.max(this.column - count, 0);
    else if (action === 'G') this.column = count - 1;
    else if (action === 'K') this.line = argument === 0 ? headOf(this.line, this.column) : '';
    else if (action === 'J' && argument === 0) {
      this.line = headOf(this.line, this.column);
      this.below = [];
    }
    if (action === 'E' || action === 'F') this.column = 0;
  }

  private print(text: string): void {
    let start = 0;
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
      this.put(text.slice(start, end));
      const redrawing = this.below.length > 0;
      this.down();
      this.column = 0;
      start = redrawing ? end + 1 : text.lastIndexOf('\n') + 1;
      this.above += text.slice(end + 1, start);
    }
    this.put(text.slice(start));
  }

  private put(text: string): void {
    if (!text) return;
    this.line = headOf(this.line, this.column).padEnd(this.column) + text;
    this.column = this.line.length;
  }

  private up(): void {
    const start = this.above.length < 2 ? 0 : this.above.lastIndexOf('\n', this.above.length - 2) + 1;
    this.below.push(this.line);
    this.line = this.above.slice(start, -1);
    this.above = this.above.slice(0, start);
  }

  private down(): void {
    this.above += `${this.line}\n`;
    this.line = this.below.pop() ?? '';
  }

  private scroll(): void {
    if (this.line.length > LONGEST_LINE) this.flush();
    if (this.above.length <= 2 * REACH) return;
    const cut = this.above.indexOf('\n', this.above.length - REACH) + 1;
    this.settled(this.above.slice(0, cut));
    this.above = this.above.slice(cut);
  }
}
