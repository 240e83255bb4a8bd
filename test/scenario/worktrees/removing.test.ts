import { expect, test } from 'vitest';
import { bash } from '../../support/scripted-model';
import { repository } from '../../support/worktrees';

const withIgnored = (setup?: string) =>
  repository({
    files: { '.gitignore': 'data\nout\n.env\n__pycache__\n', 'data/deep/rows.csv': '1\n', 'data/other': 'O' },
    config: { worktree: { copy: ['data'], setup } },
  });

test.each([
  ['a changed file in a copied folder', 'echo 2 > data/deep/rows.csv', 'data/deep/rows.csv'],
  ['a new file in a copied folder', 'echo N > data/new', 'data/new'],
  ["a command's ignored output", 'mkdir out; touch out/{1..30}; echo K > .env', '.env, out/ (30 files)'],
  ['a repository in an ignored folder', 'git init -q out/lib; echo x > out/lib/x', 'out/'],
  ['a file that the worktree alone ignores', 'mkdir new; echo "*" > new/.gitignore; echo x > new/x', 'new/x'],
])('%s is named before a discard, and neither a branch nor the clean-up removes it', async (_, line, named) => {
  const p = await withIgnored();
  const w = await p.start();
  await w.run([bash(line)]);
  await expect(w.api.discard()).rejects.toThrow(named);
  await w.session.close();
  const again = await p.reopen(w.session.id);
  expect(await again.api.keepAsBranch('idea')).toMatch(/stays, since it has ignored files/);
  await again.api.discard({ confirmed: await again.api.loss() });
  expect([w.exists(), p.text('data/deep/rows.csv')]).toEqual([false, '1\n']);
});

test("copies, the set-up's output, caches and what the project has too are nothing to lose", async () => {
  const p = await withIgnored('mkdir out; echo S > out/installed; echo S >> data/other');
  const w = await p.start();
  p.write({ 'data/deep/rows.csv': 'LATER', '.env': 'K\n' });
  await w.run([bash('mkdir __pycache__ out/c; touch __pycache__/a.pyc out/c/{CACHEDIR.TAG,x}; echo K > .env')]);
  expect(await w.api.loss()).toBeUndefined();
  await w.session.close();
  expect(w.exists()).toBe(false);
});

test('what was written before the set-up is not taken for its output', async () => {
  const w = await (await withIgnored('true')).start();
  w.write({ 'data/mine': 'M' });
  await w.run([]);
  expect(await w.api.loss()).toContain('data/mine');
});

test('a confirmation does not cover work that came after the question', async () => {
  const w = await (await repository()).start();
  w.write({ 'first.txt': 'x' });
  const confirmed = await w.api.loss();
  w.write({ 'second.txt': 'x' });
  await expect(w.api.discard({ confirmed })).rejects.toThrow(/now has .*second\.txt/);
});

test('commits outlast a discard, even if the files no longer show them', async () => {
  const p = await repository();
  const w = await p.start();
  const branch = w.session.state.worktree?.branch;
  w.shell('echo B > b.txt; git add b.txt; git commit -qm Try; git revert --no-edit HEAD');
  expect(await w.api.discard()).toContain(`${branch} stays`);
  expect(p.shell(`git show ${branch}~:b.txt`)).toBe('B\n');
});

test('commits on no branch, and a window that was opened on it, are named before a discard', async () => {
  const w = await (await repository()).start();
  w.shell('git switch -q --detach; git commit -q --allow-empty -m Loose');
  await w.api.pin();
  await expect(w.api.discard()).rejects.toThrow(/1 commit on no branch.*opened in a window/);
});

test('what the user wrote in a window on it can be applied later, even if the session never got a message', async () => {
  const p = await repository();
  const w = await p.start();
  await w.api.pin();
  w.write({ 'mine.txt': 'M' });
  await w.session.close();
  await (await p.reopen(w.session.id)).api.apply();
  expect(p.text('mine.txt')).toBe('M');
});

test('a version that only the index holds is named before it is discarded, and is not cleaned up', async () => {
  const project = await repository();
  const session = await project.start();
  session.shell('cp a.txt ../kept && echo draft > a.txt && git add a.txt && mv ../kept a.txt');
  expect(await session.api.loss()).toBe('staged versions that were changed since: a.txt');
  await session.session.close();
  expect(session.exists('a.txt')).toBe(true);
});
