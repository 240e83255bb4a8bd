import { dirname } from 'node:path';
import { comparablePath } from '../../core/base/paths';
import type { Workspace } from '../../core/base/workspace';
import { fixedStart, wildcard } from '../../core/permissions/wildcard';
import { FolderTree } from './folder-tree';
import { isBelow } from './layout';
import { ListingCache } from './listings';

/** These hold protected files, so a link of such a name counts as protected too. */
export const HOLDS_PROTECTED = /\/\.(vscode|claude|agents|cursor|github)$/;
const PROTECTED_INSIDE = [
  'settings.json',
  'settings.local.json',
  'tasks.json',
  'mcp.json',
  'skills',
  'agents',
  'commands',
  'hooks',
  'prompts',
];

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
  private readonly tree: FolderTree;
  private readonly named: string[];
  /** What the patterns with wildcards begin with. */
  private readonly starts: string[];

  constructor(
    patterns: readonly string[],
    private readonly workspace: Pick<Workspace, 'roots' | 'home' | 'worktree' | 'neighbours'>,
  ) {
    const trimmed = patterns.map((pattern) => ({ pattern, path: pattern.replace(/\/\*+$/, '') }));
    // The roots are checked anyway, and a pattern that covers all of them would only list every file.
    const coversRoots = (pattern: string) => workspace.roots.map(anyFileIn).every(matcherOf([pattern]));
    const wild = trimmed.flatMap(({ pattern, path }) => (/[*?]/.test(path) && !coversRoots(pattern) ? pattern : []));
    const matches = matcherOf(wild);
    this.named = [...new Set(trimmed.map(({ path }) => path).filter((path) => /^\/[^*?]+$/.test(path)))];
    this.starts = [...new Set(wild.map(fixedStart))].filter((start) => start.startsWith('/') && !SYSTEM.test(start));
    this.listings = new ListingCache((path, entry) => {
      if (matches(path) || (entry.isSymbolicLink() && HOLDS_PROTECTED.test(path))) return true;
      return (entry.isDirectory() || entry.isSymbolicLink()) && matches(anyFileIn(path));
    });
    this.tree = new FolderTree(this.listings);
  }

  /** Outer paths come first. */
  async find(): Promise<string[]> {
    const { roots, home, worktree, neighbours = [] } = this.workspace;
    const found = [...this.named];
    // Denies hold in the window's own folders too, while a session works in a worktree.
    const folders = new Set(worktree ? [...roots, worktree.top, ...neighbours] : roots);
    for (const start of this.starts) {
      const base = dirname(`${start}x`);
      const listing = this.listings.of(base);
      for (const path of listing.kept) found.push(path);
      // All of the home folder, or of one above the workspace, would be too much to search.
      if (start.endsWith('/') && [home, ...roots].some((inner) => isBelow(inner, base))) continue;
      for (const inner of listing.folders) if (inner.startsWith(start)) folders.add(inner);
    }
    const all = found.concat(await this.tree.search([...folders]));
    const behindLinks = all
      .filter((path) => HOLDS_PROTECTED.test(path))
      .flatMap((link) => PROTECTED_INSIDE.map((name) => `${link}/${name}`));
    return [...new Set(all.concat(behindLinks))].sort((a, b) => a.length - b.length);
  }

  close(): void {
    this.tree.close();
  }
}
