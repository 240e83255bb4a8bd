import { lstat, readdir } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import { isInside } from '../core/base/paths';
import type { Workspace } from '../core/base/workspace';
import { IgnoreRules } from './undo/baseline/ignore-rules';

const statsOf = (path: string) => lstat(path).catch(() => undefined);

/** Whether one of the paths, or without them anything in the root, has changed since. Ignored files do not count. */
export async function changedSince(time: number, workspace: Workspace, paths?: readonly string[]): Promise<boolean> {
  const { root, platform } = workspace;
  const above = IgnoreRules.above(root, workspace);
  // File times have fractions of a millisecond, which `time` lacks.
  const isNewer = (modified = 0) => Math.floor(modified) > time;

  async function pathChanged(path: string): Promise<boolean> {
    const stats = await statsOf(path);
    let [folder, rules] = [root, above];
    for (const name of relative(root, path).split(sep)) {
      rules = rules.within(folder);
      folder = join(folder, name);
      if (name === '.git' || rules.ignores(folder, folder !== path || !stats?.isFile())) return false;
    }
    return isNewer((stats ?? (await statsOf(dirname(path))))?.mtimeMs);
  }

  /** A folder's own time tells of files that were deleted or renamed in it. */
  async function treeChanged(path: string, outer: IgnoreRules): Promise<boolean> {
    const stats = await statsOf(path);
    if (isNewer(stats?.mtimeMs)) return true;
    if (!stats?.isDirectory()) return false;
    const rules = outer.within(path);
    for (const entry of await readdir(path, { withFileTypes: true }).catch(() => [])) {
      const inner = join(path, entry.name);
      if (entry.name === '.git' || rules.ignores(inner, entry.isDirectory())) continue;
      if (await treeChanged(inner, rules)) return true;
    }
    return false;
  }

  if (!paths) return treeChanged(join(root, sep), above);
  for (const path of paths)
    if (path !== root && isInside(path, root, platform) && (await pathChanged(path))) return true;
  return false;
}
