import { bufferOf, sameBytes } from '../../text/codec';
import { edited, hunksBetween, lengthOf, linesAt, type TextLines } from './hunks';
import { mergeEdits } from './merge-lines';

/** Lines of the current file that are in conflict, and what would have replaced them. */
export interface ConflictRegion {
  /** From 1. */
  line: number;
  present: string;
  wanted: string;
}

type MergeResult = { merged?: Uint8Array; regions: ConflictRegion[] };

/** A file cut into lines that keep their endings. No byte is lost, whatever the file's real encoding is. */
export interface LineFile {
  /** Only UTF-16 needs decoding. Other encodings end lines as ASCII does, and are read one byte to a character. */
  units: 'bytes' | 'utf-16le' | 'utf-16be';
  /** The byte order mark, which belongs to no line. */
  mark: Uint8Array;
  lines: TextLines;
}

/** Breaks lines where an editor does. */
export const linesOf = (text: string): string[] => text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];

/** Undefined for a binary file. */
export function lineFileOf(bytes: Uint8Array): LineFile | undefined {
  const buffer = bufferOf(bytes);
  const start = buffer.toString('hex', 0, 3);
  if (buffer.length % 2 === 0 && /^(fffe|feff)/.test(start)) {
    const units = start.startsWith('fffe') ? 'utf-16le' : 'utf-16be';
    const body = units === 'utf-16le' ? buffer.subarray(2) : Buffer.from(buffer.subarray(2)).swap16();
    return { units, mark: buffer.subarray(0, 2), lines: linesOf(body.toString('utf16le')) };
  }
  if (buffer.includes(0)) return undefined;
  const mark = buffer.subarray(0, start === 'efbbbf' ? 3 : 0);
  return { units: 'bytes', mark, lines: linesOf(buffer.toString('latin1', mark.length)) };
}

export function bytesOf({ units, mark, lines }: LineFile): Uint8Array {
  const body = Buffer.from(lines.join(''), units === 'bytes' ? 'latin1' : 'utf16le');
  return Buffer.concat([mark, units === 'utf-16be' ? body.swap16() : body]);
}

/** Both are 0 for a binary file. */
export function countLines(before: Uint8Array, after: Uint8Array): { addedLines: number; removedLines: number } {
  const [from, to] = [lineFileOf(before), lineFileOf(after)];
  const hunks = from && to ? hunksBetween(from.lines, to.lines) : [];
  return {
    addedLines: hunks.reduce((sum, hunk) => sum + lengthOf(hunk.new), 0),
    removedLines: hunks.reduce((sum, hunk) => sum + lengthOf(hunk.old), 0),
  };
}

const ENDING = /\r?\n$/;
const endingsIn = (lines: TextLines) => new Set(lines.flatMap((line) => ENDING.exec(line)?.[0] ?? []));
const withEnding = (lines: TextLines, ending: string) => lines.map((line) => line.replace(ENDING, ending));

/** If all of a file's line endings were converted, as git does on checkout, converts the other versions to match. */
function conversionOf(base: TextLines, present: TextLines): (lines: TextLines) => TextLines {
  const [before, now] = [endingsIn(base), endingsIn(present)];
  const [ending] = now;
  const isConverted = ending && before.size > 0 && ![...now].some((each) => before.has(each));
  return (lines) => (isConverted ? withEnding(lines, ending) : lines);
}

export function sameButForEndings(one: Uint8Array, other: Uint8Array): boolean {
  if (sameBytes(one, other)) return true;
  const [first, second] = [one, other].map(lineFileOf);
  const withLf = (file: LineFile) => bytesOf({ ...file, lines: withEnding(file.lines, '\n') });
  return !!first && !!second && sameBytes(withLf(first), withLf(second));
}

/**
 * Makes the change from `base` to `wanted` in `present`, which also stems from `base`.
 * Without `merged` it cannot be done; a binary file then has no regions to show.
 */
export function mergeBytes(base: Uint8Array, present: Uint8Array, wanted: Uint8Array): MergeResult {
  if (sameBytes(present, base)) return { merged: wanted, regions: [] };
  if (sameBytes(wanted, base) || sameBytes(wanted, present)) return { merged: present, regions: [] };
  const [from, now, to] = [base, present, wanted].map(lineFileOf);
  if (!from || now?.units !== from.units || to?.units !== from.units) return { regions: [] };
  const convert = conversionOf(from.lines, now.lines);
  const edits = mergeEdits({ base: convert(from.lines), present: now.lines, wanted: convert(to.lines) });
  const shown = (lines: TextLines) =>
    now.units === 'bytes' ? Buffer.from(lines.join(''), 'latin1').toString() : lines.join('');
  const regions = edits.flatMap(({ conflict, span, lines }) =>
    conflict ? { line: span.start + 1, present: shown(linesAt(now.lines, span)), wanted: shown(lines) } : [],
  );
  if (regions.length > 0) return { regions };
  const { mark } = sameBytes(now.mark, from.mark) ? to : now;
  return { merged: bytesOf({ ...now, mark, lines: edited(now.lines, edits) }), regions };
}
