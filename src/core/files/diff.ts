import { type StructuredPatchHunk, structuredPatch } from 'diff';
import type { FileDiff } from '../../protocol/display';
import { linesOf, MAX_DIFF_EFFORT, sharedEnds, withLf } from './lines';

const CONTEXT_LINES = 3;

/** `before` is absent for a new file and `after` for a removed one. Line endings make no difference. */
export function diffFile({ path, before, after }: { path: string; before?: string; after?: string }): FileDiff {
  const sides = [before, after].map((text) => withLf(text ?? ''));
  // A missing final break is only worth a line of the diff where it is the change.
  const ending = sides.some((text) => text.endsWith('\n')) ? '' : '\n';
  const [old = [], fresh = []] = sides.map((text) => linesOf(text && text + ending));
  const { head, tail } = sharedEnds(old, fresh);
  const skipped = Math.max(0, head - CONTEXT_LINES);
  const middle = (lines: string[]) => lines.slice(skipped, lines.length - Math.max(0, tail - CONTEXT_LINES));
  const hunks = hunksBetween(middle(old), middle(fresh));
  const count = (sign: string) => hunks.flatMap(({ lines }) => lines).filter((line) => line.startsWith(sign)).length;
  const range = (start: number, length: number) => `${start + skipped - (length === 0 ? 1 : 0)},${length}`;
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

function hunksBetween(old: string[], fresh: string[]): StructuredPatchHunk[] {
  const options = { context: CONTEXT_LINES, maxEditLength: MAX_DIFF_EFFORT };
  const patch = structuredPatch('', '', old.join(''), fresh.join(''), '', '', options);
  if (patch) return patch.hunks;
  const signed = (sign: string, lines: string[]) => lines.map((line) => sign + line.replace(/\n$/, ''));
  const lines = [...signed('-', old), ...signed('+', fresh)];
  return [{ oldStart: 1, oldLines: old.length, newStart: 1, newLines: fresh.length, lines }];
}
