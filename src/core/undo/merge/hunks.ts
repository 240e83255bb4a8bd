import { diffArrays } from 'diff';
import { firstAtLeast, MAX_DIFF_EFFORT, sharedEnds } from '../../text/lines';

/** Lines from `start` up to, but without, `end`, counted from 0. */
export interface Span {
  start: number;
  end: number;
}

export interface Hunk {
  old: Span;
  new: Span;
}

export type TextLines = readonly string[];
/** The positions of one line in both texts. */
export type LineMatch = [old: number, new: number];
/** Replaces the lines in `span`. */
export type LineEdit = { span: Span; lines: TextLines };
type Diff = (before: TextLines, after: TextLines) => Hunk[];

/** Each level of recursion reads its lines again, so without a limit crafted input could take quadratic time. */
const MOST_PATIENCE_LEVELS = 16;

/** Whether the line has more than blanks and punctuation. */
export const hasWord = (line: string) => /[\w\x80-\uffff]/.test(line);
export const lengthOf = ({ start, end }: Span) => end - start;
export const shifted = ({ start, end }: Span, by: number): Span => ({ start: start + by, end: end + by });
export const linesAt = (lines: TextLines, { start, end }: Span) => lines.slice(start, end);
export const sameLines = (one: TextLines, other: TextLines) =>
  one.length === other.length && one.every((line, index) => line === other[index]);

/** A patience diff. A hunk that fits in several places, as among repeated lines, is put in the last. */
export const hunksBetween: Diff = (before, after) => slidDown(patience(before, after), before, after);

/** The different ways in which reasonable diffs align the two texts. The first is that of `hunksBetween`. */
export function alignmentsOf(before: TextLines, after: TextLines): Hunk[][] {
  const shortest: Diff = (from, to) => slidDown(myers(from, to), from, to);
  const diffs = [hunksBetween, fromTheEnd(hunksBetween), shortest, fromTheEnd(shortest)];
  const all = diffs.map((diff) => diff(before, after));
  return [...new Map(all.map((hunks) => [JSON.stringify(hunks), hunks])).values()];
}

/** The fewest lines that must be added and removed to turn one text into the other. */
export function distance(before: TextLines, after: TextLines): number {
  return myers(before, after).reduce((sum, hunk) => sum + lengthOf(hunk.old) + lengthOf(hunk.new), 0);
}

/** The edits are in order and do not overlap. */
export function edited(lines: TextLines, edits: readonly LineEdit[]): string[] {
  const parts: TextLines[] = [];
  let done = 0;
  for (const edit of edits) {
    parts.push(lines.slice(done, edit.span.start), edit.lines);
    done = edit.span.end;
  }
  return [...parts, lines.slice(done)].flat();
}

/** The position of each line, or -1 for a line that occurs more than once. */
export function uniquePositions(lines: TextLines): Map<string, number> {
  const positions = new Map<string, number>();
  for (const [index, line] of lines.entries()) positions.set(line, positions.has(line) ? -1 : index);
  return positions;
}

/** Runs `diff` on what lies between the common start and end, unless one side of that is empty. */
function inMiddle(before: TextLines, after: TextLines, diff: Diff): Hunk[] {
  const { head, tail } = sharedEnds(before, after);
  const [from, to] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  if (from.length + to.length === 0) return [];
  const hunks = from.length * to.length <= 1 ? [whole(from, to)] : diff(from, to);
  return hunks.map((hunk) => ({ old: shifted(hunk.old, head), new: shifted(hunk.new, head) }));
}

const whole = (before: TextLines, after: TextLines): Hunk => ({
  old: { start: 0, end: before.length },
  new: { start: 0, end: after.length },
});

function patience(before: TextLines, after: TextLines, level = 0): Hunk[] {
  return inMiddle(before, after, (from, to) => {
    const anchors = level < MOST_PATIENCE_LEVELS ? uniqueMatches(from, to) : [];
    if (anchors.length === 0) return myers(from, to);
    return gapsBetween(anchors, from, to).flatMap((gap) =>
      patience(linesAt(from, gap.old), linesAt(to, gap.new), level + 1).map((hunk) => ({
        old: shifted(hunk.old, gap.old.start),
        new: shifted(hunk.new, gap.new.start),
      })),
    );
  });
}

/** Of the lines that occur once in each text, the longest series that has the same order in both. */
export function uniqueMatches(before: TextLines, after: TextLines): LineMatch[] {
  type Link = { match: LineMatch; previous?: Link };
  const inAfter = uniquePositions(after);
  const ends: Link[] = [];
  const endPositions: number[] = [];
  for (const [line, old] of uniquePositions(before)) {
    const position = inAfter.get(line) ?? -1;
    if (old < 0 || position < 0) continue;
    const length = firstAtLeast(endPositions, position);
    endPositions[length] = position;
    ends[length] = { match: [old, position], previous: ends[length - 1] };
  }
  const matches: LineMatch[] = [];
  for (let link = ends.at(-1); link; link = link.previous) matches.push(link.match);
  return matches.reverse();
}

function myers(before: TextLines, after: TextLines): Hunk[] {
  return inMiddle(before, after, (from, to) => {
    // Lines that only one side has cannot match, and would make the search quadratic.
    const sharedIn = (lines: TextLines, other: Set<string>) =>
      [...lines.keys()].filter((index) => other.has(lines[index] ?? ''));
    const [olds, news] = [sharedIn(from, new Set(to)), sharedIn(to, new Set(from))];
    const pick = (lines: TextLines, indexes: number[]) => indexes.map((index) => lines[index]);
    const parts = diffArrays(pick(from, olds), pick(to, news), { maxEditLength: MAX_DIFF_EFFORT }) ?? [];
    const matches: LineMatch[] = [];
    let [old, fresh] = [0, 0];
    for (const { added, removed, count } of parts) {
      for (let step = 0; step < count && !added && !removed; step++)
        matches.push([olds[old + step] ?? 0, news[fresh + step] ?? 0]);
      [old, fresh] = [old + (added ? 0 : count), fresh + (removed ? 0 : count)];
    }
    return gapsBetween(matches, from, to);
  });
}

function gapsBetween(matches: readonly LineMatch[], before: TextLines, after: TextLines): Hunk[] {
  const gaps: Hunk[] = [];
  let [old, fresh] = [0, 0];
  for (const [oldEnd, newEnd] of [...matches, [before.length, after.length] as const]) {
    if (oldEnd > old || newEnd > fresh)
      gaps.push({ old: { start: old, end: oldEnd }, new: { start: fresh, end: newEnd } });
    [old, fresh] = [oldEnd + 1, newEnd + 1];
  }
  return gaps;
}

/** Joins the hunk to the last one where they touch. */
function append(hunks: Hunk[], hunk: Hunk): void {
  const last = hunks.at(-1);
  if (last?.old.end !== hunk.old.start) hunks.push(hunk);
  else [last.old.end, last.new.end] = [hunk.old.end, hunk.new.end];
}

function slidDown(hunks: Hunk[], before: TextLines, after: TextLines): Hunk[] {
  const slid: Hunk[] = [];
  for (const [index, next] of hunks.entries()) {
    append(slid, next);
    const hunk = slid.at(-1) ?? next;
    const limit = hunks[index + 1]?.old.start ?? before.length;
    while (
      hunk.old.end < limit &&
      before[hunk.old.start] === after[hunk.new.start] &&
      before[hunk.old.start] === before[hunk.old.end]
    ) {
      [hunk.old, hunk.new] = [shifted(hunk.old, 1), shifted(hunk.new, 1)];
    }
  }
  return slid;
}

function fromTheEnd(diff: Diff): Diff {
  const mirrored = ({ start, end }: Span, { length }: TextLines) => ({ start: length - end, end: length - start });
  return (before, after) =>
    diff(before.toReversed(), after.toReversed())
      .map((hunk) => ({ old: mirrored(hunk.old, before), new: mirrored(hunk.new, after) }))
      .reverse();
}
