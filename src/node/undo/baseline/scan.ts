import { readdirSync, type Stats } from 'node:fs';
import { quietly } from '../../../core/base/errors';
import { ignoresCase } from '../../../core/base/paths';
import {
  differs,
  entryInGit,
  entryWithContent,
  entryWithoutContent,
  isFolder,
  isMisnamed,
  lastChangeAbove,
  sideOf,
  stampOf,
  statsOf,
} from './entry';
import { ignoresItself } from './ignore-rules';
import { pathIn } from './inventory';
import type { FileRecord, Omission } from './listings';
import { type BaselineTree, type Difference, placeOf, type UnchangedFolder } from './tree';

const REPOSITORIES = new Set(['.git', '.hg', '.svn', '.jj']);
const NAMES_BETWEEN_PAUSES = 64;
/** Up to this much, copying is quicker than reading git's index. A first scan gives up sooner, as more will follow. */
const COPIED_WITHOUT_GIT = { first: { files: 200, bytes: 1 << 20 }, later: { files: 2000, bytes: 32 << 20 } };
/** A file of at most this share of the baseline's budget is small: 64 KB of 256 MB. */
const SMALL_SHARE = 1 / 4096;

interface Visit {
  folder: string;
  /** By default, everything that is in the folder or was in it at the last scan. */
  names?: Iterable<string>;
  /** The watcher reported this folder or a parent, so it may have been replaced and must be watched anew. */
  named: boolean;
  /** When a parent folder was moved or created. Files that moved with it keep their old times, so this is used. */
  arrived: number;
}

/**
 * One pass over some folders, breadth first, so that a limit cuts off the deepest. Without `report` it is a refresh,
 * which updates the baseline and decides again what is left out.
 */
export class Scan {
  private entries = 0;
  private storedInodes?: Set<number>;
  private readonly copied = { files: 0, bytes: 0 };
  private readonly isFirst: boolean;

  constructor(
    private readonly tree: BaselineTree,
    private readonly visits: Visit[],
    private readonly report?: (found: Difference) => void,
    private readonly unchanged?: ReadonlyMap<string, UnchangedFolder>,
  ) {
    this.isFirst = tree.inventory.total.entries === 0;
  }

  *run(): Generator<unknown> {
    const { inventory, packs, store, limits } = this.tree;
    const larger: { visit: Visit; name: string; size: number }[] = [];
    for (const visit of this.visits) {
      let count = 0;
      for (const name of visit.names ?? this.enterUnchanged(visit) ?? this.enter(visit)) {
        if (++count % NAMES_BETWEEN_PAUSES === 0) yield;
        const path = pathIn(visit.folder, name);
        const previous = inventory.in(visit.folder)?.get(name);
        const stats = path === store ? undefined : statsOf(path);
        if (stats === 'unreadable' || (previous && stats && this.isUnchanged(previous, stats, visit))) continue;
        const waits = !this.report && stats?.isFile() && stats.size > limits.baselineBytes * SMALL_SHARE;
        if (waits) larger.push({ visit, name, size: stats?.size ?? 0 });
        else yield* this.take(visit, name, stats);
      }
      packs.flush();
      inventory.save();
    }
    // The budget goes to small files first, so that images do not crowd out sources.
    for (const { visit, name } of larger.sort((one, other) => one.size - other.size)) {
      const stats = statsOf(pathIn(visit.folder, name));
      if (typeof stats === 'object' && stats.isFile()) yield* this.take(visit, name, stats);
    }
    packs.flush();
    inventory.save();
  }

  private *take(visit: Visit, name: string, stats: Stats | undefined): Generator<unknown> {
    const path = pathIn(visit.folder, name);
    const previous = this.tree.inventory.in(visit.folder)?.get(name);
    if (stats?.isFile() && !this.report && this.isWorthAskingGit(stats)) yield this.tree.objects.loadIndexFor(path);
    const now = stats && this.examine(visit.folder, name, stats, previous);
    if (stats && now && isFolder(now) && !now.omitted) {
      const arrived = previous?.inode === stats.ino ? visit.arrived : Math.max(visit.arrived, stats.ctimeMs);
      this.visits.push({ folder: path, named: visit.named, arrived });
    } else if (previous && isFolder(previous)) yield* this.dropContents(path, visit.arrived);
    this.update(visit, name, previous, now, stats);
    yield;
  }

  private isWorthAskingGit({ size }: Stats): boolean {
    const most = COPIED_WITHOUT_GIT[this.isFirst ? 'first' : 'later'];
    if (size <= this.tree.limits.fileBytes) this.copied.bytes += size;
    return ++this.copied.files > most.files || this.copied.bytes > most.bytes;
  }

  /** Returns the names to scan if the checkpoint shows that the rest of the folder is unchanged. */
  private enterUnchanged({ folder, named, arrived }: Visit): Iterable<string> | undefined {
    const unchanged = this.unchanged?.get(folder);
    if (!unchanged) return undefined;
    this.takeRules(folder, unchanged.ruleFiles);
    if (!this.report && unchanged.rules !== undefined && unchanged.rules !== this.tree.rules.get(folder)?.id)
      return undefined;
    this.entries += unchanged.entries;
    for (const name of unchanged.subfolders) {
      if (!unchanged.names.has(name)) this.visits.push({ folder: pathIn(folder, name), named, arrived });
    }
    return unchanged.names;
  }

  private takeRules(folder: string, names: readonly string[]): void {
    const { rules, root, objects } = this.tree;
    const outer = rules.get(placeOf(folder, root)[0]);
    if (outer) rules.set(folder, outer.within(folder, names));
    if (names.includes('.git')) objects.repositories.add(folder);
  }

  /** Lists the folder, and returns the names to scan. */
  private enter({ folder, named }: Visit): string[] {
    const { inventory, limits, root, deadline } = this.tree;
    this.tree.watcher?.add(folder, named);
    const names = quietly(() => readdirSync(folder));
    const records = inventory.in(folder);
    const others = this.report ? inventory.total.entries - (records?.size ?? 0) : this.entries;
    // The root is always listed, so that a report can name the folders that there was no time for.
    const late = !this.report && folder !== root && Date.now() > deadline;
    if (!names) return this.leaveOut(folder, 'unreadable');
    if (late || others + names.length > limits.entries) return this.leaveOut(folder, 'limit');
    this.entries += names.length;
    this.takeRules(folder, names);
    if (!records || (records.size === names.length && names.every((name) => records.has(name)))) return names;
    return [...new Set([...records.keys(), ...names])];
  }

  private leaveOut(folder: string, omitted: Omission): string[] {
    const { inventory, root, cutOff } = this.tree;
    if (omitted === 'limit') cutOff.add(folder);
    const records = inventory.in(folder);
    // Within a turn, what the baseline holds is still worth comparing.
    if (this.report && records) return [...records.keys()];
    Array.from(this.dropContents(folder, 0));
    const [parent, name] = placeOf(folder, root);
    const entry = inventory.in(parent)?.get(name);
    if (entry) inventory.set(parent, name, { ...entry, omitted });
    return [];
  }

  private isUnchanged(previous: FileRecord, stats: Stats, { folder }: Visit): boolean {
    if (previous.stamp !== stampOf(stats) || previous.inode !== stats.ino) return false;
    if (this.report) return true;
    const mayWorkNow = previous.omitted === 'limit' || previous.omitted === 'unreadable';
    const isStored = !!previous.oid || this.tree.packs.has(previous);
    return !mayWorkNow && isStored && previous.rules === this.tree.rules.get(folder)?.id;
  }

  private examine(folder: string, name: string, stats: Stats, previous?: FileRecord): FileRecord {
    const { inventory, limits, packs } = this.tree;
    const path = pathIn(folder, name);
    const rules = this.tree.rules.get(folder);
    // Ignore rules are not reapplied within a turn. Otherwise a command that removes a rule would seem to have created
    // the files that the rule hid.
    const keepsIgnoreVerdict =
      previous && (this.report || previous.rules === rules?.id) && isFolder(previous) === stats.isDirectory();
    const entry = (omitted: FileRecord['omitted']) =>
      entryWithoutContent(name, stats, keepsIgnoreVerdict ? previous.rules : (rules?.id ?? 0), omitted);
    const isIgnored = () => rules?.ignores(path, stats.isDirectory()) || (stats.isDirectory() && ignoresItself(path));
    if (REPOSITORIES.has(name)) return entry('repository');
    if (keepsIgnoreVerdict ? previous.omitted === 'ignored' : folder && isIgnored()) return entry('ignored');
    if (isMisnamed(path)) return entry('name');
    if (stats.isDirectory()) return entry(keepsIgnoreVerdict && this.report ? previous.omitted : '');
    if (stats.size > limits.fileBytes) return entry('large');
    const inGit = entryInGit(path, stats, entry(''), this.tree.objects, previous);
    if (inGit) return inGit;
    const stored = previous?.oid ? undefined : previous;
    // Small files may exceed the budget, since large ones that were copied earlier are not evicted for them.
    const isSmall = stats.size <= limits.baselineBytes * SMALL_SHARE;
    const room = limits.baselineBytes * (isSmall ? 2 : 1) - inventory.total.bytes + (stored?.size ?? 0);
    if (stats.size > room || (!isSmall && !this.report && Date.now() > this.tree.deadline)) return entry('limit');
    return entryWithContent(path, stats, entry(''), packs, stored);
  }

  private *dropContents(folder: string, arrived: number): Generator<void> {
    this.tree.watcher?.remove(folder);
    this.tree.rules.delete(folder);
    for (const previous of [...(this.tree.inventory.in(folder)?.values() ?? [])]) {
      if (isFolder(previous)) yield* this.dropContents(pathIn(folder, previous.name), arrived);
      this.update({ folder, named: false, arrived }, previous.name, previous);
      yield;
    }
  }

  private update({ folder, arrived }: Visit, name: string, previous?: FileRecord, now?: FileRecord, stats?: Stats) {
    const { inventory, packs, objects, formerInodes } = this.tree;
    const changed = previous && now ? differs(previous, now) : previous !== now;
    if (changed && this.report) {
      const path = pathIn(folder, name);
      const read = (entry: FileRecord) =>
        entry.oid ? objects.read(path, entry.oid, inventory.in(folder)?.values() ?? []) : packs.read(entry);
      this.report({
        path,
        before: () => sideOf(previous, read),
        after: () => sideOf(now, read),
        gone: !stats,
        wasFolder: !!previous && isFolder(previous),
        time: Math.max(arrived, stats?.ctimeMs ?? lastChangeAbove(path)),
        cameFromOutside: (isNew) =>
          !!stats?.isFile() &&
          stats.ino !== previous?.inode &&
          stats.birthtimeMs > 0 &&
          !isNew(stats.birthtimeMs) &&
          (!this.hasCopyOf(stats.ino) || this.hasOtherSpelling(folder, name, stats.ino)),
      });
      if (previous && !previous.omitted) formerInodes.add(previous.inode);
    }
    const stale = previous?.stamp !== now?.stamp || previous?.inode !== now?.inode || previous?.rules !== now?.rules;
    if (changed || stale || previous?.pack !== now?.pack) inventory.set(folder, name, now);
  }

  /** Where case is ignored, a file renamed from `a` to `A` exists under both, so removing `A` would lose it. */
  private hasOtherSpelling(folder: string, name: string, inode: number): boolean {
    if (!ignoresCase(process.platform)) return false;
    const isTwin = (other: FileRecord) => other.inode === inode && other.name.toLowerCase() === name.toLowerCase();
    return [...(this.tree.inventory.in(folder)?.values() ?? [])].some(isTwin);
  }

  private hasCopyOf(inode: number): boolean {
    if (this.tree.formerInodes.has(inode)) return true;
    this.storedInodes ??= new Set(Array.from(this.tree.inventory.all(), ([, each]) => (each.omitted ? 0 : each.inode)));
    return this.storedInodes.has(inode);
  }
}
