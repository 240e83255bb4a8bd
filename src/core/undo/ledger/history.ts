import { changesFile, type FileChange, type Uncovered } from './change';
import type { Direction, LedgerRecord, Split, StoredStep } from './records';

export interface RecordedChange extends FileChange {
  session: string;
  id: number;
  turn: string;
  time: number;
  write?: string;
  state: 'applied' | 'undone' | 'skipped';
  kept?: boolean;
  /** The latest undo or redo that worked on it. */
  operation?: RecordedOperation;
  /** The original path, if the user has since renamed the file. */
  firstPath?: string;
}

export interface RecordedOperation {
  session: string;
  id: string;
  direction: Direction;
  time: number;
  changes: RecordedChange[];
  /** Absent in version 1. `settled` says that the buffer of an unsaved step has been saved or discarded. */
  steps?: (StoredStep & { settled?: boolean })[];
}

export interface RecordedTurn {
  session: string;
  id: string;
  time: number;
  changes: RecordedChange[];
  uncovered: Uncovered[];
  /** An undo has run on this turn, so the user has already seen what it could not restore. */
  visited: boolean;
}

/** The state that results from the records of one or more ledgers. Every list is oldest first. */
export interface LedgerHistory {
  /** Only turns that changed something. */
  turns: RecordedTurn[];
  operations: RecordedOperation[];
  /** Grows with each record, so that a preview can tell whether it is out of date. */
  revision: number;
}

const STATE_AFTER = { undo: 'undone', redo: 'applied', skip: 'skipped' } as const;

export function historyOf(session: string, records: Iterable<LedgerRecord>): LedgerHistory {
  const builder = new HistoryBuilder(session);
  for (const record of records) builder.add(record);
  const turns = [...builder.turns.values()];
  doubtPossibleCopies(turns);
  return { turns, operations: builder.operations, revision: builder.revision };
}

export function joinHistories(histories: readonly LedgerHistory[]): LedgerHistory {
  const byTime = (one: { time: number }, other: { time: number }) => one.time - other.time;
  return {
    turns: histories.flatMap(({ turns }) => turns).sort(byTime),
    operations: histories.flatMap(({ operations }) => operations).sort(byTime),
    revision: histories.reduce((sum, { revision }) => sum + revision, 0),
  };
}

export const isApplied = (change: RecordedChange) => change.state === 'applied';

export const isUnreviewed = (change: RecordedChange) => isApplied(change) && !change.doubt && !change.kept;

/** The changes that decide whether a turn counts as undone or kept. Folders only count if no file changed. */
export function mainChanges({ changes }: RecordedTurn): RecordedChange[] {
  return changes.some(changesFile) ? changes.filter(changesFile) : changes;
}

/**
 * If a turn removed something that undo cannot restore, a file that a command made up to then may be its only copy.
 * Marks those changes as in doubt.
 */
export function doubtPossibleCopies(turns: readonly { changes: FileChange[]; uncovered: Uncovered[] }[]): void {
  const removed = new Set<Uncovered['removed']>();
  for (const { changes, uncovered } of turns.toReversed()) {
    for (const each of uncovered) if (each.removed) removed.add(each.removed);
    for (const change of removed.size > 0 ? changes : []) {
      if (change.gained === 'created' || (change.gained === 'grown' && removed.has('file')))
        change.doubt ??=
          'it may be the only copy of something that a command removed or overwrote and undo cannot restore';
    }
  }
}

class HistoryBuilder {
  readonly turns = new Map<string, RecordedTurn>();
  readonly operations: RecordedOperation[] = [];
  revision = 0;
  private readonly changes: RecordedChange[] = [];
  /** Only ever increases, even if the clock was set back, so that sorting by time keeps the ledger's order. */
  private time = 0;

  constructor(private readonly session: string) {}

  add(record: LedgerRecord): void {
    if (record.type === 'ledger') return;
    this.revision++;
    if ('time' in record) this.time = Math.max(this.time, record.time ?? 0);
    const { session, time } = this;
    if (record.type === 'change') {
      const change: RecordedChange = { ...record, session, time, id: this.changes.length, state: 'applied' };
      this.changes.push(change);
      this.turnOf(record.turn).changes.push(change);
    } else if (record.type === 'uncovered') this.turnOf(record.turn).uncovered.push(record);
    else if (record.type === 'move') this.move(record.from, record.to);
    else if (record.type === 'buffer') this.settleBuffer(record);
    else this.operate(record);
  }

  private operate(record: Extract<LedgerRecord, { changes: number[] }>): void {
    const { type, id = `${this.session}/${this.revision}`, splits = [] } = record;
    const changes = [...this.named(record.changes), ...splits.flatMap((split) => this.split(split, type === 'keep'))];
    for (const change of changes) {
      if (type === 'keep') change.kept = true;
      else change.state = STATE_AFTER[type];
    }
    for (const turn of record.turns) this.turnOf(turn).visited = type !== 'redo';
    if (type !== 'undo' && type !== 'redo') return;
    const steps = record.steps?.map((step) => ({ ...step }));
    const operation = { session: this.session, id, direction: type, time: this.time, changes, steps };
    this.operations.push(operation);
    for (const change of changes) change.operation = operation;
  }

  /** Returns the half that is kept or undone. */
  private split({ changes: ids, middle }: Split, keeps: boolean): RecordedChange[] {
    const run = this.named(ids);
    const [first, rest] = [run[0], run.at(-1)];
    if (!first || !rest) return [];
    rest.before = first.before;
    const half = { ...rest, id: this.changes.length };
    this.changes.push(half);
    const [earlier, later] = keeps ? [half, rest] : [rest, half];
    earlier.after = middle;
    later.before = middle;
    const turn = this.turnOf(rest.turn);
    turn.changes = turn.changes.flatMap((each) => (each === rest ? [earlier, later] : run.includes(each) ? [] : each));
    return [half];
  }

  private move(from: string, to: string): void {
    const moved = (path: string) =>
      path.startsWith(from) && /^([\\/]|$)/.test(path.slice(from.length)) ? to + path.slice(from.length) : path;
    for (const change of this.changes) {
      if (moved(change.path) !== change.path) change.firstPath ??= change.path;
      change.path = moved(change.path);
    }
    for (const step of this.operations.flatMap(({ steps = [] }) => steps)) step.path = moved(step.path);
  }

  private settleBuffer({ operation: id, path, saved }: Extract<LedgerRecord, { type: 'buffer' }>): void {
    const operation = this.operations.findLast((each) => each.id === id);
    if (!operation) return;
    for (const step of operation.steps ?? []) if (step.path === path) step.settled = true;
    const earlier = this.operations.slice(0, this.operations.indexOf(operation));
    const undid = operation.direction === 'undo';
    for (const change of saved ? [] : operation.changes) {
      if (change.path !== path || change.operation !== operation) continue;
      change.state = undid ? 'applied' : 'undone';
      change.operation = earlier.findLast((each) => each.changes.includes(change));
    }
  }

  private named(ids: readonly number[]): RecordedChange[] {
    return ids.flatMap((id) => this.changes[id] ?? []);
  }

  private turnOf(id: string): RecordedTurn {
    const { session, time } = this;
    const turn = this.turns.get(id) ?? { session, id, time, changes: [], uncovered: [], visited: false };
    this.turns.set(id, turn);
    return turn;
  }
}
