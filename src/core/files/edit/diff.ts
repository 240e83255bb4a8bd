import { type StructuredPatchHunk, structuredPatch } from 'diff';
import type { FileDiff } from '../../../protocol/display';
import { linesOf, MAX_DIFF_EFFORT, type Replacement, sharedEnds, withLf } from '../../text/lines';
import { hunksByStretch, syncPointsOfEdit, syncPointsOfUniqueLines } from './large-diff';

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
  // A missing final break is only worth a line of the diff where it is the change.
  const ending = sides.some((text) => text.endsWith('\n')) ? '' : '\n';
  const [old = [], fresh = []] = sides.map((text) => linesOf(text && text + ending));
  const syncPoints = () =>
    replacements && replacements.length > 1
      ? syncPointsOfEdit(before ?? '', replacements)
      : syncPointsOfUniqueLines(old, fresh);
  const hunks = shortestHunks(old, fresh) ?? hunksByStretch(old, fresh, syncPoints(), CONTEXT_LINES);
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

/** Undefined where finding them would take too long. */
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
