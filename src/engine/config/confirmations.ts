import { join } from 'node:path';
import { nodeDisk } from '../../node/disk';
import { readPrivateJson, writePrivateJson } from '../../node/store/private-file';

const VERSION = 1;

/** The settings that a person has confirmed, or else declined, as hashes, shared by all windows. A damaged file only means asking again. */
export class Confirmations {
  private readonly file: string;
  private known: { version: string | undefined; ids: Set<string> } = { version: undefined, ids: new Set() };

  constructor(store: string, answer: 'confirmed' | 'declined') {
    this.file = join(store, `${answer}-config.json`);
  }

  /** Takes in what another window saved. True where there was something. */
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
