import { applyPatch } from 'diff';
import { describe, expect, test } from 'vitest';
import { diffFile } from '../../../../src/core/files/edit/diff';
import { patchOf } from '../../../support/file-tools';
import { project } from './project';

const numbers = (count: number) => [...Array(count).keys()];

describe('a placeholder in the place of code', () => {
  const OLD = numbers(80)
    .map((n) => `value${n} = ${n}\n`)
    .join('');
  async function writing(line: string) {
    const { read, overwrite } = project({ f: OLD });
    await read('f');
    return (await overwrite('f', `value0 = 9\n${line}\n`)).output;
  }

  test.each([
    '// ... rest of the code unchanged ...',
    '# ... existing code ...',
    '    # rest of the file remains the same',
    '<!-- remaining content omitted -->',
    '{/* ...other components */}',
    '/* Existing code here */',
    '// ...',
    '[previous sections unchanged...]',
    '... (rest of file)',
  ])('is flagged: %s', async (line) => {
    expect(await writing(line)).toMatch(/looks like a placeholder.* 80 lines were removed/);
  });

  test.each([
    '...rest,',
    '[first, ...rest] = list',
    '...',
    '// Keeps the existing order.',
    'print("rest of the file")',
  ])('is not seen in: %s', async (line) => {
    expect(await writing(line)).toBe('Edited f (+2 -80).');
  });

  test('is flagged in an edit, but not in a new file', async () => {
    const { edit, overwrite } = project({ f: OLD });
    expect((await edit('f', OLD.slice(0, 55), '// ... existing code ...\n')).output).toMatch(/placeholder/);
    expect((await overwrite('new', '// ... existing code ...\n')).output).toBe('Created new (+1 -0).');
  });
});

describe('in a million equal lines', () => {
  const LINE = '    total += 1\n';
  test.each([
    ['a loose quote', `${LINE.trimEnd()}  \n`.repeat(40), /matches in many places/],
    ['a quote at another indent', 'total += 1\n'.repeat(3), /matches in many places/],
    ['a long quote at another indent', 'total += 1\n'.repeat(3000), /repeats these lines too often/],
    ['a long quote whose first line differs', `x${LINE.repeat(3000)}`, /not found/],
    ['a long quote whose last indent differs', `${LINE.repeat(3000)}\t${LINE}`, /repeats these lines too often/],
  ])('%s is refused', async (_, quote, message) => {
    expect((await project({ f: LINE.repeat(1_000_000) }).edit('f', quote, 'x')).output).toMatch(message);
  });
});

test('a long quote is found where it overlaps a false start', async () => {
  const { edit, text } = project({ f: `${'ab'.repeat(400)}c\n` });
  await edit('f', `${'ab'.repeat(200)}c`, '!');
  expect(text('f')).toBe(`${'ab'.repeat(200)}!\n`);
});

test('a patch of 30,000 hunks applies, with the true counts', async () => {
  const file = (value: number) => numbers(30_000).map((n) => `function f${n}() {\n  return ${value};\n}\n`);
  const { call, text } = project({ f: file(0).join('') });
  const hunks = numbers(30_000).map((n) => `@@ function f${n}() {\n-  return 0;\n+  return 1;\n }`);
  const { output } = await call('apply_patch', { patchText: patchOf('*** Update File: f', hunks.join('\n')) });
  expect([output, text('f') === file(1).join('')]).toEqual(['Edited f (+30000 -30000).', true]);
});

test('3,000 replacements among lines that all repeat have the true counts', async () => {
  const { edit } = project({ f: 'a\nb\nc\n'.repeat(3000) });
  expect((await edit('f', 'b', 'x\ny', { replaceAll: true })).output).toBe('Edited f (+6000 -3000).');
});

test('a large rewrite has the true counts, and its diff leads from the old text to the new', () => {
  const old = numbers(20_000).map((n) => `line ${n}\n`);
  const fresh = old.flatMap((line, n) => (n % 20 === 0 ? [] : n % 20 === 3 ? [`new ${n}\n`, 'more\n'] : [line]));
  const [before, after] = [old.join(''), fresh.join('')];
  const { addedLines, removedLines, hunks } = diffFile({ path: 'f', before, after });
  expect([addedLines, removedLines, applyPatch(before, `${hunks}\n`) === after]).toEqual([2000, 2000, true]);
});
