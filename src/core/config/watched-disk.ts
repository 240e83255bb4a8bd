import type { Disk, FileInfo } from '../disk';

/** Remembers what was looked at, to tell cheaply whether looking again would give anything else. */
export function watchedDisk(disk: Disk): Disk & { changed(): boolean } {
  const seen = new Map<string, { listed: boolean; stamp: string | undefined }>();
  // A folder's version changes with each file made in it, which only matters where it was listed.
  const stampOf = (info: FileInfo | undefined, listed: boolean) =>
    info?.kind === 'folder' && !listed ? 'folder' : info?.version;

  function look(path: string, listed: boolean): FileInfo | undefined {
    const info = disk.info(path);
    const before = seen.get(path);
    if (!before || (listed && !before.listed)) seen.set(path, { listed, stamp: stampOf(info, listed) });
    return info;
  }

  return {
    ...disk,
    info: (path) => look(path, false),
    list: (folder) => (look(folder, true)?.kind === 'folder' ? disk.list(folder) : []),
    changed() {
      for (const [path, { listed, stamp }] of seen) if (stampOf(disk.info(path), listed) !== stamp) return true;
      return false;
    },
  };
}
