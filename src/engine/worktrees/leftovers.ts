import { counted } from '../../core/base/strings';
import type { Inspection, Worktree } from '../../node/worktrees/worktree';

const MOST_IN_QUESTION = 10;

export function listed(names: readonly string[], most = 40): string {
  return names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');
}

/** Names a folder that holds many of the files once, so that a build's output cannot crowd out a single file. */
export function byFolder(names: readonly string[]): string[] {
  const groups = Map.groupBy(names, (name) => name.replace(/\/.*/s, '/'));
  return [...groups].flatMap(([folder, all]) => (all.length > 3 ? `${folder} (${all.length} files)` : all));
}

/** What a removal would take that neither an apply nor a branch carries, as phrases. */
export async function leftoversOf(worktree: Worktree, inspection: Inspection): Promise<string[]> {
  const { ignored, staged, looseCommits } = await worktree.leftovers(inspection);
  const isOpen = worktree.stored.isHeldByOthers();
  return [
    ignored.length > 0 && `ignored files that were written there: ${listed(byFolder(ignored), MOST_IN_QUESTION)}`,
    staged.length > 0 && `staged versions that were changed since: ${listed(staged, MOST_IN_QUESTION)}`,
    looseCommits > 0 && `${counted(looseCommits, 'commit')} on no branch`,
    isOpen && 'another session or window that is using it',
    !isOpen && inspection.parts.record.isPinned && 'been opened in a window, which may hold unsaved text',
  ].filter((phrase) => phrase !== false && phrase !== undefined);
}

export const unappliedWork = (names: readonly string[]) =>
  `work in ${counted(names.length, 'file')} that was not applied: ${listed(names, MOST_IN_QUESTION)}`;
