import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { cached } from '../../core/base/collections';
import { quietly } from '../../core/base/errors';
import { readPrivateJson, writePrivateJson } from '../store/private-file';
import type { Git } from './git';
import type { StoredWorktree } from './records';

const VERSION = 1;
const LARGEST_COMPARED = 16 << 20;
/** What tools write as a side effect and make again by themselves. */
const CACHE =
  /(^|\/)(__pycache__\/|node_modules\/\.(cache|vite|vite-temp)\/|\.DS_Store$|\.eslintcache$)|\.tsbuildinfo$/;

/**
 * The files of a worktree that git ignores. An apply leaves most of them behind, since they are usually packages or a
 * build's output. One may still be the only copy of something, so it is not removed unasked.
 */
export class IgnoredFiles {
  private readonly file: string;

  constructor(
    private readonly stored: StoredWorktree,
    private readonly git: Git,
  ) {
    this.file = join(stored.folder, 'ignored.json');
  }

  /** Takes the files as they are now for the worktree's own equipment, which is nobody's work. */
  async accept(except: readonly string[] = []): Promise<void> {
    const left = new Set(except);
    const stamps = (await this.names()).filter((name) => !left.has(name)).map((name) => [name, this.stampOf(name)]);
    writePrivateJson(this.file, VERSION, { stamps });
  }

  /** Those that were written since `accept`, and that the project does not have with the same content. */
  async changed(): Promise<string[]> {
    const { folder, top } = this.stored.place;
    const accepted = new Map(readPrivateJson<{ stamps: [string, string][] }>(this.file, VERSION)?.stamps);
    const tagged = new Map<string, boolean>();
    // CACHEDIR.TAG is how pytest, mypy, Ruff, Cargo and others mark a folder as a cache.
    const isTagged = (name: string): boolean =>
      name !== '.' &&
      cached(tagged, name, () => existsSync(join(folder, name, 'CACHEDIR.TAG')) || isTagged(dirname(name)));
    return (await this.names()).filter(
      (name) =>
        !(accepted.has(name) && accepted.get(name) === this.stampOf(name)) &&
        !CACHE.test(name) &&
        !isTagged(dirname(name)) &&
        !quietly(() => isSame(join(folder, name), join(top, name))),
    );
  }

  private async names(): Promise<string[]> {
    const { folder } = this.stored.place;
    const listed = await this.git.names(['ls-files', '-z', '--others', '--ignored', '--exclude-standard']);
    // Git lists a repository inside as one folder.
    const below = (name: string) =>
      readdirSync(join(folder, name), { recursive: true, withFileTypes: true })
        .filter((entry) => !entry.isDirectory())
        .map((entry) => relative(folder, join(entry.parentPath, entry.name)).replaceAll('\\', '/'));
    return listed.flatMap((name) => (name.endsWith('/') ? below(name) : name));
  }

  /** Without the change time, which moves whenever a package manager links the same file elsewhere. */
  private stampOf(name: string): string {
    const stats = quietly(() => lstatSync(join(this.stored.place.folder, name), { bigint: true }));
    return `${stats?.ino} ${stats?.size} ${stats?.mtimeNs}`;
  }
}

function isSame(path: string, otherPath: string): boolean {
  const [one, other] = [lstatSync(path), lstatSync(otherPath)];
  if (one.isSymbolicLink()) return readlinkSync(path) === readlinkSync(otherPath);
  const areComparable = one.isFile() && other.isFile() && one.size === other.size && one.size <= LARGEST_COMPARED;
  return areComparable && readFileSync(path).equals(readFileSync(otherPath));
}
