import type { History } from '../../core/undo/history';
import type { Undone } from '../../protocol/view';

/** What can still be done with each turn that an undo has touched. Any other turn can only be undone. */
export function undoneTurns({ turns }: History): Undone {
  const touched = turns.filter(({ changes }) => changes.some(({ state }) => state !== 'applied'));
  return Object.fromEntries(
    touched.map(({ id, changes }) => [
      id,
      {
        canUndo: changes.some(({ state, doubt }) => state === 'applied' && !doubt),
        canRedo: changes.some(({ state }) => state === 'undone'),
      },
    ]),
  );
}
