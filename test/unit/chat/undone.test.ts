import { expect, test } from 'vitest';
import { historyOf, type LedgerRecord } from '../../../src/core/undo/history';
import { undoneTurns } from '../../../src/vscode/chat/undone';

const changes: LedgerRecord[] = ['/a', '/b'].map((path) => ({ type: 'change', turn: 't', time: 0, path }));
const step = (type: 'undo' | 'redo' | 'skip', ...ids: number[]): LedgerRecord => ({ type, turns: ['t'], changes: ids });

test.each([
  ['untouched', [], undefined],
  ['undone', [step('undo', 0, 1)], { canUndo: false, canRedo: true }],
  ['partly undone', [step('undo', 0)], { canUndo: true, canRedo: true }],
  ['redone', [step('undo', 0, 1), step('redo', 0, 1)], undefined],
  ['given up', [step('skip', 0, 1)], { canUndo: false, canRedo: false }],
])('a turn that is %s offers what applies', (_, steps, offered) => {
  expect(undoneTurns(historyOf([...changes, ...steps])).t).toEqual(offered);
});
