import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

const NEWLINE = 0x0a;
const READ_BYTES = 1 << 20;

export interface LogLine {
  /** With the line break. The next line overwrites them. */
  bytes: Buffer;
  /** The position in the file. */
  start: number;
}

/** Reads a part at a time, since a log can be very large. A last line that a crash has torn is left out. */
export function* linesIn(file: string, from = 0): Generator<LogLine> {
  const descriptor = openSync(file, 'r');
  try {
    const { size } = fstatSync(descriptor);
    let buffer = Buffer.allocUnsafe(Math.max(0, Math.min(READ_BYTES, size - from)));
    for (let position = from; position < size; ) {
      const part = buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, position));
      let start = 0;
      for (let end = part.indexOf(NEWLINE) + 1; end > 0; start = end, end = part.indexOf(NEWLINE, start) + 1)
        yield { bytes: part.subarray(start, end), start: position + start };
      if (part.length < buffer.length || position + part.length >= size) return;
      if (start === 0) buffer = Buffer.allocUnsafe(buffer.length * 2);
      position += start;
    }
  } finally {
    closeSync(descriptor);
  }
}

export function bytesAt(file: string, start: number, length: number): Buffer {
  const descriptor = openSync(file, 'r');
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, start));
  } finally {
    closeSync(descriptor);
  }
}
