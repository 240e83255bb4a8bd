import type { Disk } from '../base/disk';
import { pathsOf } from '../base/paths';
import type { Workspace } from '../base/workspace';

/** The search runs before a turn's first request, so `**` must not walk a whole large tree. */
const MOST_FOLDERS = 2000;
const MOST_FILES = 100;

export function filesMatching(
  glob: string,
  { workspace, disk, warn }: { workspace: Workspace; disk: Disk; warn?(message: string): void },
): string[] {
  const paths = pathsOf(workspace.platform);
  const files = new Set<string>();
  let listed = 0;

  function visit(path: string, steps: string[]): void {
    const [step, ...rest] = steps;
    if (step === undefined) {
      if (disk.info(path)?.kind === 'file') files.add(path);
    } else if (!/[*?[{]/.test(step) || disk.info(paths.join(path, step))) {
      visit(paths.join(path, step), rest);
    } else if (listed++ < MOST_FOLDERS) {
      if (step === '**') visit(path, rest.length ? rest : ['*']);
      for (const { name, kind } of disk.list(path)) {
        if (step !== '**' && paths.matchesGlob(name, step)) visit(paths.join(path, name), rest);
        const descends = step === '**' && kind === 'folder' && !name.startsWith('.') && name !== 'node_modules';
        if (descends) visit(paths.join(path, name), steps);
      }
    }
  }

  const { root } = paths.parse(glob);
  visit(root, glob.slice(root.length).split(paths.sep));
  if (files.size > MOST_FILES || listed > MOST_FOLDERS) {
    warn?.(
      `Some instructions for ${glob} may be left out: a glob takes ${MOST_FILES} files from ${MOST_FOLDERS} folders at most.`,
    );
  }
  return [...files].sort().slice(0, MOST_FILES);
}
