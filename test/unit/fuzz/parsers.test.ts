import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { globMatcher } from '../../../src/core/files/read/glob-pattern';
import { runs, soup, unlessRefused } from '../../support/fuzz';
import { PARSERS } from '../../support/parsers';

test.each(Object.entries(PARSERS))(
  '%s: any text is read, or refused with a named error',
  async (_, { parse, words }) => {
    const property = fc.asyncProperty(soup(words, 20), async (text) => void (await unlessRefused(() => parse(text))));
    await expect(fc.assert(property, runs(100))).resolves.toBeUndefined();
  },
);

// Nothing is timed. At this length linear work takes milliseconds, and quadratic work far outlasts the test.
test.each([
  ["Claude Code's rules", 'Bash(', ' '],
  ['hooks in settings', '', 'cd a '.padEnd(20)],
  ['MCP files', '', '${'],
  ['front matter', '', '"'],
  ['commands and prompts', '', '${input:'],
  ['rule files', '', '**/'],
  ['rule files', '', '['],
  ['rule files', '', ','],
  ['rule files', 'a', '\n'],
  ['mentions', '', '.'],
  ["git's config", '', '\n'],
  ["git's config", '', '[include]\npath = .gitconfig\n'],
  ["a hook's answer", '', '"decision" '],
])('%s: %j and then a long run of %j is read in linear time', async (name, start, unit) => {
  const text = `${start}${unit.repeat(400_000 / unit.length)}x`;
  await expect(unlessRefused(() => PARSERS[name]?.parse(text)).then(() => name in PARSERS)).resolves.toBe(true);
});

test.each(['[', '{', '- ', '? '])(
  'front matter that nests %j deeply is refused before it can fill the stack',
  (unit) => {
    expect(() => PARSERS['front matter']?.parse(unit.repeat(30_000))).toThrow('too deeply nested');
  },
);

test('a glob with many stars does not try every way to place them', () => {
  expect(globMatcher(`${'*?'.repeat(30)}x`)('a'.repeat(70))).toBe(false);
  expect(globMatcher(`${'**/'.repeat(30)}x`)(`${'a/'.repeat(30)}x`)).toBe(true);
  expect(() => globMatcher('a'.repeat(5000))).toThrow('at most 4096 characters');
});

test('a glob matches the same paths when stars that change nothing are added', async () => {
  const textOf = (...pieces: string[]) =>
    fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 4 }).map((all) => all.join(''));
  const glob = textOf('a', 'b/', '*', '?', '**/', '[ab]', '{a,b*}', '{,a{b,.}}', '\\*', '.');
  await fc.assert(
    fc.property(glob, textOf('a', 'b', 'b/', '.', '*', '[ab]'), (start, path) => {
      expect(globMatcher(`${start}a{,,z*z*z*z*z*}`)(`${path}a`)).toBe(globMatcher(`${start}a`)(`${path}a`));
    }),
    runs(500),
  );
});
