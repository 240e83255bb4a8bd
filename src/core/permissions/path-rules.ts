import { cached } from '../base/collections';
import type { Disk } from '../base/disk';
import { absolutePath, comparablePath, isInside, pathsOf, resolvedPath, shownPath } from '../base/paths';
import type { Workspace } from '../base/workspace';
import { globTest } from './imported-rules';
import type { CompiledRule, PathPattern, Test } from './rulebook';
import { fixedStart, needleOf, wildcard } from './wildcard';
import { twinsOf } from './worktree-paths';

interface Machine {
  workspace: Workspace;
  disk: Disk;
}

/** A path as rules see it. A file that is reached through a link has several. */
export interface Location {
  absolute: string;
  /** The workspace folder that holds it. */
  root?: string;
  /** From `root`, with `/`. */
  relative?: string;
}

const realRoots = new WeakMap<readonly string[], { root: string; folder: string }[]>();

/** Each workspace root under its given path and its real path, innermost first. */
function rootFolders({ workspace, disk }: Machine) {
  return cached(realRoots, workspace.roots, () =>
    workspace.roots
      .flatMap((root) => [...new Set([root, disk.realPath(root) ?? root])].map((folder) => ({ root, folder })))
      .sort((a, b) => b.folder.length - a.folder.length),
  );
}

export function locate(absolute: string, machine: Machine): Location {
  const { platform } = machine.workspace;
  const holder = rootFolders(machine).find(({ folder }) => isInside(absolute, folder, platform));
  if (!holder) return { absolute };
  return { absolute, root: holder.root, relative: shownPath(absolute, { root: holder.folder, platform }) };
}

/** For a session in a worktree: the path as the rules of the window's other folder that holds it see it. */
export function locateInNeighbour({ absolute }: Location, { workspace, disk }: Machine): Location | undefined {
  const { worktree, neighbours } = workspace;
  if (!worktree || !neighbours?.length) return undefined;
  const inWindow = { disk, workspace: { ...workspace, roots: [worktree.project, ...neighbours] } };
  const found = locate(twinsOf(absolute, workspace)?.inProject ?? absolute, inWindow);
  return found.root !== undefined && found.root !== worktree.project ? found : undefined;
}

/** The path as given, then each other place to which links take it. */
export function locationsOf(given: string, machine: Machine, base = machine.workspace.root): [Location, ...Location[]] {
  const { workspace, disk } = machine;
  const absolute = absolutePath(given, workspace, base);
  const others = new Set([resolvedPath(absolute, disk)]);
  if (workspace.platform !== 'win32' && /(^|\/)\.\.(\/|$)/.test(given)) {
    const spelled = given.replace(/^~(?=\/)/, () => workspace.home);
    others.add(resolvedPath(spelled.startsWith('/') ? spelled : `${base}/${spelled}`, disk));
  }
  others.delete(absolute);
  return [locate(absolute, machine), ...[...others].map((other) => locate(other, machine))];
}

export function childOf({ absolute, root, relative }: Location, name: string, { platform }: Workspace): Location {
  const { sep } = pathsOf(platform);
  const child = { absolute: absolute.endsWith(sep) ? absolute + name : absolute + sep + name };
  return relative === undefined ? child : { ...child, root, relative: relative === '.' ? name : `${relative}/${name}` };
}

/** A rule's pattern with `/`, and absolute unless it starts with `*` or stays inside the root. */
export function canonicalPattern(written: string, workspace: Workspace, root: string): string {
  const slashed = workspace.platform === 'win32' ? written.replaceAll('\\', '/') : written;
  const pattern = slashed.replace(/^\$HOME(?=\/|$)/, '~').replace(/\/$/, '/*');
  if (pattern.startsWith('*')) return pattern;
  const shown = shownPath(absolutePath(pattern, workspace, root), { root, platform: workspace.platform });
  // `/root/*.md` means what `*.md` does, but only inside the root.
  const anchored = shown.startsWith('*') ? `./${shown}` : shown;
  return workspace.platform === 'win32' ? anchored.replaceAll('\\', '/') : anchored;
}

export const isAbsolutePattern = (pattern: string) => /^(\/|[a-z]:\/)/i.test(pattern);

/** The patterns for a glob in which `**` between slashes stands for any number of folders, none included. */
export function withAndWithoutFolders(glob: string): string[] {
  const [first = '', ...rest] = glob.split(/(?<=^|\/)\*\*\//);
  // Each one doubles the patterns, so those after the fourth become a plain `*`, which matches no less.
  const choices = (index: number) => (index < 4 ? ['', '*/'] : ['*']);
  return rest.reduce(
    (starts, part, index) => starts.flatMap((start) => choices(index).map((folders) => start + folders + part)),
    [first],
  );
}

/** `asFolder` asks about what is inside the location, so that `secrets/*` applies to `secrets` itself. */
export function pathTest(location: Location, machine: Machine, asFolder = false): Test {
  const own = testAt(location, machine, asFolder);
  const twins = twinsOf(location.absolute, machine.workspace);
  if (!twins) return own;
  // A rule that names the project's file covers the worktree's copy. The other way round, it can only restrict.
  const isInWorktree = twins.inWorktree === location.absolute;
  const twin = isInWorktree ? { ...location, absolute: twins.inProject } : locate(twins.inWorktree, machine);
  const other = testAt(twin, machine, asFolder);
  return (entry) => own(entry) || ((isInWorktree || entry.rule.action !== 'allow') && other(entry));
}

function testAt(location: Location, machine: Machine, asFolder: boolean): Test {
  const { workspace } = machine;
  const root = location.root ?? workspace.root;
  const absolute = comparablePath(location.absolute, workspace.platform);
  const relative = location.relative && comparablePath(location.relative, workspace.platform);
  const inRoot = relative && (relative === '.' ? '.' : `./${relative}`);
  const itself = { absolute, inRoot };
  const inside = asFolder ? { absolute: absolute.replace(/\/?$/, '/'), inRoot: inRoot && `${inRoot}/` } : undefined;
  const haystack = `${absolute}/\n${inRoot}/`;
  return (entry) => {
    if (entry.catchAll) return true;
    if (entry.path?.root !== root || entry.path.home !== workspace.home) {
      entry.path = { root, home: workspace.home, ...compile(entry, machine, root) };
    }
    const { needle, matches } = entry.path;
    return haystack.includes(needle) && (matches(itself) || (inside !== undefined && matches(inside)));
  };
}

type Compiled = Pick<PathPattern, 'needle' | 'matches'>;

function compile({ rule }: CompiledRule, machine: Machine, root: string): Compiled {
  if (rule.scope?.kind === 'path') return { needle: '', matches: globTest(rule, rule.scope, machine, root) };
  const allows = rule.action === 'allow';
  const pattern = canonicalPattern(rule.pattern, machine.workspace, root);
  if (allows || !pattern.includes('/**/')) return compilePattern(pattern, allows, machine, root);
  const all = withAndWithoutFolders(pattern).map((variant) => compilePattern(variant, allows, machine, root));
  return { needle: '', matches: (path) => all.some(({ matches }) => matches(path)) };
}

function compilePattern(pattern: string, allows: boolean, { workspace, disk }: Machine, root: string): Compiled {
  const comparable = (text: string) => comparablePath(text, workspace.platform);
  const matcher = (text: string) => wildcard(comparable(text), { escapes: allows });
  const needle = needleOf(comparable(pattern));
  if (pattern.startsWith('*')) {
    const matches = matcher(pattern);
    // Inside the root, match only the relative path. Otherwise `*/build/*` would match a whole project under `build`.
    return { needle, matches: ({ absolute, inRoot }) => matches(inRoot === undefined ? absolute : inRoot.slice(1)) };
  }

  const isAbsolute = isAbsolutePattern(pattern);
  const matches = matcher(isAbsolute || pattern === '.' || pattern.startsWith('./') ? pattern : `./${pattern}`);
  const asWritten: PathPattern['matches'] = ({ absolute, inRoot }) =>
    isAbsolute ? matches(absolute) : inRoot !== undefined && matches(inRoot);
  const fixed = fixedStart(pattern);
  const named = fixed === pattern ? pattern : fixed.slice(0, fixed.lastIndexOf('/') + 1);
  const place = absolutePath(named, workspace, root);
  // The agent can make links inside the workspace, so there an allow does not follow them.
  const real = (allows && !isAbsolute) || !disk.info(place) ? place : (disk.realPath(place) ?? place);
  if (real === place) return { needle, matches: asWritten };
  const matchesReal = matcher(named === pattern ? real : `${real.replace(/\/$/, '')}/${pattern.slice(named.length)}`);
  return { needle: '', matches: (path) => asWritten(path) || matchesReal(path.absolute) };
}
