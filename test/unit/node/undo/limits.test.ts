import { existsSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { UNDO_LIMITS } from '../../../../src/core/undo/ledger/limits';
import { cleanUp } from '../../../../src/node/undo/clean-up';
import { ledgerFolder } from '../../../../src/node/undo/folders';
import { Ledger } from '../../../../src/node/undo/ledger';
import { many, project } from '../../../support/undo/tracked-project';

test('a turn without a command or a write stores nothing', async () => {
  const p = project({ 'a.txt': 'a' });
  expect(await p.turn('one')).toEqual({ changed: [], uncovered: {} });
  expect(existsSync(p.store)).toBe(false);
});

test('a folder with too many files is cut off and named, and the rest stays covered', async () => {
  const p = project({ 'a.txt': 'a', ...many('huge', 30), ...many('small', 3) }, { entries: 20 });
  const beyond = expect.stringMatching(/beyond the limits of the baseline \(20 files/);
  expect(await p.turn('one', 'rm a.txt huge/1 small/1')).toEqual({
    changed: ['a.txt', 'small/1'],
    uncovered: { huge: beyond, 'huge/1': beyond },
  });
  expect(await p.turn('two', 'rm small/2; cp -r huge copy')).toEqual({
    changed: ['small/2'],
    uncovered: { huge: beyond, copy: beyond },
  });
});

test('files beyond the size of the baseline are named when they change', async () => {
  const p = project({ 'a.txt': 'x'.repeat(60), 'deep/b.txt': 'x'.repeat(60) }, { baselineBytes: 100 });
  expect(await p.turn('one', 'rm a.txt deep/b.txt')).toEqual({
    changed: ['a.txt'],
    uncovered: { 'deep/b.txt': expect.stringMatching(/limits/) },
  });
});

test('a command does not wait beyond its limit for the baseline', async () => {
  const p = project({ ...many('.', 2000), 'deep/a.txt': 'a' }, { waitMs: -1 });
  const { changed, uncovered } = await p.turn('one', 'rm deep/a.txt');
  expect([changed, uncovered['deep/a.txt']]).toEqual([[], expect.stringMatching(/limits/)]);
});

test("one turn's snapshots are capped", async () => {
  const p = project({}, { turnBytes: 10 });
  const { changed, uncovered } = await p.turn('one', 'seq 20 > first', 'seq 30 > second');
  expect([changed, Object.keys(uncovered)]).toEqual([['first'], ['second']]);
});

test("without a watcher, a scan after each pause keeps the user's edits apart", async () => {
  const p = project({ 'f.txt': 'old\n', 'sub/g.txt': 'old\n' }, { watchedFolders: 0 });
  const userSaves = async () => {
    await setTimeout(50);
    p.shell('echo mine >> f.txt');
    await setTimeout(300);
  };
  const { changed } = await p.turn('one', 'rm sub/g.txt', userSaves, 'echo agent >> f.txt');
  expect(changed).toEqual(['f.txt', 'sub/g.txt']);
  const ledger = new Ledger(p.store, 'one');
  const before = ledger.history().turns[0]?.changes.at(-1)?.before;
  expect(String(before?.kind === 'file' && ledger.content(before.hash))).toBe('old\nmine\n');
});

test('a new ignore rule holds from the next turn on, and a dropped one too', async () => {
  const p = project({ 'out/a': 'a' });
  expect((await p.turn('one', 'echo out > .gitignore; echo b >> out/a')).changed).toEqual(['.gitignore', 'out/a']);
  expect((await p.turn('two', 'rm .gitignore; echo c >> out/a')).changed).toEqual(['.gitignore']);
  expect((await p.turn('three', 'echo d >> out/a')).changed).toEqual(['out/a']);
});

test('the baseline does not grow with the number of turns', async () => {
  const p = project({ 'kept.txt': 'kept' });
  for (let turn = 0; turn < 45; turn++) await p.turn('one', `echo ${turn} > ${turn}.txt`);
  expect(p.shell(`ls "${p.store}"/undo/baselines/*/*.pack`).trim().split('\n').length).toBeLessThan(35);
  expect((await p.turn('two', 'rm *.txt')).changed).toHaveLength(46);
});

test('clean-up removes what is old, then the least recently used down to the quota', async () => {
  const p = project({});
  for (const [session, days] of [
    ['ancient', 40],
    ['older', 3],
    ['newer', 2],
    ['latest', 1],
  ] as const) {
    new Ledger(p.store, session).snapshot({ kind: 'file', bytes: Buffer.alloc(1000) });
    const [folder, time] = [ledgerFolder(p.store, session), Date.now() / 1000 - days * 86_400];
    for (const name of ['', ...readdirSync(folder, { recursive: true, encoding: 'utf8' })])
      utimesSync(join(folder, name), time, time);
  }
  const left = () => readdirSync(ledgerFolder(p.store)).sort();
  await cleanUp(p.store, UNDO_LIMITS);
  expect(left()).toEqual(['latest', 'newer', 'older']);
  await cleanUp(p.store, { ...UNDO_LIMITS, quotaBytes: 2500 });
  expect(left()).toEqual(['latest', 'newer']);
  await cleanUp(p.store, { ...UNDO_LIMITS, quotaBytes: 500 });
  expect([left(), readdirSync(join(ledgerFolder(p.store, 'latest'), 'contents'))]).toEqual([['latest'], []]);
});

test('clean-up takes the versions that a file only passed through before any that an undo needs', async () => {
  const p = project({ 'small.txt': 'small\n', 'big.txt': 'x'.repeat(10_000) });
  await p.turn('one', 'echo more >> small.txt', ...Array.from({ length: 20 }, () => 'echo more >> big.txt'));
  await cleanUp(p.store, { ...UNDO_LIMITS, quotaBytes: 50_000 });
  expect(readdirSync(join(ledgerFolder(p.store, 'one'), 'contents')).length).toBeLessThan(8);
  await p.undo();
  expect([p.text('small.txt'), p.text('big.txt')]).toEqual(['small\n', 'x'.repeat(10_000)]);
});

test('a ledger of a newer format is refused, and a torn record is passed over', async () => {
  const p = project({ 'a.txt': 'a', 'b.txt': 'b' });
  const file = join(ledgerFolder(p.store, 'one'), 'ledger.jsonl');
  await p.turn('one', 'rm a.txt');
  p.shell(`printf '\\n{"type":"chan' >> "${file}"`);
  await p.turn('one', 'rm b.txt');
  expect(new Ledger(p.store, 'one').history().turns).toHaveLength(2);
  p.shell(`sed -i.old 's/"version":2/"version":3/' "${file}"`);
  expect(() => new Ledger(p.store, 'one').history()).toThrow('A newer Reins');
});
