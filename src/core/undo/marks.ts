import { type Hunk, hunksBetween, linesOf, type Span } from './hunks';
import { mergeLines } from './merge';

/** A file without the agent's unreviewed changes, and with them. All texts here have LF line endings. */
export interface Sides {
  original: string;
  changed: string;
}

export interface Mark {
  /** Where the hunk is in the present text. */
  lines: Span;
  /** What it holds, and what an undo puts there. */
  added: string[];
  removed: string[];
  /** The user has edited inside it, so an undo takes back their edit as well. */
  typedIn: boolean;
  hunk: Hunk;
}

/**
 * The marks of a text that the user may have gone on typing in. They are worked out from the text alone, so
 * they follow every kind of edit, and come back when the editor's own undo brings a hunk back.
 */
export function marksIn(text: string, sides: Sides): { marks: Mark[]; sides: Sides } {
  const present = linesOf(text);
  const { lines: original, clashes } = mergeLines(linesOf(sides.changed), present, linesOf(sides.original));
  const typed = clashes.map((clash) => ({
    start: clash.line - 1,
    end: clash.line - 1 + linesOf(clash.present).length,
  }));
  const marks = hunksBetween(original, present).map((hunk) => ({
    hunk,
    lines: hunk.new,
    added: present.slice(hunk.new.start, hunk.new.end),
    removed: original.slice(hunk.old.start, hunk.old.end),
    typedIn: typed.some(({ start, end }) => start <= hunk.new.start && hunk.new.end <= end),
  }));
  return { marks, sides: { original: original.join(''), changed: text } };
}

/** Adds a later change by the agent, and between the two whatever the user did. */
export function withChange(sides: Sides | undefined, before: string, after: string): Sides {
  return { original: sides ? marksIn(before, sides).sides.original : before, changed: after };
}

/** `sides` are those that came with the mark. */
export function withKept(sides: Sides, { hunk, added }: Mark): Sides {
  const lines = linesOf(sides.original);
  return { ...sides, original: [...lines.slice(0, hunk.old.start), ...added, ...lines.slice(hunk.old.end)].join('') };
}

/** The edits that take the marked hunks back, by offset in the present text. */
export function undoingEdits(text: string, marks: readonly Mark[]): { start: number; end: number; text: string }[] {
  const starts = [0];
  for (const line of linesOf(text)) starts.push((starts.at(-1) ?? 0) + line.length);
  const offsetOf = (line: number) => starts[line] ?? text.length;
  return marks.map(({ lines, removed }) => ({
    start: offsetOf(lines.start),
    end: offsetOf(lines.end),
    text: removed.join(''),
  }));
}
