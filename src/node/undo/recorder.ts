import { messageOf } from '../../core/errors';
import type { Change, Item, Uncovered } from '../../core/undo/change';
import type { Ledger } from './ledger';
import { quietly } from './quietly';

export interface Observed extends Omit<Change, 'before' | 'after'> {
  before?: Item;
  after?: Item;
}

/** Writes one turn to the ledger. A store that cannot be written costs the undo, which is said, and never the turn. */
export class Recorder {
  readonly changes: Change[] = [];
  readonly uncovered: Uncovered[] = [];
  private readonly storedBefore: number;
  private readonly told = new Set<string>();

  constructor(
    private readonly ledger: Ledger,
    readonly turn: string,
  ) {
    this.storedBefore = ledger.stored;
  }

  /** In bytes. */
  get stored(): number {
    return this.ledger.stored - this.storedBefore;
  }

  change({ before, after, ...rest }: Observed): void {
    try {
      const change = { ...rest, before: this.ledger.snapshot(before), after: this.ledger.snapshot(after) };
      this.ledger.append({ type: 'change', turn: this.turn, time: Date.now(), ...change });
      this.changes.push(change);
    } catch (error) {
      this.cannotCover(rest.path, `its snapshot could not be stored (${messageOf(error)})`);
    }
  }

  cannotCover(path: string, reason: string): void {
    if (this.told.has(path)) return;
    this.told.add(path);
    this.uncovered.push({ path, reason });
    quietly(() => this.ledger.append({ type: 'uncovered', turn: this.turn, path, reason }));
  }
}
