import { quietly } from '../../../core/base/errors';
import type { Workspace } from '../../../core/base/workspace';
import type { UndoLimits } from '../../../core/undo/ledger/limits';
import { Baseline } from '../baseline/baseline';
import { inSlices } from '../baseline/slices';
import { Ledger } from '../ledger';
import { isAlive, runningTurns, TurnActivity } from './activity';
import type { RunningTurn } from './activity-records';
import { ChangeAttributor } from './attributor';
import { Recorder } from './recorder';

export type SessionScope = { workspace: Workspace; sessionId: string; limits: UndoLimits };

/**
 * Records the changes of turns whose process was killed, before another scan updates the baseline. The caller has
 * locked `sessionId` and runs no turn in it, so that session's turn is over even if its process id is in use.
 */
export async function recoverKilledTurns({ workspace, sessionId, limits }: SessionScope, roots: string[] = []) {
  for (const turn of runningTurns(workspace.store)) {
    const killed =
      turn.session === sessionId || (turn.roots.some((root) => roots.includes(root)) && !isAlive(turn.pid));
    if (killed) await recover(turn, workspace, limits);
  }
}

async function recover(turn: RunningTurn, workspace: Workspace, limits: UndoLimits): Promise<void> {
  const activity = quietly(() => new TurnActivity(workspace.store, turn, true));
  if (!activity) return;
  const recorder = new Recorder(new Ledger(workspace.store, turn.session), turn.turn);
  const attributor = new ChangeAttributor(activity, recorder, limits);
  try {
    for (const root of activity.ranCommands() ? turn.roots : []) {
      const baseline = new Baseline(root, workspace, limits);
      await inSlices(baseline.tree.inventory.load());
      if (baseline.tree.inventory.in('')) await baseline.scanAll((found) => attributor.record(found, true));
      else recorder.cannotCover(root, 'the run was killed, and its baseline is missing from the store');
      baseline.close();
    }
  } finally {
    activity.end();
  }
}
