import { rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { quietly } from '../../core/base/errors';
import { type Files, TEMPORARY_NAME } from '../../core/base/files';
import { sameBytes } from '../../core/text/codec';
import { hashIn, type PathContent, sameItem } from '../../core/undo/ledger/change';
import { recordsOf } from '../../core/undo/ledger/intent';
import type { OperationIntent } from '../../core/undo/ledger/records';
import type { Resumed } from '../../core/undo/ledger/store';
import type { Applied, UndoStep } from '../../core/undo/plan';
import { itemOf } from '../../core/undo/versions';
import { applySteps, itemAt } from './apply';
import { hashOf, pathsIn } from './folders';
import { dropIntent, type Intent, type ToolIntent } from './intents';
import { Ledger } from './ledger';
import { announceWrite } from './track/activity-records';

/** Completes the work and the record of a writer that was killed. It can itself be killed and run again. */
export async function finishIntent(intent: Intent, store: string, files: Files): Promise<Resumed | undefined> {
  const paths = (intent.type === 'tool' ? intent.changes : intent.steps).map(({ path }) => path);
  for (const file of [...new Set(paths.map(dirname))].flatMap(pathsIn))
    if (TEMPORARY_NAME.test(basename(file))) quietly(() => rmSync(file));
  const resumed = await (intent.type === 'tool' ? finishToolWrite(intent, store, files) : resume(intent, store, files));
  dropIntent(store, intent);
  return resumed;
}

/** Records the files that the tool had written. The others stay as they are, since the turn is over. */
async function finishToolWrite(intent: ToolIntent, store: string, files: Files): Promise<undefined> {
  const { id: write, session, turn, time, changes } = intent;
  const ledger = new Ledger(store, session);
  const recorded = ledger.history().turns.flatMap((each) => each.changes.filter((change) => change.write === write));
  const done = new Set(recorded.map(({ path }) => path));
  for (const { movedFrom, ...change } of changes.filter(({ path, unsaved }) => !done.has(path) && !unsaved)) {
    const { path } = change;
    const start = (changes.find((other) => other.path === movedFrom) ?? change).before;
    const [before, old, after] = [change.before, start, change.after].map((side) =>
      quietly(() => itemOf(path, side, ledger)),
    );
    const present = quietly(() => itemAt(path));
    if (sameItem(present, before)) continue;
    if (present?.kind === 'file' && after?.kind === 'file') {
      if (!sameBytes(present.bytes, after.bytes) && isPartWay(present, old, after))
        await files.writeBytes(path, after.bytes).catch(() => {});
      if (change.after?.kind === 'file') change.after.mode = present.mode;
    }
    const newFolder = present?.kind === 'folder' && !before && { after: present };
    ledger.append({ type: 'change', turn, time, write, ...change, ...newFolder });
    announceWrite(store, { path, hash: () => hashIn(change.after) });
  }
}

async function resume(intent: OperationIntent, store: string, files: Files): Promise<Resumed> {
  const ledgers = intent.sessions.map(({ session }) => new Ledger(store, session));
  const content = (hash: string) => ledgers.map((ledger) => ledger.content(hash)).find(Boolean);
  const [done, steps, failed]: [UndoStep[], UndoStep[], Applied['conflicts']] = [[], [], []];
  for (const { path, from, to, needs } of intent.steps.filter(({ unsaved }) => !unsaved)) {
    try {
      const [start, wanted, present] = [itemOf(path, from, { content }), itemOf(path, to, { content }), itemAt(path)];
      if (sameItem(present, wanted)) done.push({ path, present: start, wanted });
      else if (isPartWay(present, start, wanted)) steps.push({ path, present, wanted, needs, underBuffer: true });
      else failed.push({ path, present, recorded: wanted, reason: 'it has changed since', regions: [] });
    } catch {
      failed.push({ path, reason: 'it or its snapshot could not be read', regions: [] });
    }
  }
  const applied = await performSteps(intent, steps, { store, files, failed });
  return { direction: intent.type, done: [...done, ...applied.done], conflicts: applied.conflicts };
}

/** Applies the steps of a saved intent, and records the result in each ledger that does not have it yet. */
export async function performSteps(
  intent: OperationIntent,
  steps: readonly UndoStep[],
  { store, files, failed = [] }: { store: string; files: Files; failed?: Applied['conflicts'] },
): Promise<Applied> {
  const applied = await applySteps(steps, failed, files, ({ path, wanted }) =>
    announceWrite(store, { path, hash: () => (wanted?.kind === 'file' ? hashOf(wanted.bytes) : '') }),
  );
  const blocked = applied.conflicts.map(({ path }) => path);
  for (const [session, record] of recordsOf(intent, blocked)) {
    const ledger = new Ledger(store, session);
    if (!ledger.history().operations.some(({ id }) => id === intent.id)) ledger.append(record);
  }
  return applied;
}

/** Whether a change from `from` to `to` can leave `present` when it is cut short. */
function isPartWay(present?: PathContent, from?: PathContent, to?: PathContent): boolean {
  if (sameItem(present, from)) return true;
  if (!present) return from?.kind !== to?.kind || from?.kind === 'link';
  if (present.kind !== 'file') return present.kind === 'folder' && [from?.kind, to?.kind].includes('folder');
  if (to?.kind !== 'file') return false;
  return sameBytes(present.bytes, to.bytes) || (from?.kind === 'file' && isTorn(present.bytes, from.bytes, to.bytes));
}

/** Whether `present` is an interrupted write. disk-files.ts extends a file, overwrites it, and then truncates it. */
function isTorn(present: Uint8Array, old: Uint8Array, fresh: Uint8Array): boolean {
  const longer = old.length > fresh.length ? old : fresh;
  if (present.length < old.length || present.length > longer.length) return false;
  let written = 0;
  while (written < old.length && present[written] === fresh[written]) written++;
  return (
    sameBytes(present.subarray(written, old.length), old.subarray(written)) &&
    sameBytes(present.subarray(old.length), fresh.subarray(old.length, present.length))
  );
}
