import { readdirSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { comparablePath } from '../../core/base/paths';
import type { Workspace } from '../../core/base/workspace';
import { fixedStart, wildcard } from '../../core/permissions/wildcard';
import { isBelow } from './layout';

const MOST_FOLDERS = 50_000;
const YIELD_EVERY = 1000;
/** Large, and not where a project keeps its secrets or its config. A rule that names a path in one still holds. */
const NOT_SEARCHED = new Set(['node_modules', '.git']);

/** Not searched, since the sandbox mounts its own. */
const SYSTEM = /^\/(proc|dev|sys)\//;

/** A made-up file name, to test whether a pattern covers every file in a folder. */
export const anyFileIn = (folder: string): string => `${folder}/\ue000`;

export function matcherOf(patterns: readonly string[]): (path: string) => boolean {
  const comparable = (path: string) => comparablePath(path, process.platform);
  const matchers = patterns.map((pattern) => wildcard(comparable(pattern)));
  return (path) => {
    const subject = comparable(path);
    return matchers.some((matches) => matches(subject));
  };
}

/** Finds the existing paths that rule patterns may cover, since a mount can only restrict a path that exists. */
export class Candidates {
  private readonly listings: ListingCache;
  private readonly named: string[];
  /** What the patterns with wildcards begin with. */
  private readonly starts: string[];

  constructor(
    patterns: readonly string[],
    private readonly workspace: Pick<Workspace, 'roots' | 'home'>,
  ) {
    const trimmed = patterns.map((pattern) => ({ pattern, path: pattern.replace(/\/\*+$/, '') }));
    // The roots are checked anyway, and a pattern that covers all of them would only list every file.
    const coversRoots = (pattern: string) => workspace.roots.map(anyFileIn).every(matcherOf([pattern]));
    const wild = trimmed.flatMap(({ pattern, path }) => (/[*?]/.test(path) && !coversRoots(pattern) ? pattern : []));
    const matches = matcherOf(wild);
    this.named = [...new Set(trimmed.map(({ path }) => path).filter((path) => /^\/[^*?]+$/.test(path)))];
    this.starts = [...new Set(wild.map(fixedStart))].filter((start) => start.startsWith('/') && !SYSTEM.test(start));
    this.listings = new ListingCache((path, isFolder) => matches(path) || (isFolder && matches(anyFileIn(path))));
  }

  /** Outer paths come first. */
  async find(): Promise<string[]> {
    const { roots, home } = this.workspace;
    const found = [...this.named];
    const folders = new Set(roots);
    for (const start of this.starts) {
      const base = dirname(`${start}x`);
      const listing = this.listings.of(base);
      for (const path of listing.kept) found.push(path);
      // All of the home folder, or of one above the workspace, would be too much to search.
      if (start.endsWith('/') && [home, ...roots].some((inner) => isBelow(inner, base))) continue;
      for (const inner of listing.folders) if (inner.startsWith(start)) folders.add(inner);
    }
    let count = 0;
    for (const folder of folders) {
      const listing = this.listings.of(folder);
      for (const path of listing.kept) found.push(path);
      for (const inner of listing.folders) if (!NOT_SEARCHED.has(basename(inner))) folders.add(inner);
      if (folders.size > MOST_FOLDERS)
        throw new Error(
          `there are more than ${MOST_FOLDERS} folders to search for denied files. Open a smaller folder.`,
        );
      if (++count % YIELD_EVERY === 0) await setImmediate();
    }
    return [...new Set(found)].sort((a, b) => a.length - b.length);
  }
}

/** A folder's time is coarse, so a listing made this soon after a change may miss the next one. */
const SETTLED_MS = 50;

interface Listing {
  folders: string[];
  /** The entries, of any kind, that the filter kept. */
  kept: string[];
}

/** Lists folders, and remembers each listing for as long as the folder's time stays the same. */
class ListingCache {
  private readonly cached = new Map<string, Listing & { changed: number }>();

  constructor(private readonly keeps: (path: string, isFolder: boolean) => boolean) {}

  of(folder: string): Listing {
    try {
      const changed = statSync(folder).ctimeMs;
      const cached = this.cached.get(folder);
      if (cached?.changed === changed) return cached;
      const listing: Listing = { folders: [], kept: [] };
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        const path = `${folder === '/' ? '' : folder}/${entry.name}`;
        if (entry.isDirectory()) listing.folders.push(path);
        if (this.keeps(path, entry.isDirectory() || entry.isSymbolicLink())) listing.kept.push(path);
      }
      // A time in whole seconds comes from a file system that keeps no finer one.
      const settled = Date.now() - changed > (changed % 1000 === 0 ? 2000 : SETTLED_MS);
      if (settled) this.cached.set(folder, { ...listing, changed });
      return listing;
    } catch {
      return { folders: [], kept: [] };
    }
  }
}
