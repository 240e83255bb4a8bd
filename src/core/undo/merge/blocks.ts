import { indentOf } from '../../text/lines';
import { type Hunk, hasWord, lengthOf, linesAt, type TextLines, uniquePositions } from './hunks';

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
 * Whether `others` edit a line that may lie in another function by now, written in the old one's place with some of
 * the same lines. That is so where `hunks` rewrite a heading above the line and more after that heading, or, as around
 * a decorator, lines on both sides of one that `others` only remove.
 */
export function editsReplacedBlock(base: TextLines, hunks: Hunk[], others: Hunk[]): boolean {
  const removedBy = (all: Hunk[]) => {
    const removed = base.map(() => false);
    for (const { old } of all) removed.fill(true, old.start, old.end);
    return removed;
  };
  const [removed, edited] = [removedBy(hunks), removedBy(others)];
  const dropped = removedBy(others.filter((hunk) => lengthOf(hunk.new) === 0));
  let block: { depth: number; rewrites: number; isEdited?: boolean; losesSibling?: boolean } | undefined;
  return base.some((line, index) => {
    const depth = depthOf(line);
    // A signature can span lines, so only a line after a blank one starts the next function.
    if (block && depth <= block.depth && !base[index - 1]?.trim()) block = undefined;
    if (!hasWord(line)) return false;
    if (removed[index] && !edited[index]) {
      if (block?.losesSibling) return true;
      block = { ...block, depth: Math.min(depth, block?.depth ?? NONE), rewrites: (block?.rewrites ?? 0) + 1 };
    } else if (block && edited[index] && !removed[index]) {
      block.isEdited ||= depth > block.depth;
      block.losesSibling ||= depth === block.depth && dropped[index];
    }
    return !!block?.isEdited && block.rewrites > 1;
  });
}
