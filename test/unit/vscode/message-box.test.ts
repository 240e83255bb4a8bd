import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createEngine } from '../../../src/engine';
import { workspacePath } from '../../../src/protocol/view';
import { gitChanges, gitChangesInAll } from '../../../src/vscode/chat/context/git-changes';
import { indexFolder } from '../../../src/vscode/chat/context/path-index';
import { Drafts } from '../../../src/vscode/chat/drafts';
import { checkedMessage } from '../../../src/vscode/chat/messages';
import { triggerAt } from '../../../webview/composer/trigger';
import { makeScratch, type Tree } from '../../support/scratch';

function scratchOf(files: Tree) {
  const scratch = makeScratch(files);
  onTestFinished(scratch.remove);
  return scratch;
}

test.each([
  ['look at @src/a', { sign: '@', query: 'src/a', start: 8 }],
  ['/rev', { sign: '/', query: 'rev', start: 0 }],
  ['me@example.com', undefined],
  ['see /usr', undefined],
  ['@done ', undefined],
])('typing %j completes %o', (text, trigger) => expect(triggerAt(text, text.length)).toEqual(trigger));

test.each([
  undefined,
  'ready',
  { type: 'unknown' },
  { type: 'run', command: 'workbench.action.terminal.sendSequence' },
  { type: 'session', command: { type: 'note', text: 'x', audience: 'model' } },
  { type: 'session', command: { type: 'answer', requestId: 'r', answer: { kind: 'always' } } },
  {
    type: 'send',
    draft: { text: 'x', chips: [{ kind: 'image', label: 'x', mediaType: 'image/svg+xml', base64: '' }] },
  },
  { type: 'earlier', before: -1 },
])('the host ignores %j', (message) => expect(checkedMessage(message)).toBeUndefined());

test('a command gets no argument beyond the known ones', () => {
  const message = { type: 'run', command: 'reins.redo', args: { turn: 't', sessionId: 'another' } };
  expect(checkedMessage(message)).toEqual({ ...message, args: { turn: 't' } });
});

test('files and folders are found by a few letters, the closest name first, without ignored ones', async () => {
  const { root } = scratchOf({
    'src/cart/total.ts': '',
    'src/subtotal.ts': '',
    'docs/totals/a.md': '',
    'out/total.js': '',
    '.gitignore': 'out',
  });
  const index = await indexFolder(root, createEngine({ env: process.env, roots: () => [root] }));
  const found = (query: string) => index.find(query, 3).map(({ path }) => path);
  expect(found('Total')).toEqual(['docs/totals/', 'src/cart/total.ts', 'src/subtotal.ts']);
  expect(found('crttl')).toEqual(['src/cart/total.ts']);
  expect(found('total.js')).toEqual([]);
});

test('git changes leave out what may not be read', async () => {
  const { root, shell } = scratchOf({ 'a.txt': 'old\n', 'secret.txt': 'old\n', '*.txt': 'old\n' });
  const changes = () => gitChanges(root, (path) => !path.includes('secret'));
  await expect(changes()).rejects.toThrow(/not a git repository/);
  shell('git init && git add .');
  expect(await changes()).toContain('+old');
  shell('git commit -m first');
  expect(await changes()).toBe('There are no uncommitted changes.');

  for (const name of ['a.txt', 'secret.txt', '*.txt', 'new.txt', 'secret-new.txt'])
    writeFileSync(join(root, name), `in ${name}\n`);
  const text = await changes();
  expect(text).toMatch(/\+in a\.txt.*Untracked files:\nnew\.txt.*left out.*: 2/s);
  expect(text).not.toContain('secret');
  shell('git add a.txt');
  expect((await gitChanges(root, () => true, { staged: true })).match(/^\+in .*|Untracked/gm)).toEqual(['+in a.txt']);
});

test('drafts and prompts come back from a private file, and a broken one starts afresh', () => {
  const file = scratchOf({}).path('store/drafts.json');
  const open = () => new Drafts(file, (error) => expect.fail(String(error)));
  const drafts = open();
  drafts.change('view', { chips: [{ kind: 'live', source: 'problems' }] });
  drafts.change('view', { text: 'half' });
  for (const prompt of ['a', 'b', 'a']) drafts.remember(prompt);
  drafts.dispose();
  expect(open().of('view')).toEqual({ text: 'half', chips: [{ kind: 'live', source: 'problems' }] });
  expect(open().prompts).toEqual(['b', 'a']);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  writeFileSync(file, '{');
  expect(open().of('view').text).toBe('');
});

test('git changes cover every folder, also where one is no repository', async () => {
  const { shell, path } = scratchOf({ 'api/a': '', 'web/b': 'old\n', 'notes/c': '' });
  shell(
    'for name in api web; do (cd $name && git init -q && git add -A && git commit -qm First); done; echo new > web/b',
  );
  const text = await gitChangesInAll(['api', 'web', 'notes'].map(path), () => true);
  expect(text).toMatch(/api:\nThere are no uncommitted changes.*web:\ndiff.*\+new.*notes:\nGit cannot tell/s);
  await expect(gitChangesInAll([path('notes')], () => true)).rejects.toThrow('not a git repository');
});

test.each([
  ['/code/api/src/a.js', 'src/a.js'],
  ['/code/web/src/a.js', 'web/src/a.js'],
  ['/code/web', 'web'],
  ['/code/web-old/a.js', '/code/web-old/a.js'],
])('in a workspace of several folders, %s is shown as %s', (path, shown) => {
  expect(workspacePath(path, '/code/api', ['/code/web'])).toBe(shown);
});
