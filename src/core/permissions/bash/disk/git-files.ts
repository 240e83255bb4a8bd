import type { Disk } from '../../../base/disk';
import { quietly } from '../../../base/errors';
import { absolutePath, isInside, pathsOf } from '../../../base/paths';
import type { Workspace } from '../../../base/workspace';
import type { Site } from '../effects';

export function bytesOf(file: string, disk: Disk): Buffer | undefined {
  return quietly(() => (disk.info(file)?.kind === 'file' ? Buffer.from(disk.read(file)) : undefined));
}

export const textOf = (file: string, disk: Disk) => bytesOf(file, disk)?.toString();

export function repositoryAround(folder: string, workspace: Workspace, disk: Disk): string | undefined {
  const { dirname, join } = pathsOf(workspace.platform);
  if (disk.info(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryAround(dirname(folder), workspace, disk);
}

/** The top of the command's repository, or the workspace root if the repository extends above it. */
export function repositoryOf({ workspace, disk, folder }: Site): string | undefined {
  const top = folder === undefined ? undefined : repositoryAround(folder, workspace, disk);
  if (folder === undefined || top === undefined) return undefined;
  const { roots, platform } = workspace;
  return roots.find((root) => isInside(root, top, platform) && isInside(folder, root, platform)) ?? top;
}

/** A linked worktree or a submodule has a `.git` file that names its own folder, which may name a shared one. */
export function gitFoldersOf(top: string, workspace: Workspace, disk: Disk): { own: string; shared: string } {
  const linked = /^gitdir:(.+)/.exec(textOf(`${top}/.git`, disk) ?? '')?.[1]?.trim();
  const own = absolutePath(linked ?? '.git', workspace, top);
  return { own, shared: absolutePath(textOf(`${own}/commondir`, disk)?.trim() ?? '.', workspace, own) };
}

const MAX_INCLUDE_DEPTH = 3;

/** The sections of a git config file, with those of the files that it includes under any condition. */
function sectionsOf(file: string, workspace: Workspace, disk: Disk, above: string[] = []): string[] {
  if (above.includes(file)) return [];
  const sections = (textOf(file, disk) ?? '').replace(/\\\r?\n/g, '').split(/^[ \t\ufeff]*(?=\[)/m);
  return sections.flatMap((section) => {
    if (!/^\[include/i.test(section) || above.length === MAX_INCLUDE_DEPTH) return [section];
    const folder = pathsOf(workspace.platform).dirname(file);
    return [...section.matchAll(/\bpath\s*=\s*"?([^"\r\n]+)/gi)].flatMap(([, path = '']) =>
      sectionsOf(absolutePath(path.trim(), workspace, folder), workspace, disk, [...above, file]),
    );
  });
}

/** What an alias in the user's or the repository's git config stands for. */
export function aliasOf(name: string, { workspace, disk, folder }: Site): string | undefined {
  if (folder === undefined || !/^[\w-]+$/.test(name)) return undefined;
  const top = repositoryAround(folder, workspace, disk);
  const git = top && gitFoldersOf(top, workspace, disk);
  const files = [
    `${workspace.configHome}/git/config`,
    `${workspace.home}/.gitconfig`,
    ...(git ? [`${git.shared}/config`, `${git.own}/config.worktree`] : []),
  ];
  const sections = files
    .flatMap((file) => sectionsOf(file, workspace, disk))
    .filter((section) => /^\[alias\]/i.test(section));
  const definition = new RegExp(String.raw`(?:^|\])[ \t]*${name}\s*=(.*)$`, 'gim');
  const value = [...sections.join('\n').matchAll(definition)].at(-1)?.[1];
  return value?.replace(/\\(.)|"/g, (_, escaped = '') => escaped).trim();
}
