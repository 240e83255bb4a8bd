import { mkdirSync, realpathSync, utimesSync } from 'node:fs';
import { isInside } from '../../../core/base/paths';
import type { Workspace } from '../../../core/base/workspace';
import type { CommandStart } from '../../../core/undo/ledger/journal';
import type { UndoLimits } from '../../../core/undo/ledger/limits';
import { baselineFolder, baselineKey, PRIVATE_FOLDER } from '../folders';
import { repositoryAround } from '../git/head';
import { GitObjects } from '../git/objects';
import { unchangedFolders, writeCheckpoint } from './checkpoint';
import { entryWithContent, entryWithoutContent, stampOf, statsOf } from './entry';
import { IgnoreRules } from './ignore-rules';
import { Inventory, pathIn } from './inventory';
import type { FileRecord, Omission } from './listings';
import { Packs } from './packs';
import { Scan } from './scan';
import { inSlices } from './slices';
import { type BaselineTree, type Difference, placeOf } from './tree';
import type { Watcher } from './watcher';

type Names = ReadonlyMap<string, ReadonlySet<string>>;
type StoredFile = { folder: string; record: FileRecord };

const DROPS_OBJECTS = /\bgit\b[^|;&]*\s(gc|prune|repack|maintenance|filter-branch|filter-repo)\b/;

/** A copy of one workspace folder, and the comparison with it. Each comparison brings the copy up to date. */
export class Baseline {
  readonly tree: BaselineTree;
  /** How many entries the last full scan could not skip by the checkpoint. */
  private changes = Number.POSITIVE_INFINITY;

  constructor(root: string, workspace: Workspace, limits: UndoLimits, watcher?: Watcher) {
    const folder = baselineFolder(workspace.store, baselineKey(root));
    mkdirSync(folder, PRIVATE_FOLDER);
    // Clean-up reads this time as the baseline's last use.
    utimesSync(folder, new Date(), new Date());
    this.tree = {
      root,
      store: realpathSync.native(workspace.store),
      folder,
      env: workspace.env,
      limits,
      inventory: new Inventory(folder),
      packs: new Packs(folder),
      objects: new GitObjects(folder, workspace.env),
      watcher,
      rules: new Map([['', IgnoreRules.above(root, workspace)]]),
      cutOff: new Set(),
      deadline: Number.POSITIVE_INFINITY,
      formerInodes: new Set(),
    };
    if (repositoryAround(root)) this.tree.objects.repositories.add(root);
  }

  /** Updates the baseline without reporting differences. `alone` says that no other running turn uses it. */
  async refresh(alone: boolean, stopped: () => boolean): Promise<void> {
    const { inventory, packs, objects } = this.tree;
    await inSlices(inventory.load(), stopped);
    if (stopped()) return;
    if (alone) packs.thin(inventory.liveBytes);
    await this.scanAll(undefined, stopped);
    objects.forgetIndexes();
  }

  async scanAll(report?: (found: Difference) => void, stopped?: () => boolean): Promise<void> {
    const { unchanged, changes = Number.POSITIVE_INFINITY } = (await unchangedFolders(this.tree)) ?? {};
    this.changes = changes;
    const top = { folder: '', names: [this.tree.root], named: false, arrived: 0 };
    await inSlices(new Scan(this.tree, [top], report, unchanged).run(), stopped);
  }

  /** Speeds up the next turn's first scan. No other turn may be using the baseline. */
  async compact(): Promise<void> {
    const { inventory, limits } = this.tree;
    // On Windows, git's times and inodes are not those that Node sees.
    const isLarge = inventory.total.entries >= limits.checkpointEntries && process.platform !== 'win32';
    if (isLarge && this.changes > inventory.total.entries / 20) await inSlices(writeCheckpoint(this.tree));
    else if (inventory.isWasteful) await inSlices(inventory.rewrite());
  }

  /** Copies the files whose git objects are gone, or may go with this command. The baseline must be up to date. */
  async copyEndangeredObjects(command: CommandStart['command']): Promise<void> {
    const { objects } = this.tree;
    for (const repository of objects.pruned()) {
      const files = await this.filesStoredIn(repository);
      const oids = files.map(({ record }) => record.oid ?? '');
      const { present, checked } = await objects.check(repository, oids);
      const lost = files.filter(({ record }) => !present.has(record.oid ?? ''));
      await inSlices(this.copy(lost, true));
      checked();
    }
    const isAtRisk = (folder: string) =>
      DROPS_OBJECTS.test(command?.line ?? '') ||
      !!command?.paths.some((path) => isInside(folder, path, process.platform));
    for (const repository of objects.keptIn(isAtRisk))
      await inSlices(this.copy(await this.filesStoredIn(repository), false));
  }

  /** Scans the given names, by folder, and everything below them. */
  scanNames(changed: Names, report: (found: Difference) => void): Generator<unknown> {
    const places = [...changed].filter(([folder]) => this.needsOwnVisit(folder, changed));
    const visits = places.map(([folder, names]) => ({ folder, names, named: true, arrived: 0 }));
    return new Scan(this.tree, visits, report).run();
  }

  /** Why the baseline holds no copy of a path inside its root; undefined where it does. */
  omissionAt(path: string): Omission | undefined {
    const [folder, name] = placeOf(path, this.tree.root);
    const record = this.tree.inventory.in(folder)?.get(name);
    return record ? record.omitted || undefined : folder === '' ? 'limit' : this.omissionAt(folder);
  }

  close(): void {
    this.tree.watcher?.close();
    this.tree.packs.close();
  }

  private async filesStoredIn(repository: string): Promise<StoredFile[]> {
    const { inventory, objects } = this.tree;
    const files: StoredFile[] = [];
    function* collect() {
      for (const [folder, record] of inventory.all()) {
        if (record.oid && objects.repositoryOf(pathIn(folder, record.name)) === repository)
          yield void files.push({ folder, record });
      }
    }
    await inSlices(collect());
    return files;
  }

  private *copy(files: readonly StoredFile[], areGone: boolean): Generator<void> {
    const { inventory, packs, limits } = this.tree;
    const sizes = files.map(({ record }) => record.size).sort((one, other) => one - other);
    let room = limits.baselineBytes - inventory.total.bytes;
    const firstLeftOut = sizes.find((size) => {
      room -= size;
      return room < 0;
    });
    const tooLarge = firstLeftOut ?? Number.POSITIVE_INFINITY;
    for (const { folder, record } of files) {
      const path = pathIn(folder, record.name);
      const stats = statsOf(path);
      if (typeof stats !== 'object' || (record.stamp && record.stamp !== stampOf(stats))) continue;
      const entry = (omitted: FileRecord['omitted']) => entryWithoutContent(record.name, stats, record.rules, omitted);
      const hasRoom = inventory.total.bytes + record.size <= limits.baselineBytes;
      const fits = record.size < tooLarge || (record.size === tooLarge && hasRoom);
      if (fits) inventory.set(folder, record.name, entryWithContent(path, stats, entry(''), packs));
      else if (areGone) inventory.set(folder, record.name, entry('limit'));
      yield;
    }
    packs.flush();
    inventory.save();
  }

  /** False for an untracked folder, and for one that is scanned anyway because it or a parent is among the names. */
  private needsOwnVisit(folder: string, changed: Names): boolean {
    const [parent, name] = placeOf(folder, this.tree.root);
    if (!this.tree.rules.has(folder)) return false;
    return parent === '' || (!changed.get(parent)?.has(name) && this.needsOwnVisit(parent, changed));
  }
}
