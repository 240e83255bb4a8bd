import { existsSync, renameSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { scenario } from '../../support/scenario';
import { bash } from '../../support/scripted-model';
import { LINES, pictureOf, takeBack } from '../../support/undo/undo';

const EDIT = "sed -i 's/line 5\\./agent/'";

test('a workspace folder that is gone is not made again, and the turn waits for it', async () => {
  const s = await scenario({ files: { 'a.txt': LINES, 'b.txt': 'b' } });
  const before = pictureOf(s.root);
  await s.run([bash(`${EDIT} a.txt; rm b.txt`)]);
  renameSync(s.root, `${s.root}-new`);
  await expect(takeBack(s.session)).rejects.toThrow(/is gone.*put it back/);
  expect(existsSync(s.root)).toBe(false);
  renameSync(`${s.root}-new`, s.root);
  await takeBack(s.session);
  expect(pictureOf(s.root)).toEqual(before);
});

test.each([
  ['git commit -qam work && git checkout -q other', 'git checkout -q main', 'it is already as before'],
  ['git mv a.txt b.txt', 'git mv b.txt a.txt', 'it is missing'],
])('a change that is away after %s is named, and undone once it is back', async (away, back, reason) => {
  const s = await scenario({ files: { 'a.txt': LINES } });
  s.shell('git init -qb main && git add -A && git commit -qm first && git branch other');
  await s.run([bash(`${EDIT} a.txt`)]);
  s.shell(away);
  const commands = await s.session.undoCommands();
  expect(await commands.preview({ kind: 'turn' })).toMatchObject({ absent: [{ path: s.path('a.txt'), reason }] });
  await takeBack(s.session);
  expect(await takeBack(s.session)).toBeUndefined();
  s.shell(back);
  await takeBack(s.session);
  expect(s.text('a.txt')).toBe(LINES);
  await takeBack(s.session, { redo: true });
  expect(s.text('a.txt')).toContain('agent');
});

describe('a renamed file that the user has edited', () => {
  const files = { 'src/a.txt': LINES, 'src/b.txt': 'one\ntwo\n' };

  test('moves back with those edits, and forth on redo', async () => {
    const s = await scenario({ files });
    await s.run([bash(`mv src lib; ${EDIT} lib/a.txt`)]);
    s.shell('echo mine >> lib/a.txt; echo mine >> lib/b.txt');
    const edited = pictureOf(s.root);
    expect((await takeBack(s.session)).conflicts).toEqual({});
    expect([s.text('src/a.txt'), s.text('src/b.txt'), s.exists('lib')]).toEqual([
      `${LINES}mine\n`,
      'one\ntwo\nmine\n',
      false,
    ]);
    await takeBack(s.session, { redo: true });
    expect(pictureOf(s.root)).toEqual(edited);
  });

  test('has both names, and says so, where the edits cannot be merged', async () => {
    const s = await scenario({ files });
    await s.run([bash(`mv src/a.txt c.txt; ${EDIT} c.txt`)]);
    s.shell('sed -i s/agent/mine/ c.txt');
    expect((await takeBack(s.session)).conflicts).toEqual({
      'c.txt': expect.stringContaining('old name, a.txt, comes back'),
    });
    expect([s.text('src/a.txt'), s.text('c.txt')]).toEqual([LINES, LINES.replace('line 5.', 'mine')]);
  });
});

test.each([
  ['\n', '\r\n'],
  ['\r\n', '\n'],
])('line endings converted from %j to %j are no conflict', async (from, to) => {
  const s = await scenario({ files: { 'a.txt': LINES.replaceAll('\n', from) } });
  await s.run([bash(`${EDIT} a.txt; head -2 a.txt > made.txt`)]);
  s.write({
    'a.txt': `${s.text('a.txt').replaceAll(from, to)}mine${to}`,
    'made.txt': s.text('made.txt').replaceAll(from, to),
  });
  expect((await takeBack(s.session)).conflicts).toEqual({});
  expect([s.text('a.txt'), s.exists('made.txt')]).toEqual([`${LINES}mine\n`.replaceAll('\n', to), false]);
});
