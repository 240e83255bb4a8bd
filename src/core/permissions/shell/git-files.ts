import type { Disk } from '../../disk';
import { isInside, pathsOf, shownPath } from '../../paths';
import type { Workspace } from '../../workspace';
import type { Site } from './effects';

function textOf(file: string, disk: Disk, encoding: 'utf8' | 'latin1' = 'utf8'): string | undefined {
  try {
    return disk.info(file)?.kind === 'file' ? Buffer.from(disk.read(file)).toString(encoding) : undefined;
  } catch {
    return undefined;
  }
}

function repositoryAround(folder: string, workspace: Workspace, disk: Disk): string | undefined {
  const { dirname, join } = pathsOf(workspace.platform);
  if (disk.info(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryAround(dirname(folder), workspace, disk);
}

/** As much of a command's repository as the workspace holds. */
export function repositoryOf({ workspace, disk, folder }: Site): string | undefined {
  const top = folder === undefined ? undefined : repositoryAround(folder, workspace, disk);
  return top !== undefined && isInside(workspace.root, top, workspace.platform) ? workspace.root : top;
}

/** What an alias in the user's or the repository's git config stands for. Included files are not followed. */
export function aliasOf(name: string, { workspace, disk, folder }: Site): string | undefined {
  if (folder === undefined || !/^[\w-]+$/.test(name)) return undefined;
  const top = repositoryAround(folder, workspace, disk);
  const files = [
    `${workspace.configHome}/git/config`,
    `${workspace.home}/.gitconfig`,
    ...(top ? [`${top}/.git/config`] : []),
  ];
  const text = files.map((file) => textOf(file, disk)?.replace(/\\\r?\n/g, '') ?? '').join('\n');
  const sections = text.split(/^\s*(?=\[)/m).filter((section) => /^\[alias\]/i.test(section));
  const value = [...sections.join('\n').matchAll(new RegExp(String.raw`(?:^|\])\s*${name}\s*=(.*)$`, 'gim'))].at(
    -1,
  )?.[1];
  return value?.replace(/\\(.)|"/g, (_, escaped = '') => escaped).trim();
}

/** Whether git tracks a file, judged by the names in its index. Says yes where it cannot tell. */
export function isTracked(file: string, workspace: Workspace, disk: Disk): boolean {
  const top = repositoryAround(pathsOf(workspace.platform).dirname(file), workspace, disk);
  const index = top && textOf(`${top}/.git/index`, disk, 'latin1');
  // Version 4 abbreviates the names, and a split index keeps them elsewhere.
  if (!top || !index || index.charCodeAt(7) > 3 || index.includes('link\0')) return true;
  const name = shownPath(file, { root: top, platform: workspace.platform });
  return index.includes(`${Buffer.from(name).toString('latin1')}\0`);
}
