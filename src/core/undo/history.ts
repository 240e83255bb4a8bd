import type { Change, Uncovered } from './change';

export const LEDGER_VERSION = 1;

/** One line of a session's ledger. Changes are named by the number that they get from their order. */
export type LedgerRecord =
  | { type: 'ledger'; version: number }
  | ({ type: 'change'; turn: string; time: number } & Change)
  | ({ type: 'uncovered'; turn: string } & Uncovered)
  | { type: 'undo'; turns: string[]; changes: number[] }
  | { type: 'redo'; turns: string[]; changes: number[] }
  /** The user gave up on these, and neither undo nor redo tries them again. */
  | { type: 'skip'; turns: string[]; changes: number[] };

export interface RecordedChange extends Change {
  id: number;
  turn: string;
  time: number;
  state: 'applied' | 'undone' | 'skipped';
}

export interface Turn {
  id: string;
  changes: RecordedChange[];
  uncovered: Uncovered[];
  /** An undo has been here, so the user has been told what it leaves. */
  visited: boolean;
}

export interface History {
  /** Oldest first. A turn that changed nothing is not among them. */
  turns: Turn[];
  /** What each undo took back, oldest first. */
  undos: RecordedChange[][];
}

/** What one undo or redo works on. */
export interface Selection {
  direction: 'undo' | 'redo';
  turns: string[];
  /** Oldest first. */
  changes: RecordedChange[];
  /** Left unless the user confirms them. */
  doubtful: RecordedChange[];
  uncovered: Uncovered[];
}

const STATE_AFTER = { undo: 'undone', redo: 'applied', skip: 'skipped' } as const;

export function historyOf(records: Iterable<LedgerRecord>): History {
  const turns = new Map<string, Turn>();
  const changes: RecordedChange[] = [];
  const undos: RecordedChange[][] = [];
  const turnOf = (id: string) => {
    const turn = turns.get(id) ?? { id, changes: [], uncovered: [], visited: false };
    turns.set(id, turn);
    return turn;
  };
  for (const record of records) {
    if (record.type === 'change') {
      const change: RecordedChange = { ...record, id: changes.length, state: 'applied' };
      changes.push(change);
      turnOf(record.turn).changes.push(change);
    } else if (record.type === 'uncovered') {
      turnOf(record.turn).uncovered.push({ path: record.path, reason: record.reason });
    } else if (record.type !== 'ledger') {
      const named = record.changes.flatMap((id) => changes[id] ?? []);
      for (const change of named) change.state = STATE_AFTER[record.type];
      for (const id of record.turns) turnOf(id).visited = record.type !== 'redo';
      if (record.type === 'undo') undos.push(named);
    }
  }
  return { turns: [...turns.values()], undos };
}

const isApplied = (change: RecordedChange) => change.state === 'applied';

/** The latest turn with something left to undo or to tell. */
export function lastOpenTurn({ turns }: History): Turn | undefined {
  return turns.findLast((turn) => !turn.visited || turn.changes.some((change) => isApplied(change) && !change.doubt));
}

/** Selects what the turns changed, or with `since` only what they changed after that time. */
export function selectUndo(turns: readonly Turn[], since = 0): Selection {
  const applied = turns.flatMap((turn) => turn.changes).filter((change) => isApplied(change) && change.time > since);
  return {
    direction: 'undo',
    turns: turns.map((turn) => turn.id),
    changes: applied.filter((change) => !change.doubt),
    doubtful: applied.filter((change) => change.doubt),
    uncovered: turns.flatMap((turn) => turn.uncovered),
  };
}

/** Selects all that was changed from a message on, which may be one that was sent in the middle of a turn. */
export function selectRewind({ turns }: History, message: { id: string; time: number }): Selection {
  const first = turns.findIndex((turn) => turn.id === message.id);
  if (first >= 0) return selectUndo(turns.slice(first));
  const later = turns.filter((turn) => turn.changes.some((change) => change.time > message.time));
  return selectUndo(later, message.time);
}

/** Selects what the latest undo took back, or else the latest undo of that turn. */
export function selectRedo({ undos }: History, turn?: string): Selection | undefined {
  const isUndone = (change: RecordedChange) => change.state === 'undone' && (!turn || change.turn === turn);
  const changes = undos.findLast((undo) => undo.some(isUndone))?.filter(isUndone);
  if (!changes) return undefined;
  const turns = [...new Set(changes.map((change) => change.turn))];
  return { direction: 'redo', turns, changes: changes.sort(byAge), doubtful: [], uncovered: [] };
}

/** Adds the doubtful changes whose paths the user has confirmed. */
export function withConfirmed(selection: Selection, confirms: (path: string) => boolean): Selection {
  const confirmed = selection.doubtful.filter((change) => confirms(change.path));
  return {
    ...selection,
    changes: [...selection.changes, ...confirmed].sort(byAge),
    doubtful: selection.doubtful.filter((change) => !confirms(change.path)),
  };
}

const byAge = (one: RecordedChange, other: RecordedChange) => one.id - other.id;
