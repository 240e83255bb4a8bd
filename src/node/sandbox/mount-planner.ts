import { mkdirSync, readlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { cached } from '../../core/base/collections';
import type { SandboxConfig } from '../../core/base/config';
import type { Disk } from '../../core/base/disk';
import { quietly } from '../../core/base/errors';
import { outputFolder, type Workspace, worktreesFolder } from '../../core/base/workspace';
import type { Policy } from '../../core/permissions/decision';
import { anyFileIn, Candidates, matcherOf } from './candidates';
import { type GitSurvey, GitSurveyor } from './git/survey';
import { isBelow, isStricter, Layout, type Zone, type ZoneAccess } from './layout';
import { entryAt } from './move-aside';

type DeniedPaths = ReturnType<Policy['deniedPaths']>;

const MOST_ZONES = 1000;
/** How many entries of a restricted folder are checked for a later `allow` rule. The rest stay restricted. */
const MOST_ENTRIES_CHECKED = 300;

/** A command could replace a folder that lies in a writable one with a link to anywhere, so only the outer one counts. */
function outermost(folders: readonly string[], others: readonly string[]): string[] {
  return folders.filter((inner) => ![...folders, ...others].some((outer) => outer !== inner && isBelow(inner, outer)));
}

export const extraFolders = ({ writablePaths }: SandboxConfig, { roots }: Workspace): string[] =>
  outermost(writablePaths, roots);

/** What a command may do, and what the disk held when that was decided. */
export interface SandboxPlan {
  layout: Layout;
  /** The paths that a rule or a protection may cover and that exist. Each has its target if it is a link. */
  names: Map<string, string>;
  git: GitSurvey;
  /** The config files and hooks that git uses from outside its folders. */
  gitPaths: string[];
}

/** Turns an agent's rules into a layout of the disk as it is now. */
export class MountPlanner {
  /** Cached by patterns, so that agents that alternate each keep their folder listings. */
  private readonly searches = new Map<string, Candidates>();
  private readonly surveyor: GitSurveyor;

  constructor(
    private readonly workspace: Workspace,
    private readonly disk: Disk,
  ) {
    this.surveyor = new GitSurveyor(workspace);
  }

  /**
   * A job gets read-only git folders. Linux drops a file's read-only mount when the file is replaced from outside, as
   * git's config often is, and a job could make use of that for hours.
   */
  async plan(policy: Policy, config: SandboxConfig, { isJob = false } = {}): Promise<SandboxPlan> {
    const { workspace, disk } = this;
    const denied = policy.deniedPaths();
    const roots = workspace.roots.flatMap((root) => disk.realPath(root) ?? []);
    const extra = extraFolders(config, workspace);
    for (const folder of extra) if (!entryAt(folder)) quietly(() => mkdirSync(folder, { recursive: true }));
    const { found, git } = await this.look(denied);
    const gitPaths = await this.surveyor.pathsInUse(git);
    const isDenied = (folder: string) =>
      (['edit', 'read'] as const).some((name) => policy.verdictOnPath(name, anyFileIn(folder)).verdict === 'deny');
    const tops = [...git.own, ...git.markers.filter((marker) => git.folders.has(marker))];
    const writableGit = new Set(policy.readOnly || isJob ? [] : [...new Set(tops)].filter((top) => !isDenied(top)));
    const outerGit = git.own.filter((folder) => writableGit.has(folder));
    const outside = [...extra, ...outerGit].flatMap((path) => this.zoneAt(path, 'write'));
    const worktrees = this.zoneAt(worktreesFolder(workspace), 'none');
    const ownWorktree = this.zoneAt(workspace.repository?.top ?? workspace.root, 'read').filter(({ path }) =>
      worktrees.some((all) => isBelow(path, all.path)),
    );
    const open = new Layout([
      ...worktrees,
      ...ownWorktree,
      ...outside.filter(({ path }) => !roots.some((root) => isBelow(path, root))),
      ...(policy.readOnly
        ? roots.flatMap((root) => this.zoneAt(root, 'read'))
        : outermost(workspace.roots, extra).flatMap((root) => this.zoneAt(root, 'write'))),
      ...this.zoneAt(workspace.store, 'none'),
    ]);
    const plan = new MountPlan(policy, denied, open, disk);
    const { layout } = plan;
    const names = namesOf([...found, ...gitPaths]);
    // A wildcard outside the workspace lists what lies near it, such as parts of a linked worktree's git folder.
    const isGitsOwn = (path: string) => outerGit.some((folder) => isBelow(path, folder)) && !isDenied(path);
    for (const path of [...workspace.roots, ...extra, ...found.filter((name) => names.has(name) && !isGitsOwn(name))])
      if (!writableGit.has(disk.realPath(path) ?? path)) plan.restrict(path);
    const gitFiles = git.markers.filter((marker) => entryAt(marker)?.isFile());
    const workTrees = [...roots, disk.realPath(workspace.repository?.top ?? workspace.root) ?? workspace.root];
    for (const path of [...git.controls, ...gitFiles, ...gitPaths, ...stateOfOtherWorkTrees(git, workTrees)])
      for (const zone of this.zoneAt(path, 'read')) layout.tighten(zone);
    for (const zone of this.zoneAt(outputFolder(workspace), 'read')) layout.set(zone);
    if (layout.zones.length <= MOST_ZONES) return { layout, names, git, gitPaths };
    throw new Error(`the rules restrict more than ${MOST_ZONES} separate paths. Name whole folders in them instead.`);
  }

  /** The paths that the rules may cover, outer ones first, and the repositories. */
  async look({ unreadable, unwritable }: DeniedPaths): Promise<{ found: string[]; git: GitSurvey }> {
    const found = await this.searchFor([...unreadable, ...unwritable, '*/HEAD']).find();
    return { found, git: await this.surveyor.survey(found) };
  }

  close(): void {
    for (const search of this.searches.values()) search.close();
    this.searches.clear();
  }

  private searchFor(patterns: string[]): Candidates {
    const key = patterns.join('\0');
    if (this.searches.size > 4 && !this.searches.has(key)) this.close();
    return cached(this.searches, key, () => new Candidates(patterns, this.workspace));
  }

  private zoneAt(given: string, access: ZoneAccess): Zone[] {
    const path = this.disk.realPath(given);
    return path ? [{ path, access, isFolder: this.disk.info(path)?.kind === 'folder' }] : [];
  }
}

/** A linked worktree shares its git folder with the user's other work trees, whose branch and staging are not its own. */
function stateOfOtherWorkTrees({ folders, own, targets }: GitSurvey, workTrees: string[]): string[] {
  const isOurs = (marker: string) => workTrees.some((top) => isBelow(marker, top));
  const inUse = new Set([...targets].flatMap(([marker, target]) => (isOurs(marker) ? [target] : [])));
  const others = [...folders].filter((folder) => !inUse.has(folder) && own.some((top) => isBelow(folder, top)));
  const shared = others.filter((folder) => own.includes(folder) || basename(dirname(folder)) === 'worktrees');
  return shared.flatMap((folder) => [join(folder, 'HEAD'), join(folder, 'index')]);
}

export function namesOf(paths: readonly string[]): Map<string, string> {
  const names = new Map<string, string>();
  for (const path of paths) {
    const entry = entryAt(path);
    if (entry) names.set(path, (entry.isSymbolicLink() && quietly(() => readlinkSync(path))) || '');
  }
  return names;
}

class MountPlan {
  readonly layout: Layout;
  private readonly unreadable: (path: string) => boolean;
  private readonly unwritable: (path: string) => boolean;

  /** `open` is the layout before the agent's rules are applied. */
  constructor(
    private readonly policy: Policy,
    denied: DeniedPaths,
    private readonly open: Layout,
    private readonly disk: Disk,
  ) {
    this.layout = new Layout(open.zones);
    this.unreadable = matcherOf(denied.unreadable);
    this.unwritable = matcherOf(denied.unwritable);
  }

  /** Never widens access, so that a link which a command creates under a restricted name exposes nothing. */
  restrict(given: string): void {
    const info = this.disk.info(given);
    const path = info && this.disk.realPath(given);
    if (!path || path === '/') return;
    const isFolder = info.kind === 'folder';
    const before = this.layout.accessTo(path);
    const access = this.accessByRules([given, path], isFolder, before);
    if (!isStricter(access, before)) return;
    this.layout.set({ path, isFolder, access });
    if (isFolder && basename(path) !== '.git') this.openExceptions(path);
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
