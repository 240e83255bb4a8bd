import { existsSync, mkdirSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { newId } from '../../core/base/ids';
import type { WorktreePlace } from '../../core/base/workspace';
import type { WorktreeState, WorktreeTotals } from '../../protocol/worktrees';
import { nodeDisk } from '../disk';
import { dropLease, tryLease } from '../store/lease';
import { readPrivateJson, writePrivateJson } from '../store/private-file';
import { PRIVATE_FOLDER, pathsIn } from '../undo/folders';
import { repositoryAt } from '../workspace';

const VERSION = 1;

/** It is written before the worktree is made and removed after it, so that no crash leaves one unaccounted for. */
export interface WorktreeRecord {
  place: WorktreePlace;
  /** False while it is being made or removed, when nothing in it is anyone's work. */
  isReady: boolean;
  branch: string;
  /** The commit that it started from. */
  head: string;
  gitFolder?: string;
  /** The session that made it, and then its forks. */
  sessions: string[];
  madeAt: number;
  usedAt: number;
  isSetUp?: boolean;
  /** The user has opened it as a folder, so it is never cleaned up unasked. */
  isPinned?: boolean;
  group?: string;
  totals?: WorktreeTotals;
}

/** From the two paths in a session's header. */
export function placeOf(root: string, project: string): WorktreePlace {
  const folder = /^.*?[\\/]reins-worktrees[\\/][^\\/]+/.exec(root)?.[0] ?? root;
  return { root, project, folder, top: resolve(nodeDisk.realPath(project) ?? project, relative(root, folder)) };
}

const recordsFolder = (store: string) => join(store, 'worktrees');

export function allRecords(store: string): WorktreeRecord[] {
  return pathsIn(recordsFolder(store)).flatMap((folder) => recordIn(folder) ?? []);
}

function recordIn(folder: string): WorktreeRecord | undefined {
  return readPrivateJson<{ record: WorktreeRecord }>(join(folder, 'record.json'), VERSION)?.record;
}

/** What the store holds about one worktree. */
export class StoredWorktree {
  readonly folder: string;
  private lease?: string;

  constructor(
    readonly store: string,
    readonly place: WorktreePlace,
  ) {
    this.folder = join(recordsFolder(store), basename(place.folder));
  }

  read = () => recordIn(this.folder);

  write(record: WorktreeRecord): void {
    writePrivateJson(join(this.folder, 'record.json'), VERSION, { record });
  }

  change(fields: Partial<WorktreeRecord>): void {
    const record = this.read();
    if (record) this.write({ ...record, ...fields });
  }

  state(): WorktreeState {
    const { project, folder } = this.place;
    const record = this.read();
    if (!record?.isReady) return { project, status: 'removed' };
    const { totals, group } = record;
    if (!existsSync(join(folder, '.git'))) return { project, status: 'missing', group };
    return { project, status: 'ready', branch: repositoryAt(folder, {}).branch(), totals, group };
  }

  get isHeld(): boolean {
    return this.lease !== undefined;
  }

  /** Keeps other sessions and processes from cleaning the worktree up, until `release` or the end of this process. */
  hold(): void {
    if (this.lease) return;
    mkdirSync(dirname(this.folder), PRIVATE_FOLDER);
    this.lease = `${this.folder}.${newId('user')}`;
    tryLease(this.lease, this.lease);
  }

  release(): void {
    if (this.lease) dropLease(this.lease);
    this.lease = undefined;
  }

  isHeldByOthers(): boolean {
    const others = pathsIn(dirname(this.folder)).filter(
      (file) => file.startsWith(`${this.folder}.user`) && file !== this.lease,
    );
    const dead = others.filter((file) => tryLease(file, file));
    for (const file of dead) dropLease(file);
    return dead.length < others.length;
  }
}
