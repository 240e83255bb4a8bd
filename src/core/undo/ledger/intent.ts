import { dirname } from 'node:path';
import { newId } from '../../base/ids';
import type { PlannedSplit } from '../merge/marks';
import type { Plan } from '../plan';
import type { LedgerRecord, OperationIntent } from './records';
import type { UndoStore } from './store';

/** Stores both sides of each step, in the ledger of every session that changed its path. */
export function intentOf({ selection, steps, splits, conflicts }: Plan, store: UndoStore): OperationIntent {
  const parts = [...selection.changes, ...splits];
  const byPath = Map.groupBy(parts, ({ path }) => path);
  const sessions = new Set([...parts, ...selection.turns].map(({ session }) => session));
  return {
    type: selection.direction,
    id: newId('undo'),
    time: Date.now(),
    blocked: conflicts.map(({ path }) => path),
    steps: steps.flatMap(({ path, present, wanted, unsaved, underBuffer, needs }) => {
      const own = byPath.get(path) ?? [];
      const onDisk = unsaved ? store.item(path) : undefined;
      const disk = onDisk?.kind === 'file' ? store.hash(onDisk.bytes) : undefined;
      const stored = [...new Set(own.map(({ session }) => store.ledger(session)))].map((ledger) => ({
        from: ledger.snapshot(present),
        to: ledger.snapshot(wanted),
      }));
      return { path, ...stored[0], unsaved, disk, underBuffer, needs, changes: own.length };
    }),
    sessions: [...sessions].map((session) => ({
      session,
      turns: selection.turns.filter((turn) => turn.session === session).map(({ id }) => id),
      changes: selection.changes.filter((change) => change.session === session).map(({ id, path }) => ({ id, path })),
      splits: storeSplits(splits, session, store),
    })),
  };
}

/** Stores the middle version of each of the session's splits. */
export function storeSplits(splits: readonly PlannedSplit[], session: string, store: UndoStore) {
  return splits.flatMap(({ path, changes, ...split }) => {
    const middle = split.session === session && store.ledger(session).snapshot(split.middle);
    return middle ? { path, changes, middle } : [];
  });
}

/**
 * The ledger record for each session. Changes to a path in conflict, and to the folders above it, are left out so that
 * they can be tried again.
 */
export function recordsOf(intent: OperationIntent, failed: readonly string[]): Map<string, LedgerRecord> {
  const open = new Set<string>();
  for (let path of [...intent.blocked, ...failed]) {
    for (; !open.has(path); path = dirname(path)) open.add(path);
  }
  const isDone = ({ path }: { path: string }) => !open.has(path);
  const { type, id, time } = intent;
  return new Map(
    intent.sessions.map(({ session, turns, changes, splits }) => {
      const own = new Set([...changes, ...splits].filter(isDone).map(({ path }) => path));
      const record: LedgerRecord = {
        type,
        id,
        time,
        turns,
        changes: changes.filter(isDone).map((change) => change.id),
        splits: splits.filter(isDone).map(({ path: _, ...split }) => split),
        steps: intent.steps.filter(({ path }) => own.has(path)).map(({ needs: _, ...step }) => step),
      };
      return [session, record];
    }),
  );
}
