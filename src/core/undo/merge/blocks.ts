import { indentOf } from '../../text/lines';
import { type Hunk, hasWord, linesAt, type TextLines, uniquePositions } from './hunks';

const NONE = Number.POSITIVE_INFINITY;

const depthOf = (line: string) => (line.trim() ? indentOf(line).length : NONE);
const leastDepth = (lines: TextLines) =>
  lines.reduce((least, line) => (hasWord(line) ? Math.min(least, depthOf(line)) : least), NONE);

/**
 * Whether `others` edit lines of `base` that `hunks` leave as they are but put under another heading, going by
 * indentation. A diff does that when two functions have a few lines in common, so such a match may be by chance.
 */
export function editsAdoptedLines(base: TextLines, changed: TextLines, hunks: Hunk[], others: Hunk[]): boolean {
  const [inBase, inChanged] = [uniquePositions(base), uniquePositions(changed)];
  const isMoved = (line: string) => inBase.get(line) !== -1 && (inChanged.get(line) ?? -1) >= 0;
  const headingDepths = new Map(
    hunks.map((hunk) => {
      const [removed, added] = [linesAt(base, hunk.old), leastDepth(linesAt(changed, hunk.new))];
      // A heading that is only rewritten still heads the same block.
      return [hunk.old.end, added < leastDepth(removed) ? added : leastDepth(removed.filter(isMoved))];
    }),
  );
  let depth = NONE;
  const adopted = base.map((line, index) => {
    depth = Math.min(depth, headingDepths.get(index) ?? NONE);
    if (depthOf(line) <= depth) depth = NONE;
    return depth !== NONE && hasWord(line);
  });
  return others.some(({ old }) => adopted.slice(old.start, old.end).includes(true));
}

/**
 * Whether `others` edit lines in a block of which `hunks` rewrite both the heading and a line of the body. It may be
 * another function, written in the old one's place with some of the same lines.
 */
export function editsReplacedBlock(base: TextLines, hunks: Hunk[], others: Hunk[]): boolean {
  const removedBy = (all: Hunk[]) => {
    const removed = base.map(() => false);
    for (const { old } of all) removed.fill(true, old.start, old.end);
    return removed;
  };
  const [rewritten, edited] = [removedBy(hunks), removedBy(others)];
  const depths = base.map(depthOf);
  return depths.some((depth, heading) => {
    if (!rewritten[heading] || !hasWord(base[heading] ?? '')) return false;
    let [hasNewBody, isEdited] = [false, false];
    for (let index = heading + 1; (depths[index] ?? 0) > depth; index++) {
      if (!hasWord(base[index] ?? '')) continue;
      if (rewritten[index]) hasNewBody ||= !edited[index];
      else isEdited ||= !!edited[index];
    }
    return hasNewBody && isEdited;
  });
}
