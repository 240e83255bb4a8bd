import { expect, test } from 'vitest';
import { noBlocks, parseBlocks } from '../../../webview/markdown/blocks';
import { placeInCode, placeInLink, splitAtPlaces } from '../../../webview/markdown/places';

const REPLY =
  '# Title\r\n\r\nSome *words*\nand more.\n\n1. one\n\n2. two\n   - inner\n\n```js\nlet a;\n\nlet b;\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n> quoted\n\nSetext\n---\n\nThe end.';

test.each([1, 3, 17])('a reply that arrives %i characters at a time has the blocks of the whole', (step) => {
  let blocks = noBlocks;
  for (let end = step; end < REPLY.length + step; end += step) blocks = parseBlocks(REPLY.slice(0, end), blocks);
  expect(blocks.tokens).toEqual(parseBlocks(REPLY).tokens);
  expect(blocks.settled).toContain('quoted');
});

test('settled blocks are not parsed again, unless the text is another', () => {
  const blocks = parseBlocks(REPLY);
  expect(parseBlocks(`${REPLY} More.`, blocks).tokens[0]).toBe(blocks.tokens[0]);
  expect(parseBlocks('Other', blocks).tokens).toMatchObject([{ text: 'Other' }]);
});

test('text too long to parse is kept whole', () => {
  const text = '*a '.repeat(50_000);
  expect(parseBlocks(text).tokens).toMatchObject([{ raw: text }]);
});

test.each([
  ['src/a.ts', { path: 'src/a.ts' }],
  ['a.ts:12', { path: 'a.ts', line: 12 }],
  ['src/é.ts:12:4', { path: 'src/é.ts', line: 12 }],
  ['C:\\app\\a.ts:3-9', { path: 'C:\\app\\a.ts', line: 3 }],
  ['console.log', undefined],
  ['127.0.0.1:80', undefined],
  ['cat src/a.ts', undefined],
  ['//host/share/a.ts', undefined],
  ['\\\\host\\share\\a.ts:1', undefined],
])('the code %s names %o', (text, place) => expect(placeInCode(text)).toEqual(place));

test.each([
  ['docs/my%20page.md#L4', { path: 'docs/my page.md', line: 4 }],
  ['a.ts:7', { path: 'a.ts', line: 7 }],
  ['command:workbench.action.quit', undefined],
  ['javascript:alert(1)', undefined],
  ['vscode://settings', undefined],
  ['//host/a.ts', undefined],
  ['%5C%5Chost%5Ca.ts', undefined],
  ['#section', undefined],
  ['%E0', undefined],
])('the link %s names %o', (href, place) => expect(placeInLink(href)).toEqual(place));

test('places are found in prose', () => {
  expect(splitAtPlaces('See src/a.ts:3, at 10:30 (b.py:4).')).toEqual([
    'See ',
    'src/a.ts:3',
    ', at 10:30 (',
    'b.py:4',
    ').',
  ]);
});
