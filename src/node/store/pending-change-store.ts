import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Workspace } from '../../core/base/workspace';
import type { KeptFile, PendingChangeStore } from '../../core/config/pending-changes';
import { nodeDisk } from '../disk';
import { readPrivateJson, writePrivateJson } from './private-file';

/** Version 2 only adds fields and kinds of setting, so a file of version 1 is read as it is. */
const VERSION = 2;

/** One file for each pending change, so that windows and runs never overwrite each other's. */
export function openPendingChangeStore({ store }: Pick<Workspace, 'store'>): PendingChangeStore {
  const folder = join(store, 'held-config');
  const fileOf = (key: string) => join(folder, `${createHash('sha256').update(key).digest('hex').slice(0, 32)}.json`);
  return {
    version: () => nodeDisk.info(folder)?.version,
    all() {
      const names = nodeDisk.list(folder).filter(({ name }) => name.endsWith('.json'));
      const stored = names.map(({ name }) =>
        readPrivateJson<{ key: string; kept: KeptFile }>(join(folder, name), 1, VERSION),
      );
      return new Map(
        stored.flatMap((change) =>
          change?.key && Array.isArray(change.kept?.settings) ? [[change.key, change.kept]] : [],
        ),
      );
    },
    save(key, kept) {
      try {
        writePrivateJson(fileOf(key), VERSION, { key, kept });
        return true;
      } catch {
        return false;
      }
    },
    delete: (key) => rmSync(fileOf(key), { force: true }),
  };
}
