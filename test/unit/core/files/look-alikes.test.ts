import { expect, test } from 'vitest';
import { project } from './project';

test.each([
  ['Shot 9.15\u202fAM.txt', 'Shot 9.15 AM.txt'],
  ['cafe\u0301/menu.txt', 'caf\u00e9/menu.txt'],
  ['caf\u00e9.txt', 'cafe\u0301.txt'],
  ['Ann\u2019s\u00a0notes.txt', "Ann's notes.txt"],
])('%j is read and changed under the name %j, and no twin is made', async (stored, typed) => {
  const { read, edit, patch, overwrite, text, exists } = project({ [stored]: 'one\n' });
  expect((await read(typed)).output).toMatch(/1\|one.*only looks like yours/s);
  await edit(typed, 'one', 'two');
  await patch(`*** Update File: ${typed}`, '-two', '+three');
  expect(text(stored)).toBe('three\n');
  await overwrite(typed, 'four\n');
  expect([text(stored), exists(typed)]).toEqual(['four\n', false]);
});

test('the rules judge both spellings', async () => {
  const { prepare, path } = project({ 'a\u202fb': '' });
  const { needs } = await prepare('read', { filePath: 'a b' });
  expect(needs.map((need) => need.path)).toEqual([path('a\u202fb'), 'a b']);
});

test('the exact name wins, and two look-alikes are not chosen between', async () => {
  const { read } = project({ 'a b': 'plain', 'a\u202fb': 'narrow', 'c\u202fd': '', 'c\u00a0d': '' });
  expect((await read('a b')).output).not.toMatch(/narrow|looks like/);
  expect((await read('c d')).output).toMatch(/does not exist/);
});
