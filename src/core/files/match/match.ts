import { ToolError } from '../../base/errors';
import { lineAt, lineStarts, type Replacement, withLf } from '../../text/lines';
import type { Edit } from '../edit/plan';
import { LineIndex } from './line-index';
import { folded, NO_SHIFT, rewritten, type Shift, shiftAt, shifted, unfoldedColumn } from './loose';
import { nearestText } from './nearest';

export interface Quote {
  oldString: string;
  newString: string;
  replaceAll?: boolean;
}

interface Match {
  start: number;
  end: number;
  /** Only worked out for a match that is used. Undefined where it cannot take the indent of this place. */
  newText(): string | undefined;
}

const MAX_MATCHES = 100_000;
const MAX_LISTED_LINES = 10;
/** For a longer quote, `indexOf` can take quadratic time in repetitive text. */
const LONGEST_FOR_INDEX_OF = 250;

/** Tried in order, and the first that finds anything decides. None matches by similarity. */
const MATCHERS = [exactly, loosely, atAnotherIndent];

export function replacementsFor(text: string, quote: Quote, mayShow: boolean): Edit {
  const oldString = withLf(quote.oldString);
  for (const find of MATCHERS) {
    const matches = find(text, oldString, quote.newString);
    if (matches.length === 0) continue;
    if (matches.length > 1 && !quote.replaceAll) throw ambiguous(text, matches, mayShow);
    if (matches.length > MAX_MATCHES) throw new ToolError(`oldString occurs over ${MAX_MATCHES} times. Use bash.`);
    const replacements = withoutOverlaps(matches);
    const inexact = find !== exactly || replacements.some((one) => one.text !== quote.newString);
    return { replacements, inexact, repeated: matches.length > 1 };
  }
  const advice = /^\d+\|/.test(oldString) ? 'Leave out the line numbers that read adds.' : 'Quote the file exactly.';
  throw new ToolError(
    `oldString was not found. ${advice}${mayShow ? ` ${nearestText(text, oldString.split('\n'))}` : ''}`,
  );
}

function ambiguous(text: string, matches: readonly Match[], mayShow: boolean): ToolError {
  const starts = lineStarts(text);
  const lines = new Set(matches.slice(0, MAX_LISTED_LINES).map(({ start }) => lineAt(starts, start) + 1));
  const count = matches.length > MAX_MATCHES ? 'many' : matches.length;
  const where = mayShow ? `${count} places (line ${[...lines].join(', ')})` : 'several places';
  return new ToolError(`oldString matches in ${where}. Quote more of the lines around it, or set replaceAll.`);
}

/** Of matches that overlap, the first counts. */
function withoutOverlaps(matches: readonly Match[]): Replacement[] {
  const replacements: Replacement[] = [];
  for (const { start, end, newText } of matches) {
    if (start < (replacements.at(-1)?.end ?? 0)) continue;
    const text = newText();
    if (text === undefined) {
      throw new ToolError(
        'oldString is indented deeper than the file, and newString cannot follow. Use the true indent.',
      );
    }
    replacements.push({ start, end, text });
  }
  return replacements;
}

function occurrences(text: string, part: string): number[] {
  if (part.length > LONGEST_FOR_INDEX_OF) return occurrencesOfLong(text, part);
  const found: number[] = [];
  for (let at = text.indexOf(part); at >= 0 && found.length <= MAX_MATCHES; at = text.indexOf(part, at + 1)) {
    found.push(at);
  }
  return found;
}

/** Knuth-Morris-Pratt, which reads each character once. */
function occurrencesOfLong(text: string, part: string): number[] {
  const fallBack = new Int32Array(part.length + 1);
  const extend = (matched: number, code: number) => {
    let length = matched;
    while (length > 0 && (length === part.length || part.charCodeAt(length) !== code)) length = fallBack[length] ?? 0;
    return part.charCodeAt(length) === code ? length + 1 : 0;
  };
  for (let at = 1; at < part.length; at++) fallBack[at + 1] = extend(fallBack[at] ?? 0, part.charCodeAt(at));
  const found: number[] = [];
  for (let [at, matched] = [0, 0]; at < text.length && found.length <= MAX_MATCHES; at++) {
    matched = extend(matched, text.charCodeAt(at));
    if (matched === part.length) found.push(at + 1 - matched);
  }
  return found;
}

function exactly(text: string, old: string, wanted: string): Match[] {
  const [first = '', ...rest] = wanted.split('\n');
  return occurrences(text, old).map((start) => ({
    start,
    end: start + old.length,
    newText() {
      const shift = missingIndent(text, start, old);
      return [first, ...rest.map((line) => shifted(line, shift))].join('\n');
    },
  }));
}

/** A line quoted with too little indent still matches as a substring. Returns the indent that added lines then lack. */
function missingIndent(text: string, start: number, old: string): Shift {
  if (!/^[ \t]+\S[^\n]*\s*$/.test(old)) return NO_SHIFT;
  let from = start;
  while (text[from - 1] === ' ' || text[from - 1] === '\t') from--;
  return from === 0 || text[from - 1] === '\n' ? { add: text.slice(from, start), remove: '' } : NO_SHIFT;
}

function loosely(text: string, old: string, wanted: string): Match[] {
  if (old.trim() === '') return [];
  const [lines, starts] = [text.split('\n'), lineStarts(text)];
  const quoted = old.split('\n');
  const needle = quoted.map(folded).join('\n');
  // The added break lets a quote end with one where the file does not.
  const haystack = `${lines.map(folded).join('\n')}\n`;
  const foldedStarts = lineStarts(haystack);
  const offsetOf = (at: number) => {
    const line = lineAt(foldedStarts, at);
    return (starts[line] ?? text.length) + unfoldedColumn(lines[line] ?? '', at - (foldedStarts[line] ?? 0));
  };
  // Space at the end of the quote may only be missing at the end of a line: "a " is not in "ab".
  const mustEndLine = /[^\S\n]$/.test(old);
  return occurrences(haystack, needle)
    .filter((at) => !mustEndLine || haystack[at + needle.length] === '\n')
    .map((at) => {
      const [start, end] = [offsetOf(at), offsetOf(at + needle.length)];
      const newText = () => {
        const runsOver = at + needle.length === haystack.length;
        const actual = `${text.slice(start, end)}${runsOver ? '\n' : ''}`.split('\n');
        const shift = missingIndent(text, start, old);
        const result = rewritten(actual, quoted, wanted.split('\n'), NO_SHIFT)
          ?.map((line, index) => (index === 0 ? line : shifted(line, shift)))
          .join('\n');
        return runsOver ? result?.replace(/\n$/, '') : result;
      };
      return { start, end, newText };
    });
}

/** Whole lines only. */
function atAnotherIndent(text: string, old: string, wanted: string): Match[] {
  const [lines, starts] = [text.split('\n'), lineStarts(text)];
  const tail = old.endsWith('\n') ? [''] : [];
  const quoted = old.slice(0, old.length - tail.length).split('\n');
  const [index, needle] = [new LineIndex(lines), quoted.map(folded)];
  const matches: Match[] = [];
  for (const at of index.candidates(needle)) {
    const shift = shiftAt(index.plain, at, needle);
    if (!shift) continue;
    const end = (starts[at + quoted.length] ?? text.length + 1) - 1 + tail.length;
    const newText = () => {
      const actual = [...lines.slice(at, at + quoted.length), ...tail];
      const result = rewritten(actual, [...quoted, ...tail], wanted.split('\n'), shift)?.join('\n');
      return end > text.length ? result?.replace(/\n$/, '') : result;
    };
    if (matches.push({ start: starts[at] ?? 0, end: Math.min(end, text.length), newText }) > MAX_MATCHES) break;
  }
  return matches;
}
