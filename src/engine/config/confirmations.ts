import { join } from 'node:path';
import { nodeDisk } from '../../node/disk';
import { readPrivateJson, writePrivateJson } from '../../node/store/private-file';

const VERSION = 1;

/**
 * Hashes of the settings that the user has confirmed, declined or been told of, shared by all windows. If the file is damaged, the
 * user is simply asked again.
 */
export class Confirmations {
  private readonly file: string;
  private known: { version: string | undefined; ids: Set<string> } = { version: undefined, ids: new Set() };

  constructor(store: string, answer: 'confirmed' | 'declined' | 'announced') {
    this.file = join(store, `${answer}-config.json`);
  }

  /** Reloads the file if it has changed, and returns whether it had. */
  refresh(): boolean {
    const version = nodeDisk.info(this.file)?.version;
    if (version === this.known.version) return false;
    const ids = readPrivateJson<{ ids: string[] }>(this.file, VERSION)?.ids;
    this.known = { version, ids: new Set(Array.isArray(ids) ? ids : []) };
    return true;
  }

  has(id: string): boolean {
    return this.known.ids.has(id);
  }

  change(added: readonly string[], removed: readonly string[]): void {
    this.refresh();
    if (added.every((id) => this.has(id)) && !removed.some((id) => this.has(id))) return;
    const ids = new Set([...this.known.ids, ...added]);
    for (const id of removed) ids.delete(id);
    writePrivateJson(this.file, VERSION, { ids: [...ids] });
    this.refresh();
  }
}
