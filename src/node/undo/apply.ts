import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { codeOf, messageOf, quietly } from '../../core/base/errors';
import type { Files } from '../../core/base/files';
import { sameBytes } from '../../core/text/codec';
import { type PathContent, sameItem } from '../../core/undo/ledger/change';
import { type Applied, type Conflict, LAST_COPY, type UndoStep } from '../../core/undo/plan';
import { textItem } from '../../core/undo/versions';
import { statsOf } from './baseline/entry';

/** Recorded paths have their links resolved. A link that has appeared above one since would redirect a write. */
export function isReachedDirectly(path: string): boolean {
  const folder = dirname(path);
  if (!statsOf(folder)) return folder === path || isReachedDirectly(folder);
  return quietly(() => realpathSync.native(folder).toLowerCase()) === folder.toLowerCase();
}

/** Links are not followed. Throws where a file is there but cannot be read. */
export function itemAt(path: string): PathContent | undefined {
  if (!statsOf(path) || !isReachedDirectly(path)) return undefined;
  const stats = lstatSync(path);
  const mode = stats.mode & 0o7777;
  if (stats.isDirectory()) return { kind: 'folder', mode };
  if (stats.isFile()) return { kind: 'file', bytes: readFileSync(path), mode };
  return { kind: 'link', target: readlinkSync(path) };
}

/**
 * Restores files before it removes any, so that a failure halfway loses nothing. Only files that are in the way are
 * removed first. `failed` lists paths that are already in conflict. `willWrite` is called before each change on disk.
 */
export async function applySteps(
  steps: readonly UndoStep[],
  failed: readonly Conflict[],
  files: Files,
  willWrite: (step: UndoStep) => void,
): Promise<Applied> {
  // A read-only folder is made writable for the steps inside it.
  const readOnly = steps.filter(({ present }) => present?.kind === 'folder' && (present.mode & 0o700) !== 0o700);
  for (const { path } of readOnly) quietly(() => chmodSync(path, 0o700));
  const outermostFirst = steps.toSorted((one, other) => one.path.length - other.path.length);
  const replaced = new Set(
    steps.filter(({ present, wanted }) => present && wanted && present.kind !== wanted.kind).map(({ path }) => path),
  );
  const isBelowReplaced = (path: string): boolean =>
    dirname(path) !== path && (replaced.has(dirname(path)) || isBelowReplaced(dirname(path)));
  const removals = outermostFirst.filter((step) => !step.wanted).reverse();
  const inTheWay = removals.filter(({ path }) => isBelowReplaced(path));
  const applied: Applied = { done: [], conflicts: [...failed] };
  const written = new Set<number>();
  const attempt = async (step: UndoStep) => {
    try {
      // A write through one hard link shows under the other names too.
      const inode = inodeOf(step);
      if (!(inode && written.has(inode)) && !readOnly.includes(step) && !isAsPlanned(step, files))
        throw new Error('it has changed since the preview');
      if (!step.unsaved) willWrite(step);
      if (await applyStep(step, files)) applied.done.push(step);
      if (inode) written.add(inode);
      return true;
    } catch (error) {
      applied.conflicts.push({ ...step, recorded: step.wanted, reason: reasonOf(error), regions: [] });
      return false;
    }
  };
  for (const step of inTheWay) await attempt(step);
  const writes = outermostFirst.filter(({ wanted }) => wanted);
  const rest = [
    ...writes.filter(({ needs }) => !needs),
    ...writes.filter(({ needs }) => needs),
    ...removals.filter(({ path }) => !isBelowReplaced(path)),
  ];
  const blocked = new Set(applied.conflicts.map(({ path }) => path));
  for (const step of rest) {
    const isLastCopy = step.needs?.some((path) => blocked.has(path));
    if (isLastCopy) applied.conflicts.push({ ...step, reason: LAST_COPY, regions: [] });
    if (isLastCopy || !(await attempt(step))) blocked.add(step.path);
  }
  for (const { path, present } of readOnly.filter((step) => !applied.done.includes(step))) {
    if (present?.kind === 'folder') quietly(() => chmodSync(path, present.mode));
  }
  // Folders get their modes last, since a read-only one could not have received its files.
  for (const { path, wanted } of applied.done.toReversed()) {
    if (wanted?.kind === 'folder') quietly(() => chmodSync(path, wanted.mode));
  }
  return applied;
}

function inodeOf({ path, unsaved }: UndoStep): number | undefined {
  const stats = unsaved ? undefined : statsOf(path);
  return typeof stats === 'object' && stats.isFile() ? stats.ino : undefined;
}

function isAsPlanned({ path, present, unsaved }: UndoStep, files: Files): boolean {
  if (!unsaved) return sameItem(itemAt(path), present);
  const text = files.unsavedText(path);
  return text !== undefined && sameItem(textItem(text), present);
}

function reasonOf(error: unknown): string {
  if (codeOf(error) === 'ENOTEMPTY') return 'a folder with other files in it stands in its place';
  return codeOf(error) ? `it could not be written (${messageOf(error)})` : messageOf(error);
}

/** False for a folder that stays because it holds files of the user's. */
async function applyStep({ path, present, wanted, unsaved, underBuffer }: UndoStep, files: Files): Promise<boolean> {
  if (unsaved && wanted?.kind === 'file') {
    await files.replaceUnsavedText(path, Buffer.from(wanted.bytes).toString());
    return true;
  }
  if (!isReachedDirectly(path)) throw new Error('a folder above it has been replaced by a link');
  if (present?.kind === 'folder' && !wanted) return quietly(() => rmdirSync(path) === undefined) ?? false;
  // The editor must also drop the buffer, or its next save would bring the file back.
  if (!wanted && !underBuffer && files.unsavedText(path) !== undefined) await files.remove(path);
  else if (present && (present.kind !== wanted?.kind || present.kind === 'link')) {
    (present.kind === 'folder' ? rmdirSync : unlinkSync)(path);
  }
  if (wanted) await create(path, wanted, files, present);
  return true;
}

async function create(path: string, wanted: PathContent, files: Files, present?: PathContent): Promise<void> {
  mkdirSync(wanted.kind === 'folder' ? path : dirname(path), { recursive: true });
  if (wanted.kind === 'link') return symlinkSync(wanted.target, path);
  if (wanted.kind === 'folder') return chmodSync(path, wanted.mode | 0o700);
  const old = present?.kind === 'file' ? present : undefined;
  if (old && sameBytes(old.bytes, wanted.bytes)) return chmodSync(path, wanted.mode ?? 0o644);
  const isReadOnly = old?.mode !== undefined && (old.mode & 0o200) === 0;
  if (isReadOnly) chmodSync(path, 0o600);
  try {
    await files.writeBytes(path, wanted.bytes, wanted.mode);
  } catch (error) {
    if (isReadOnly && old.mode !== undefined) chmodSync(path, old.mode);
    throw error;
  }
  if (wanted.mode !== undefined && (isReadOnly || wanted.mode !== old?.mode)) chmodSync(path, wanted.mode);
}
