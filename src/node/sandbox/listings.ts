import { type Dirent, readdirSync, statSync } from 'node:fs';
import { codeOf } from '../../core/base/errors';

/** A folder's time is coarse, so a listing made this soon after a change may miss the next one. */
const SETTLED_MS = 50;

export interface FolderListing {
  folders: string[];
  /** The entries, of any kind, that the filter kept. */
  kept: string[];
}

/** Lists folders, and remembers each listing for as long as the folder's time stays the same. */
export class ListingCache {
  private readonly cached = new Map<string, FolderListing & { stamp?: string }>();

  constructor(private readonly keeps: (path: string, entry: Dirent) => boolean) {}

  of(folder: string): FolderListing {
    const cached = this.cached.get(folder);
    try {
      const { ctimeMs: changed, ino } = statSync(folder);
      const stamp = `${ino} ${changed}`;
      if (cached?.stamp === stamp) return cached;
      const listing: FolderListing = { folders: [], kept: [] };
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        const path = `${folder === '/' ? '' : folder}/${entry.name}`;
        if (entry.isDirectory()) listing.folders.push(path);
        if (this.keeps(path, entry)) listing.kept.push(path);
      }
      // A time in whole seconds comes from a file system that keeps no finer one.
      const settled = Date.now() - changed > (changed % 1000 === 0 ? 2000 : SETTLED_MS);
      this.cached.set(folder, { ...listing, stamp: settled ? stamp : undefined });
      return listing;
    } catch (error) {
      // A command must not uncover a file by making its folder unlistable.
      return (codeOf(error) === 'EACCES' && cached) || { folders: [], kept: [] };
    }
  }
}
