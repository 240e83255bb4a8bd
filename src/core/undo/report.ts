import type { Direction } from './ledger/records';
import type { Applied, UndoStep } from './plan';

const MOST_NAMED = 40;

export type StepKind = 'remove' | 'recreate' | 'revert' | 'unsaved';

export function kindOf({ present, wanted, unsaved }: UndoStep): StepKind {
  if (unsaved) return 'unsaved';
  return !wanted ? 'remove' : present ? 'revert' : 'recreate';
}

export const isFolderStep = ({ present, wanted }: UndoStep) =>
  [present, wanted].every((item) => !item || item.kind === 'folder');

/** The steps to list for the user. A folder is listed only if no step lies inside it. */
export function stepsToShow(steps: readonly UndoStep[]): UndoStep[] {
  const parents = new Set(steps.map(({ path }) => path.replace(/[\\/][^\\/]*$/, '')));
  return [...new Map(steps.map((step) => [step.path, step])).values()]
    .filter((step) => !isFolderStep(step) || !parents.has(step.path))
    .sort((one, other) => one.path.localeCompare(other.path));
}

export const trashNotice = (trash: string) => `Copies of what commands had written are in ${trash}`;

/** A line for the transcript, and what the model is told so that it does not build on changes that are gone. */
export function notesFor(direction: Direction, { done, conflicts }: Applied, shown: (path: string) => string) {
  const names = (paths: string[]) => {
    const more = paths.length - MOST_NAMED;
    return paths.slice(0, MOST_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
  };
  const changed = names(stepsToShow(done).map((step) => shown(step.path) + (step.wanted ? '' : ' (removed)')));
  const left = names(conflicts.map(({ path }) => shown(path)));
  const files = left ? `${changed}. Left unchanged because of a conflict: ${left}.` : `${changed}.`;
  return direction === 'undo'
    ? { person: `Undid the changes to ${files}`, model: `The user undid the agent's changes to ${files}` }
    : { person: `Redid the changes to ${files}`, model: `The user redid the changes that were undone in ${files}` };
}
