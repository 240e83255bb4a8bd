export interface Decoded {
  /** With `\n` for every line ending, and no BOM. */
  text: string;
  /** The bytes are no Unicode, and were read as Windows-1252. */
  guessed: boolean;
}

/** Decodes a config or markdown file however an editor or a shell's `>` saved it. */
export function decode(bytes: Uint8Array): Decoded {
  const unicode = wideText(bytes) ?? utf8Text(bytes);
  const text = unicode ?? windowsText(bytes);
  return { text: text.replace(/^\uFEFF+/, '').replace(/\r+\n?/g, lineEnds), guessed: unicode === undefined };
}

/** `\r\r\n` is what converting a CRLF file to CRLF again leaves of one line ending. */
const lineEnds = (ends: string) => (ends.endsWith('\n') ? '\n' : '\n'.repeat(ends.length));

/** Without a BOM, the zero bytes of a first character in ASCII tell the width and the byte order. */
function wideText(bytes: Uint8Array): string | undefined {
  const [first, second, third, fourth] = bytes;
  if (first === 0 && second === 0) return utf32Text(bytes, false);
  const littleEndian = (first === 0xff && second === 0xfe) || second === 0;
  if (littleEndian && third === 0 && fourth === 0) return utf32Text(bytes, true);
  if (littleEndian) return new TextDecoder('utf-16le').decode(bytes);
  return (first === 0xfe && second === 0xff) || first === 0 ? new TextDecoder('utf-16be').decode(bytes) : undefined;
}

function utf32Text(bytes: Uint8Array, littleEndian: boolean): string {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const points = Array.from({ length: bytes.length >> 2 }, (_, index) => view.getUint32(index * 4, littleEndian));
  return points.map((point) => String.fromCodePoint(point > 0x10ffff ? 0xfffd : point)).join('');
}

function utf8Text(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** Streaming avoids a shortcut in Node 22 that reads 0x80 to 0x9F as Latin-1. */
const windowsText = (bytes: Uint8Array) => new TextDecoder('windows-1252').decode(bytes, { stream: true });
