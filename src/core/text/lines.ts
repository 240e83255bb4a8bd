import { diffArrays } from 'diff';

/** Puts `text` in the place of the characters from `start` up to `end`. */
export interface Replacement {
  start: number;
  end: number;
  text: string;
}

/** The lines from `start` up to `end` became `lines`. */
export interface ChangedRun {
  start: number;
  end: number;
  lines: string[];
}

/** Beyond this many changed lines, finding the shortest diff would take seconds. */
export const MAX_DIFF_EFFORT = 1500;

export const withLf = (text: string) => (text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text);

/** Each line keeps its line break. */
export const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

export const indentOf = (line: string) => line.slice(0, line.search(/[^ \t]|$/));

export const lineStartAt = (text: string, offset: number) => (offset > 0 ? text.lastIndexOf('\n', offset - 1) + 1 : 0);

/** Returns the offset at which each line starts. */
export function lineStarts(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) starts.push(at + 1);
  return starts;
}

/** Lines are counted from 0. */
export function lineAt(starts: readonly number[], offset: number): number {
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}

export function replaced(text: string, replacements: readonly Replacement[]): string {
  let [result, at] = ['', 0];
  for (const replacement of replacements) {
    result += text.slice(at, replacement.start) + replacement.text;
    at = replacement.end;
  }
  return result + text.slice(at);
}

/** How many items the two have in common at their start, and how many more at their end. */
export function sharedEnds<T>(a: ArrayLike<T>, b: ArrayLike<T>): { head: number; tail: number } {
  const shorter = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shorter && a[head] === b[head]) head++;
  while (tail < shorter - head && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return { head, tail };
}

export function changedRuns(before: readonly string[], after: readonly string[]): ChangedRun[] {
  const { head, tail } = sharedEnds(before, after);
  const [old, lines] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const parts = diffArrays(old, lines, { maxEditLength: MAX_DIFF_EFFORT });
  if (!parts) return [{ start: head, end: head + old.length, lines }];

  const runs: ChangedRun[] = [];
  let at = head;
  for (const { added, removed, value } of parts) {
    const end = added ? at : at + value.length;
    const last = runs.at(-1);
    const joined = last?.end === at ? last : undefined;
    if (joined && added) joined.lines = joined.lines.concat(value);
    else if (joined && removed) joined.end = end;
    else if (added || removed) runs.push({ start: at, end, lines: added ? value : [] });
    at = end;
  }
  return runs;
}

/** The first and last line of `before` that a change touches, from 0. */
export function changedLineRange(before: string, after: string): { first: number; last: number } {
  const { head, tail } = sharedEnds(before, after);
  const starts = lineStarts(before);
  return { first: lineAt(starts, head), last: lineAt(starts, Math.max(head, before.length - tail - 1)) };
}

/** The index of the first number in a sorted list that is at least `value`; the list's length where none is. */
export function firstAtLeast(sorted: readonly number[], value: number): number {
  const index = lineAt(sorted, value - 1);
  return (sorted[index] ?? value) < value ? index + 1 : index;
}
