import { posix, win32 } from 'node:path';
import type { Disk } from './disk';
import type { Workspace } from './workspace';

type Places = Pick<Workspace, 'root' | 'home' | 'platform'>;

/** As many as Linux follows before it reports a loop. */
const MAX_LINKS = 40;

export const pathsOf = (platform: NodeJS.Platform) => (platform === 'win32' ? win32 : posix);

export const ignoresCase = (platform: NodeJS.Platform) => platform === 'win32' || platform === 'darwin';

/** The path that a tool acts on: `~`, `.` and `..` are worked out from the text alone, and no link is followed. */
export function absolutePath(given: string, workspace: Places, base: string = workspace.root): string {
  const path = pathsOf(workspace.platform).resolve(base, spelledOut(given, workspace));
  return workspace.platform === 'win32' ? path.replace(/^[a-z]:/, (drive) => drive.toUpperCase()) : path;
}

function spelledOut(given: string, { home, platform }: Places): string {
  if (platform !== 'win32') return given.replace(/^~(?=\/|$)/, () => home);
  return given
    .replace(/^~(?=[\\/]|$)/, () => home)
    .replace(/^\\\\\?\\(?=[a-z]:)/i, '')
    .replace(/^\/([a-z])(?:\/|$)/i, '$1:/');
}

/**
 * Where the system ends up when it opens the path: links are followed, dangling ones too, and a `..` that is still
 * in the path leaves the folder that a link led to. What does not exist yet keeps its name.
 */
export function resolvedPath(absolute: string, disk: Disk): string {
  const paths = absolute.startsWith('/') ? posix : win32;
  const stepsOf = (path: string) => path.slice(paths.parse(path).root.length).split(paths === posix ? '/' : /[\\/]/);
  const existing = disk.realPath(absolute);
  if (existing !== undefined) return existing;

  const steps = stepsOf(absolute).reverse();
  let reached = paths.parse(absolute).root;
  const missing: string[] = [];
  let links = 0;
  for (let step = steps.pop(); step !== undefined; step = steps.pop()) {
    if (step === '' || step === '.') continue;
    if (missing.length > 0) {
      if (step === '..') missing.pop();
      else missing.push(step);
      continue;
    }
    const next = paths.join(reached, step);
    const target = links < MAX_LINKS ? disk.linkTarget(next) : undefined;
    if (target !== undefined) {
      links++;
      steps.push(...stepsOf(target).reverse());
      if (paths.isAbsolute(target)) reached = paths.parse(target).root;
    } else if (step === '..' || disk.info(next)) reached = next;
    else missing.push(step);
  }
  // The part that exists takes the case in which it is stored.
  return paths.join(disk.realPath(reached) ?? reached, missing.join(paths.sep));
}

/** One spelling for all that name the same file on the platform, with `/` between the names. Only for comparing. */
export function comparablePath(path: string, platform: NodeJS.Platform): string {
  if (platform === 'darwin') return path.normalize('NFC').toLowerCase();
  if (platform !== 'win32') return path;
  // Windows drops trailing dots and spaces, and `name::$DATA` is the file itself.
  return path
    .replaceAll('\\', '/')
    .toLowerCase()
    .replace(/::\$data$/, '')
    .replace(/(?<=[^/. ])[. ]+(?=\/|$)/g, '');
}

/** True for the folder itself too. Compares whole names, so `web-api` is not inside `web`. */
export function isInside(path: string, folder: string, platform: NodeJS.Platform): boolean {
  const [inner, outer] = [comparablePath(path, platform), comparablePath(folder, platform)];
  return inner === outer || inner.startsWith(outer.endsWith('/') ? outer : `${outer}/`);
}

/** Relative, with `/`, inside the root; otherwise absolute. */
export function shownPath(absolute: string, { root, platform }: Pick<Workspace, 'root' | 'platform'>): string {
  if (!isInside(absolute, root, platform)) return absolute;
  const { sep } = pathsOf(platform);
  const names = (path: string) => path.split(platform === 'win32' ? /[\\/]/ : sep).filter(Boolean);
  return names(absolute).slice(names(root).length).join('/') || '.';
}
