import { readdirSync, statSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ToolError } from '../../../../src/core/base/errors';
import { diffFile } from '../../../../src/core/files/edit/diff';
import { replacementsForHunks } from '../../../../src/core/files/match/hunks';
import { parsePatch } from '../../../../src/core/files/match/patch';
import { replaced } from '../../../../src/core/text/lines';
import { diskFiles } from '../../../../src/node/disk-files';
import { patchOf } from '../../../support/file-tools';
import { link } from '../../../support/scratch';
import { project, raw, spelled } from './project';

const RUNS = { seed: 7, numRuns: Number(process.env.REINS_RUNS ?? 1000) };
const TWINS = 'def a():\n  x\ndef b():\n  x\n';

test.each<[string, string | Uint8Array, string, string | Uint8Array]>([
  ['no final break', 'k\nm', '-k\n+K', 'K\nm'],
  ['one final break', 'k\nm\n', '-k\n+K', 'K\nm\n'],
  ['two final breaks', 'k\nm\n\n', '-m\n+M', 'k\nM\n\n'],
  ['the last line, with no break', 'k\nm', ' k\n-m\n+M\n+N', 'k\nM\nN'],
  ['a removed last line, with no break', 'k\nm', ' k\n-m', 'k'],
  ['a line after the last, with no break', 'k\r\nm', ' m\n+n', 'k\r\nm\r\nn'],
  ['lines with no context go to the end', 'k\n', '+n', 'k\nn\n'],
  ['an empty file', '', '+n', 'n\n'],
  ['mixed endings', 'p\r\nq\nr\r\n', ' p\n-q\n+Q\n r', 'p\r\nQ\nr\r\n'],
  ['a BOM', '\uFEFFa\n', '-a\n+b', '\uFEFFb\n'],
  ['Windows-1252', raw('caf\xe9\nx\n'), ' café\n-x\n+ü', raw('caf\xe9\n\xfc\n')],
  ['an anchor', TWINS, '@@ def b():\n-  x\n+  y', 'def a():\n  x\ndef b():\n  y\n'],
  ['an anchor above both twins', TWINS, '@@ def a\n-  x\n+  y', 'def a():\n  y\ndef b():\n  x\n'],
  ['an anchor that is also context', TWINS, '@@ def b():\n def b():\n+  w', 'def a():\n  x\ndef b():\n  w\n  x\n'],
  ['nested anchors', 'A\nf\nx\nB\nf\nx\n', '@@ B\n@@ f\n-x\n+y', 'A\nf\nx\nB\nf\ny\n'],
  ['lines straight after an anchor', 'a\nb\n', '@@ a\n+n', 'a\nn\nb\n'],
  ['the end-of-file mark', 'x\ny\nx\n', '-x\n+z\n*** End of File', 'x\ny\nz\n'],
  ['an earlier hunk tells twins apart', 'x\nm\nx\n', '@@\n-m\n+M\n@@\n-x\n+X', 'x\nM\nX\n'],
  ['hunks out of order', 'a\nb\nc\n', '@@\n-c\n+C\n\n@@\n-a\n+A', 'A\nb\nC\n'],
  ['a unified header', 'a\nb\n', '@@ -1,2 +1,2 @@\n a\n-b\n+c', 'a\nc\n'],
  ['a blank context line with no space', 'a\n\nb\n', ' a\n\n-b\n+c', 'a\n\nc\n'],
  ['loose context keeps its bytes', '“a”  \nb\n', ' "a"\n-b\n+c', '“a”  \nc\n'],
  ['another indent', '\t\ta\n\t\tb\n', ' a\n+\tn\n b', '\t\ta\n\t\t\tn\n\t\tb\n'],
  ['lines that look like marks', 'a\n', ' a\n+*** End Patch\n+@@', 'a\n*** End Patch\n@@\n'],
])('applies: %s', async (_, before, hunks, after) => {
  const { patch, bytes } = project({ f: before });
  expect((await patch('*** Update File: f', hunks)).output).toMatch(/^Edited f/);
  expect(spelled(bytes('f'))).toBe(spelled(after));
});

const FILES = { a: 'one\n', b: TWINS, 'run.sh': '#!/bin/sh\r\necho 1\r\n', soft: link('a') };
const FIRST = ['*** Update File: a', '-one', '+two', '*** Add File: new/dir/c', '+c'];

test.each([
  ['a miss', '*** Update File: b\n-  y\n+  z', /b: Hunk 1: its lines were not found/],
  ['twins', '*** Update File: b\n-  x\n+  z', /line 2 and at line 4/],
  ['part of a line', '*** Update File: b\n-def a\n+z', /not found/],
  ['a lost anchor', '*** Update File: b\n@@ def c():\n-  x', /no line reads/],
  ['hunks that overlap', '*** Update File: b\n@@\n-def a():\n@@\n-def a():\n+z', /same line/],
  ['a missing file', '*** Delete File: absent', /does not exist/],
  ['adding over a file that was not read', '*** Add File: b\n+x', /have not read it/],
  ['moving onto a file', '*** Update File: b\n*** Move to: run.sh', /already exists/],
  ['moving onto an added file', '*** Update File: b\n*** Move to: new/dir/c', /twice/],
  ['one file under two names', '*** Delete File: soft', /twice/],
  ['a line with no sign', '*** Update File: b\n@@\ndef a():', /Line 9 of the patch/],
  ['an update with no change', '*** Update File: b\n@@\n def a():', /no change/],
  ['a file below an added file', '*** Add File: new/dir/c/d\n+x', /part of its path is a file/],
])('changes nothing after %s', async (_, last, message) => {
  const { patch, text, root, writes } = project(FILES);
  expect(await patch(...FIRST, last)).toEqual({ failed: true, output: expect.stringMatching(message) });
  expect([readdirSync(root).sort(), text('a'), text('b'), writes]).toEqual([Object.keys(FILES), 'one\n', TWINS, []]);
});

test('does not delete what a link leads to', async () => {
  const { patch, text } = project(FILES);
  expect((await patch('*** Delete File: soft')).output).toMatch(/is a link/);
  expect(text('soft')).toBe('one\n');
});

test('refuses a patch that was cut off', async () => {
  const result = await project(FILES).call('apply_patch', { patchText: '*** Begin Patch\n*** Add File: c\n+half' });
  expect(result.output).toMatch(/ends with "\*\*\* End Patch"/);
});

const EVERYTHING = [
  ...FIRST,
  '*** Delete File: b',
  '*** Update File: run.sh',
  '*** Move to: bin/go',
  '-echo 1',
  '+echo 2',
];

test('adds, changes, deletes and moves at once, and needs each path', async () => {
  const { prepare, run, text, root, path, writes } = project(FILES);
  const patchText = `apply_patch <<'EOF'\n${patchOf(...EVERYTHING)}\nEOF\n`.replaceAll('\n', '\r\n');
  const action = await prepare('apply_patch', { patchText });
  expect(action.needs).toEqual(
    ['a', 'new/dir/c', 'b', 'run.sh', 'bin/go'].map((path) => ({ kind: 'path', name: 'edit', path })),
  );
  expect((await run(action)).output).toBe(
    'Edited a (+1 -1).\nCreated new/dir/c (+1 -0).\nDeleted b (+0 -4).\nMoved run.sh to bin/go (+1 -1).',
  );
  expect(readdirSync(root).sort()).toEqual(['a', 'bin', 'new', 'soft']);
  expect([text('a'), text('new/dir/c'), text('bin/go')]).toEqual(['two\n', 'c\n', '#!/bin/sh\r\necho 2\r\n']);
  expect(statSync(path('bin/go')).mode & 0o777).toBe(0o755);
  expect(writes.map((write) => [write.path, !!write.before, !!write.after])).toEqual([
    [path('a'), true, true],
    [path('new/dir/c'), false, true],
    [path('b'), true, false],
    [path('run.sh'), true, false],
    [path('bin/go'), false, true],
  ]);
});

test('takes everything back when the last write fails', async () => {
  const writeBytes: typeof diskFiles.writeBytes = (path, bytes) =>
    path.endsWith('last')
      ? Promise.reject(Object.assign(new Error(), { code: 'ENOSPC' }))
      : diskFiles.writeBytes(path, bytes);
  const { patch, shell } = project(FILES, { files: { ...diskFiles, writeBytes } });
  const state = () => shell('ls -iR; cat a b run.sh');
  const before = state();
  expect((await patch(...EVERYTHING, '*** Add File: last', '+x')).output).toMatch(
    /last cannot be written: the disk is full/,
  );
  expect(state()).toBe(before);
});

function applied(text: string, patchText: string): string[] {
  return parsePatch(patchText).map((one) =>
    one.kind === 'update' ? replaced(text, replacementsForHunks(text, one.hunks, true).replacements) : '',
  );
}

test('any jumble of patch lines is applied or refused with advice', async () => {
  const marks = [
    'Begin Patch',
    'End Patch',
    'Update File: f',
    'Add File: g',
    'Delete File:',
    'Move to: h',
    'End of File',
  ];
  const line = fc.oneof(
    { weight: 1, arbitrary: fc.constantFrom(...marks.map((mark) => `*** ${mark}`)) },
    { weight: 12, arbitrary: fc.constantFrom('@@', '@@ a', '', ' ', ' a', '-a', '-b', '  b', '+c', '+', '-', '\r') },
    { weight: 1, arbitrary: fc.string({ unit: 'binary' }) },
  );
  const text = fc.string({ unit: fc.constantFrom('a\n', 'b\n', ' b', '\n') });
  let accepted = 0;
  const property = fc.property(text, fc.array(line), (before, lines) => {
    try {
      applied(before, patchOf('*** Update File: f', ...lines));
      accepted++;
    } catch (error) {
      expect(error).toBeInstanceOf(ToolError);
    }
  });
  await fc.assert(property, RUNS);
  expect(accepted).toBeGreaterThan(RUNS.numRuns / 50);
});

test('the diff of two texts, as a patch, turns one into the other', async () => {
  const fate = fc.constantFrom('keep', 'keep', 'keep', 'keep', 'drop', 'change', 'add');
  const property = fc.property(fc.array(fate, { minLength: 1, maxLength: 40, size: 'max' }), (fates) => {
    const before = fates.map((_, line) => `line ${line}\n`).join('');
    const after = fates
      .map(
        (one, line) =>
          ({ keep: `line ${line}\n`, drop: '', change: `new ${line}\n`, add: `line ${line}\nmore\n` })[one],
      )
      .join('');
    fc.pre(before !== after);
    expect(applied(before, patchOf('*** Update File: f', diffFile({ path: 'f', before, after }).hunks))).toEqual([
      after,
    ]);
  });
  await fc.assert(property, RUNS);
});

test.each([
  ['a', 'b', 'changed', '@@ -1,1 +1,1 @@\n-a\n+b'],
  ['a\n', 'a', 'changed', '@@ -1,1 +1,1 @@\n-a\n+a\n\\ No newline at end of file'],
  [undefined, 'a\n', 'added', '@@ -0,0 +1,1 @@\n+a'],
  ['a\n', undefined, 'deleted', '@@ -1,1 +0,0 @@\n-a'],
  ['1\r\n2\r\n3\r\n4\r\n5\r\n', '1\n2\n3\n4\nV\n', 'changed', '@@ -2,4 +2,4 @@\n 2\n 3\n 4\n-5\n+V'],
])('the diff from %j to %j', (before, after, kind, hunks) => {
  expect(diffFile({ path: 'f', before, after })).toMatchObject({ kind, hunks });
});
