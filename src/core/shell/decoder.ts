import { Buffer, isUtf8 } from 'node:buffer';
import { TextDecoder } from 'node:util';
import type { Environment } from '../base/workspace';

const NEWLINE = 0x0a;
const LONGEST_HELD_LINE = 8192;
const NOTHING = Buffer.alloc(0);

/** By a locale's character set where it names one, else by its language. The first match counts. */
const CODE_PAGES: [locale: RegExp, encoding: string][] = [
  [/euc-?jp/i, 'euc-jp'],
  [/koi8/i, 'koi8-r'],
  [/^ja|sjis/i, 'shift_jis'],
  [/^zh.(tw|hk|hant)/i, 'big5'],
  [/^zh/i, 'gbk'],
  [/^ko/i, 'euc-kr'],
  [/^(ru|uk|bg|be)\b|^(ru|uk|bg|be)_/i, 'windows-1251'],
  [/^(pl|cs|sk|hu|ro|hr|sl)([-_.]|$)/i, 'windows-1250'],
  [/^el/i, 'windows-1253'],
  [/^tr/i, 'windows-1254'],
];

/** Two characters in a row whose first bytes are all but unused in Western text. */
const LOOKS_JAPANESE = /(?:[\x81-\x9f][\x40-\xfc]){2}/;

const MAY_HOLD_UTF8 = /[\xc2-\xf4][\x80-\xbf]/;

/** The encoding of output that is not UTF-8, where the user's locale suggests one. */
export function codePageOf(env: Environment): string | undefined {
  const locale = env.LC_ALL || env.LC_CTYPE || env.LANG || Intl.DateTimeFormat().resolvedOptions().locale;
  return CODE_PAGES.find(([pattern]) => pattern.test(locale))?.[1];
}

/** Decodes a stream as UTF-8, and each line that is not UTF-8 by a code page. */
export class StreamDecoder {
  private held = NOTHING;
  private legacy?: TextDecoder;

  constructor(private readonly codePage: () => string | undefined) {}

  write(chunk: Uint8Array): string {
    const view = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    const bytes = this.held.length > 0 ? Buffer.concat([this.held, view]) : view;
    const whole = wholeCharacters(bytes);
    const valid = isUtf8(bytes.subarray(0, whole));
    const lastLine = valid ? whole : bytes.lastIndexOf(NEWLINE) + 1;
    const end = bytes.length - lastLine > LONGEST_HELD_LINE ? whole : lastLine;
    this.held = end < bytes.length ? Buffer.from(bytes.subarray(end)) : NOTHING;
    return valid ? bytes.toString('utf8', 0, end) : this.byLine(bytes.subarray(0, end));
  }

  end(): string {
    const rest = this.byLine(this.held);
    this.held = NOTHING;
    return rest;
  }

  private byLine(bytes: Buffer): string {
    if (bytes.includes(0)) return printable(bytes);
    if (!MAY_HOLD_UTF8.test(bytes.toString('latin1'))) return this.byCodePage(bytes);
    let text = '';
    for (let start = 0; start < bytes.length; ) {
      const line = bytes.subarray(start, bytes.indexOf(NEWLINE, start) + 1 || bytes.length);
      text += isUtf8(line) ? line.toString() : this.byCodePage(line);
      start += line.length;
    }
    return text;
  }

  private byCodePage(line: Buffer): string {
    const encoding = this.codePage() ?? (LOOKS_JAPANESE.test(line.toString('latin1')) ? 'shift_jis' : 'windows-1252');
    if (this.legacy?.encoding !== encoding) this.legacy = new TextDecoder(encoding);
    // Without `stream`, Node 22 reads windows-1252 as Latin-1 and loses its quotes and dashes.
    return this.legacy.decode(line, { stream: true }) + this.legacy.decode();
  }
}

const SHOWN = Uint8Array.from({ length: 256 }, (_, byte) =>
  (byte >= 0x20 && byte < 0x7f) || byte === NEWLINE ? byte : 0x2e,
);

/** Binary data has no code page. It is shown as a hex dump's margin would show it. */
function printable(bytes: Buffer): string {
  const shown = Buffer.allocUnsafe(bytes.length);
  for (let i = 0; i < bytes.length; i++) shown[i] = SHOWN[bytes[i] ?? 0] ?? 0;
  return shown.toString('latin1');
}

/** The length without a UTF-8 character that the chunk's end cuts short. */
function wholeCharacters(bytes: Buffer): number {
  for (let back = 1; back <= 3; back++) {
    const byte = bytes[bytes.length - back] ?? 0;
    if (byte < 0x80) break;
    if (byte >= 0xc0) return back < Math.clz32(~byte << 24) ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}
