import type { Item, Snapshot } from '../../core/undo/change';
import { selectUndo, type Turn } from '../../core/undo/history';
import { type Conflict, MissingSnapshot, type Step } from '../../core/undo/plan';
import { isFolderStep } from '../../core/undo/report';
import type { SessionUndo } from '../../node/undo/session-undo';
import type { Comparison, DiffSide } from './diffs';

async function frozen(undoing: SessionUndo, path: string, item: Item | undefined, unsaved = false): Promise<DiffSide> {
  if (item?.kind === 'link') return { text: `A link to ${item.target}\n` };
  if (item?.kind !== 'file') return undefined;
  const text = unsaved ? Buffer.from(item.bytes).toString() : await undoing.surroundings.decode(path, item.bytes);
  return { text: text ?? `A binary file of ${item.bytes.length} bytes\n` };
}

/** The file itself where an editor can show it, so that it can be edited in the diff. */
async function live(undoing: SessionUndo, path: string, item: Item | undefined): Promise<DiffSide> {
  const isText = item?.kind === 'file' && (await undoing.surroundings.decode(path, item.bytes)) !== undefined;
  return isText ? 'file' : frozen(undoing, path, item);
}

/** What the steps would do. */
export function previewOf(undoing: SessionUndo, steps: readonly Step[]): Promise<Comparison[]> {
  return Promise.all(
    steps
      .filter((step) => !isFolderStep(step))
      .map(async ({ path, present, wanted, unsaved }) => ({
        path,
        left: await frozen(undoing, path, present, unsaved),
        right: await frozen(undoing, path, wanted, unsaved),
      })),
  );
}

/** The recorded version beside the file, from which the user can take over what they want. */
export function conflictsOf(undoing: SessionUndo, conflicts: readonly Conflict[]): Promise<Comparison[]> {
  return Promise.all(
    conflicts.map(async ({ path, present, recorded }) => ({
      path,
      left: (await frozen(undoing, path, recorded)) ?? { text: '' },
      right: await live(undoing, path, present),
    })),
  );
}

/**
 * A turn's changes and no others: each file as it is now, beside what an undo would make of it. Where that
 * cannot be said, after a conflict or an undo, it is the file as recorded before and after the turn.
 */
export async function changesOf(undoing: SessionUndo, turn: Turn): Promise<Comparison[]> {
  const steps = new Map((await undoing.plan(selectUndo([turn]))).steps.map((step) => [step.path, step]));
  const recorded = (path: string, snapshot?: Snapshot, unsaved?: boolean) => {
    if (snapshot?.kind !== 'file') return frozen(undoing, path, snapshot);
    const bytes = undoing.ledger.content(snapshot.hash);
    if (!bytes) throw new MissingSnapshot(path);
    return frozen(undoing, path, { kind: 'file', bytes }, unsaved);
  };
  const byPath = Map.groupBy(
    turn.changes.filter((change) => !change.doubt),
    (change) => change.path,
  );
  const comparisons = [...byPath].map(async ([path, changes]): Promise<Comparison> => {
    const [step, first, last] = [steps.get(path), changes[0], changes.at(-1)];
    return step
      ? {
          path,
          left: await frozen(undoing, path, step.wanted, step.unsaved),
          right: await live(undoing, path, step.present),
        }
      : {
          path,
          left: await recorded(path, first?.before, first?.unsaved),
          right: await recorded(path, last?.after, last?.unsaved),
        };
  });
  return (await Promise.all(comparisons)).filter(({ left, right }) => left || right);
}
