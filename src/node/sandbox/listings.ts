import { readdirSync, statSync } from 'node:fs';

/** A folder's time is coarse, so a listing made this soon after a change may miss the next one. */
const SETTLED_MS = 50;

export interface Listing {
  folders: string[];
  /** The entries, of any kind, that the filter kept. */
  kept: string[];
}

/** Lists folders, and remembers each listing for as long as the folder's time stays the same. */
export class ListingCache {
  private readonly cached = new Map<string, Listing & { changed: number }>();

  constructor(private readonly keeps: (path: string, isFolder: boolean) => boolean) {}

  of(folder: string): Listing {
    try {
      const changed = statSync(folder).ctimeMs;
      const cached = this.cached.get(folder);
      if (cached?.changed === changed) return cached;
      const listing = this.read(folder);
      // A time in whole seconds comes from a file system that keeps no finer one.
      const settled = Date.now() - changed > (changed % 1000 === 0 ? 2000 : SETTLED_MS);
      if (settled) this.cached.set(folder, { ...listing, changed });
      return listing;
    } catch {
      return { folders: [], kept: [] };
    }
  }

  private read(folder: string): Listing {
    const listing: Listing = { folders: [], kept: [] };
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = `${folder === '/' ? '' : folder}/${entry.name}`;
      if (entry.isDirectory()) listing.folders.push(path);
      if (this.keeps(path, entry.isDirectory() || entry.isSymbolicLink())) listing.kept.push(path);
    }
    return listing;
  }
}
