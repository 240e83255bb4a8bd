import { isUtf8 } from 'node:buffer';
import { type Codec, codecNamed, UTF8, UTF16BE, UTF16LE } from './codec';

export interface Encoding {
  codec: Codec;
  /** The length of the byte order mark. */
  mark: number;
}

const SAMPLE_BYTES = 8192;
const DETECTION_BYTES = 1 << 20;

/** The little-endian UTF-32 mark begins with the UTF-16 one, so it comes first. */
const MARKS = [
  { name: 'utf8', bytes: [0xef, 0xbb, 0xbf] },
  { name: 'utf32le', bytes: [0xff, 0xfe, 0, 0] },
  { name: 'utf32be', bytes: [0, 0, 0xfe, 0xff] },
  { name: 'utf16le', bytes: [0xff, 0xfe] },
  { name: 'utf16be', bytes: [0xfe, 0xff] },
];

/** By byte order mark, then the setting, then UTF-8, then detection, else Windows-1252. Undefined for a binary file. */
export async function encodingOf(bytes: Uint8Array, setting?: string): Promise<Encoding | undefined> {
  const marked = MARKS.find((mark) => mark.bytes.every((byte, index) => bytes[index] === byte));
  if (marked) return { codec: (await codecNamed(marked.name)) ?? UTF8, mark: marked.bytes.length };

  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const chosen = setting === undefined ? undefined : await codecNamed(setting);
  const isWide = chosen === UTF16LE || chosen === UTF16BE;
  if (sample.includes(0)) {
    const wide = isWide ? chosen : unmarkedUtf16(sample);
    if (wide && !looksBinary(wide.decode(sample))) return { codec: wide, mark: 0 };
    if (looksBinary(UTF8.decode(sample))) return undefined;
  }
  if (chosen && chosen !== UTF8 && !isWide) return { codec: chosen, mark: 0 };
  return { codec: isUtf8(bytes) ? UTF8 : await guess(bytes), mark: 0 };
}

/** The text without its byte order mark and with its line endings as stored. Undefined for a binary file. */
export async function decodeText(bytes: Uint8Array, setting?: string): Promise<string | undefined> {
  const encoding = await encodingOf(bytes, setting);
  return encoding?.codec.decode(bytes.subarray(encoding.mark));
}

/** What the editor would save for an empty file: nothing, or a byte order mark. */
export async function emptyFileBytes(setting: string | undefined): Promise<Uint8Array> {
  const codec = setting && /^utf-?(8bom|16)/i.test(setting) ? await codecNamed(setting) : undefined;
  return codec?.encode('\uFEFF') ?? new Uint8Array();
}

const count = (text: string, pattern: RegExp) => text.length - text.replace(pattern, '').length;

/** A stray zero in a source file does not make it binary. */
function looksBinary(sample: string): boolean {
  const controls = count(sample, /[^\t-\r -\uFFFF]/g);
  return controls > Math.max(2, sample.length / 50) || (controls > 0 && controls * 2 > sample.length);
}

/** Text in Latin letters has a zero in every other byte. */
function unmarkedUtf16(sample: Uint8Array): Codec | undefined {
  const zeros = (parity: number) => sample.filter((byte, index) => byte === 0 && index % 2 === parity).length;
  const [even, odd] = [zeros(0), zeros(1)];
  if (Math.max(even, odd) < Math.max(2, sample.length / 4)) return undefined;
  if (odd > even * 8) return UTF16LE;
  return even > odd * 8 ? UTF16BE : undefined;
}

const NOT_ASCII = /[\u0080-\uFFFF]/g;
const STRAY = /\uFFFD/g;
const KANA = /[\u3041-\u30FF]/g;
const JAPANESE_RUN = /[\u3000-\u30FF\u4E00-\u9FFF\uFF01-\uFF5E]{2,}|[\u3041-\u30FF]/g;

/** A wrong guess garbles what the model reads, but never a byte of the file. */
async function guess(bytes: Uint8Array): Promise<Codec> {
  const firstHigh = bytes.findIndex((byte) => byte > 0x7f);
  const sample = bytes.subarray(firstHigh, firstHigh + DETECTION_BYTES);
  const asUtf8 = UTF8.decode(sample);
  const strays = count(asUtf8, STRAY);
  const valid = count(asUtf8, NOT_ASCII) - strays;
  if (valid >= strays) return UTF8;

  // Cyrillic and accented Latin pass for rare kanji, so each encoding must also show what only Japanese has.
  const shiftJis = await codecNamed('shiftjis');
  if (shiftJis && isJapanese(shiftJis.decode(sample)) && sample.some((byte) => byte > 0x80 && byte < 0xa0)) {
    return shiftJis;
  }
  const eucJp = await codecNamed('eucjp');
  const asEucJp = eucJp?.decode(sample) ?? '';
  if (eucJp && isJapanese(asEucJp) && count(asEucJp, KANA) * 5 >= count(asEucJp, NOT_ASCII)) return eucJp;
  return valid * 3 >= strays ? UTF8 : ((await codecNamed('windows1252')) ?? UTF8);
}

function isJapanese(text: string): boolean {
  const foreign = count(text, NOT_ASCII);
  return count(text, STRAY) * 10 <= foreign && count(text, JAPANESE_RUN) * 2 >= foreign;
}
