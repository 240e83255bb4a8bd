export interface Codec {
  /** As shown to people and models. */
  label: string;
  /** Bytes that mean nothing become U+FFFD. A byte order mark is not treated specially. */
  decode(bytes: Uint8Array): string;
  encode(text: string): Uint8Array;
}

export const bufferOf = (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

export const sameBytes = (a: Uint8Array, b: Uint8Array) => Buffer.compare(a, b) === 0;

export const UTF8: Codec = {
  label: 'UTF-8',
  decode: (bytes) => bufferOf(bytes).toString(),
  encode: (text) => Buffer.from(text),
};

export const UTF16LE: Codec = {
  label: 'UTF-16 LE',
  decode: (bytes) => bufferOf(bytes).toString('utf16le'),
  encode: (text) => Buffer.from(text, 'utf16le'),
};

export const UTF16BE: Codec = {
  label: 'UTF-16 BE',
  decode: (bytes) => UTF16LE.decode(Buffer.from(bytes.subarray(0, bytes.length & ~1)).swap16()),
  encode: (text) => Buffer.from(text, 'utf16le').swap16(),
};

const BUILT_IN = new Map([
  ['utf8', UTF8],
  ['utf8bom', UTF8],
  ['utf16le', UTF16LE],
  ['utf16be', UTF16BE],
]);

/** Where iconv-lite knows one of VS Code's encodings by another name. */
const ICONV_NAMES = new Map([
  ['ibm866', 'cp866'],
  ['big5', 'cp950'],
]);

/** By its name in `files.encoding`. Undefined for a name that is not known. */
export async function codecNamed(name: string): Promise<Codec | undefined> {
  const builtIn = BUILT_IN.get(name.toLowerCase().replace(/[^a-z0-9]/g, ''));
  if (builtIn) return builtIn;
  const { default: iconv } = await import('iconv-lite');
  const encoding = ICONV_NAMES.get(name) ?? name;
  if (!iconv.encodingExists(encoding)) return undefined;
  return {
    label: name,
    decode: (bytes) => iconv.decode(bufferOf(bytes), encoding, { stripBOM: false }),
    encode: (text) => iconv.encode(text, encoding, { addBOM: false }),
  };
}

/** The first character of the text that the encoding has no bytes for. */
export function unencodable(text: string, codec: Codec): string | undefined {
  const survives = (part: string) => codec.decode(codec.encode(part)) === part;
  return survives(text) ? undefined : [...new Set(text)].find((character) => !survives(character));
}
