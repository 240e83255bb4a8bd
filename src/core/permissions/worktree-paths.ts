import type { Disk } from '../base/disk';
import { isInside, pathsOf, shownPath } from '../base/paths';
import { type Workspace, worktreesFolder } from '../base/workspace';

export const OTHER_WORKTREE_REASON = "It is in another session's worktree.";

function moved(path: string, from: string, to: string, { platform }: Workspace): string | undefined {
  if (!isInside(path, from, platform)) return undefined;
  return pathsOf(platform).join(to, shownPath(path, { root: from, platform }));
}

/** For a path in the session's worktree or in its project, the same path on both sides. */
export function twinsOf(path: string, workspace: Workspace): { inWorktree: string; inProject: string } | undefined {
  const { worktree } = workspace;
  if (!worktree) return undefined;
  const { root, project, folder, top } = worktree;
  const inProject = moved(path, folder, top, workspace);
  if (inProject) return { inWorktree: path, inProject };
  const inWorktree = moved(path, top, folder, workspace) ?? moved(path, project, root, workspace);
  return inWorktree === undefined ? undefined : { inWorktree, inProject: path };
}

/** Whether the path is one of the user's own, which a session in a worktree is there to leave alone. */
export const isInProject = (path: string, workspace: Workspace) => twinsOf(path, workspace)?.inProject === path;

/** The sandbox's patterns, for both the worktree and the project. */
export function withTwinPatterns(patterns: string[], workspace: Workspace): string[] {
  return patterns.flatMap((pattern) => [pattern, ...Object.values(twinsOf(pattern, workspace) ?? {})]);
}

/** Another session's worktree has copies of files that the rules of its project may deny. */
export function isInOtherWorktree(path: string, { workspace, disk }: { workspace: Workspace; disk: Disk }): boolean {
  const { roots, repository, platform } = workspace;
  if (!path.includes('-worktrees')) return false;
  const holds = (folder: string) =>
    [folder, disk.realPath(folder) ?? folder].some((each) => isInside(path, each, platform));
  const all = worktreesFolder(workspace);
  const own = [...roots, repository?.top ?? ''].filter((folder) => folder.includes('-worktrees'));
  return holds(all) && !own.some(holds);
}
