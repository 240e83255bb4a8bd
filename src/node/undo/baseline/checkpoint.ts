import { type BigIntStats, existsSync, lstatSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { quietly } from '../../../core/base/errors';
import { newId } from '../../../core/base/ids';
import type { Environment } from '../../../core/base/workspace';
import { PRIVATE_FILE, PRIVATE_FOLDER } from '../folders';
import { gitOptions, gitOutput } from '../git/git';
import { isFolder, isRecent, stampOf, statsOf } from './entry';
import { RULE_FILES } from './ignore-rules';
import { type FolderRow, pathIn } from './inventory';
import type { FileRecord } from './listings';
import { type BaselineTree, placeOf, type UnchangedFolder } from './tree';

// A checkpoint records the file times of a large tree at a moment when the inventory matched it. A scan can skip every
// entry whose times are unchanged and that has not been updated in the inventory since.

const indexFile = ({ folder }: BaselineTree, id: string) => join(folder, 'stat-index', `index-${id}`);

/** The folders whose listings have not changed since the checkpoint, each with the names that still need a scan. */
export async function unchangedFolders(tree: BaselineTree) {
  const { inventory, packs, root } = tree;
  const { checkpoint } = inventory;
  const hasPack = ([pack, size]: [number, number]) => packs.has({ pack, offset: 0, size, check: 0 });
  // Git would treat a missing index as empty, and report no changes.
  if (!checkpoint?.packs.every(hasPack) || !existsSync(indexFile(tree, checkpoint.id))) return undefined;
  // Watching begins before the comparison, so that no change falls between the two.
  const entered = checkpoint.folders.filter(([, , , inside]) => inside);
  if (entered.length > tree.limits.watchedFolders) tree.watcher?.close();
  for (const [path] of entered) tree.watcher?.add(path, false);
  const comparing = changedSince(indexFile(tree, checkpoint.id), root, tree.env);

  const unchanged = new Map<string, UnchangedFolder>();
  let changes = 0;
  for (const [path, stamp, inode, inside] of checkpoint.folders) {
    const stats = statsOf(path);
    const isSame = typeof stats === 'object' && stampOf(stats) === stamp && stats.ino === inode;
    if (isSame && inside) unchanged.set(path, { ...inside, names: new Set(), subfolders: [] });
    const [parent, name] = placeOf(path, root);
    if (!isSame) unchanged.get(parent)?.names.add(name);
    else if (inside) unchanged.get(parent)?.subfolders.push(name);
    if (!isSame) changes += inside?.entries ?? 0;
  }
  const changed = await comparing;
  if (!changed) return undefined;
  for (const path of changed) unchanged.get(dirname(join(root, path)))?.names.add(basename(path));
  for (const [folder, names] of inventory.updated) {
    for (const name of names) unchanged.get(folder)?.names.add(name);
    changes += names.size;
  }
  return { unchanged, changes: changes + changed.length };
}

export function* writeCheckpoint(tree: BaselineTree): Generator<void> {
  const { inventory, packs, root } = tree;
  const [folders, entries]: [FolderRow[], Buffer[]] = [[], []];
  const packEnds = new Map<number, number>();
  let count = 0;

  function fileEntry(path: string, record: FileRecord): Buffer {
    const stats = quietly(() => lstatSync(path, { bigint: true }));
    const isStored = record.oid !== undefined || packs.has(record);
    if (isStored && record.pack)
      packEnds.set(record.pack, Math.max(packEnds.get(record.pack) ?? 0, record.offset + record.size));
    const isCurrent = stats && isStored && matches(record, stats);
    return indexEntry(path.slice(pathIn(root, '').length), isCurrent ? stats : undefined);
  }

  function* addFolder(path: string, own: FileRecord): Generator<void> {
    const stats = statsOf(path);
    const inside = [...(inventory.in(path)?.values() ?? [])];
    const listed = own.omitted ? [] : (quietly(() => readdirSync(path)) ?? []);
    const names = new Set(inside.map(({ name }) => name));
    const isSameFolder = typeof stats === 'object' && stats.ino === own.inode && stats.mode === own.mode;
    const hasSameNames = listed.length === names.size && listed.every((name) => names.has(name));
    const isSame =
      isSameFolder && !isRecent(stats.ctimeMs) && (own.omitted ? own.stamp === stampOf(stats) : hasSameNames);
    const rules = inside.every((record) => record.rules === inside[0]?.rules) ? inside[0]?.rules : -1;
    const contents = { entries: names.size, rules, ruleFiles: RULE_FILES.filter((name) => names.has(name)) };
    const stamp = isSame && own.omitted !== 'limit' ? stampOf(stats) : 0;
    folders.push(own.omitted ? [path, stamp, own.inode] : [path, stamp, own.inode, contents]);

    const keyed = inside.map((record) => ({ record, key: Buffer.from(record.name + (isFolder(record) ? '/' : '')) }));
    let files: Buffer[] = [];
    for (const { record } of keyed.sort((one, other) => one.key.compare(other.key))) {
      if (isFolder(record)) {
        entries.push(Buffer.concat(files));
        files = [];
        yield* addFolder(pathIn(path, record.name), record);
      } else files.push(fileEntry(pathIn(path, record.name), record));
      if (!isFolder(record) && ++count % 64 === 0) yield;
    }
    entries.push(Buffer.concat(files));
  }

  const top = inventory.in('')?.get(root);
  if (!top) return;
  yield* addFolder(root, top);
  const id = newId('check');
  const file = indexFile(tree, id);
  rmSync(dirname(file), { recursive: true, force: true });
  writeStatIndex(file, entries, count);
  yield* inventory.rewrite({ id, folders, packs: [...packEnds] });
}

/** Git may compare whole seconds, and would then miss a second change within this one. */
function matches(record: FileRecord, { ctimeNs, mtimeNs, ino }: BigIntStats): boolean {
  const ctime = Number(ctimeNs / 1000n) / 1000;
  const stamp = ctime + Number(mtimeNs / 1000n) / 1000;
  const endOfSecond = Math.floor(ctime / 1000) * 1000 + 999;
  return Math.abs(record.stamp - stamp) < 0.01 && record.inode === Number(ino) && !isRecent(endOfSecond);
}

// Git compares the times of many files several times faster than Node, on all cores. So a large baseline is also
// written in the format of git's index, in a repository of its own in the store. Only its times and sizes are real.

const EMPTY_BLOB = Buffer.from('e69de29bb2d1d6434b8b29ae775ad8c2e48c5391', 'hex');
const NAME_OFFSET = 62;
const SECOND = 1_000_000_000n;

/** Without `stats`, the file is always reported as changed. */
function indexEntry(relativePath: string, stats: BigIntStats | undefined): Buffer {
  const length = Buffer.byteLength(relativePath);
  const entry = Buffer.allocUnsafe((NAME_OFFSET + length + 8) & ~7).fill(0);
  const mode = stats?.isSymbolicLink() ? 0o120000n : stats && stats.mode & 0o100n ? 0o100755n : 0o100644n;
  const { ctimeNs = 0n, mtimeNs = 0n, dev = 0n, ino = 0n, uid = 0n, gid = 0n, size = 0n } = stats ?? {};
  const times = [ctimeNs, mtimeNs].flatMap((time) => [time / SECOND, time % SECOND]);
  const fields = [...times, dev, ino, mode, uid, gid, size];
  for (const [index, field] of fields.entries()) entry.writeUInt32BE(Number(BigInt.asUintN(32, field)), index * 4);
  EMPTY_BLOB.copy(entry, 40);
  entry.writeUInt16BE(Math.min(length, 0xfff), 60);
  entry.write(relativePath, NAME_OFFSET);
  return entry;
}

/** `entries` hold `count` entries, in the order of their paths. */
function writeStatIndex(file: string, entries: readonly Buffer[], count: number): void {
  for (const name of ['objects', 'refs']) mkdirSync(join(dirname(file), name), PRIVATE_FOLDER);
  writeFileSync(join(dirname(file), 'HEAD'), 'ref: refs/heads/none\n', PRIVATE_FILE);
  const header = Buffer.from('DIRC\0\0\0\x02\0\0\0\0');
  header.writeUInt32BE(count, 8);
  const body = Buffer.concat([header, ...entries]);
  const checksum = process.getBuiltinModule('node:crypto').hash('sha1', body, 'buffer');
  writeFileSync(file, Buffer.concat([body, checksum]), PRIVATE_FILE);
}

/** The files, relative to `root`, that are not as the index has them. Undefined where git cannot say. */
async function changedSince(file: string, root: string, env: Environment): Promise<string[] | undefined> {
  const own = { GIT_DIR: dirname(file), GIT_INDEX_FILE: file, GIT_WORK_TREE: root };
  const options = gitOptions(root, env, { ...own, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' });
  return (await gitOutput(['diff-files', '--name-only', '-z'], options))?.toString().split('\0').slice(0, -1);
}
