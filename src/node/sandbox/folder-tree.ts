import { readFileSync, statfsSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { quietly } from '../../core/base/errors';
import { WATCHES_EACH_FOLDER, Watcher } from '../undo/baseline/watcher';
import type { ListingCache } from './listings';

const YIELD_EVERY = 1000;
/** Large, and not where a project keeps its secrets or its config. A rule that names a path in one still holds. */
const NOT_SEARCHED = new Set(['node_modules', '.git']);
/** 9p, NFS, CIFS, SMB2 and FUSE do not report the changes that another machine makes. */
const REMOTE_FILE_SYSTEMS = new Set([0x01021997, 0x6969, 0xff534d42, 0xfe534d42, 0x65735546]);

/** Keeps a search of whole trees up to date. With a watcher it lists only what changed; without, it checks each folder. */
export class FolderTree {
  /** Each folder that is searched, with those inside it. */
  private readonly inner = new Map<string, string[]>();
  private readonly hits = new Map<string, string[]>();
  private watcher?: Watcher;
  private tops = '';
  private searching: Promise<unknown> = Promise.resolve();

  constructor(private readonly listings: ListingCache) {}

  /** What the listings keep, in these folders and all below them. */
  search(tops: readonly string[]): Promise<string[]> {
    const found = this.searching.then(() => this.update(tops)).then(() => [...this.hits.values()].flat());
    this.searching = found.catch(() => {});
    return found;
  }

  close(): void {
    this.watcher?.close();
  }

  private async update(tops: readonly string[]): Promise<void> {
    // The first turn of the event loop may be past its poll for events. The second one is not.
    await setImmediate();
    await setImmediate();
    const identity = tops.map((top) => `${top}\0${quietly(() => statSync(top).ino)}`).join('\0');
    const changed = this.watcher?.works ? this.watcher.take() : undefined;
    if (identity === this.tops && changed) {
      for (const [folder, names] of changed) await this.relist(folder, names);
      return;
    }
    if (identity !== this.tops || this.watcher?.works) {
      this.close();
      this.watcher = watcherFor(tops);
    }
    this.tops = identity;
    this.inner.clear();
    this.hits.clear();
    await this.add(tops);
  }

  private async relist(folder: string, names: Set<string>): Promise<void> {
    const before = this.inner.get(folder);
    if (!before) return;
    const now = this.list(folder);
    const remaining = new Set(now);
    // A folder whose name was touched may be another one now.
    for (const old of before) if (names.has(basename(old)) || !remaining.has(old)) this.drop(old);
    await this.add(now);
  }

  private async add(tops: readonly string[]): Promise<void> {
    const folders = [...tops];
    for (const [count, folder] of folders.entries()) {
      if (this.inner.has(folder)) continue;
      this.watcher?.add(folder, false);
      for (const inner of this.list(folder)) folders.push(inner);
      if ((count + 1) % YIELD_EVERY === 0) await setImmediate();
    }
  }

  private list(folder: string): string[] {
    const { folders, kept } = this.listings.of(folder);
    const inner = folders.filter((path) => !NOT_SEARCHED.has(basename(path)));
    this.inner.set(folder, inner);
    if (kept.length > 0) this.hits.set(folder, kept);
    else this.hits.delete(folder);
    return inner;
  }

  private drop(folder: string): void {
    for (const inner of this.inner.get(folder) ?? []) this.drop(inner);
    this.inner.delete(folder);
    this.hits.delete(folder);
    this.watcher?.remove(folder);
  }
}

function watcherFor(tops: readonly string[]): Watcher | undefined {
  const isRemote = (top: string) => REMOTE_FILE_SYSTEMS.has(quietly(() => statfsSync(top).type) ?? 0);
  if (!WATCHES_EACH_FOLDER || tops.some(isRemote)) return undefined;
  // Half of the system's watches are left for the editor and other programs.
  const limit = Number(quietly(() => readFileSync('/proc/sys/fs/inotify/max_user_watches', 'utf8')) ?? 0);
  return new Watcher('/', limit / 2, () => {});
}
