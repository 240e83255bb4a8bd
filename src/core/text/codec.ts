export interface Codec {
  label: string;
  /** Invalid bytes become U+FFFD. A byte order mark is not treated specially. */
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

/** Where iconv-lite knows one of VS Code's encodings by another name. */
const ICONV_NAMES = new Map([
  ['ibm866', 'cp866'],
  ['big5', 'cp950'],
]);

export function codecNamed(name: string): Codec | undefined {
  if (/^utf-?8/i.test(name)) return UTF8;
  // Most runs never need the library, and config is read synchronously, so `import()` will not do.
  const iconv: typeof import('iconv-lite') = require('iconv-lite');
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
