import { cached } from '../base/collections';
import type { ConfigSource } from '../base/config';
import type { Disk } from '../base/disk';
import type { Workspace } from '../base/workspace';
import { FolderConfig } from './folder-config';
import { type PendingChangeStore, PendingChanges } from './pending-changes';

/** The config as the command line sees it: it trusts the folder wholly, or with `projectConfig` off not at all. */
export function createConfigSource(options: {
  workspace: Workspace;
  disk: Disk;
  projectConfig: boolean;
  pendingStore?: PendingChangeStore;
}): ConfigSource {
  const { workspace, disk, projectConfig } = options;
  const pending = new PendingChanges(options.pendingStore);
  const folders = new Map<string, FolderConfig>();
  const open = (root: string) =>
    new FolderConfig({ workspace: { ...workspace, root }, disk, pending, layers: () => ({ projectConfig }) });
  return sourceOver(workspace, pending, (root) => cached(folders, root, () => open(root)));
}

export function sourceOver(
  workspace: Pick<Workspace, 'root' | 'roots'>,
  pending: PendingChanges,
  folderAt: (root: string) => FolderConfig,
): ConfigSource {
  const readAll = () => {
    for (const root of workspace.roots) folderAt(root).reading();
  };
  return {
    current: (root = workspace.root) => folderAt(root).current(),
    commandStarts() {
      // Config is read before and after the command, to tell which changes happened while it ran.
      readAll();
      let ends: (() => void) | undefined = pending.commandStarts();
      return () => {
        if (!ends) return;
        readAll();
        ends();
        ends = undefined;
      };
    },
  };
}
