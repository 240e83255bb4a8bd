import { describe, expect, test } from 'vitest';
import { globMatcher } from '../../../src/core/files/glob-pattern';
import { locateRipgrep, ripgrepSearch } from '../../../src/node/ripgrep';
import { project } from './project';

test.each<[string, string[], string[]]>([
  ['*.ts', ['a.ts', 'x/y/.a.ts'], ['a.tsx', 'a.ts/b']],
  ['./*.ts', ['a.ts'], ['x/a.ts']],
  ['src/**/*.{ts,js}', ['src/a.ts', 'src/x/y/a.js'], ['x/src/a.ts', 'src/a.css']],
  ['src/', ['src/x/a'], ['srcs/a']],
  ['{src/**,*.md}', ['src/x/a', 'a.md'], ['lib/a']],
  ['a?[0-9][!x]', ['ab1y'], ['ab1x', 'a/1y']],
  ['app/(shop)/[id]/[post-slug].tsx', ['app/(shop)/[id]/[post-slug].tsx'], ['app/shop/[id]/p.tsx']],
  ['!*.md', ['a.ts'], ['x/a.md']],
])('the glob %s', (glob, matching, others) => {
  expect([...matching, ...others].filter(globMatcher(glob))).toEqual(matching);
});

const TREE = {
  '.gitignore': 'dist/\n*.gen.ts\n',
  '.env': 'needle=secret',
  '.config/a.ts': 'needle',
  'dist/a.ts': 'needle',
  'src/a b.ts': 'x\r\nneedle\r\n',
  'src/a.gen.ts': 'needle',
  'src/a.md': '-needle',
  'src/blob.bin': 'needle\0\0\0',
};

describe.each([
  ['outside a repository', {}],
  ['in a repository', { '.git/a.ts': 'needle', '../.gitignore': '*.ts' }],
])('%s', (_, more) => {
  test.each([
    ['glob', { pattern: '**/*.ts' }, '.config/a.ts\nsrc/a b.ts'],
    ['glob', { pattern: '*.ts', path: 'src' }, 'src/a b.ts'],
    ['glob', { pattern: '*.ts', path: 'dist' }, 'dist/a.ts'],
    ['glob', { pattern: '.*' }, '.gitignore\n(1 left out by the read rules.)'],
    ['grep', { pattern: 'needle' }, '.config/a.ts\n1|needle\n\nsrc/a b.ts\n2|needle\n\nsrc/a.md\n1|-needle'],
    ['grep', { pattern: 'needle$', include: 'src/*.ts' }, 'src/a b.ts\n2|needle'],
    ['grep', { pattern: '-needle', include: '*.md, *.txt' }, 'src/a.md\n1|-needle'],
    ['grep', { pattern: '(?<=-)needle' }, 'src/a.md\n1|-needle'],
    ['grep', { pattern: '(?i)NEEDLE', path: 'src/a.gen.ts' }, 'src/a.gen.ts\n1|needle'],
  ])('%s %j', async (tool, input, output) => {
    expect((await project({ ...TREE, ...more }).call(tool, input)).output).toBe(output);
  });
});

test('grep does not betray whether a guarded file matches', async () => {
  const { call } = project(TREE);
  const miss = await call('grep', { pattern: '=public' });
  expect(await call('grep', { pattern: '=secret' })).toEqual(miss);
  expect(await call('grep', { pattern: '=secret', path: '.env' })).toEqual(miss);
  expect(await call('grep', { pattern: 'x', include: '*.absent' })).toEqual(miss);
});

test('every folder of the workspace is searched once', async () => {
  const { call, path } = project({ 'in/a': 'x', '../project-api/b': 'x' }, { otherRoots: ['../project-api', 'in'] });
  expect((await call('glob', { pattern: '*' })).output).toBe(`${path('../project-api/b')}\nin/a`);
});

test('a pattern that leaves the workspace needs the place', async () => {
  const { prepare, run, outside } = project({ '../outside/a.conf': '', '../outside/deep/b.conf': '' });
  const action = await prepare('glob', { pattern: '../outside/*.conf' });
  expect(action.needs).toContainEqual({ kind: 'place', path: outside });
  expect((await run(action)).output).toBe(`${outside}/a.conf`);
});

test('results are bounded', async () => {
  const { output } = await project({ f: `x${'😀'.repeat(1000)}\n`.repeat(500) }).call('grep', { pattern: 'x' });
  expect(output).toMatch(/\n100\|x[^\n]+\n\(Stopped at 100; there are more/);
  expect([output.length < 40_000, output.isWellFormed()]).toEqual([true, true]);
});

test.each([
  ['grep', { pattern: 'f(' }, /Correct the pattern/],
  ['grep', { pattern: 'a\\nb' }, /Correct the pattern/],
  ['grep', { pattern: 'a', path: 'absent' }, /absent does not exist/],
  ['glob', { pattern: '*.{ts' }, /not a valid glob/],
])('%s explains what is wrong with %j', async (tool, input, message) => {
  expect(await project(TREE).call(tool, input)).toEqual({ failed: true, output: expect.stringMatching(message) });
});

test('Stop ends a search that hangs', async () => {
  const { path, exists } = project({ rg: '#!/bin/sh\ntouch "$0.started"\nexec sleep 60\n' });
  const stop = new AbortController();
  const { call } = project({}, { search: ripgrepSearch(() => path('rg')) });
  const result = call('grep', { pattern: 'x' }, { signal: stop.signal });
  await expect.poll(() => exists('rg.started'), { timeout: 20_000 }).toBe(true);
  stop.abort(new Error('Stopped.'));
  await expect(result).rejects.toThrow('Stopped.');
});

test('ripgrep is taken from the setting, then the editor, then PATH', async () => {
  const inEditor = `code/node_modules.asar.unpacked/@vscode/ripgrep-universal/bin/${process.platform}-${process.arch}/rg`;
  const { path, call } = project(
    { mine: '', 'bin/rg': '', [inEditor]: '' },
    { search: ripgrepSearch(() => undefined) },
  );
  const env = { PATH: path('bin') };
  expect(locateRipgrep({ setting: path('mine'), appRoot: path('code'), env })).toBe(path('mine'));
  expect(locateRipgrep({ setting: path('gone'), appRoot: path('code'), env })).toBe(path(inEditor));
  expect(locateRipgrep({ appRoot: path('gone'), env })).toBe(path('bin/rg'));
  expect(locateRipgrep({ env })).toMatch(/node_modules.@vscode.ripgrep/);
  expect((await call('glob', { pattern: '*' })).output).toMatch(/ripgrep was not found/);
});
