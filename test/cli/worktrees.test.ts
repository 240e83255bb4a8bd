import type { ChildProcess } from 'node:child_process';
import { readdirSync, watch } from 'node:fs';
import { expect, test } from 'vitest';
import { commandLine } from '../support/cli';
import { bash } from '../support/scripted-model';
import { COMMIT_ALL, LINES } from '../support/worktrees';

async function project(files = {}) {
  const c = await commandLine({ files: { 'a.txt': LINES, ...files } });
  c.shell(COMMIT_ALL);
  return { ...c, worktrees: () => c.shell('git worktree list').trim().split('\n').length - 1 };
}

test('run, a conflict, update, resolve, apply, undo and discard', async () => {
  const c = await project();
  const { stderr } = await c.run([bash('sed -i s/5/theirs/ a.txt')], ['--worktree']);
  expect(stderr).toMatch(/on branch reins-\w+: 1 file \+1 −1.*reins apply --session ses_/s);
  c.shell('sed -i s/5/mine/ a.txt');
  expect(await c.reins(['apply'])).toMatchObject({ exit: 3, stdout: expect.stringContaining('agent| theirs') });
  expect(await c.reins(['discard'])).toMatchObject({ exit: 2, stderr: expect.stringContaining('--force') });
  expect((await c.reins(['apply', '--update'])).exit).toBe(3);
  expect(await c.reins(['discard', '--branch', 'kept'])).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining('conflict markers'),
  });
  await c.run([bash('seq 9 | sed s/5/both/ > a.txt')], ['--continue']);
  expect((await c.reins(['apply', '--dry-run'])).stdout).toContain('Would apply the changes to 1 file');
  expect([(await c.reins(['apply'])).exit, c.text('a.txt')]).toEqual([0, LINES.replace('5', 'both')]);
  await c.reins(['undo']);
  expect(c.text('a.txt')).toBe(LINES.replace('5', 'mine'));
  expect((await c.reins(['undo'])).stdout).toContain('is in the worktree');
  expect([(await c.reins(['discard', '--force'])).exit, c.worktrees()]).toEqual([0, 0]);
});

test('without a repository, or on a session that has none, it is a usage error', async () => {
  const c = await commandLine();
  expect(await c.run([], ['--worktree'])).toMatchObject({ exit: 2, stderr: expect.stringContaining('git repository') });
  const id = (await c.run([], ['--format', 'json'])).events()[0].sessionID;
  for (const args of [['apply'], ['apply', '-s', id], ['discard', '-s', id], ['run', '--worktree', '-s', id, 'Go.']])
    expect(await c.reins(args)).toMatchObject({ exit: 2, stderr: expect.stringContaining('worktree') });
});

/** Kills the process at the first change in the folder. */
const killAtChangeIn = (folder: string) => ({
  onStart(child: ChildProcess) {
    const watcher = watch(folder, () => child.kill('SIGKILL'));
    child.on('exit', () => watcher.close());
  },
});

test('an apply that is killed is finished by the next one, and can be undone whole', async () => {
  const c = await project({ 'many/first': '' });
  await c.run([bash('for n in $(seq 400); do echo $n > many/$n; done')], ['--worktree']);
  await c.reins(['apply'], killAtChangeIn(c.path('many')));
  expect((await c.reins(['apply'])).exit).toBe(0);
  expect(c.shell('cd many; cat $(seq 400)')).toBe(c.shell('seq 400'));
  await c.reins(['undo']);
  expect(readdirSync(c.path('many'))).toEqual(['first']);
});

test('a worktree that a killed run left is cleaned up by the next run', async () => {
  const c = await project({ '../home/.local/share/reins-worktrees/.keep': '' });
  await c.run([], ['--worktree'], killAtChangeIn(c.path('../home/.local/share/reins-worktrees')));
  expect((await c.run([], ['--worktree'])).stderr).toContain('nothing new');
  expect([c.worktrees(), c.shell('git branch; ls ~/.local/share/reins-worktrees')]).toEqual([0, '* main\n']);
});

test('files that a glob copies are applied, and other ignored ones are named', async () => {
  const c = await project({
    '.gitignore': 'data\nout\n',
    'data/seed.json': '1\n',
    'reins.json': { worktree: { copy: ['data/*.json'] } },
  });
  await c.run([bash('sed -i s/1/2/ data/seed.json; mkdir out; echo built > out/app')], ['--worktree']);
  expect((await c.reins(['apply'])).stdout).toMatch(/changed +data\/seed.json.*Git ignores these.*: out\/app\./s);
  expect([c.text('data/seed.json'), c.exists('out')]).toEqual(['2\n', false]);
  expect((await c.reins(['apply'])).stdout).toMatch(/^There is nothing to apply. Git ignores/);
});
