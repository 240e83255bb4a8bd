import { quietly } from '../../base/errors';
import { bufferOf } from '../../text/codec';

/** The strictest provider takes 5 MB of base64 and 8,000 pixels a side. */
const MAX_IMAGE_BYTES = 3.75 * (1 << 20);
const MAX_IMAGE_SIDE = 8000;

type Size = [width: number, height: number];

interface Format {
  mediaType: string;
  /** Matched against the first bytes, read as Latin-1. */
  magic: (head: string) => boolean;
  /** Undefined, or a range error, where the file is cut short or damaged. */
  size(bytes: Buffer): Size | undefined;
}

const FORMATS: Format[] = [
  { mediaType: 'image/png', magic: (head) => head.startsWith('\x89PNG\r\n\x1a\n'), size: pngSize },
  { mediaType: 'image/jpeg', magic: (head) => head.startsWith('\xff\xd8\xff'), size: jpegSize },
  { mediaType: 'image/gif', magic: (head) => /^GIF8[79]a/.test(head), size: gifSize },
  { mediaType: 'image/webp', magic: (head) => /^RIFF....WEBPVP8/s.test(head), size: webpSize },
];

/**
 * Detects an image by its content. `fault` says why a provider would reject it, which would fail every later request of
 * the session. The image-size package is not enough for this: it accepts a PNG that is cut to 33 bytes.
 */
export function inspectImage(content: Uint8Array, fileSize: number): { mediaType: string; fault?: string } | undefined {
  const bytes = bufferOf(content);
  const format = FORMATS.find(({ magic }) => magic(bytes.toString('latin1', 0, 16)));
  return format && { mediaType: format.mediaType, fault: faultOf(format, bytes, fileSize) };
}

function faultOf(format: Format, bytes: Buffer, fileSize: number): string | undefined {
  if (fileSize > MAX_IMAGE_BYTES) return 'it is over 3.75 MB; make a smaller copy';
  const size = quietly(() => format.size(bytes));
  if (!size || size.includes(0)) return 'it is damaged';
  if (Math.max(...size) > MAX_IMAGE_SIDE) return `it is over ${MAX_IMAGE_SIDE} pixels a side; make a smaller copy`;
  return undefined;
}

function pngSize(bytes: Buffer): Size | undefined {
  const { crc32 } = process.getBuiltinModule('node:zlib');
  const chunks = new Set<string>();
  for (let at = 8; !chunks.has('IEND'); ) {
    const end = at + 8 + bytes.readUInt32BE(at);
    if (bytes.readUInt32BE(end) !== crc32(bytes.subarray(at + 4, end))) return undefined;
    chunks.add(bytes.toString('latin1', at + 4, at + 8));
    at = end + 4;
  }
  return chunks.has('IHDR') && chunks.has('IDAT') ? [bytes.readUInt32BE(16), bytes.readUInt32BE(20)] : undefined;
}

/** Markers C0 to CF start a frame, but for the three that hold tables. */
const startsFrame = (marker: number) => marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker);

function jpegSize(bytes: Buffer): Size | undefined {
  for (let at = 2; bytes[at] === 0xff; ) {
    const marker = bytes.readUInt8(at + 1);
    if (startsFrame(marker)) {
      const ends = bytes.includes(Buffer.of(0xff, 0xd9), at);
      return ends ? [bytes.readUInt16BE(at + 7), bytes.readUInt16BE(at + 5)] : undefined;
    }
    at += marker === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2);
  }
  return undefined;
}

function gifSize(bytes: Buffer): Size | undefined {
  return bytes.at(-1) === 0x3b ? [bytes.readUInt16LE(6), bytes.readUInt16LE(8)] : undefined;
}

function webpSize(bytes: Buffer): Size | undefined {
  if (bytes.readUInt32LE(4) + 8 > bytes.length) return undefined;
  const kind = bytes.toString('latin1', 12, 16);
  if (kind === 'VP8X') return [bytes.readUIntLE(24, 3) + 1, bytes.readUIntLE(27, 3) + 1];
  if (kind === 'VP8 ') return [bytes.readUInt16LE(26) & 0x3fff, bytes.readUInt16LE(28) & 0x3fff];
  const packed = bytes.readUInt32LE(21);
  return [(packed & 0x3fff) + 1, ((packed >> 14) & 0x3fff) + 1];
}
