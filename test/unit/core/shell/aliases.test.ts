import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { expandAliases } from '../../../../src/core/shell/aliases';
import { definitionsIn, startupScript } from '../../../../src/node/terminal/definitions';

const aliases = new Map(
  Object.entries({
    say: 'echo said',
    echo: 'echo more',
    twice: 'say one; say',
    run: 'command ',
    loud: "tr a-z A-Z <<< 'it'\\''s'",
    ping: 'pong a',
    pong: 'printf %s ping',
    '..': 'say\nsay up',
  }),
);
const bash = (script) => execFileSync('bash', ['--norc', '-c', script], { encoding: 'utf8' });
const definitions = startupScript({ aliases, functions: new Map() }, {});

test.each([
  'say say',
  'twice two | cat',
  'run say x',
  'A=1 loud && ping',
  '\\echo say; "echo" x',
  'printf %s "$(say in)" `say back` "say"',
  'if true; then say yes; fi; for say in 1; do ..; done',
  'f() { say inside; }; f',
  'cat <<END\nsay\nEND',
  'printf é🙂; say',
])('expands as bash does: %s', async (line) => {
  expect(bash(await expandAliases(line, aliases))).toBe(bash(`shopt -s expand_aliases\n${definitions}${line}`));
});

test('aliases that multiply are refused', async () => {
  const doubling = new Map(Array.from({ length: 40 }, (_, at) => [`a${at}`, `a${at + 1}; a${at + 1}`]));
  await expect(expandAliases('a0', doubling)).rejects.toThrow('over 1000 aliases');
});

test("bash's own listing gives the same aliases back", () => {
  expect(definitionsIn(['aliases', '', bash(`${definitions}alias -p`)]).definitions.aliases).toEqual(aliases);
});

test('only the aliases of zsh and fish that mean the same in bash are taken', () => {
  const given = {
    gs: 'git status -sb',
    h: 'omz_history -l',
    rake: 'noglob rake',
    up: 'git pull; and make',
    b: 'echo (pwd)',
  };
  const fields = [...Object.entries(given).flatMap((entry) => ['alias', ...entry]), 'foreign', 'omz_history', ''];
  expect([...definitionsIn(fields).definitions.aliases.keys()]).toEqual(['gs']);
});
