import type { PathContent, Snapshot } from '../../core/undo/ledger/change';
import type { RecordedTurn } from '../../core/undo/ledger/history';
import type { Conflict, UndoStep } from '../../core/undo/plan';
import { isFolderStep } from '../../core/undo/report';
import { selectTurns } from '../../core/undo/selection';
import type { Undo } from '../../core/undo/undo';
import { itemOf } from '../../core/undo/versions';

/** A text that cannot be edited, the file itself, or nothing where there is no file. */
export type DiffSide = { text: string } | 'file' | undefined;

export interface Comparison {
  path: string;
  left: DiffSide;
  right: DiffSide;
}

async function readOnlySide(
  ledgers: Undo,
  path: string,
  item: PathContent | undefined,
  unsaved = false,
): Promise<DiffSide> {
  if (item?.kind === 'link') return { text: `A link to ${item.target}\n` };
  if (item?.kind !== 'file') return undefined;
  const text = unsaved ? Buffer.from(item.bytes).toString() : await ledgers.versions.decode(path, item.bytes);
  return { text: text ?? `A binary file of ${item.bytes.length} bytes\n` };
}

/** The file itself where an editor can show it, so that it can be edited in the diff. */
async function editableSide(ledgers: Undo, path: string, item: PathContent | undefined): Promise<DiffSide> {
  const isText = item?.kind === 'file' && (await ledgers.versions.decode(path, item.bytes)) !== undefined;
  return isText ? 'file' : readOnlySide(ledgers, path, item);
}

export function previewOf(ledgers: Undo, steps: readonly UndoStep[]): Promise<Comparison[]> {
  return Promise.all(
    steps
      .filter((step) => !isFolderStep(step))
      .map(async ({ path, present, wanted, unsaved }) => ({
        path,
        left: await readOnlySide(ledgers, path, present, unsaved),
        right: await readOnlySide(ledgers, path, wanted, unsaved),
      })),
  );
}

/** The recorded version beside the file, from which the user can take over what they want. */
export function conflictsOf(ledgers: Undo, conflicts: readonly Conflict[]): Promise<Comparison[]> {
  return Promise.all(
    conflicts.map(async ({ path, present, recorded }) => ({
      path,
      left: (await readOnlySide(ledgers, path, recorded)) ?? { text: '' },
      right: await editableSide(ledgers, path, present),
    })),
  );
}

/**
 * Shows only the turn's own changes: each file as it is now, beside the result of undoing the turn. After a conflict or
 * an undo, it shows the recorded versions from before and after the turn instead.
 */
export async function changesOf(ledgers: Undo, turn: RecordedTurn): Promise<Comparison[]> {
  const plan = await ledgers.plan(selectTurns([turn], { kept: true }));
  const steps = new Map(plan.steps.map((step) => [step.path, step]));
  const recorded = (path: string, snapshot?: Snapshot, unsaved?: boolean) =>
    readOnlySide(ledgers, path, itemOf(path, snapshot, ledgers.versions), unsaved);
  const certain = turn.changes.filter((change) => !change.doubt);
  const byPath = Map.groupBy(certain, (change) => change.path);
  const comparisons = [...byPath].map(async ([path, changes]): Promise<Comparison> => {
    const [step, first, last] = [steps.get(path), changes[0], changes.at(-1)];
    if (!step) {
      const left = await recorded(path, first?.before, first?.unsaved);
      return { path, left, right: await recorded(path, last?.after, last?.unsaved) };
    }
    const left = await readOnlySide(ledgers, path, step.wanted, step.unsaved);
    return { path, left, right: await editableSide(ledgers, path, step.present) };
  });
  return (await Promise.all(comparisons)).filter(({ left, right }) => left || right);
}
