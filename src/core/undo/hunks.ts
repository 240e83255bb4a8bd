import { diffIndices } from 'node-diff3';

/** Lines from `start` up to, but without, `end`, counted from 0. */
export interface Span {
  start: number;
  end: number;
}

export interface Hunk {
  old: Span;
  new: Span;
}

/** The search for common lines slows with the number of equal pairs. Beyond this, all that differs is one hunk. */
const MOST_PAIRS = 200_000_000;

/** Each line keeps its ending, so that joining them gives the text back. */
export function linesOf(text: string, newline = '\n'): string[] {
  const lines = text.split(newline);
  const last = lines.pop();
  const ended = lines.map((line) => line + newline);
  if (last) ended.push(last);
  return ended;
}

export function hunksBetween(before: readonly string[], after: readonly string[]): Hunk[] {
  const shortest = Math.min(before.length, after.length);
  let head = 0;
  while (head < shortest && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [from, to] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const span = ([start, length]: [number, number]) => ({ start: head + start, end: head + start + length });
  if (equalPairs(from, to) > MOST_PAIRS) return [{ old: span([0, from.length]), new: span([0, to.length]) }];
  return diffIndices(from, to).map(({ buffer1, buffer2 }) => ({ old: span(buffer1), new: span(buffer2) }));
}

function equalPairs(one: readonly string[], other: readonly string[]): number {
  const counts = new Map<string, number>();
  for (const line of one) counts.set(line, (counts.get(line) ?? 0) + 1);
  return other.reduce((pairs, line) => pairs + (counts.get(line) ?? 0), 0);
}

export const lengthOf = ({ start, end }: Span) => end - start;
