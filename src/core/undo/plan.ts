import { basename } from 'node:path';
import { messageOf } from '../base/errors';
import { changesFile, joinChanges, type PathContent, type Snapshot, sameItem, type Uncovered } from './ledger/change';
import type { LedgerHistory, RecordedChange } from './ledger/history';
import { doubtsOf, oncePerPath } from './ledger/summary';
import type { Mark, PlannedSplit } from './merge/marks';
import { type Rename, renamesIn } from './renames';
import { blocked, type MoveResult, makeMove, type Obstacle } from './replay';
import { changesIn, type Selection } from './selection';
import { asBytes, asText, type FileVersions, itemOf, type RecordedMove, textItem } from './versions';

export interface UndoStep {
  path: string;
  present?: PathContent;
  wanted?: PathContent;
  /** Both sides are the text of an unsaved buffer in UTF-8, and the disk is left alone. */
  unsaved?: boolean;
  /** The disk is changed while a buffer holds other, unsaved text, which stays as it is. */
  underBuffer?: boolean;
  /** The other paths of a rename. They must be restored first, or this step would remove the last copy. */
  needs?: string[];
}

export interface Conflict extends Obstacle {
  path: string;
  present?: PathContent;
  /** What the path held before the changes, or for a redo after them. */
  recorded?: PathContent;
}

/** What an undo or redo would do. Planning changes no file. */
export interface Plan {
  selection: Selection;
  steps: UndoStep[];
  /** These paths are left as they are. */
  conflicts: Conflict[];
  doubtful: Uncovered[];
  uncovered: Uncovered[];
  /** The files that no longer contain the agent's change. */
  absent: Uncovered[];
  /** The files in which changes stay because the user kept them. */
  kept: string[];
  /** For the undo of one hunk: its mark, and the changes that are reverted only in part. */
  mark?: Mark;
  splits: PlannedSplit[];
  /** The revision of the history from which the plan was made. */
  revision: number;
}

export interface Applied {
  done: UndoStep[];
  conflicts: Conflict[];
  /** The folder that holds what commands had written and the undo took away. */
  trash?: string;
}

type DraftPlan = Pick<Plan, 'selection' | 'steps' | 'conflicts'> & { versions: FileVersions };

export const LAST_COPY = 'it was moved here from a path that cannot be restored, and may be the only copy';

/** `given` has ready-made steps for some paths, which are then not planned again. */
export async function makePlan(
  selection: Selection,
  history: LedgerHistory,
  versions: FileVersions,
  given?: ReadonlyMap<string, UndoStep[]>,
): Promise<Plan> {
  const [steps, conflicts]: [UndoStep[], Conflict[]] = [[], []];
  const absent: Uncovered[] = [];
  const movesOf = movesFor(selection, versions);
  for (const [path, changes] of Map.groupBy(selection.changes, (change) => change.path)) {
    const result = given?.get(path) ?? (await planPath(path, movesOf(path, changes), versions));
    if (Array.isArray(result)) steps.push(...result);
    else conflicts.push(result);
    const isAbsent = Array.isArray(result) && result.length === 0 && joinChanges(changes).some(changesFile);
    if (isAbsent && selection.direction === 'undo')
      absent.push({ path, reason: versions.item(path) ? 'it is already as before' : 'it is missing' });
  }
  const draft = { selection, versions, steps, conflicts };
  for (const rename of renamesInConflict(draft)) moveBack(rename, draft);
  const safe = withoutLastCopies(draft, history);
  const staying = foldersThatStay(safe, versions);
  // After the undo of one file, the agent's other files in its folder are still to be reviewed, and so is the folder.
  const changes = selection.changes.filter(({ path }) => selection.turns.length > 0 || !staying.has(path));
  return {
    selection: { ...selection, changes },
    steps: safe.filter(({ path }) => !staying.has(path)),
    conflicts,
    doubtful: doubtsOf(selection.doubtful),
    uncovered: oncePerPath(selection.uncovered),
    absent,
    kept: [...new Set(selection.kept.filter(changesFile).map(({ path }) => path))],
    splits: [],
    revision: history.revision,
  };
}

/** A redo reverses the stored steps of its undo. A redo of only some of them replays the original changes instead. */
function movesFor({ direction, changes: all }: Selection, versions: FileVersions) {
  const undos = new Set(direction === 'redo' ? all.map(({ operation }) => operation) : []);
  const undoSteps = new Map(
    [...undos].map((undo) => [undo, undo?.steps && Map.groupBy(undo.steps, (step) => step.path)]),
  );
  return (path: string, changes: RecordedChange[]): RecordedMove[] => {
    const byPath = undoSteps.get(changes[0]?.operation);
    const steps = byPath && (byPath.get(path) ?? []);
    const move = (from?: Snapshot, to?: Snapshot) => ({
      from: itemOf(path, from, versions),
      to: itemOf(path, to, versions),
    });
    if (steps?.every((step) => step.changes === changes.length))
      return steps.map(({ from, to, unsaved, underBuffer }) => ({ ...move(to, from), unsaved, underBuffer })).reverse();
    const moves = joinChanges(changes).map(({ before, after, unsaved }) => ({
      ...(direction === 'redo' ? move(before, after) : move(after, before)),
      unsaved,
    }));
    return direction === 'redo' ? moves : moves.reverse();
  };
}

/** Edits go into the editor's unsaved buffer if there is one. Files are created and removed on disk. */
export async function planPath(
  path: string,
  moves: RecordedMove[],
  versions: FileVersions,
): Promise<UndoStep[] | Conflict> {
  const recorded = moves.at(-1)?.to;
  let present: PathContent | undefined;
  try {
    present = versions.item(path);
  } catch (error) {
    return { path, recorded, reason: `it could not be read (${messageOf(error)})`, regions: [] };
  }
  const conflict = ({ obstacle }: { obstacle: Obstacle }): Conflict => ({ path, present, recorded, ...obstacle });
  const text = versions.unsavedText(path);
  const underBuffer = text !== undefined || undefined;
  const stepTo = (wanted?: PathContent): UndoStep[] =>
    sameItem(present, wanted) ? [] : [{ path, present, wanted, underBuffer }];
  const diskMoves = text === undefined ? moves : moves.filter((move) => !move.unsaved);
  const onDisk = await replay(present, diskMoves, (move, item) => asBytes(path, move, item, versions));
  if (text === undefined && 'obstacle' in onDisk && moves.some((move) => move.unsaved)) {
    const reason = `${onDisk.obstacle.reason}, or the change is still unsaved in an editor. If so, save it first`;
    return conflict(blocked(reason, onDisk.obstacle.regions));
  }
  if (text === undefined) return 'obstacle' in onDisk ? conflict(onDisk) : stepTo(onDisk.item);

  const isForDisk = moves.some((move) => move.underBuffer);
  const isEdit = !isForDisk && [present, moves[0]?.from, recorded].every((item) => item?.kind === 'file');
  const buffer = textItem(text);
  const bufferMoves = isEdit ? moves : moves.filter((move) => move.unsaved);
  const inBuffer = await replay(buffer, bufferMoves, (move) => asText(path, move, text, versions));
  if ('obstacle' in inBuffer) return conflict(inBuffer);
  const bufferSteps = sameItem(buffer, inBuffer.item)
    ? []
    : [{ path, present: buffer, wanted: inBuffer.item, unsaved: true }];
  if (isEdit && bufferSteps.length > 0) {
    const mode = 'item' in onDisk && onDisk.item?.kind === 'file' ? onDisk.item.mode : undefined;
    return [...bufferSteps, ...(present?.kind === 'file' && mode !== undefined ? stepTo({ ...present, mode }) : [])];
  }
  // If the buffer never loaded what a command wrote, only the file on disk needs reverting.
  if ('obstacle' in onDisk) return conflict(onDisk);
  if (!isForDisk && present?.kind === 'file' && onDisk.item?.kind !== 'file')
    return conflict(blocked('it has unsaved changes in the editor'));
  return [...bufferSteps, ...stepTo(onDisk.item)];
}

async function replay(
  start: PathContent | undefined,
  moves: readonly RecordedMove[],
  convert: (move: RecordedMove, item: PathContent | undefined) => Promise<RecordedMove>,
): Promise<MoveResult> {
  let item = start;
  for (const move of moves) {
    const result = makeMove(await convert(move, item), item);
    if ('obstacle' in result) return result;
    item = result.item;
  }
  return { item };
}

/** The renames to be undone whose new name is in conflict, where it is plain which file became which. */
function renamesInConflict({ selection: { direction, changes }, conflicts, versions }: DraftPlan): Rename[] {
  if (direction === 'redo' || conflicts.length === 0) return [];
  const renames = renamesIn(changes, versions);
  const bothEnds = renames.flatMap(({ source, target }) => [source, target]);
  const ends = Map.groupBy(bothEnds, ({ path }) => path);
  const inConflict = new Set(conflicts.map(({ path }) => path));
  return renames.filter(
    ({ source, target }) =>
      inConflict.has(target.path) && [source, target].every(({ path }) => ends.get(path)?.length === 1),
  );
}

/** Takes the user's edits of a renamed file along to its old name. Where they cannot be merged, both names stay. */
function moveBack({ source, target }: Rename, { selection: { changes }, steps, conflicts, versions }: DraftPlan): void {
  const conflict = conflicts.find(({ path }) => path === target.path);
  const restore = steps.find(({ path }) => path === source.path);
  if (conflict?.present?.kind !== 'file' || conflict.recorded || restore?.wanted?.kind !== 'file') return;
  const { path, present } = conflict;
  const [made, ...later] = joinChanges(changes.filter((change) => change.path === path));
  const isSaved = [path, source.path].every((each) => versions.unsavedText(each) === undefined);
  const isPlain = later.length === 0 && !made?.unsaved && isSaved;
  const from = isPlain ? itemOf(path, made?.after, versions) : undefined;
  const merged = from && makeMove({ from, to: restore.wanted }, present);
  if (merged && 'item' in merged) {
    restore.wanted = merged.item;
    steps.push({ path, present });
    conflicts.splice(conflicts.indexOf(conflict), 1);
  } else {
    conflict.reason = `the agent renamed it, and your edits since cannot be merged back, so it stays and its old name, ${basename(source.path)}, comes back without them`;
  }
}

/** If one path of a rename cannot be restored, the other must not be removed. Adds such paths to `conflicts`. */
function withoutLastCopies({ selection, steps, conflicts, versions }: DraftPlan, history: LedgerHistory): UndoStep[] {
  const needs = new Map<string, string[]>();
  const [chosen, turns] = [new Set(selection.changes), new Set(selection.changes.map(({ turn }) => turn))];
  const done = selection.direction === 'undo' ? 'undone' : 'applied';
  const open = changesIn(history.turns.filter(({ id }) => turns.has(id))).filter(({ state }) => state !== done);
  const blockedPaths = new Set(conflicts.map(({ path }) => path));
  for (const { source, target } of renamesIn(open, versions)) {
    const [goes, comes] = selection.direction === 'undo' ? [target, source] : [source, target];
    if (!chosen.has(goes)) continue;
    needs.set(goes.path, [...(needs.get(goes.path) ?? []), comes.path]);
    if (!chosen.has(comes)) blockedPaths.add(goes.path);
  }
  const pairs = [...needs].flatMap(([path, others]) => others.map((other) => ({ path, other })));
  const needing = Map.groupBy(pairs, ({ other }) => other);
  // A set's iterator also visits what is added on the way, and so follows a chain of renames.
  for (const other of blockedPaths) for (const { path } of needing.get(other) ?? []) blockedPaths.add(path);
  for (const { path, present } of new Map(steps.map((step) => [step.path, step])).values()) {
    if (blockedPaths.has(path)) conflicts.push({ path, present, reason: LAST_COPY, regions: [] });
  }
  return steps.filter(({ path }) => !blockedPaths.has(path)).map((step) => ({ ...step, needs: needs.get(step.path) }));
}

/** Of the folders that are to be removed, those that will still hold something. */
function foldersThatStay(steps: readonly UndoStep[], versions: FileVersions): Set<string> {
  const removals = steps.filter(({ wanted }) => !wanted).sort((one, other) => other.path.length - one.path.length);
  const [gone, staying] = [new Set<string>(), new Set<string>()];
  for (const { path, present } of removals) {
    const stays = present?.kind === 'folder' && versions.pathsIn(path).some((inner) => !gone.has(inner));
    (stays ? staying : gone).add(path);
  }
  return staying;
}
