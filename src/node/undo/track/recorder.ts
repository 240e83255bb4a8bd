import { messageOf, quietly } from '../../../core/base/errors';
import type { FileChange, PathContent, Uncovered } from '../../../core/undo/ledger/change';
import type { Ledger } from '../ledger';

export interface ObservedChange extends Omit<FileChange, 'before' | 'after'> {
  before?: PathContent;
  after?: PathContent;
}

/** Writes one turn to the ledger. A command's change that cannot be stored is named as not covered. */
export class Recorder {
  readonly changes: FileChange[] = [];
  readonly uncovered: Uncovered[] = [];
  readonly started = Date.now();
  changedAt = 0;
  /** A command changed a file that has no snapshot, such as an ignored one. Caches do not count. */
  hasUnlistedChanges = false;
  private readonly storedBefore: number;
  private readonly uncoveredByPath = new Map<string, Uncovered>();

  constructor(
    readonly ledger: Ledger,
    readonly turn: string,
  ) {
    this.storedBefore = ledger.stored;
  }

  /** The bytes that this turn has added to the store. */
  get stored(): number {
    return this.ledger.stored - this.storedBefore;
  }

  change({ before, after, ...rest }: ObservedChange): void {
    this.changedAt = Date.now();
    try {
      const change = { ...rest, before: this.ledger.snapshot(before), after: this.ledger.snapshot(after) };
      this.ledger.append({ type: 'change', turn: this.turn, time: Date.now(), ...change });
      this.changes.push(change);
    } catch (error) {
      this.cannotCover(rest.path, `its snapshot could not be stored (${messageOf(error)})`);
    }
  }

  /** Appends a tool's changes, whose contents are already stored. False if the ledger cannot be written. */
  toolChanged(changes: readonly FileChange[], write: string): boolean {
    if (changes.length === 0) return true;
    this.changedAt = Date.now();
    const stamp = { type: 'change', turn: this.turn, time: Date.now(), write } as const;
    for (const change of changes) this.changes.push(change);
    try {
      this.ledger.append(...changes.map((change) => ({ ...stamp, ...change })));
      return true;
    } catch {
      return false;
    }
  }

  cannotCover(path: string, reason: string, removed?: Uncovered['removed']): void {
    const earlier = this.uncoveredByPath.get(path);
    if (earlier && (earlier.removed || !removed)) return;
    const uncovered = { path, reason, removed };
    this.uncoveredByPath.set(path, uncovered);
    this.uncovered.push(uncovered);
    quietly(() => this.ledger.append({ type: 'uncovered', turn: this.turn, ...uncovered }));
  }
}
