import { type StructuredPatchHunk, structuredPatch } from 'diff';
import type { FileDiff } from '../../../protocol/display';
import {
  type ChangedRun,
  changedRuns,
  lineAt,
  lineStarts,
  linesOf,
  MAX_DIFF_EFFORT,
  type Replacement,
  sharedEnds,
  withLf,
} from '../../text/lines';
import { type LineMatch, uniqueMatches } from '../../undo/merge/hunks';

const CONTEXT_LINES = 3;

interface Sides {
  path: string;
  /** Absent for a new file. */
  before?: string;
  /** Absent for a removed file. */
  after?: string;
  /** What an edit replaced in `before`, where that is known. */
  replacements?: readonly Replacement[];
}

/** Line endings make no difference. */
export function diffFile({ path, before, after, replacements }: Sides): FileDiff {
  const sides = [before, after].map((text) => withLf(text ?? ''));
  // A missing final newline is shown in the diff only if the edit added or removed it.
  const ending = sides.some((text) => text.endsWith('\n')) ? '' : '\n';
  const [old = [], fresh = []] = sides.map((text) => linesOf(text && text + ending));
  const syncPoints = () =>
    replacements && replacements.length > 1 ? syncPointsOfEdit(before ?? '', replacements) : uniqueMatches(old, fresh);
  const hunks = shortestHunks(old, fresh) ?? hunksByStretch(old, fresh, syncPoints());
  const count = (sign: string) => hunks.flatMap(({ lines }) => lines).filter((line) => line.startsWith(sign)).length;
  const range = (start: number, length: number) => `${start - (length === 0 ? 1 : 0)},${length}`;
  const header = (hunk: StructuredPatchHunk) =>
    `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`;
  return {
    path,
    kind: before === undefined ? 'added' : after === undefined ? 'deleted' : 'changed',
    addedLines: count('+'),
    removedLines: count('-'),
    hunks: hunks.flatMap((hunk) => [header(hunk), ...hunk.lines]).join('\n'),
  };
}

/** Undefined if finding the shortest diff would take too long. */
function shortestHunks(old: string[], fresh: string[]): StructuredPatchHunk[] | undefined {
  const { head, tail } = sharedEnds(old, fresh);
  const skipped = Math.max(0, head - CONTEXT_LINES);
  const middle = (lines: string[]) => lines.slice(skipped, lines.length - Math.max(0, tail - CONTEXT_LINES)).join('');
  const options = { context: CONTEXT_LINES, maxEditLength: MAX_DIFF_EFFORT };
  return structuredPatch('', '', middle(old), middle(fresh), '', '', options)?.hunks.map((hunk) => ({
    ...hunk,
    oldStart: hunk.oldStart + skipped,
    newStart: hunk.newStart + skipped,
  }));
}

const breaksIn = (text: string) => lineStarts(text).length - 1;

/** The lines on which an edit's replacements start. */
function syncPointsOfEdit(before: string, replacements: readonly Replacement[]): LineMatch[] {
  const starts = lineStarts(before);
  let [growth, previousEnd] = [0, 0];
  return replacements.flatMap(({ start, end, text }): LineMatch[] => {
    const line = lineAt(starts, start);
    const points: LineMatch[] = (starts[line] ?? 0) >= previousEnd ? [[line, line + growth]] : [];
    growth += breaksIn(text) - breaksIn(before.slice(start, end));
    previousEnd = end;
    return points;
  });
}

/** For a change too large to diff in one piece: diffs each stretch between two points on its own. */
function hunksByStretch(old: string[], fresh: string[], points: readonly LineMatch[]): StructuredPatchHunk[] {
  const bounds: LineMatch[] = [[0, 0], ...points];
  const runs = bounds.flatMap(([from, freshFrom], index) => {
    const [to, freshTo] = bounds[index + 1] ?? [];
    return changedRuns(old.slice(from, to), fresh.slice(freshFrom, freshTo)).map(
      (run): ChangedRun => ({ ...run, start: run.start + from, end: run.end + from }),
    );
  });

  const hunks: StructuredPatchHunk[] = [];
  let growth = 0;
  runs.forEach((run, index) => {
    const previousEnd = runs[index - 1]?.end ?? -Infinity;
    const nextStart = runs[index + 1]?.start ?? Infinity;
    const open = run.start - previousEnd <= 2 * CONTEXT_LINES ? hunks.at(-1) : undefined;
    const from = open ? previousEnd : Math.max(0, run.start - CONTEXT_LINES);
    const to = nextStart - run.end <= 2 * CONTEXT_LINES ? run.end : Math.min(old.length, run.end + CONTEXT_LINES);
    const hunk = open ?? { oldStart: from + 1, oldLines: 0, newStart: from + 1 + growth, newLines: 0, lines: [] };
    const add = (sign: string, lines: readonly string[]) => {
      for (const line of lines) hunk.lines.push(sign + line.replace(/\n$/, ''));
    };
    add(' ', old.slice(from, run.start));
    add('-', old.slice(run.start, run.end));
    add('+', run.lines);
    add(' ', old.slice(run.end, to));
    const added = run.lines.length - (run.end - run.start);
    hunk.oldLines += to - from;
    hunk.newLines += to - from + added;
    growth += added;
    if (!open) hunks.push(hunk);
  });
  return hunks;
}
