import { showInvisibles } from '../../protocol/explain';
import type { Disk } from '../base/disk';
import { absolutePath, pathsOf, shownPath } from '../base/paths';
import type { Workspace } from '../base/workspace';
import type { RequiredPermission } from '../permissions/decision';
import { type Action, withNote } from '../tool-api/tool';
import { plainPunctuation } from './match/loose';

const appearanceOf = (name: string) => plainPunctuation(name.normalize());

/**
 * For a path that does not exist: the one that differs from it only in Unicode form, kind of space or typographic
 * punctuation. A model cannot see these, as in the narrow space in the name of a macOS screenshot.
 */
function lookAlikeOf(given: string, workspace: Workspace, disk: Disk): string | undefined {
  const { basename, dirname, join } = pathsOf(workspace.platform);
  const exists = (path: string) => disk.info(path) !== undefined || disk.linkTarget(path) !== undefined;
  const find = (path: string): string[] => {
    if (exists(path)) return [path];
    if (dirname(path) === path) return [];
    const wanted = appearanceOf(basename(path));
    return find(dirname(path)).flatMap((folder) =>
      disk.list(folder).flatMap(({ name }) => (appearanceOf(name) === wanted ? [join(folder, name)] : [])),
    );
  };
  const path = absolutePath(given, workspace);
  const [found, other] = find(path);
  return found === path || other ? undefined : found;
}

/** Prepares an action on the look-alike of each path that has one. The rules judge both spellings. */
export async function onLookAlikes(
  name: 'read' | 'edit',
  paths: readonly string[],
  { workspace, disk }: { workspace: Workspace; disk: Disk },
  prepare: (actual: (given: string) => string) => Action | Promise<Action>,
): Promise<Action> {
  const actual = new Map(paths.map((given) => [given, lookAlikeOf(given, workspace, disk)]));
  const action = await prepare((given) => actual.get(given) ?? given);
  const found = [...actual].flatMap(([given, path]) => (path ? [{ given, path }] : []));
  const needs = found.map(({ given }): RequiredPermission => ({ kind: 'path', name, path: given }));
  const notes = found.map(
    ({ path }) =>
      `(The name only looks like yours: it is ${showInvisibles(shownPath(path, workspace))}. In a command, match it with a wildcard.)`,
  );
  return withNote({ ...action, needs: [...action.needs, ...needs] }, notes.join('\n'));
}
