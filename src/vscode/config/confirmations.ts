import { join } from 'node:path';
import { nodeDisk } from '../../node/disk';
import { readPrivateJson, writePrivateJson } from '../../node/private-file';

const VERSION = 1;

/** The settings that a person has confirmed, as hashes, shared by all windows. A damaged file only means asking again. */
export class Confirmations {
  private readonly file: string;
  private known: { version: string | undefined; ids: Set<string> } = { version: undefined, ids: new Set() };

  constructor(store: string) {
    this.file = join(store, 'confirmed-config.json');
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

  add(ids: readonly string[]): void {
    if (ids.length === 0) return;
    this.refresh();
    writePrivateJson(this.file, VERSION, { ids: [...new Set([...this.known.ids, ...ids])] });
    this.refresh();
  }
}
