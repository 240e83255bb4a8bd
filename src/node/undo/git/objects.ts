import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { quietly } from '../../../core/base/errors';
import type { Environment } from '../../../core/base/workspace';
import { inSlices } from '../baseline/slices';
import { PRIVATE_FILE } from '../folders';
import { gitOptions, gitOutput } from './git';

/** Reading one more small blob costs far less than starting git again. */
const READ_AHEAD_BYTES = 2 * 1024 * 1024;
/** Leaves out files that git filters, whose blobs differ from them. Converted line endings show in the size. */
const UNFILTERED = ':(attr:!filter !ident !working-tree-encoding)';
const INDEX_ENTRY =
  /100\d+ (\w+) 0\t([^\0]*)\0\s*ctime: (\d+):(\d+)\s*mtime: (\d+):(\d+)\s*dev: \d+\s*ino: (\d+)\s*uid: \d+\s*gid: \d+\s*size: (\d+)/g;

interface IndexEntry {
  oid: string;
  size: number;
  /** The file's times and inode in git's index. The stamp is 0 if git may have missed the last write. */
  stamp: number;
  inode: number;
}

/** A repository's objects folder, and its state when the objects were last checked. */
interface ObjectFolder {
  path: string;
  packsChanged: number;
  names: string[];
}

const objectFolderAt = (path: string): ObjectFolder => ({
  path,
  packsChanged: quietly(() => statSync(join(path, 'pack')).mtimeMs) ?? 0,
  names: quietly(() => readdirSync(path)) ?? [],
});

export function blobId(bytes: Uint8Array, like: string): string {
  const hash = process.getBuiltinModule('node:crypto').createHash(like.length === 40 ? 'sha1' : 'sha256');
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
}

/** The repositories around and inside one workspace folder. Their objects stand in for copies of unchanged files. */
export class GitObjects {
  /** The top folder of each. A repository that begins above the workspace folder is listed as that folder. */
  readonly repositories = new Set<string>();
  private readonly indexes = new Map<string, Map<string, IndexEntry>>();
  private readonly file: string;
  /** By repository, for those whose objects the baseline uses. */
  private readonly objectFolders: Record<string, ObjectFolder>;
  private blobs = new Map<string, Buffer>();

  constructor(
    baselineFolder: string,
    private readonly env: Environment,
  ) {
    this.file = join(baselineFolder, 'objects-2.json');
    this.objectFolders = quietly(() => JSON.parse(readFileSync(this.file, 'utf8'))) ?? {};
  }

  repositoryOf(path: string): string | undefined {
    const folder = dirname(path);
    if (this.repositories.has(folder) || folder in this.objectFolders) return folder;
    return folder === path ? undefined : this.repositoryOf(folder);
  }

  /** Reads the index of the path's repository. Undefined where that has been done, or there is none. */
  loadIndexFor(path: string): Promise<void> | undefined {
    const repository = this.repositoryOf(path);
    if (!repository || this.indexes.has(repository)) return undefined;
    const entries = new Map<string, IndexEntry>();
    this.indexes.set(repository, entries);
    return this.readIndex(repository, entries);
  }

  forgetIndexes(): void {
    this.indexes.clear();
  }

  /** The blob that may hold the file's bytes. `isSure` says that git has seen the file as it is now. */
  candidateFor(path: string, stats: Stats): { oid: string; isSure: boolean } | undefined {
    const repository = this.indexes.size > 0 ? this.repositoryOf(path) : undefined;
    const entry =
      repository && this.indexes.get(repository)?.get(path.slice(repository.length + 1).replaceAll('\\', '/'));
    if (!entry || entry.size !== stats.size) return undefined;
    const isSure = Math.abs(entry.stamp - stats.ctimeMs - stats.mtimeMs) < 0.01 && entry.inode === stats.ino % 2 ** 32;
    return { oid: entry.oid, isSure };
  }

  /** Undefined where the object is gone or damaged. `neighbours` are read along with it, as they often go together. */
  read(path: string, oid: string, neighbours: Iterable<{ oid?: string; size: number }>): Buffer | undefined {
    const repository = this.repositoryOf(path);
    if (repository && !this.blobs.has(oid)) {
      const wanted = [oid];
      let [room, isAhead] = [READ_AHEAD_BYTES, false];
      for (const other of neighbours) {
        if (isAhead && other.oid && other.size <= room) {
          wanted.push(other.oid);
          room -= other.size;
        }
        isAhead ||= other.oid === oid;
      }
      const options = { ...gitOptions(repository, this.env), input: `${wanted.join('\n')}\n` };
      this.blobs = blobsIn(spawnSync('git', ['cat-file', '--batch'], options).stdout);
    }
    const bytes = this.blobs.get(oid);
    return bytes && blobId(bytes, oid) === oid ? bytes : undefined;
  }

  /** The repositories that may have dropped objects since they were last checked, as garbage collection does. */
  pruned(): string[] {
    return Object.entries(this.objectFolders).flatMap(([repository, then]) => {
      const now = objectFolderAt(then.path);
      const isSame = now.packsChanged === then.packsChanged && then.names.every((name) => now.names.includes(name));
      if (isSame && now.names.length > then.names.length) this.saveObjectFolder(repository, now);
      return isSame ? [] : repository;
    });
  }

  /** The repositories whose objects folder passes the test. */
  keptIn(isPicked: (objectFolder: string) => boolean): string[] {
    return Object.entries(this.objectFolders).flatMap(([repository, { path }]) => (isPicked(path) ? repository : []));
  }

  /** Which of the objects are still there. Call `checked` once the others have been replaced by copies. */
  async check(repository: string, oids: readonly string[]): Promise<{ present: Set<string>; checked(): void }> {
    const now = objectFolderAt(this.objectFolders[repository]?.path ?? '');
    const sizes = await this.sizesOf(repository, oids);
    const present = new Set(oids.filter((_, index) => Number.isInteger(sizes[index])));
    return { present, checked: () => this.saveObjectFolder(repository, now) };
  }

  private async readIndex(repository: string, entries: Map<string, IndexEntry>): Promise<void> {
    const options = gitOptions(repository, this.env);
    const places = await gitOutput(['rev-parse', '--git-path', 'index', '--git-path', 'objects'], options);
    const [index, objects] = (places?.toString().split('\n', 2) ?? []).map((path) => resolve(repository, path));
    if (!index || !objects) return;
    const [written, folder] = [quietly(() => statSync(index).mtimeMs) ?? 0, objectFolderAt(objects)];
    const listing = await gitOutput(['ls-files', '--stage', '--debug', '-z', '--', UNFILTERED], options);
    await inSlices(parseIndex(listing?.toString() ?? '', written, entries));
    const oids = Array.from(entries.values(), ({ oid }) => oid);
    const sizes = await this.sizesOf(repository, oids);
    let position = 0;
    for (const entry of entries.values()) {
      const size = sizes[position++] ?? Number.NaN;
      if (size !== entry.size) entry.stamp = 0;
      entry.size = size;
    }
    if (!(repository in this.objectFolders)) this.saveObjectFolder(repository, folder);
  }

  /** NaN for an object that is missing. */
  private async sizesOf(repository: string, oids: readonly string[]): Promise<number[]> {
    const args = ['cat-file', '--batch-check=%(objectsize)', '--buffer'];
    const output = await gitOutput(args, gitOptions(repository, this.env), oids.map((oid) => `${oid}\n`).join(''));
    return output?.toString().split('\n', oids.length).map(Number) ?? [];
  }

  private saveObjectFolder(repository: string, folder: ObjectFolder): void {
    this.objectFolders[repository] = folder;
    writeFileSync(this.file, JSON.stringify(this.objectFolders), PRIVATE_FILE);
  }
}

function* parseIndex(listing: string, written: number, entries: Map<string, IndexEntry>): Generator<void> {
  for (const [, oid = '', path = '', ...fields] of listing.matchAll(INDEX_ENTRY)) {
    const [changed = 0, changedNs = 0, modified = 0, modifiedNs = 0, inode = 0, size = 0] = fields.map(Number);
    const [ctime, mtime] = [changed * 1000 + changedNs / 1e6, modified * 1000 + modifiedNs / 1e6];
    entries.set(path, { oid, size, inode, stamp: ctime < written ? ctime + mtime : 0 });
    if (entries.size % 1000 === 0) yield;
  }
}

function blobsIn(output: Buffer | null): Map<string, Buffer> {
  const blobs = new Map<string, Buffer>();
  for (let start = 0, end = output?.indexOf('\n') ?? -1; output && end >= 0; end = output.indexOf('\n', start)) {
    const [oid = '', , size] = output.toString('latin1', start, end).split(' ');
    start = end + 1;
    if (size === undefined) continue;
    blobs.set(oid, output.subarray(start, start + Number(size)));
    start += Number(size) + 1;
  }
  return blobs;
}
