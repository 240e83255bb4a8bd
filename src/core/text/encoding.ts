import { isUtf8 } from 'node:buffer';
import { bufferOf, type Codec, codecNamed, UTF8 } from './codec';

export interface Encoding {
  codec: Codec;
  /** The length of the byte order mark. */
  mark: number;
  /** It was detected from the content, and may be wrong. */
  guessed?: boolean;
}

/** In hex. The little-endian UTF-32 mark begins with the UTF-16 one, so it comes first. */
const MARKS = { utf8: 'efbbbf', utf32le: 'fffe0000', utf32be: '0000feff', utf16le: 'fffe', utf16be: 'feff' };

/** Given all that it knows, the library takes short Western texts for Hebrew or Arabic. */
const CANDIDATES = ['utf-8', 'utf-16-le', 'utf-16-be', 'utf-32-le', 'utf-32-be', 'cp1252', 'cp932', 'euc-jp'];

/** By the byte order mark, then the setting, then UTF-8, then detection. Undefined for a binary file. */
export function encodingOf(bytes: Uint8Array, setting?: string): Encoding | undefined {
  const start = bufferOf(bytes).toString('hex', 0, 4);
  const [marked, mark] = Object.entries(MARKS).find(([, hex]) => start.startsWith(hex)) ?? [];
  if (marked && mark) return { codec: codecNamed(marked) ?? UTF8, mark: mark.length / 2 };

  const hasZeros = bytes.subarray(0, 8192).includes(0);
  const chosen = setting && isWide(setting) === hasZeros ? codecNamed(setting) : undefined;
  if (!hasZeros && (chosen || isMostlyUtf8(bytes))) return { codec: chosen ?? UTF8, mark: 0 };

  const { chardet }: typeof import('jschardet') = require('jschardet');
  const name = chardet.detect(bytes, { includeEncodings: CANDIDATES, preferSuperset: true }).encoding;
  if (!name && hasZeros) return undefined;
  if (chosen || (!isWide(name) && isMostlyUtf8(bytes))) return { codec: chosen ?? UTF8, mark: 0 };
  return { codec: codecNamed(name ?? 'Windows-1252') ?? UTF8, mark: 0, guessed: true };
}

/** In any other encoding, the letters of a UTF-8 file with one damaged byte would be garbled, in a deny rule too. */
function isMostlyUtf8(bytes: Uint8Array): boolean {
  if (isUtf8(bytes)) return true;
  const beyondAscii = UTF8.decode(bytes).replace(/\p{ASCII}+/gu, '');
  return beyondAscii.replaceAll('\uFFFD', '').length * 2 >= beyondAscii.length;
}

const isWide = (name: string | null) => /^utf-?(16|32)/i.test(name ?? '');

/** The text without its byte order mark and with its line endings as stored. Undefined for a binary file. */
export function decodeText(bytes: Uint8Array, setting?: string): string | undefined {
  const encoding = encodingOf(bytes, setting);
  return encoding?.codec.decode(bytes.subarray(encoding.mark));
}

/** Config or instructions, with `\n` for every line ending. `\r\r\n` is CRLF that was converted to CRLF again. */
export function plainText(bytes: Uint8Array): string {
  return (decodeText(bytes) ?? UTF8.decode(bytes)).replace(/^\uFEFF+/, '').replace(/\r{0,2}\n|\r/g, '\n');
}

/** What the editor would save for an empty file: nothing, or a byte order mark. */
export function emptyFileBytes(setting: string | undefined): Uint8Array {
  const codec = setting && /^utf-?(8bom|16)/i.test(setting) ? codecNamed(setting) : undefined;
  return codec?.encode('\uFEFF') ?? new Uint8Array();
}

export function notesOnSetting(setting: string | undefined): string[] {
  if (!setting || codecNamed(setting)) return [];
  const name = JSON.stringify(setting.slice(0, 40));
  return [`(The setting files.encoding is ignored, since no encoding is named ${name}. Tell the user.)`];
}

export function notesOnEncoding({ guessed, codec }: Encoding): string[] {
  return guessed ? [`(The encoding is a guess: ${codec.label}. The user's setting files.encoding overrides it.)`] : [];
}
