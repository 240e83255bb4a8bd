import type { Disk } from '../disk';
import { absolutePath, comparablePath, isInside, pathsOf, resolvedPath, shownPath } from '../paths';
import type { Workspace } from '../workspace';
import type { Entry, Test } from './rulebook';
import { fixedStart, type Matcher, wildcard } from './wildcard';

interface Machine {
  workspace: Workspace;
  disk: Disk;
}

/** One spelling of a file's place, as rules see it. */
export interface Location {
  absolute: string;
  /** The workspace folder that holds it. */
  root?: string;
  /** From `root`, with `/`. */
  relative?: string;
}

const realRoots = new WeakMap<readonly string[], { root: string; folder: string }[]>();

/** Each root under its own name and its real one, innermost first. */
function rootFolders({ workspace, disk }: Machine) {
  let folders = realRoots.get(workspace.roots);
  if (!folders) {
    folders = workspace.roots
      .flatMap((root) => [...new Set([root, disk.realPath(root) ?? root])].map((folder) => ({ root, folder })))
      .sort((a, b) => b.folder.length - a.folder.length);
    realRoots.set(workspace.roots, folders);
  }
  return folders;
}

export function locate(absolute: string, machine: Machine): Location {
  const { platform } = machine.workspace;
  const holder = rootFolders(machine).find(({ folder }) => isInside(absolute, folder, platform));
  if (!holder) return { absolute };
  return { absolute, root: holder.root, relative: shownPath(absolute, { root: holder.folder, platform }) };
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

interface Spellings {
  absolute: string;
  /** `./` and the relative path; absent outside the root. */
  inRoot?: string;
}

type PathMatcher = (path: Spellings) => boolean;

const compiled = new WeakMap<Entry, { workspace: Workspace; root: string; matches: PathMatcher }>();

/** `asFolder` asks about what is inside the location, so that `secrets/*` applies to `secrets` itself. */
export function pathTest(location: Location, machine: Machine, asFolder = false): Test {
  const { workspace } = machine;
  const root = location.root ?? workspace.root;
  const absolute = comparablePath(location.absolute, workspace.platform);
  const relative = location.relative && comparablePath(location.relative, workspace.platform);
  const inRoot = relative && (relative === '.' ? '.' : `./${relative}`);
  const itself = { absolute, inRoot };
  const inside = asFolder ? { absolute: absolute.replace(/\/?$/, '/'), inRoot: inRoot && `${inRoot}/` } : undefined;
  return (entry) => {
    if (entry.catchAll) return true;
    let known = compiled.get(entry);
    if (known?.workspace !== workspace || known.root !== root) {
      known = { workspace, root, matches: compile(entry, machine, root) };
      compiled.set(entry, known);
    }
    return known.matches(itself) || (inside !== undefined && known.matches(inside));
  };
}

function compile({ rule }: Entry, { workspace, disk }: Machine, root: string): PathMatcher {
  const allows = rule.action === 'allow';
  const matcher = (text: string): Matcher => wildcard(comparablePath(text, workspace.platform), { escapes: allows });
  const pattern = canonicalPattern(rule.pattern, workspace, root);
  if (pattern.startsWith('*')) {
    const matches = matcher(pattern);
    // Inside the root, the folders above it are no part of the path: `*/build/*` must not catch a whole project.
    return ({ absolute, inRoot }) => matches(inRoot === undefined ? absolute : inRoot.slice(1));
  }

  const isAbsolute = isAbsolutePattern(pattern);
  const anchored = pattern === '.' || pattern.startsWith('./') ? pattern : `./${pattern}`;
  const matches = matcher(isAbsolute ? pattern : anchored);
  const asWritten: PathMatcher = ({ absolute, inRoot }) =>
    isAbsolute ? matches(absolute) : inRoot !== undefined && matches(inRoot);
  // The agent can make links inside the workspace, so there an allow does not follow them.
  if (allows && !isAbsolute) return asWritten;

  const fixed = fixedStart(pattern);
  const named = fixed === pattern ? pattern : fixed.slice(0, fixed.lastIndexOf('/') + 1);
  const real = disk.realPath(absolutePath(named, workspace, root));
  if (real === undefined) return asWritten;
  const matchesReal = matcher(named === pattern ? real : `${real.replace(/\/$/, '')}/${pattern.slice(named.length)}`);
  return (path) => asWritten(path) || matchesReal(path.absolute);
}
