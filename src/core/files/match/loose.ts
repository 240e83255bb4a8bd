import { changedRuns, indentOf, sharedEnds } from '../../text/lines';

const PLAIN: [RegExp, string][] = [
  [/[\u2018-\u201B]/g, "'"],
  [/[\u201C-\u201F]/g, '"'],
  [/[\u2010-\u2015\u2212]/g, '-'],
  [/[\u00A0\u2002-\u200A\u202F\u205F\u3000]/g, ' '],
  [/\u2026/g, '...'],
];

export function plainPunctuation(text: string): string {
  if (!/[\u00A0-\u3000]/.test(text)) return text;
  return PLAIN.reduce((plain, [typographic, replacement]) => plain.replace(typographic, replacement), text);
}

/** Normalises what models often miscopy: trailing space and typographic punctuation. */
export const folded = (line: string) => plainPunctuation(line).trimEnd();

/** Maps a column of the folded line to the original. Only an ellipsis changes length when folded. */
export function unfoldedColumn(line: string, column: number): number {
  if (!line.includes('\u2026')) return column;
  let at = 0;
  for (let length = 0; length < column; at++) length += plainPunctuation(line.charAt(at)).length || 1;
  return at;
}

/** The indent to add to a quoted block, or to remove from it. One of the two is empty. */
export interface Shift {
  add: string;
  remove: string;
}

export const NO_SHIFT: Shift = { add: '', remove: '' };

/** The one shift that turns the quoted lines into the file's from line `at`. Both are folded. */
export function shiftAt(file: readonly string[], at: number, quoted: readonly string[]): Shift | undefined {
  const first = quoted.findIndex((line) => line !== '');
  const [theirs, ours] = [quoted[first], file[at + first]];
  if (theirs === undefined || !ours?.endsWith(theirs.trimStart())) return undefined;
  const [given, actual] = [indentOf(theirs), indentOf(ours)];
  const shift = actual.endsWith(given)
    ? { add: actual.slice(0, actual.length - given.length), remove: '' }
    : { add: '', remove: given.slice(0, Math.max(0, given.length - actual.length)) };
  const fits = quoted.every((line, index) => at + index < file.length && shifted(line, shift) === file[at + index]);
  return fits ? shift : undefined;
}

/** Undefined if the line has less indent than is to be removed. */
export function shifted(line: string, { add, remove }: Shift): string | undefined {
  if (line.trim() === '') return line;
  return line.startsWith(remove) ? add + line.slice(remove.length) : undefined;
}

/**
 * The lines to put in the place of `actual`, which the model quoted loosely and wants turned into `wanted`.
 * Those that it did not change stay as the file has them. Undefined where they cannot be shifted.
 */
export function rewritten(
  actual: readonly string[],
  quoted: readonly string[],
  wanted: readonly string[],
  shift: Shift,
): string[] | undefined {
  const parts: (string | undefined)[][] = [];
  let at = 0;
  for (const { start, end, lines } of changedRuns(quoted, wanted)) {
    parts.push(
      actual.slice(at, start),
      lines.map((line, index) => {
        const [fresh, old] = [shifted(line, shift), shifted(quoted[start + index] ?? '', shift)];
        return fresh && old && start + index < end
          ? withOwnPunctuation(actual[start + index] ?? '', old, fresh)
          : fresh;
      }),
    );
    at = end;
  }
  const lines = [...parts.flat(), ...actual.slice(at)];
  return lines.every((line) => line !== undefined) ? lines : undefined;
}

/** In a changed line, what lies before and after the change keeps the file's typographic punctuation. */
function withOwnPunctuation(actual: string, quoted: string, wanted: string): string {
  if (actual.trimEnd() === quoted.trimEnd()) return wanted;
  const { head, tail } = sharedEnds(quoted, wanted);
  const columnOf = (at: number) => unfoldedColumn(actual, plainPunctuation(quoted.slice(0, at)).length);
  const change = wanted.slice(head, wanted.length - tail);
  const line = actual.slice(0, columnOf(head)) + change + actual.slice(columnOf(quoted.length - tail));
  // The change can begin or end inside an ellipsis.
  return folded(line) === folded(wanted) ? line : wanted;
}
