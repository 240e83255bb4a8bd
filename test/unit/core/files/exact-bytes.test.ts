import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { replacementsForHunks } from '../../../../src/core/files/match/hunks';
import { replacementsFor } from '../../../../src/core/files/match/match';
import type { PatchHunk } from '../../../../src/core/files/match/patch';
import { TextFile } from '../../../../src/core/files/text-file';
import { encoded, raw, spelled } from './project';

const RUNS = { seed: 20_261_225, numRuns: Number(process.env.REINS_RUNS ?? 400) };

/** `odd` holds bytes that do not survive being decoded and encoded again. */
const ENCODINGS = [
  {
    name: 'utf8',
    mark: '',
    letters: 'é日😀',
    odd: ['\xff', '\xe2\x82 ', '\xc0\xaf', '\xed\xa0\x80'],
    setting: true,
  },
  { name: 'utf8', mark: '\uFEFF', letters: 'é日😀', odd: ['\xff', '\xf0\x9f '] },
  { name: 'utf16le', mark: '\uFEFF', letters: 'é\u0A0D😀', odd: ['\x00\xd8 \x00'] },
  { name: 'utf16be', mark: '\uFEFF', letters: 'é\u0D0A😀', odd: ['\xd8\x00\x00 '] },
  { name: 'windows1252', mark: '', letters: 'é€ü', odd: ['\x81', '\x9d'], setting: true },
  { name: 'shiftjis', mark: '', letters: '表ソあ', odd: ['\x87\x90', '\xee\xf9', '\x81 '], setting: true },
  { name: 'gbk', mark: '', letters: '中文', odd: ['\xff'], setting: true },
];

const files = fc.constantFrom(...ENCODINGS).chain((encoding) => {
  const letter = fc.constantFrom(...`ab $&\t${encoding.letters}`);
  const piece = fc.oneof(
    letter.map((text) => encoded(text, encoding.name)),
    fc.constantFrom(...encoding.odd).map(raw),
  );
  const junk = fc.array(piece, { maxLength: 4 }).map((pieces) => Buffer.concat(pieces));
  const line = fc.record({ head: junk, tail: junk, ending: fc.constantFrom('\n', '\r\n', '\r') });
  return fc.record({
    encoding: fc.constant(encoding),
    lines: fc.array(line, { minLength: 1, maxLength: 8 }),
    endsWithBreak: fc.boolean(),
    changed: fc.uniqueArray(fc.nat(7), { minLength: 1 }),
    word: fc.string({ unit: letter, maxLength: 5 }),
  });
});

type Generated = typeof files extends fc.Arbitrary<infer Value> ? Value : never;

/** Each line has a mark of its own between two runs of junk. */
function bytesOf({ encoding, lines, endsWithBreak }: Generated, markOf: (line: number) => string): Buffer {
  const text = (part: string) => encoded(part, encoding.name);
  const body = lines.flatMap(({ head, tail, ending }, index) => {
    const isOpen = index === lines.length - 1 && !endsWithBreak;
    return [head, text(markOf(index)), tail, text(isOpen ? '' : ending)];
  });
  return Buffer.concat([text(encoding.mark), ...body]);
}

const WAYS: Record<string, (file: TextFile, wanted: string) => Parameters<TextFile['edited']>[0]> = {
  'an edit that quotes the whole file': ({ text }, newString) =>
    replacementsFor(text, { oldString: text, newString }, true).replacements,
  'a write': ({ text }, wanted) => [{ start: 0, end: text.length, text: wanted }],
  'a patch': ({ text }, wanted) => {
    const [old = [], fresh = []] = [text, wanted].map((side) => side.replace(/\n$/, '').split('\n'));
    const lines = old.flatMap((line, index): PatchHunk['lines'] =>
      line === fresh[index]
        ? [{ sign: ' ', text: line }]
        : [
            { sign: '-', text: line },
            { sign: '+', text: fresh[index] ?? '' },
          ],
    );
    return replacementsForHunks(text, [{ anchors: [], atEnd: false, lines }], true).replacements;
  },
};

test.each(Object.entries(WAYS))('%s changes no byte outside the change', async (_, replacementsOf) => {
  await fc.assert(
    fc.asyncProperty(files, async (generated) => {
      const { encoding, changed, word } = generated;
      const markOf = (line: number) => (changed.includes(line) ? `<${line}${word}!>` : `<${line}>`);
      const file = TextFile.decode(
        bytesOf(generated, (line) => `<${line}>`),
        encoding.setting ? encoding.name : undefined,
      );
      if (!file) throw new Error('Taken for binary.');
      const wanted = file.text.replace(/<(\d)>/g, (_, line) => markOf(Number(line)));
      expect(spelled(file.edited(replacementsOf(file, wanted)).bytes)).toBe(spelled(bytesOf(generated, markOf)));
    }),
    RUNS,
  );
});

test('lines that are added or removed leave the bytes of all others alone', async () => {
  await fc.assert(
    fc.asyncProperty(files, fc.nat(7), fc.nat(2), async (generated, place, removed) => {
      const { encoding, lines } = generated;
      const whole = { ...generated, endsWithBreak: true };
      const bytesUpTo = (end: number) => bytesOf({ ...whole, lines: lines.slice(0, end) }, (line) => `<${line}>`);
      const before = bytesUpTo(lines.length);
      const file = TextFile.decode(before, encoding.setting ? encoding.name : undefined);
      if (!file) throw new Error('Taken for binary.');

      const at = 1 + (place % lines.length);
      const wanted = file.text
        .split(/(?<=\n)/)
        .toSpliced(at, removed, 'new\n', 'lines\n')
        .join('');
      const after = file.edited([{ start: 0, end: file.text.length, text: wanted }]);
      const [head, tail] = [bytesUpTo(at), before.subarray(bytesUpTo(at + removed).length)];
      expect(after.text).toBe(wanted);
      expect(spelled(after.bytes.subarray(0, head.length))).toBe(spelled(head));
      expect(spelled(after.bytes.subarray(after.bytes.length - tail.length))).toBe(spelled(tail));
    }),
    RUNS,
  );
});
