import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { quietly } from '../../core/base/errors';
import { newId } from '../../core/base/ids';
import type { PathContent } from '../../core/undo/ledger/change';
import { intentOf } from '../../core/undo/ledger/intent';
import type { LedgerRecord } from '../../core/undo/ledger/records';
import { type Applied, type Conflict, planPath, type UndoStep } from '../../core/undo/plan';
import { selectChanges } from '../../core/undo/selection';
import { Undo } from '../../core/undo/undo';
import { nodeDisk } from '../disk';
import { type ChangedPath, isExecutable, type SurveyParts } from './differences';
import type { Git } from './git';

const OPEN_CONFLICT = /^(<{7} worktree|>{7} project)\r?$/m;

/** How one side's differences would be merged into the other side. Planning changes no file. */
export interface Transfer {
  target: string;
  steps: UndoStep[];
  conflicts: Conflict[];
  /** The differences that the target has once the steps are made. */
  carried: ChangedPath[];
}

export async function planTransfer(
  differences: readonly ChangedPath[],
  { source, target }: { source: string; target: string },
  { store, files }: SurveyParts,
): Promise<Transfer> {
  const { versions } = new Undo(store, files, []);
  const steps = new Map<string, UndoStep[]>();
  const transfer: Transfer = { target, steps: [], conflicts: [], carried: [] };
  const itemAt = (path: string) => quietly(() => store.item(path));
  const foldersAbove = (path: string): string[] =>
    dirname(path).length > target.length ? [...foldersAbove(dirname(path)), dirname(path)] : [];

  /** Undo passes over a file that has been deleted since. Here that would drop the change without a word. */
  function obstacleTo(path: string, difference: ChangedPath, present?: PathContent): string | undefined {
    const { base, now } = difference;
    if (hasOpenConflict(difference)) return 'it still has conflict markers in the worktree';
    if (!now || present) return undefined;
    if (base && !nodeDisk.info(path)) return 'it was changed on one side and deleted on the other';
    const isInTheWay = (folder: string) =>
      !steps.get(folder)?.length && (itemAt(folder)?.kind ?? 'folder') !== 'folder';
    return foldersAbove(path).some(isInTheWay) ? 'a file or a link stands where its folder would be' : undefined;
  }

  /** A file takes the place of a folder only if the transfer removes all that is in it. */
  const isEmptied = (folder: string) =>
    readdirSync(folder, { recursive: true, withFileTypes: true }).every(
      (entry) => entry.isDirectory() || steps.get(join(entry.parentPath, entry.name))?.some(({ wanted }) => !wanted),
    );

  // Removals come first, so that it is known which folders they empty.
  for (const difference of differences.toSorted((one, other) => Number(!!one.now) - Number(!!other.now))) {
    const path = join(target, difference.name);
    const present = itemAt(path);
    if (present?.kind === 'folder' && difference.now && !difference.base && isEmptied(path)) {
      steps.set(path, [{ path, present, wanted: difference.now }]);
      transfer.carried.push(difference);
      continue;
    }
    const reason = obstacleTo(path, difference, present);
    const result = reason
      ? { path, present, reason, regions: [] }
      : await planPath(path, [moveOf(difference, present)], versions);
    if (!Array.isArray(result)) {
      transfer.conflicts.push({ ...result, recorded: difference.now });
      continue;
    }
    steps.set(path, result);
    transfer.carried.push(difference);
  }

  // Folders are steps too, so that an undo removes those that were made and brings back those that were emptied.
  for (const { path, present, wanted } of [...steps.values()].flat()) {
    for (const folder of present && wanted ? [] : foldersAbove(path)) {
      const there = itemAt(folder);
      const isGone = () => itemAt(join(source, relative(target, folder)))?.kind !== 'folder';
      if (wanted && there?.kind !== 'folder')
        steps.set(folder, [{ path: folder, present: there, wanted: { kind: 'folder', mode: 0o755 } }]);
      else if (!wanted && there?.kind === 'folder' && isGone() && !steps.has(folder))
        steps.set(folder, [{ path: folder, present: there }]);
    }
  }
  return { ...transfer, steps: [...steps.values()].flat() };
}

export const hasOpenConflict = ({ base, now }: ChangedPath) => hasMarkers(now) && !hasMarkers(base);

const hasMarkers = (item?: PathContent) =>
  item?.kind === 'file' && OPEN_CONFLICT.test(Buffer.from(item.bytes).toString('latin1'));

/** The target's file keeps its own permissions, except where the source changed whether it can be run. */
function moveOf({ base, now }: ChangedPath, present?: PathContent) {
  if (present?.kind !== 'file' || present.mode === undefined) return { from: base, to: now };
  const { mode } = present;
  const changed = isExecutable(now) ? mode | ((mode & 0o444) >> 2) : mode & ~0o111;
  const withMode = (item: PathContent | undefined, mode: number) => (item?.kind === 'file' ? { ...item, mode } : item);
  return { from: withMode(base, mode), to: withMode(now, isExecutable(base) === isExecutable(now) ? mode : changed) };
}

/** Turns the conflicts between texts into steps that write both versions between markers. Returns their paths. */
export async function markConflicts(
  transfer: Transfer,
  differences: readonly ChangedPath[],
  git: Git,
  scratch: string,
) {
  const marked: string[] = [];
  for (const difference of differences) {
    const path = join(transfer.target, difference.name);
    const conflict = transfer.conflicts.find((each) => each.path === path);
    const { base, now } = difference;
    if (conflict?.present?.kind !== 'file' || now?.kind !== 'file') continue;
    const { present } = conflict;
    const folder = mkdtempSync(join(scratch, 'merge-'));
    const sides = { worktree: present.bytes, base: base?.kind === 'file' ? base.bytes : '', project: now.bytes };
    for (const [side, bytes] of Object.entries(sides)) writeFileSync(join(folder, side), bytes);
    const [labels, paths] = [
      Object.keys(sides).flatMap((side) => ['-L', side]),
      Object.keys(sides).map((side) => join(folder, side)),
    ];
    const { code, stdout } = await git.attempt(['merge-file', '--stdout', '--diff3', ...labels, ...paths]);
    rmSync(folder, { recursive: true });
    // Exit codes up to 127 count the conflicts. A higher one is a failure, as for a binary file.
    if (code > 127) continue;
    transfer.conflicts.splice(transfer.conflicts.indexOf(conflict), 1);
    transfer.steps.push({ path, present, wanted: { ...present, bytes: stdout } });
    transfer.carried.push(difference);
    marked.push(path);
  }
  return marked;
}

/**
 * Enters the steps in the session's ledger as an undone turn, and then redoes that turn. So undo's own recovery finishes
 * a transfer that was killed, and a step that was never made stays undone. The caller holds the write lock.
 */
export async function performTransfer(
  transfer: Transfer,
  session: string,
  { store, base }: SurveyParts,
): Promise<Applied> {
  const { target, steps, conflicts, carried } = transfer;
  if (carried.length === 0) return { done: [], conflicts };
  const [ledger, turn, time] = [store.ledger(session), newId('transfer'), Date.now()];
  const first = ledger
    .history()
    .turns.flatMap(({ changes }) => changes)
    .reduce((next, { id }) => Math.max(next, id + 1), 0);
  const records = steps.map(({ path, present, wanted, unsaved }): LedgerRecord => {
    return {
      type: 'change',
      turn,
      time,
      write: turn,
      path,
      unsaved,
      before: ledger.snapshot(present),
      after: ledger.snapshot(wanted),
    };
  });
  if (steps.length > 0)
    ledger.append(...records, { type: 'undo', turns: [turn], changes: steps.map((_, index) => first + index) });

  const paths = new Set(steps.map(({ path }) => path));
  const files = carried.map(({ name, now }) => ({
    ...base.save(name, now),
    written: paths.has(join(target, name)) ? join(target, name) : undefined,
  }));
  base.add({ files, session, turn });
  const { turns, revision } = ledger.history();
  const recorded = turns.find(({ id }) => id === turn);
  if (!recorded) return { done: [], conflicts };

  const selection = { ...selectChanges(recorded.changes, 'redo'), turns: [recorded] };
  const plan = {
    selection,
    steps,
    revision,
    conflicts: [],
    doubtful: [],
    uncovered: [],
    absent: [],
    kept: [],
    splits: [],
  };
  const applied = await store.perform(intentOf(plan, store), steps);
  return { done: applied.done, conflicts: [...conflicts, ...applied.conflicts] };
}
