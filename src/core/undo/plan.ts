import { ReinsError } from '../errors';
import { type Change, type Item, joinChanges, type Snapshot, sameItem, type Uncovered } from './change';
import type { RecordedChange, Selection } from './history';
import { type Move, type Obstacle, type Outcome, replay } from './replay';
import { doubtsOf, oncePerPath } from './summary';

/** The user's files as they are now, and the recorded contents. */
export interface Surroundings {
  item(path: string): Item | undefined;
  unsavedText(path: string): string | undefined;
  /** The text of a file's bytes, as an editor shows it. Undefined for a binary file. */
  decode(path: string, bytes: Uint8Array): Promise<string | undefined>;
  /** The bytes of `text` in the encoding of `like`. Undefined where that cannot hold it. */
  encode(path: string, text: string, like: Uint8Array): Promise<Uint8Array | undefined>;
  content(hash: string): Uint8Array | undefined;
}

export interface Step {
  path: string;
  present?: Item;
  wanted?: Item;
  /** Both sides are the text of an unsaved buffer in UTF-8, and the disk is left alone. */
  unsaved?: boolean;
}

export interface Conflict extends Obstacle {
  path: string;
  present?: Item;
  /** What the path held before the changes, or for a redo after them. */
  recorded?: Item;
}

/** What an undo or redo would do. Making it changes nothing. */
export interface Plan {
  selection: Selection;
  steps: Step[];
  /** These paths are left as they are. */
  conflicts: Conflict[];
  doubtful: Uncovered[];
  uncovered: Uncovered[];
}

export class MissingSnapshot extends ReinsError {
  constructor(readonly path: string) {
    super('store', `The snapshot of ${path} is missing from Reins's store or damaged, so no file was changed.`);
  }
}

export const LAST_COPY = 'it was moved here from a path that cannot be restored, and may be the only copy';

type TextMove = Move & { unsaved?: boolean };

export async function makePlan(selection: Selection, around: Surroundings): Promise<Plan> {
  const steps: Step[] = [];
  const conflicts: Conflict[] = [];
  for (const [path, changes] of Map.groupBy(selection.changes, (change) => change.path)) {
    const moves = movesOf(changes, selection.direction, around);
    const { outcome, ...place } = await tryMoves(path, moves, around);
    if ('obstacle' in outcome)
      conflicts.push({ path, ...outcome.obstacle, present: place.present, recorded: moves.at(-1)?.to });
    else if (!sameItem(place.present, outcome.item)) steps.push({ path, ...place, wanted: outcome.item });
  }
  const holdsLastCopy = lastCopies(selection, conflicts);
  for (const { path, present } of steps.filter(holdsLastCopy))
    conflicts.push({ path, present, reason: LAST_COPY, clashes: [] });
  return {
    selection,
    steps: steps.filter((step) => !holdsLastCopy(step)),
    conflicts,
    doubtful: doubtsOf(selection.doubtful),
    uncovered: oncePerPath(selection.uncovered),
  };
}

function movesOf(changes: readonly Change[], direction: Selection['direction'], around: Surroundings): TextMove[] {
  const moves = joinChanges(changes).map(({ path, before, after, unsaved }) => {
    const itemOf = (snapshot?: Snapshot): Item | undefined => {
      if (snapshot?.kind !== 'file') return snapshot;
      const bytes = around.content(snapshot.hash);
      if (!bytes) throw new MissingSnapshot(path);
      return { kind: 'file', bytes, mode: snapshot.mode };
    };
    return { from: itemOf(before), to: itemOf(after), unsaved };
  });
  return direction === 'redo' ? moves : moves.map((move) => ({ ...move, from: move.to, to: move.from })).reverse();
}

/** Where the editor holds unsaved text, that is what the user has, and the moves are made in it. */
async function tryMoves(path: string, moves: TextMove[], around: Surroundings) {
  const text = around.unsavedText(path);
  if (text !== undefined) {
    const present: Item = { kind: 'file', bytes: Buffer.from(text) };
    const outcome = inBuffer(replay(present, await Promise.all(moves.map((move) => asText(path, move, around)))));
    // A buffer that never took in what a command wrote has nothing to take back, but the disk has.
    if ('obstacle' in outcome || !sameItem(present, outcome.item)) return { present, unsaved: true, outcome };
  }
  const present = around.item(path);
  const onDisk = text === undefined ? moves : moves.filter((move) => !move.unsaved);
  return {
    present,
    outcome: replay(present, await Promise.all(onDisk.map((move) => asBytes(path, move, present, around)))),
  };
}

function inBuffer(outcome: Outcome): Outcome {
  if ('obstacle' in outcome || outcome.item?.kind === 'file') return outcome;
  return { obstacle: { reason: 'it has unsaved changes in the editor', clashes: [] } };
}

async function asText(path: string, { from, to, unsaved }: TextMove, around: Surroundings): Promise<Move> {
  const convert = async (item?: Item): Promise<Item | undefined> => {
    if (item?.kind !== 'file' || unsaved) return item;
    const text = await around.decode(path, item.bytes);
    return { kind: 'file', bytes: text === undefined ? item.bytes : Buffer.from(text) };
  };
  return { from: await convert(from), to: await convert(to) };
}

async function asBytes(path: string, move: TextMove, present: Item | undefined, around: Surroundings): Promise<Move> {
  if (!move.unsaved || present?.kind !== 'file') return move;
  const convert = async (item?: Item): Promise<Item | undefined> => {
    if (item?.kind !== 'file') return item;
    const bytes = await around.encode(path, Buffer.from(item.bytes).toString(), present.bytes);
    if (!bytes)
      throw new ReinsError('usage', `The encoding of ${path} cannot hold its earlier text, so no file was changed.`);
    return { ...present, bytes };
  };
  return { from: await convert(move.from), to: await convert(move.to) };
}

/** A rename is one removal and one addition. Where the old name stays as it is, the new one must not go. */
function lastCopies(selection: Selection, conflicts: readonly Conflict[]): (step: Step) => boolean {
  const blocked = new Set(conflicts.map(({ path }) => path));
  const [source, target] =
    selection.direction === 'undo' ? (['before', 'after'] as const) : (['after', 'before'] as const);
  const hashIn = (change: RecordedChange, side: typeof source) =>
    change[side]?.kind === 'file' ? change[side].hash : '';
  const left = [...selection.changes.filter(({ path }) => blocked.has(path)), ...selection.doubtful];
  const stranded = new Set(left.filter((change) => !change[target]).map((change) => hashIn(change, source)));
  stranded.delete('');
  const copies = new Set(
    selection.changes.filter((change) => stranded.has(hashIn(change, target))).map(({ path }) => path),
  );
  return (step) => !step.wanted && copies.has(step.path);
}
