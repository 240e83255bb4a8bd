import { join, sep } from 'node:path';
import type { Engine } from '../../../engine';

const MAX_PATHS = 500_000;
const LONGEST_LISTING_MS = 60_000;

export class PathIndex {
  private readonly paths: string[] = [];
  private readonly lowered: string[] = [];
  private readonly folders = new Set<string>();

  get size(): number {
    return this.paths.length;
  }

  add(file: string): void {
    for (let end = file.lastIndexOf('/'); end > 0; end = file.lastIndexOf('/', end - 1)) {
      const folder = file.slice(0, end + 1);
      if (this.folders.has(folder)) break;
      this.folders.add(folder);
      this.push(folder);
    }
    this.push(file);
  }

  find(query: string, limit: number): { path: string; rank: number }[] {
    const wanted = query.toLowerCase().replaceAll('\\', '/');
    const best: { path: string; rank: number }[] = [];
    this.lowered.forEach((lowered, index) => {
      const rank = tierOf(lowered, wanted) * 10_000 + lowered.length;
      if (rank >= (best[limit - 1]?.rank ?? Infinity)) return;
      best.splice(best.findLastIndex((other) => other.rank <= rank) + 1, 0, { path: this.paths[index] ?? '', rank });
      if (best.length > limit) best.pop();
    });
    return best;
  }

  private push(path: string): void {
    this.paths.push(path);
    this.lowered.push(path.toLowerCase());
  }
}

function tierOf(path: string, query: string): number {
  if (!hasInOrder(path, query, 0)) return Infinity;
  const name = path.lastIndexOf('/', path.length - 2) + 1;
  if (path.startsWith(query, name)) return 0;
  if (path.includes(query, name)) return 1;
  if (path.includes(query)) return 2;
  return hasInOrder(path, query, name) ? 3 : 4;
}

function hasInOrder(path: string, letters: string, from: number): boolean {
  let at = from;
  for (let index = 0; index < letters.length; index++) {
    at = path.indexOf(letters.charAt(index), at) + 1;
    if (at === 0) return false;
  }
  return true;
}

/** Lists what ripgrep would search, and indexes it as it arrives, so that the extension host is never held up. */
export async function indexFolder(folder: string, engine: Pick<Engine, 'listFiles'>): Promise<PathIndex> {
  const index = new PathIndex();
  const start = join(folder, sep).length;
  for await (const path of engine.listFiles(folder, AbortSignal.timeout(LONGEST_LISTING_MS))) {
    index.add(path.slice(start).replaceAll(sep, '/'));
    if (index.size > MAX_PATHS) break;
  }
  return index;
}
