import { chmodSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { globMatcher } from '../../../../src/core/files/read/glob-pattern';
import { locateRipgrep, ripgrepSearch } from '../../../../src/node/ripgrep';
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
    ['grep', { pattern: '-needle', glob: '*.md *.txt' }, 'src/a.md\n1|-needle'],
    ['grep', { pattern: '-needle', glob: '*.md|lib/*.txt' }, 'src/a.md\n1|-needle'],
    ['grep', { pattern: '-needle', glob: '*.{txt, md}' }, 'src/a.md\n1|-needle'],
    ['grep', { pattern: 'needle', path: 'src', include: 'src/*.md' }, 'src/a.md\n1|-needle'],
    ['grep', { pattern: 'needle', path: 'src/a.md', include: 'src/*.md' }, 'src/a.md\n1|-needle'],
    ['grep', { pattern: 'needle', path: 'src', include: '!src/*.ts' }, 'src/a.md\n1|-needle'],
    ['glob', { pattern: 'src/*.ts', path: './src/' }, 'src/a b.ts'],
    ['glob', { pattern: 'a b.ts' }, 'src/a b.ts'],
    ['glob', { pattern: '*.ts *.md !.config/**' }, 'src/a b.ts\nsrc/a.md'],
    ['grep', { pattern: '(?<=-)needle' }, 'src/a.md\n1|-needle'],
    ['grep', { pattern: '(?i)NEEDLE', path: 'src/a.gen.ts' }, 'src/a.gen.ts\n1|needle'],
  ])('%s %j', async (tool, input, output) => {
    expect((await project({ ...TREE, ...more }).call(tool, input)).output).toBe(output);
  });
});

test.each([
  ['grep', { pattern: 'needle', include: '*/*.md', path: 'src' }],
  ['glob', { pattern: '**/src/*.md', path: 'src' }],
])('%s %j finds nothing, and says that the glob is relative to path', async (tool, input) => {
  expect((await project(TREE).call(tool, input)).output).toMatch(/^No .*\n\(The glob is relative to path, src\.\)$/);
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
  expect(output).toMatch(/\n100\|x[^\n]+\n\(Showing 100 of 500 matching lines in 1 file\. Narrow/);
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

test.each([
  [{ context: 1 }, 'a\n1|1\n>2|hit\n3|3\n--\n5|5\n>6|hit\n\nb\n>1|hit'],
  [{ '-A': 1, path: 'a' }, 'a\n>2|hit\n3|3\n--\n>6|hit'],
  [{ output: 'files' }, 'a\nb'],
  [{ output: 'count' }, 'a: 2\nb: 1\nTotal: 3 matching lines in 2 files.'],
  [{ output: 'count', ignoreCase: true }, 'a: 2\nb: 1\nc: 1\nTotal: 4 matching lines in 3 files.'],
  [{ head_limit: 1, path: 'a' }, 'a\n2|hit\n(Showing 1 of 2 matching lines in 1 file. Narrow the search.)'],
])('grep with %j, where a guarded file matches too', async (more, output) => {
  const { call } = project({ a: '1\nhit\n3\n4\n5\nhit\n', b: 'hit', c: 'HIT', '.env': 'hit' });
  expect((await call('grep', { pattern: 'hit', ...more })).output).toBe(output);
});

test('a total that was not counted to the end says so', async () => {
  const { output } = await project({ f: 'x\n'.repeat(20_000) }).call('grep', { pattern: 'x' });
  expect(output).toMatch(/Showing 100 of at least \d+ matching lines/);
});

describe.each(['grep', 'glob'])('%s', (tool) => {
  async function searchWith(script: string) {
    const { path } = project({ rg: `#!/bin/sh\n${script}\n` });
    chmodSync(path('rg'), 0o755);
    return project({}, { search: ripgrepSearch(() => path('rg')) }).call(tool, { pattern: 'x' });
  }

  test.each([
    ['kill -SEGV $$', 'signal SIGSEGV'],
    ['echo "libpcre2.so: cannot open" >&2; exit 127', 'exit code 127: libpcre2.so'],
    ['echo "GLIBC_2.34 not found" >&2; exit 1', 'exit code 1: GLIBC'],
    ['echo "out of memory" >&2; exit 2', 'exit code 2: out of memory'],
  ])('fails where ripgrep does this: %s', async (script, cause) => {
    expect(await searchWith(script)).toEqual({ failed: true, output: expect.stringContaining(cause) });
  });

  test('says that something could not be read', async () => {
    expect((await searchWith('exit 2')).output).toContain('could not be read, and were not searched');
  });
});
