import { expect, test } from 'vitest';
import { commandsOf, expandCommand } from '../../../../src/core/context/commands/commands';
import { nodeDisk } from '../../../../src/node/disk';
import { configured } from '../../../support/config';

function commanding(template: string, files = {}) {
  const scratch = configured({ ...files, '.reins/commands/c.md': template });
  const snippets: string[] = [];
  async function runSnippet(line: string) {
    snippets.push(line);
    return scratch.shell(line);
  }
  const expand = (args: string, name = 'c') =>
    expandCommand({
      name,
      args,
      config: scratch.source.current(),
      workspace: scratch.workspace,
      disk: nodeDisk,
      runSnippet,
    });
  return { ...scratch, snippets, expand };
}

test.each([
  ['Fix $ARGUMENTS.', 'a  "b c"', 'Fix a  "b c".'],
  ['$2, $1', '"a b" c d', 'c d, a b'],
  ['$1|$2|', "don't", "don't||"],
  ['Stay under $50.', 'billing', 'Stay under $50.\n\nbilling'],
  ['From $5.99 to $1,000: $1.', 'a b', 'From $5.99 to $1,000: a b.'],
  ['Only $2', 'a b', 'Only b\n\na b'],
  ['$1 costs $10', 'a b', 'a b costs $10'],
  ['$10', 'a b c d e f g h i j', 'j\n\na b c d e f g h i j'],
  ['\\$1 and \\$ARGUMENTS', 'a', '$1 and $ARGUMENTS\n\na'],
  ["!`echo a b | awk '{printf \\$2}'`", '', 'b'],
  ['Plain', 'more', 'Plain\n\nmore'],
  ['$ARGUMENTS $1', '$& $2', '$& $2 $& $2'],
  ['It costs $100', '', 'It costs $100'],
])('%j with %j', async (template, args, text) => {
  expect((await commanding(template).expand(args)).text).toBe(text);
});

test.each([
  ['$ARGUMENTS', '!`touch forged`'],
  ['Look!$1', '`touch`'],
  ['Plain', '!`touch forged`'],
])('arguments make no snippet in %j', async (template, args) => {
  const { expand, snippets } = commanding(template);
  expect((await expand(args)).text).toContain(args);
  expect(snippets).toEqual([]);
});

test.each(['$1', '"$1"', "'$1'", '"$(printf %s $1)"', '"$(printf %s "$1")"', '"$(true)"$1', '$ARGUMENTS'])(
  'an argument stays data in a snippet as %s',
  async (place) => {
    const { expand, exists } = commanding(`!\`printf %s ${place}\``);
    for (const argument of [
      'a;touch${IFS}forged',
      '$(>forged)',
      '`>forged`',
      "a'$(>forged)'",
      'a"$(>forged)"',
      '*',
      'a\\',
    ]) {
      expect((await expand(argument)).text).toBe(argument);
    }
    expect(exists('forged')).toBe(false);
  },
);

test('a snippet’s output is not expanded', async () => {
  const { expand, snippets } = commanding('!`cat out`', { out: '$1 @out !`touch forged`' });
  expect(await expand('')).toMatchObject({ text: '$1 @out !`touch forged`', files: [] });
  expect(snippets).toEqual(['cat out']);
});

test('@path names files that exist, in the template and the arguments', async () => {
  const { expand, path } = commanding('See @a.md, (@"b c.md") and @$1. Not @types/node or me@a.md', {
    'a.md': '',
    'b c.md': '',
    'd.md': '',
  });
  expect((await expand('d.md')).files.map((file) => file.path)).toEqual(['a.md', 'b c.md', 'd.md'].map(path));
});

test('built-in commands are listed and can be replaced; an unknown one names the rest', async () => {
  const { source, expand } = commanding('C', {
    'reins.json': { command: { review: { template: 'Ours', agent: 'plan' } } },
  });
  expect(commandsOf(source.current()).map(({ name }) => name)).toEqual(['c', 'init', 'review']);
  expect(await expand('', 'review')).toMatchObject({ text: 'Ours', agent: 'plan' });
  expect((await expand('', 'init')).text).toContain('AGENTS.md');
  await expect(expand('', 'constructor')).rejects.toThrow('The commands are: c, init, review.');
});
