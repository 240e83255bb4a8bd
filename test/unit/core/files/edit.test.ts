import { describe, expect, test } from 'vitest';
import { encoded, project, raw, spelled } from './project';

type Bytes = string | Uint8Array;
type Row = [name: string, before: Bytes, oldString: string, newString: string, after: Bytes, replaceAll?: true];

const inBoth = (name: string, write: (text: string) => Bytes, before: string, from: string, to: string): Row => [
  name,
  write(before),
  from,
  to,
  write(before.replace(from, to)),
];
const CODE = 'const total = price * count;\n'.repeat(10);

const as = (encoding: string) => (text: string) => encoded(text, encoding);

const EDITS: Record<string, Row[]> = {
  'line endings': [
    ['CRLF', 'a\r\nb\r\nc', 'a\nb', 'a\nx\nb', 'a\r\nx\r\nb\r\nc'],
    ['CR alone', 'a\rb\rc\r', 'a\nb', 'a\nx\nb', 'a\rx\rb\rc\r'],
    ['CRLF in the arguments', 'a\r\nb\r\n', 'a\r\nb', 'a\r\nx\r\nb', 'a\r\nx\r\nb\r\n'],
    ['CRLF in the arguments for an LF file', 'a\nb\n', 'a\r\nb', 'a\r\nx', 'a\nx\n'],
    ['every line of a mixed file', 'p\r\nq\nr\r\ns\r', 'p\nq\nr\ns', 'P\nQ\nR\nS', 'P\r\nQ\nR\r\nS\r'],
    ['a removed line takes its own ending', 'p\r\nq\nr\r\n', 'p\nq', 'p', 'p\r\nr\r\n'],
    ['quoted lines that move down', 'p\r\nq\nr\r\n', 'p\nq\nr', 'o\np\nq\nR', 'o\r\np\r\nq\nR\r\n'],
    ['a line added after a last line with no break', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
    ['a split line', 'a\nb c\r\n', 'b c', 'b\nc', 'a\nb\r\nc\r\n'],
    ['a quote that starts with a break', 'a\r\nb\r\n', '\nb', '', 'a\r\n'],
    ['a lone CR in new text', 'a\n', 'a', 'a\rb', 'a\rb\n'],
  ],
  'the end of the file': [
    ['no final break', 'k\nm', 'k', 'K', 'K\nm'],
    ['two final breaks', 'k\nm\n\n', 'm', 'M', 'k\nM\n\n'],
    ['a final break that is only in the quote', 'k\nm', 'm\n', 'M\n', 'k\nM'],
  ],
  encodings: [
    ['a BOM', '\uFEFFa\nb', 'a', 'x', '\uFEFFx\nb'],
    ['a BOM in the arguments', '\uFEFFa\nb', '\uFEFFa', '\uFEFFx', '\uFEFFx\nb'],
    inBoth('Windows-1252', as('win1252'), '“café” costs 5 €\n', 'café', 'thé à 2 €'),
    inBoth('Windows-1252 that is also valid Shift JIS', as('win1252'), 'résumés: it’s\n', 'it’s', 'déjà'),
    inBoth('UTF-16 LE', as('utf16le'), '\uFEFFé😀\r\nn=1\r\n', 'n=1', 'n=日本'),
    inBoth('UTF-16 BE', as('utf16be'), '\uFEFFé😀\nn=1\n', '😀', '😁'),
    inBoth('UTF-16 LE with no BOM', as('utf16le'), 'name=é\nn=1\n', 'n=1', 'n=2'),
    inBoth('UTF-16 BE with no BOM', as('utf16be'), 'name=é\nn=1\n', 'é', 'ü'),
    inBoth('UTF-32', as('utf32le'), '\uFEFFa😀b\n', 'b', 'é'),
    inBoth('Shift JIS', as('shiftjis'), '// 表示するソース\nx = 1\n', '表示', '能力'),
    inBoth('Shift JIS with kanji alone', as('shiftjis'), 'x = 1 // 日本語\n', '日本語', '東京'),
    inBoth('Shift JIS with backslashes for second bytes', as('shiftjis'), '表示ソ\\n\n', '\\', '/'),
    inBoth('EUC-JP', as('eucjp'), '# これは設定です\n', '設定', '試験'),
    ['a character with two spellings', raw('\x82\xa0\x87\x90 x\n'), 'x', 'y', raw('\x82\xa0\x87\x90 y\n')],
    [
      'an encoding that is not detected',
      raw('\xcf\xf0\xe8\xe2\xe5\xf2 x\n'),
      'x',
      'y',
      raw('\xcf\xf0\xe8\xe2\xe5\xf2 y\n'),
    ],
    ['bytes that Windows-1252 leaves out', raw('\x81 \x8d x \x9d\n'), 'x', 'é', raw('\x81 \x8d \xe9 \x9d\n')],
    [
      'more stray bytes than letters, whatever is guessed',
      raw('\xc3\xa9 \xff x \xe2\x82\n'),
      'x',
      'y',
      raw('\xc3\xa9 \xff y \xe2\x82\n'),
    ],
    [
      'stray bytes in UTF-8',
      raw('\xc3\xa9\xc3\xa9 \xff x \xe2\x82\n'),
      'x',
      '日',
      raw('\xc3\xa9\xc3\xa9 \xff \xe6\x97\xa5 \xe2\x82\n'),
    ],
    ['a quoted stray byte', raw('\xc3\xa9 a\xffb\n'), 'a\uFFFDb', 'A\uFFFDB', raw('\xc3\xa9 A\xffB\n')],
    ['a stray zero', `${CODE}a\0b\nx\n`, 'x', 'é', `${CODE}a\0b\né\n`],
    ['an odd last byte in UTF-16', raw('\xff\xfea\0b\0!'), 'b', 'c', raw('\xff\xfea\0c\0!')],
  ],
  'text stays text': [
    ['dollar signs', 'A SLOT', 'SLOT', "$$ $& $'", "A $$ $& $'"],
    ['dollar signs everywhere', 'SLOT SLOT', 'SLOT', '$&', '$& $&', true],
    ['entities', 'R&D', 'R&D', 'R&amp;D', 'R&amp;D'],
    ['escapes', 'a\\nb', '\\n', '\\t', 'a\\tb'],
    ['overlapping matches', 'aaa', 'aa', 'b', 'ba', true],
  ],
  'loose matches': [
    ['an exact match beats a loose one', 'a \nb\na\nb\n', 'a\nb', 'c', 'a \nb\nc\n'],
    ['trailing space stays on unchanged lines', 'a  \nb\t\nc\n', 'a\nb\nc', 'a\nb\nC', 'a  \nb\t\nC\n'],
    ['trailing space in the quote', 'a\nb\n', 'a \nb ', 'x\ny', 'x\ny\n'],
    ['typographic punctuation', '“a” – b…\nc\n', '"a" - b...\nc', '"a" - b...\nC', '“a” – b…\nC\n'],
    [
      'typographic punctuation in a changed line',
      '“a” – x… it’s\n',
      `"a" - x... it's`,
      `"a" - y... it's`,
      '“a” – y… it’s\n',
    ],
    ['the same at another indent', '  “a” 1\n  b\n', '"a" 1\nb', '"a" 2\nb', '  “a” 2\n  b\n'],
    ['a change inside an ellipsis', 'wait… x\n', 'wait... x', 'wait. x', 'wait. x\n'],
    ['text after an ellipsis', '… it’s x …\n', "it's x", 'y', '… y …\n'],
    [
      'too little indent',
      'def f():\n        a()\n        b()\n',
      '    a()\n    b()',
      '    if c:\n        a()',
      'def f():\n        if c:\n            a()\n',
    ],
    [
      'too little indent on one line',
      'if x:\n        a()\n',
      '    a()',
      '    a()\n    b()',
      'if x:\n        a()\n        b()\n',
    ],
    ['too much indent', 'a()\nb()\n', '  a()\n  b()\n', '  a()\n  c()\n', 'a()\nc()\n'],
    ['tabs', 'all:\r\n\ta\r\n\r\n\tb\r\n', 'a\n\nb', 'a\n\nx\nb', 'all:\r\n\ta\r\n\r\n\tx\r\n\tb\r\n'],
    ['each place at its own indent', ' a\n b\n   a\n   b\n', 'a\nb', 'a\nc', ' a\n c\n   a\n   c\n', true],
  ],
};

describe.each(Object.entries(EDITS))('%s', (_, rows) => {
  test.each(rows)('%s', async (_, before, oldString, newString, after, replaceAll) => {
    const { edit, bytes } = project({ f: before });
    expect((await edit('f', oldString, newString, { replaceAll })).output).toMatch(/^Edited f/);
    expect(spelled(bytes('f'))).toBe(spelled(after));
  });
});

test.each<[string, Bytes, string, string, RegExp]>([
  ['two matches', 'x = 1\nx = 1\n', 'x = 1', 'x = 2', /2 places \(line 1, 2\)/],
  ['two overlapping matches', 'aaa', 'aa', 'b', /2 places/],
  ['two loose matches', ' a\n b\n  a\n  b\n', 'a\nb', 'c', /2 places/],
  [
    'an invented body',
    'function f() {\n  pay();\n}\n',
    'function f() {\n  log();\n}',
    '',
    /not found.*\n2\|··pay\(\);/s,
  ],
  ['spaces for a tab', 'all:\n\tcc a.c \n', 'all:\n    cc a.c', 'x', /2\|→cc a\.c·/],
  ['a misspelt line', 'one\nconst total = price * 2;\n', 'const totl = price * 2;', 'x', /2\|const total/],
  ['an uneven indent', '  a\n    b\n', 'a\nb', 'c', /not found/],
  ['new text that cannot follow the shift', 'a\nb\n', '  a\n  b', '  a\nc', /true indent/],
  ['space that the file lacks inside a line', 'ab\n', 'a ', 'x', /not found/],
  ['line numbers', 'a\n', '1|a', 'b', /line numbers/],
  ['no change', 'a\n', 'a', 'a', /the same/],
  ['an empty quote', 'a\n', '', 'b', /oldString is empty/],
  [
    'a character beyond the encoding',
    raw('caf\xe9\n'),
    'caf',
    '日本',
    /Windows-1252 \(a guess.*files\.encoding.*"日" \(U\+65E5\)/,
  ],
  ['half a character', 'a\n', 'a', '\uD83D', /U\+D83D/],
  ['a hidden key', 'key=1\n', '1', '[key hidden by Reins]', /stands for a key/],
  ['a binary file', Buffer.alloc(100), '\0', 'x', /binary/],
])('refuses %s', async (_, before, oldString, newString, message) => {
  const { edit, bytes, writes } = project({ f: before });
  expect(await edit('f', oldString, newString)).toEqual({ failed: true, output: expect.stringMatching(message) });
  expect(spelled(bytes('f'))).toBe(spelled(before));
  expect(writes).toEqual([]);
});

test('shows the model what a loose match did', async () => {
  const { output } = await project({ f: '  a\n  b\n' }).edit('f', 'a\nb', 'a\nc');
  expect(output).toContain('@@ -1,2 +1,2 @@\n   a\n-  b\n+  c');
});

describe('write', () => {
  test.each<[string, Bytes, string, Bytes]>([
    ['CRLF', 'a\r\nb\r\n', 'c\nd\ne\n', 'c\r\nd\r\ne\r\n'],
    ['mixed endings', 'p\r\nq\nr\r\n', 'p\nQ\nr\n', 'p\r\nQ\nr\r\n'],
    ['one BOM', '\uFEFFa\n', '\uFEFFb\n', '\uFEFFb\n'],
    ['UTF-16', encoded('\uFEFFa\r\n', 'utf16le'), 'é\n', encoded('\uFEFFé\r\n', 'utf16le')],
    ['a stray byte', raw('\xc3\xa9\xff\na\n'), 'new\né\uFFFD\nb\n', raw('new\n\xc3\xa9\xff\nb\n')],
    ['the endings given for an empty file', '', 'a\r\nb\n', 'a\r\nb\n'],
  ])('keeps %s', async (_, before, content, after) => {
    const { read, overwrite, bytes } = project({ f: before });
    await read('f');
    await overwrite('f', content);
    expect(spelled(bytes('f'))).toBe(spelled(after));
  });

  test('creates a file byte for byte, with its folders', async () => {
    const { overwrite, edit, text, exists } = project();
    await overwrite('a b/ü/f.bat', '\uFEFFa\r\nb\n');
    await overwrite('empty', '');
    await edit('g', '', 'new\n');
    expect([text('a b/ü/f.bat'), exists('empty'), text('g')]).toEqual(['\uFEFFa\r\nb\n', true, 'new\n']);
  });

  test.each([
    ['nul', /device name/],
    ['folder', /is a folder/],
    ['new/', /names a folder/],
    ['folder/f/g', /part of its path is a file/],
  ])('refuses the path %s', async (path, message) => {
    expect((await project({ 'folder/f': '' }).overwrite(path, 'x')).output).toMatch(message);
  });

  test.each(['CON', 'aux.c', 'com1.txt'])('refuses %s on Windows alone', async (name) => {
    const { prepare, context, overwrite } = project();
    const workspace = { ...context.workspace, platform: 'win32' as const };
    const action = await prepare('write', { filePath: `dir/${name}`, content: '' }, { workspace });
    expect(await action.preview?.()).toEqual({ kind: 'text', text: expect.stringMatching(/device name/) });
    expect((await overwrite(name, '')).failed).toBeUndefined();
  });
});

test('a read and a write name a files.encoding that is no encoding', async () => {
  const { read, overwrite, bytes } = project({ '.vscode/settings.json': '{"files.encoding": "windos1251"}', old: 'é' });
  const note = 'files.encoding is ignored, since no encoding is named "windos1251"';
  expect((await read('old')).output).toMatch(new RegExp(`^1\\|é\\n.*${note}`));
  expect((await overwrite('new', 'Да')).output).toContain(note);
  expect(bytes('new')).toEqual(Buffer.from('Да'));
});

test('honours files.encoding in .vscode/settings.json', async () => {
  const { read, edit, overwrite, bytes } = project({
    '.vscode/settings.json': '{ // Cyrillic\n "files.encoding": "windows1251", }',
    old: encoded('Привет\n', 'win1251'),
    marked: '\uFEFFé',
  });
  expect([(await read('old')).output, (await read('marked')).output]).toEqual(['1|Привет', '1|é']);
  await edit('old', 'Привет', 'Пока');
  await overwrite('new', 'Да');
  expect([bytes('old'), bytes('new')]).toEqual([encoded('Пока\n', 'win1251'), encoded('Да', 'win1251')]);
});
