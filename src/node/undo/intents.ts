import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { quietly } from '../../core/base/errors';
import { isInside } from '../../core/base/paths';
import type { FileChange } from '../../core/undo/ledger/change';
import type { OperationIntent } from '../../core/undo/ledger/records';
import { intentFolder, PRIVATE_FOLDER, pathsIn, writeOrRemove } from './folders';

const INTENT_VERSION = 1;

/** What a tool call is about to write. The contents that it names are already in the session's ledger. */
export interface ToolIntent {
  type: 'tool';
  id: string;
  time: number;
  session: string;
  turn: string;
  changes: (FileChange & { movedFrom?: string })[];
}

export type Intent = ToolIntent | OperationIntent;
type SavedIntent = { version: number; roots: string[]; intent: Intent };

const fileOf = (store: string, { id }: Intent) => join(intentFolder(store), `${id}.json`);

/** The file lasts from before the first byte changes until the ledger has the result. */
export function saveIntent(store: string, roots: readonly string[], intent: Intent): void {
  mkdirSync(intentFolder(store), PRIVATE_FOLDER);
  writeOrRemove(fileOf(store, intent), JSON.stringify({ version: INTENT_VERSION, roots, intent }));
}

export function dropIntent(store: string, intent: Intent): void {
  rmSync(fileOf(store, intent), { force: true });
}

export const hasIntents = (store: string) => pathsIn(intentFolder(store)).length > 0;

/** The intents for these roots, oldest first. The caller holds the write lock, so their writers have died or failed. */
export function abandonedIntents(store: string, roots: readonly string[]): Intent[] {
  const overlaps = (root: string) =>
    roots.some((own) => isInside(root, own, process.platform) || isInside(own, root, process.platform));
  const intents = pathsIn(intentFolder(store)).flatMap((file) => {
    const saved: SavedIntent | undefined = quietly(() => JSON.parse(readFileSync(file, 'utf8')));
    // An incomplete intent means that its writer was killed before it changed any file.
    if (!saved) rmSync(file, { force: true });
    return saved?.version === INTENT_VERSION && saved.roots.some(overlaps) ? saved.intent : [];
  });
  return intents.sort((one, other) => one.time - other.time);
}
