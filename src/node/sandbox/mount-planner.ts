import { basename, join } from 'node:path';
import type { SandboxConfig } from '../../core/base/config';
import type { Disk } from '../../core/base/disk';
import { outputFolder, type Workspace } from '../../core/base/workspace';
import type { Policy } from '../../core/permissions/decision';
import { anyFileIn, Candidates, matcherOf } from './candidates';
import { isBelow, isStricter, Layout, type Zone, type ZoneAccess } from './layout';

const MOST_ZONES = 1000;
/** How many entries of a restricted folder are checked for a later `allow` rule. The rest stay restricted. */
const MOST_ENTRIES_CHECKED = 300;

/** A command could replace a folder that lies in a writable one with a link to anywhere, so only the outer one counts. */
function outermost(folders: readonly string[], others: readonly string[]): string[] {
  return folders.filter((inner) => ![...folders, ...others].some((outer) => outer !== inner && isBelow(inner, outer)));
}

export const extraFolders = ({ writablePaths }: SandboxConfig, { roots }: Workspace): string[] =>
  outermost(writablePaths, roots);

/** Turns an agent's rules into a layout of the disk as it is now. */
export class MountPlanner {
  /** Cached by patterns, so that agents that alternate each keep their folder listings. */
  private readonly searches = new Map<string, Candidates>();

  constructor(
    private readonly workspace: Workspace,
    private readonly disk: Disk,
  ) {}

  /** Without `exceptions` it is quicker, and a restricted folder is restricted as a whole. */
  async layoutFor(policy: Policy, config: SandboxConfig, { exceptions = true } = {}): Promise<Layout> {
    const { workspace, disk } = this;
    const denied = policy.deniedPaths();
    const roots = workspace.roots.flatMap((root) => disk.realPath(root) ?? []);
    const extra = extraFolders(config, workspace);
    const realExtra = extra.flatMap((path) => this.zoneAt(path, 'write'));
    const open = new Layout([
      ...realExtra.filter(({ path }) => !roots.some((root) => isBelow(path, root))),
      ...(policy.readOnly
        ? roots.flatMap((root) => this.zoneAt(root, 'read'))
        : outermost(workspace.roots, extra).flatMap((root) => this.zoneAt(root, 'write'))),
      ...this.zoneAt(workspace.store, 'none'),
    ]);
    const plan = new MountPlan(policy, denied, open, disk);
    const { layout } = plan;
    const found = await this.searchFor([...denied.unreadable, ...denied.unwritable]).find();
    for (const path of [...workspace.roots, ...extra, ...found]) plan.restrict(path, exceptions);
    for (const zone of this.zoneAt(outputFolder(workspace), 'read')) layout.set(zone);
    if (layout.zones.length <= MOST_ZONES) return layout;
    throw new Error(`the rules restrict more than ${MOST_ZONES} separate paths. Name whole folders in them instead.`);
  }

  private searchFor(patterns: string[]): Candidates {
    const key = patterns.join('\0');
    const search = this.searches.get(key) ?? new Candidates(patterns, this.workspace);
    if (this.searches.size > 4) this.searches.clear();
    this.searches.set(key, search);
    return search;
  }

  private zoneAt(given: string, access: ZoneAccess): Zone[] {
    const path = this.disk.realPath(given);
    return path ? [{ path, access, isFolder: this.disk.info(path)?.kind === 'folder' }] : [];
  }
}

class MountPlan {
  readonly layout: Layout;
  private readonly unreadable: (path: string) => boolean;
  private readonly unwritable: (path: string) => boolean;

  /** `open` is the layout before the agent's rules are applied. */
  constructor(
    private readonly policy: Policy,
    denied: ReturnType<Policy['deniedPaths']>,
    private readonly open: Layout,
    private readonly disk: Disk,
  ) {
    this.layout = new Layout(open.zones);
    this.unreadable = matcherOf(denied.unreadable);
    this.unwritable = matcherOf(denied.unwritable);
  }

  /** Never widens access, so that a link which a command creates under a restricted name exposes nothing. */
  restrict(given: string, exceptions: boolean): void {
    const info = this.disk.info(given);
    const path = info && this.disk.realPath(given);
    if (!path || path === '/') return;
    const isFolder = info.kind === 'folder';
    const before = this.layout.accessTo(path);
    const access = this.accessByRules([given, path], isFolder, before);
    if (!isStricter(access, before)) return;
    this.layout.set({ path, isFolder, access });
    if (exceptions && isFolder && basename(path) !== '.git') this.openExceptions(path);
  }

  /** A later rule may allow some paths inside a restricted folder. */
  private openExceptions(top: string): void {
    const folders = [top];
    let checked = 0;
    for (const folder of folders) {
      for (const { name, kind } of this.disk.list(folder)) {
        if (++checked > MOST_ENTRIES_CHECKED) return;
        const [path, isFolder] = [join(folder, name), kind === 'folder'];
        if (kind !== 'file' && !isFolder) continue;
        const access = this.accessByRules([path], isFolder, this.open.accessTo(path));
        if (access !== this.layout.accessTo(path)) this.layout.set({ path, isFolder, access });
        else if (isFolder && name !== '.git') folders.push(path);
      }
    }
  }

  /** The access that the rules give to the path under all of its names, and at most `most`. */
  private accessByRules(names: string[], isFolder: boolean, most: ZoneAccess): ZoneAccess {
    if (most === 'none') return most;
    const subjects = [...new Set(names)].map((name) => (isFolder ? anyFileIn(name) : name));
    const hidden = (path: string) =>
      this.unreadable(path) && this.policy.verdictOnPath('read', path).verdict !== 'allow';
    if (subjects.some(hidden)) return 'none';
    return most === 'write' && !subjects.some((path) => this.isLocked(path)) ? 'write' : 'read';
  }

  private isLocked(path: string): boolean {
    if (!this.unwritable(path)) return false;
    const { verdict, needsPerson } = this.policy.verdictOnPath('edit', path);
    return verdict === 'deny' || needsPerson === true;
  }
}
