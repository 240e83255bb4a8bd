import { type PathContent, sameItem } from './ledger/change';
import { type ConflictRegion, mergeBytes, sameButForEndings } from './merge/merge';

/** A recorded change in the direction in which it is to be applied: reversed for an undo, forwards for a redo. */
export interface Move {
  from?: PathContent;
  to?: PathContent;
}

export interface Obstacle {
  reason: string;
  regions: ConflictRegion[];
}

export type MoveResult = { item: PathContent | undefined } | { obstacle: Obstacle };

export const blocked = (reason: string, regions: ConflictRegion[] = []) => ({ obstacle: { reason, regions } });

/** Applies the move to the current content, and keeps any edits that others have made since. */
export function makeMove({ from, to }: Move, present: PathContent | undefined): MoveResult {
  if (sameItem(present, from) || sameItem(present, to)) return { item: to };
  // Someone has deleted the file since, so there is nothing left to change.
  if (!present) return { item: undefined };
  if (present.kind === 'folder' && from?.kind === 'folder') return { item: to?.kind === 'folder' ? present : to };
  if (present.kind === 'folder' && to?.kind === 'folder') return { item: present };
  if (!from) {
    const isBack = present.kind === 'file' && to?.kind === 'file' && sameButForEndings(present.bytes, to.bytes);
    return isBack ? { item: present } : blocked(`another ${present.kind} has been put in its place`);
  }
  if (present.kind !== from.kind) return blocked(`it has since been replaced by a ${present.kind}`);
  if (present.kind !== 'file' || from.kind !== 'file') return blocked('the link has since been pointed elsewhere');
  if (to?.kind !== 'file') {
    const isUnedited = sameButForEndings(present.bytes, from.bytes);
    return isUnedited ? { item: to } : blocked('it has been edited since, and removing it would lose those edits');
  }
  const { merged, regions } = mergeBytes(from.bytes, present.bytes, to.bytes);
  if (merged)
    return { item: { kind: 'file', bytes: merged, mode: present.mode === from.mode ? to.mode : present.mode } };
  return regions.length > 0
    ? blocked('the same lines have been edited since', regions)
    : blocked('it has been changed since, and is not text that can be merged');
}
