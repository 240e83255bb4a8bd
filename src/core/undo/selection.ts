import type { Entry } from '../../protocol/entries';
import { changesFile, type Uncovered } from './ledger/change';
import {
  isApplied,
  isUnreviewed,
  type LedgerHistory,
  mainChanges,
  type RecordedChange,
  type RecordedTurn,
} from './ledger/history';
import type { Direction } from './ledger/records';

/** What one undo or redo works on. Each list of changes runs from oldest to newest. */
export interface Selection {
  direction: Direction;
  /** The turns that are undone or redone as a whole. Empty for a single file or hunk. */
  turns: RecordedTurn[];
  changes: RecordedChange[];
  /** Left unless the user asks for them. */
  doubtful: RecordedChange[];
  kept: RecordedChange[];
  uncovered: Uncovered[];
}

/** What the user wants undone besides the agent's unreviewed changes. */
export interface Additions {
  doubtful?(path: string): boolean;
  kept?: boolean;
}

/** In the order in which they were made, across turns and sessions. */
export const changesIn = (turns: readonly RecordedTurn[]) =>
  turns.flatMap((turn) => turn.changes).sort((one, other) => one.time - other.time);

/** The latest turn that has changes left to undo, or whose uncovered paths no undo has reported yet. */
export function lastOpenTurn({ turns }: LedgerHistory): RecordedTurn | undefined {
  return turns.findLast((turn) => {
    const changes = mainChanges(turn);
    return changes.some(isUnreviewed) || (!turn.visited && (changes.length === 0 || changes.some(isApplied)));
  });
}

/**
 * The changes that count as undone although their undo wrote nothing, grouped by file and turn. Those before a change
 * that is still applied are left out, since the file's content may come from that one.
 */
export function undoneWithoutWrite(turns: readonly RecordedTurn[]): RecordedChange[][] {
  const all = changesIn(turns).filter(changesFile);
  const undos = new Set(all.map(({ operation }) => operation));
  const written = new Map([...undos].map((undo) => [undo, undo?.steps && new Set(undo.steps.map(({ path }) => path))]));
  return [...Map.groupBy(all, ({ path }) => path)].flatMap(([path, changes]) => {
    const latest = changes.slice(changes.findLastIndex(({ state }) => state !== 'undone') + 1);
    const unwritten = latest.filter(({ operation }) => written.get(operation)?.has(path) === false);
    return [...Map.groupBy(unwritten, ({ turn }) => turn).values()];
  });
}

/** Selects what the turns changed, or with `since` only what they changed after that time. */
export function selectTurns(turns: RecordedTurn[], also: Additions = {}, since = 0): Selection {
  const applied = changesIn(turns).filter((change) => isApplied(change) && change.time > since);
  const lists = Object.groupBy(applied, ({ doubt, kept, path }) => {
    if (doubt && !also.doubtful?.(path)) return 'doubtful';
    return kept && !also.kept ? 'kept' : 'changes';
  });
  const { changes = [], doubtful = [], kept = [] } = lists;
  return { direction: 'undo', turns, changes, doubtful, kept, uncovered: turns.flatMap((turn) => turn.uncovered) };
}

/** Selects all that was changed from a message on, which may be one that was sent in the middle of a turn. */
export function selectRewind({ turns }: LedgerHistory, message: Pick<Entry, 'id' | 'time'>, also: Additions) {
  const first = turns.findIndex((turn) => turn.id === message.id);
  if (first >= 0) return selectTurns(turns.slice(first), also);
  const later = turns.filter((turn) => turn.changes.some((change) => change.time > message.time));
  return selectTurns(later, also, message.time);
}

export function selectChanges(changes: RecordedChange[], direction: Direction = 'undo'): Selection {
  return { direction, turns: [], changes, doubtful: [], kept: [], uncovered: [] };
}

/** Selects the changes of the latest undo, or with `turn` those of the latest undo of that turn. */
export function selectRedo({ turns, operations }: LedgerHistory, turn?: string): Selection | undefined {
  const undone = changesIn(turns).filter((change) => change.state === 'undone' && (!turn || change.turn === turn));
  const open = new Set(undone.map(({ operation }) => operation?.id));
  const latest = operations.findLast(({ id }) => open.has(id));
  if (!latest) return undefined;
  const changes = undone.filter(({ operation }) => operation?.id === latest.id);
  const touched = new Set(changes.map((change) => change.turn));
  return { ...selectChanges(changes, 'redo'), turns: turns.filter(({ id }) => touched.has(id)) };
}
