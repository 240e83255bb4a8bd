import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CommandOutput } from '../../../../src/core/shell/output';

const RUNS = { seed: 5, numRuns: Number(process.env.REINS_RUNS ?? 200) };

function record(chunks: Iterable<Uint8Array | string>) {
  let saved = '';
  const append = (text: string) => {
    saved += text;
  };
  const openFile = () => ({ append, close: () => 'Saved.' });
  const output = new CommandOutput({ openFile, redact: (text) => text });
  for (const chunk of chunks) output.write(chunk);
  output.end();
  return { ...output.take(), saved };
}

function* piecesOf(bytes: Uint8Array, size: number) {
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
}

describe('escapes and redraws, whole and a byte at a time', () => {
  test.each([
    ['colours', '\x1b[1;38;5;196mred\x1b[0m \x1b(B\x1b[mplain', 'red plain'],
    ['CRLF', 'a\r\nb\r\r\nc', 'a\nb\nc'],
    ['a progress bar', 'start\n 1%\r50%\r100%\ndone', 'start\n100%\ndone'],
    ['a bar that ends in a return', '1%\r2%\r', '2%'],
    ['a shorter redraw', 'downloading\rok\n', 'ok\n'],
    ['a spinner', 'wait |\b/\b-\bdone', 'wait done'],
    ['an erased line', 'busy\x1b[2K\x1b[1Gready', 'ready'],
    ['several bars', 'a 1%\nb 1%\n\x1b[2Aa 9%\nb 8%\nend', 'a 9%\nb 8%\nend'],
    ['one bar among several', 'a 1%\nb 1%\n\x1b[2A\x1b[2K\ra ok\r\x1b[2Bend', 'a ok\nb 1%\nend'],
    ['an erased block', 'kept\nx\ny\n\x1b[2F\x1b[Jz', 'kept\nz'],
    ['a cleared screen', 'error\n\x1b[2J\x1b[Hagain\n\x1bcmore', 'error\nagain\nmore'],
    ['a title and a link', '\x1b]0;title\x07\x1b]8;;http://a/\x1b\\link\x1b]8;;\x1b\\', 'link'],
    ['a title that never ends', '\x1b]0;title\nnext', '0;title\nnext'],
    ['modes and bells', '\x1b[?25l\x07a\x1b[?2004h\x1b7\x1b=b', 'ab'],
    ['a move to the right', 'a\x1b[3Cb', 'a   b'],
    ['NUL between names', 'a\0b\0', 'a\nb\n'],
    ['tabs and emoji', '\ta 😀\n\n', '\ta 😀\n\n'],
  ])('%s', (_, raw, expected) => {
    expect(record([raw]).text).toBe(expected);
    expect(record(piecesOf(Buffer.from(raw), 1)).text).toBe(expected);
  });
});

test.each([1, 3, 100])('bytes that are not UTF-8 cost only themselves, in pieces of %i', (size) => {
  const bytes = Buffer.concat([Buffer.from('caf\xe9 ok\n', 'latin1'), Buffer.from('日本\n'), Buffer.of(0xe6)]);
  expect(record(piecesOf(bytes, size)).text).toBe('caf\ufffd ok\n日本\n\ufffd');
});

test.each([0, 1])('a cut never halves a character, at offset %i', (offset) => {
  const whole = `${'a'.repeat(offset)}${'😀'.repeat(100_000)}${'z'.repeat(offset)}`;
  const { text, saved } = record(piecesOf(Buffer.from(whole), 4099));
  const [head = '', note = '', tail = ''] = text.split('\n');
  expect(text).not.toContain('\ufffd');
  expect(note).toBe(`[${whole.length - head.length - tail.length} characters left out. Saved.]`);
  expect(saved === whole).toBe(true);
});

test('plain text survives any chunking', async () => {
  const lines = fc.array(fc.string({ unit: 'grapheme' }), { maxLength: 20 });
  await fc.assert(
    fc.property(lines, fc.integer({ min: 1, max: 9 }), (parts, size) => {
      const text = parts.join('\n');
      expect(record(piecesOf(Buffer.from(text), size)).text).toBe(text);
    }),
    RUNS,
  );
});

test('any bytes give well-formed text without control characters', async () => {
  const piece = fc.oneof(
    fc.uint8Array({ maxLength: 8 }),
    fc.constantFrom(...'\x1b|\x1b[|\x1b]|\r|\n|\b|9|A|B|C|G|J|K|😀'.split('|')).map((text) => Buffer.from(text)),
  );
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 60, size: 'max' }), (pieces) => {
      const { text } = record(pieces);
      expect(text.isWellFormed()).toBe(true);
      expect([...text].filter((character) => character < ' ' && !'\n\t'.includes(character))).toEqual([]);
    }),
    RUNS,
  );
});

test.each([
  [['  ➜  Local:   \x1b[36mhttp://localhost:\x1b[1m51', '73\x1b[22m/\x1b[39m\n'], 'http://localhost:5173/'],
  [['Serving HTTP on 0.0.0.0 port 8000 (http://0.0.0.0:8000/) ...\r\n'], 'http://localhost:8000/'],
  [['Listening on port 3000\n'], 'http://localhost:3000'],
  [['see http://example.com:8080/\nstarted at 12:30\nhttp://localhost.example.com:80\n'], undefined],
])('the address in %j', (chunks, address) => {
  const output = new CommandOutput({ redact: (text) => text });
  for (const chunk of chunks) output.write(chunk);
  expect(output.address).toBe(address);
});
