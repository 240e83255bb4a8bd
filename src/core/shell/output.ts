import { StringDecoder } from 'node:string_decoder';
import { headOf, tailOf } from '../base/strings';
import { Screen } from './screen';
import { serverAddress } from './server-address';

const HEAD = 8000;
const TAIL = 16_000;
const LIVE_TAIL = 4000;
/** A server names its address as it starts, so a flood of output is not searched to its end. */
const SEARCHED_FOR_ADDRESS = 200_000;

export interface OutputFile {
  append(text: string): void;
  /** Returns a sentence that tells the model what was saved and where. */
  close(): string;
}

export interface OutputOptions {
  openFile(): OutputFile;
  redact(text: string): string;
}

/** A command's output as plain text, in constant memory. */
export class CommandOutput {
  private readonly decoder = new StringDecoder();
  private readonly screen = new Screen((text) => this.keep(text));
  private head = '';
  private tail = '';
  private length = 0;
  private file?: OutputFile;
  private awaited?: { text: string; seen: boolean };
  lastTaken = '';
  /** Something arrived since the last `take`. */
  unread = false;
  onWrite?: () => void;
  /** Where the command says that it serves. */
  address?: string;
  onAddress?: () => void;
  private searched = 0;

  constructor(private readonly options: OutputOptions) {}

  write(chunk: Uint8Array | string): void {
    this.screen.write(typeof chunk === 'string' ? chunk : this.decoder.write(chunk));
    this.unread = true;
    this.lookForAddress(chunk.length);
    this.onWrite?.();
  }

  end(): void {
    this.screen.write(this.decoder.end());
  }

  latest(): string {
    return tailOf(tailOf(this.tail, LIVE_TAIL) + this.options.redact(this.screen.text), LIVE_TAIL);
  }

  /** Returns a test of whether the output since the last `take` holds a text, also in a part that is left out. */
  lookFor(text: string): () => boolean {
    const awaited = { text, seen: this.head.includes(text) || this.tail.includes(text) };
    this.awaited = awaited;
    return () =>
      awaited.seen || (tailOf(this.tail, text.length) + this.options.redact(this.screen.text)).includes(text);
  }

  /** What arrived since the last call: all of it, or its head and tail around a note on the rest. */
  take(): { text: string; truncated: boolean } {
    this.screen.flush();
    const { head, tail, length, file } = this;
    this.head = this.tail = '';
    this.length = 0;
    this.file = undefined;
    this.unread = false;
    this.awaited = undefined;
    this.lastTaken = head + tail;
    if (!file) return { text: tail.toWellFormed(), truncated: false };
    const [start, end] = [toLineEnd(head), fromLineStart(tail)];
    const note = `[${length - start.length - end.length} characters left out. ${file.close()}]`;
    return { text: `${start.replace(/\n$/, '')}\n${note}\n${end}`.toWellFormed(), truncated: true };
  }

  private lookForAddress(added: number): void {
    if (this.address || this.searched > SEARCHED_FOR_ADDRESS) return;
    this.searched += added + 200;
    const recent = tailOf(this.tail + this.screen.text, added + 200);
    // The last line may end in the middle of the port.
    this.address = serverAddress(recent.slice(0, recent.lastIndexOf('\n') + 1));
    if (this.address) this.onAddress?.();
  }

  private keep(settled: string): void {
    const text = this.options.redact(settled);
    this.length += text.length;
    const { awaited } = this;
    if (awaited) awaited.seen ||= (tailOf(this.tail, awaited.text.length) + text).includes(awaited.text);
    if (this.file) {
      this.file.append(text);
      this.tail = tailOf(text.length >= TAIL ? text : this.tail + text, TAIL);
      return;
    }
    this.tail += text;
    if (this.length <= HEAD + TAIL) return;
    this.file = this.options.openFile();
    this.file.append(this.tail);
    this.head = headOf(this.tail, HEAD);
    this.tail = tailOf(this.tail, TAIL);
  }
}

/** Half a line misleads, so a cut moves to a line's end where one is near. */
const NEAR = 500;

function toLineEnd(head: string): string {
  const end = head.lastIndexOf('\n') + 1;
  return head.length - end < NEAR ? head.slice(0, end) : head;
}

function fromLineStart(tail: string): string {
  const start = tail.indexOf('\n') + 1;
  return start < NEAR ? tail.slice(start) : tail;
}
