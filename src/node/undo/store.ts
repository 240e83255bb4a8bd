import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, ReinsError } from '../../core/base/errors';
import type { Files } from '../../core/base/files';
import type { Workspace } from '../../core/base/workspace';
import { UNDO_LIMITS } from '../../core/undo/ledger/limits';
import type { Resumed, UndoStore } from '../../core/undo/ledger/store';
import { itemAt } from './apply';
import { finishIntent, performSteps } from './finish-intent';
import { hashOf, outermostRoots, PRIVATE_FILE, PRIVATE_FOLDER, pathsIn, trashFolder } from './folders';
import { abandonedIntents, dropIntent, hasIntents, saveIntent } from './intents';
import { Ledger } from './ledger';
import { recoverKilledTurns } from './track/recovery';
import { withWriteLock } from './write-lock';

export function openUndoStore(workspace: Workspace, files: Files): UndoStore {
  const { store } = workspace;
  const ledgers = new Map<string, Ledger>();
  // A session in a worktree also undoes what was applied to its project.
  const project = workspace.worktree ? [workspace.worktree.top] : [];
  const roots = () => outermostRoots({ ...workspace, roots: [...workspace.roots, ...project] });

  async function finishAbandoned(): Promise<Resumed | undefined> {
    let resumed: Resumed | undefined;
    for (const intent of abandonedIntents(store, roots())) resumed = await finishIntent(intent, store, files);
    return resumed;
  }

  return {
    ledger(session) {
      const ledger = ledgers.get(session) ?? new Ledger(store, session);
      ledgers.set(session, ledger);
      return ledger;
    },
    hash: hashOf,
    item: itemAt,
    pathsIn,
    async recover(sessionId) {
      const resumed = hasIntents(store) ? await withWriteLock(store, finishAbandoned) : undefined;
      await recoverKilledTurns({ workspace, sessionId, limits: UNDO_LIMITS });
      return resumed;
    },
    locked: (work) => withWriteLock(store, () => finishAbandoned().then(work)).catch(asStoreError),
    saveInTrash(steps) {
      const folder = join(trashFolder(store), new Date().toISOString().replaceAll(':', '-'));
      for (const { path, present } of steps) {
        if (present?.kind !== 'file' || present.bytes.length === 0) continue;
        const copy = join(folder, path.replace(/^(\w):/, '$1'));
        mkdirSync(dirname(copy), PRIVATE_FOLDER);
        writeFileSync(copy, present.bytes, PRIVATE_FILE);
      }
      return existsSync(folder) ? folder : undefined;
    },
    async perform(intent, steps) {
      saveIntent(store, roots(), intent);
      const applied = await performSteps(intent, steps, { store, files });
      dropIntent(store, intent);
      return applied;
    },
  };
}

function asStoreError(error: unknown): never {
  if (!(error instanceof Error && 'syscall' in error)) throw error;
  const advice = 'Free some space or fix the access rights, then try again.';
  throw new ReinsError('store', `Undo cannot write its record (${messageOf(error)}). ${advice}`);
}
