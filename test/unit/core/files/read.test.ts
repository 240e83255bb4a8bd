import { crc32, deflateSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { encoded, project, raw } from './project';

const numbered = (count: number, ending = '\n') =>
  Array.from({ length: count }, (_, at) => `line ${at + 1}${ending}`).join('');

test.each([
  ['a BOM and mixed endings', '\uFEFFa\r\n\tb\rc\n\n', {}, '1|a\n2|\tb\n3|c\n4|'],
  ['UTF-16', encoded('\uFEFFé\r\n', 'utf16be'), {}, '1|é'],
  [
    'a guessed encoding',
    raw('caf\xe9\n'),
    {},
    "1|café\n(The encoding is a guess: Windows-1252. The user's setting files.encoding overrides it.)",
  ],
  ['an empty file', '', {}, '(The file is empty.)'],
  ['numbers in quotes', numbered(3), { offset: '3', limit: '1' }, '3|line 3'],
  ['a window', numbered(9), { offset: 3, limit: 2 }, '3|line 3\n4|line 4\n(Lines 3-4 of 9. Continue with offset 5.)'],
  ['a window at the end', 'a\nb', { offset: 2, limit: 1 }, '2|b'],
  ['an offset past the end', 'a\n', { offset: 5 }, 'Line 5 cannot be shown: the file has 1 lines.'],
  ['a binary file', Buffer.alloc(99), {}, 'f is a binary file (99 bytes). Look into it with a program, through bash.'],
])('reads %s', async (_, content, input, output) => {
  expect((await project({ f: content }).read('f', input)).output).toBe(output);
});

describe('bounds', () => {
  test('2000 lines', async () => {
    const { output } = await project({ f: numbered(2500) }).read('f', { limit: 9999 });
    expect(output).toMatch(/\n2000\|line 2000\n\(Lines 1-2000 of 2500\. Continue with offset 2001\.\)$/);
  });

  test.each([
    [undefined, 45_100],
    [8000, 8000],
  ])('characters, for a window of %s tokens', async (contextLimit, most) => {
    const { output } = await project({ f: `${'x'.repeat(999)}\n`.repeat(99) }, { model: { contextLimit } }).read('f');
    expect(output.length).toBeLessThan(most);
    expect(output).toMatch(/Continue with offset/);
  });

  test.each(['', 'x'])('a long line is cut between characters (after %j)', async (start) => {
    const { output } = await project({ f: `${start}${'😀'.repeat(5000)}\nnext` }).read('f');
    expect(output).toMatch(/😀… \(line cut; it has 1000\d characters\)\n2\|next$/);
  });

  test('a file too large to hold is paged, and not edited', async () => {
    const line = `${'é'.repeat(499)}.\r\n`;
    const { read, edit } = project({ f: `${line.repeat(34_000)}last` });
    expect((await read('f', { offset: 34_000 })).output).toBe(`34000|${line.trim()}\n34001|last`);
    expect((await read('f', { offset: 1048, limit: 1 })).output).toBe(
      `1048|${line.trim()}\n(Lines 1048-1048. Continue with offset 1049.)`,
    );
    expect((await edit('f', 'last', 'x')).output).toMatch(/over the limit of 32 MB/);
  });

  test('a pipe is not opened', async () => {
    const { shell, read, overwrite, call } = project();
    shell('mkfifo pipe');
    const results = [
      await read('pipe'),
      await overwrite('pipe', 'x'),
      await call('grep', { pattern: 'x', path: 'pipe' }),
    ];
    for (const { output } of results) expect(output).toMatch(/pipe, socket or device/);
  });
});

test('lists a folder, and suggests a name for a missing file', async () => {
  const { read } = project({ 'src/a.tsx': '', 'src/lib/b': '' });
  expect((await read('src')).output).toBe('src is a folder with 2 entries.\na.tsx\nlib/');
  expect((await read('src/a.ts')).output).toBe('src/a.ts does not exist. Did you mean src/a.tsx?');
});

describe('images', () => {
  function png(width: number, padding = 0): Buffer {
    const chunk = (type: string, data: Uint8Array) => {
      const bytes = Buffer.concat([Buffer.alloc(4), raw(type), data, Buffer.alloc(4)]);
      bytes.writeUInt32BE(data.length);
      bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
      return bytes;
    };
    const header = Buffer.of(0, 0, width >> 8, width & 255, 0, 0, 0, 1, 8, 0, 0, 0, 0);
    const chunks = [chunk('IHDR', header), chunk('IDAT', deflateSync(Buffer.alloc(width + 1))), chunk('IEND', raw(''))];
    return Buffer.concat([raw('\x89PNG\r\n\x1a\n'), ...chunks, Buffer.alloc(padding)]);
  }
  const jpeg = raw('\xff\xd8\xff\xe0\0\x04ab\xff\xc0\0\x0b\x08\0\x01\0\x01\x01\x01\x11\0\xff\xd9');
  const gif = raw('GIF89a\x01\0\x01\0\0\0\0;');
  const webp = raw('RIFF\x12\0\0\0WEBPVP8L\x05\0\0\0/\0\0\0\0\0');

  test.each([
    ['image/png', png(1)],
    ['image/jpeg', jpeg],
    ['image/gif', gif],
    ['image/webp', webp],
  ])('%s is known by its content, and not shown once cut short', async (mediaType, bytes) => {
    const { read } = project({ 'f.txt': bytes, cut: bytes.subarray(0, -1) });
    expect((await read('f.txt')).images).toEqual([{ mediaType, base64: bytes.toString('base64') }]);
    expect(await read('cut')).toEqual({ failed: true, output: expect.stringMatching(/damaged/) });
  });

  test.each([
    ['text', raw('plain'), true, /^1\|plain$/],
    ['a wrong checksum', png(1).fill(7, 42, 44), true, /damaged/],
    ['too many pixels', png(8001), true, /8000 pixels/],
    ['too many bytes', png(1, 4 << 20), true, /over 3.75 MB/],
    ['a model without eyes', png(1), false, /takes no images/],
  ])('no image is sent for %s', async (_, bytes, takesImages, message) => {
    const { output, images } = await project({ 'f.png': bytes }, { model: { takesImages } }).read('f.png');
    expect([output, images]).toEqual([expect.stringMatching(message), undefined]);
  });
});

describe('notebooks', () => {
  const notebook = (...source: string[]) => {
    const outputs = [{ data: { 'image/png': 'QUJD'.repeat(50_000), 'text/plain': ['print("a")'] } }];
    const cells = [
      { cell_type: 'markdown', source: '# Title' },
      { cell_type: 'code', outputs, source },
    ];
    return `${JSON.stringify({ cells, metadata: { scale: 'N' } }, null, 1).replace('"N"', '1.0')}\n`.replaceAll(
      '\n',
      '\r\n',
    );
  };
  const before = notebook('x = 1\n', 'print("a")');

  test('are read by cell, without outputs', async () => {
    expect((await project({ 'n.ipynb': before }).read('n.ipynb')).output).toMatch(
      /^1\|--- cell 1 \(markdown\) ---\n2\|# Title\n3\|--- cell 2 \(code\) ---\n4\|x = 1\n5\|print\("a"\)\n\(A notebook/,
    );
  });

  test('are edited and patched inside a cell', async () => {
    const { edit, patch, text } = project({ 'n.ipynb': before });
    await edit('n.ipynb', 'print("a")', 'print("b\\n")\ny = 2');
    await patch('*** Update File: n.ipynb', '-x = 1', '+x = 3');
    expect(text('n.ipynb')).toBe(notebook('x = 3\n', 'print("b\\n")\n', 'y = 2'));
  });

  test('are never left without outputs or as broken JSON', async () => {
    const { read, edit, overwrite, text } = project({ 'n.ipynb': before });
    await read('n.ipynb');
    expect((await edit('n.ipynb', 'Title\n--- cell 2', 'x')).output).toMatch(/inside one cell/);
    expect((await overwrite('n.ipynb', '{"cells": []}')).output).toMatch(/outputs would be lost/);
    expect((await overwrite('new.ipynb', 'x = 1')).output).toMatch(/valid JSON/);
    expect(text('n.ipynb')).toBe(before);
  });
});
