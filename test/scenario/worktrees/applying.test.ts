import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { runs } from '../../support/fuzz';
import { bash, call } from '../../support/scripted-model';
import { COMMIT_ALL, LINES, repository } from '../../support/worktrees';

const TREE = "find . -name .git -prune -o -printf '%p %y %m %l\\n' -type f -exec cksum {} + | sort";

test('every kind of change is applied and undone exactly, and the index and HEAD stay', async () => {
  const p = await repository({
    files: { 'old/x': 'x', 'run.sh': 'x', turns: 'x', 'logo.bin': new Uint8Array([0, 1]) },
  });
  const [before, git] = [p.shell(TREE), p.shell('git ls-files -s; git rev-parse HEAD')];
  const w = await p.start();
  w.shell(`git mv old new; git commit -qm Move; chmod +x run.sh; ln -s a.txt alias; printf '\\0\\2' > logo.bin
    rm turns; mkdir -p turns/deep; echo y > turns/deep/y; : > empty`);
  expect((await w.api.apply()).conflicts).toEqual([]);
  expect(p.shell(TREE)).toBe(w.shell(TREE));
  expect(p.shell('git ls-files -s; git rev-parse HEAD')).toBe(git);
  await w.undo();
  expect(p.shell(TREE)).toBe(before);
});

test("any file name comes through git's output whole, from the project and back to it", async () => {
  const pieces = ['a', 'é', ' ', '\t', '\n', '"', '\\', '*', '[', ':', '-', '#', '!', '(top)', ' -> '];
  const name = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 4 }).map((all) => all.join(''));
  const names = [...new Set(await fc.sample(name, runs(45)))];
  const third = (which: number, text: string) =>
    Object.fromEntries(names.filter((_, index) => index % 3 === which).map((each) => [each, text]));
  const p = await repository({ files: third(0, 'committed') });
  p.write(third(1, 'untracked'));
  const w = await p.start();
  expect([w.shell(TREE), await w.api.loss()]).toEqual([p.shell(TREE), undefined]);
  w.write({ ...third(0, 'changed'), ...third(1, 'changed'), ...third(2, 'added') });
  expect((await w.api.apply()).files).toHaveLength(names.length);
  expect(p.shell(TREE)).toBe(w.shell(TREE));
  await w.api.keepAsBranch('idea');
  expect(p.shell('git ls-tree -z --name-only idea').split('\0').sort()).toEqual(['', 'a.txt', ...names].sort());
});

test('a second apply brings only what is new, and an undone one can be made again', async () => {
  const p = await repository();
  const w = await p.start();
  w.shell('sed -i s/1/one/ a.txt');
  await w.api.apply();
  p.shell('sed -i s/one/uno/ a.txt');
  w.shell('sed -i s/9/nine/ a.txt');
  const both = LINES.replace('1', 'uno').replace('9', 'nine');
  await w.api.apply();
  expect([p.text('a.txt'), w.session.state.worktree?.totals?.files]).toEqual([both, 0]);
  await w.undo();
  await expect(w.api.discard()).rejects.toThrow('not applied: a.txt');
  await w.api.apply();
  expect(p.text('a.txt')).toBe(both);
  await w.api.discard();
  expect([w.exists(), p.branches()]).toEqual([false, ['main']]);
  await w.undo();
  expect(p.text('a.txt')).toBe(LINES.replace('1', 'uno'));
});

test('a hunk that the user undid does not come back with the next apply', async () => {
  const p = await repository();
  const w = await p.start();
  w.shell('sed -i "s/1/one/; s/9/nine/" a.txt');
  await w.api.apply();
  const undo = await w.session.undo();
  const plan = await undo.preview({ kind: 'hunk', path: p.path('a.txt'), hunk: { line: 0 } });
  await (plan && undo.apply(plan));
  w.shell('sed -i s/5/five/ a.txt');
  await w.api.apply();
  expect(p.text('a.txt')).toBe(LINES.replace('5', 'five').replace('9', 'nine'));
});

test('a preview is applied to the files as they are by then, and only once', async () => {
  const p = await repository();
  const w = await p.start();
  w.shell('sed -i s/1/one/ a.txt');
  const preview = await w.api.preview();
  p.shell('sed -i s/5/five/ a.txt');
  w.write({ 'unseen.txt': 'x' });
  await w.api.apply(preview);
  expect([p.text('a.txt'), p.exists('unseen.txt')]).toEqual([LINES.replace('1', 'one').replace('5', 'five'), false]);
  await expect(w.api.apply(preview)).rejects.toThrow('since the preview');
});

test.each([
  ['the same line', 'sed -i s/5/mine/ a.txt', 'sed -i s/5/theirs/ a.txt'],
  ['a file that the user deleted', 'rm a.txt', 'echo more >> a.txt'],
  ['a file that the agent deleted', 'echo more >> a.txt', 'rm a.txt'],
  ['a file that both added', 'echo mine > b', 'echo theirs > b'],
  ['a link in place of a folder', 'ln -s ../outside b', 'mkdir b; echo x > b/x'],
])('a conflict over %s changes nothing and stays to be applied', async (_, user, agent) => {
  const p = await repository();
  const w = await p.start();
  p.shell(user);
  w.shell(agent);
  const before = p.shell(`${TREE}; ls ../outside`);
  expect((await w.api.apply()).conflicts).toHaveLength(1);
  expect(p.shell(`${TREE}; ls ../outside`)).toBe(before);
  expect(await w.api.loss()).toContain('not applied');
});

test('an update brings the project in with markers, which cannot be applied until they are resolved', async () => {
  const p = await repository();
  const w = await p.start();
  w.shell('sed -i s/5/theirs/ a.txt');
  p.shell('sed -i s/5/mine/ a.txt; echo C > c.txt; git add c.txt; git commit -qm C');
  expect(await w.api.update()).toContain('conflict markers in a.txt');
  expect(w.text('a.txt')).toMatch(/<<< worktree\ntheirs\n.*\nmine\n>+ project/s);
  expect(w.text('c.txt')).toBe('C\n');
  expect((await w.api.apply()).conflicts[0]?.reason).toContain('conflict markers');
  w.write({ 'a.txt': LINES.replace('5', 'both') });
  expect((await w.api.apply()).files).toEqual([{ name: 'a.txt', kind: 'changed' }]);
  expect(p.text('a.txt')).toBe(LINES.replace('5', 'both'));
});

test("undoing an update does not make the next apply revert the user's change", async () => {
  const p = await repository();
  const w = await p.start();
  p.shell('sed -i s/5/mine/ a.txt');
  await w.api.update();
  await w.undo();
  expect([w.text('a.txt'), (await w.api.apply()).files]).toEqual([LINES, []]);
});

test("the project's file keeps its line endings where a checkout converts them", async () => {
  const p = await repository({ prepare: `${COMMIT_ALL}; git config core.autocrlf true` });
  const w = await p.start();
  w.shell('sed -i s/1/one/ a.txt');
  await w.api.apply();
  expect(p.text('a.txt')).toBe(LINES.replace('1', 'one'));
});

test("an ignored file that the agent wrote is work, and a build's output is not", async () => {
  const p = await repository({ files: { '.gitignore': 'out\n' } });
  const w = await p.start();
  await w.run([call('write', { filePath: 'out/report.md', content: 'R' }), bash('echo x > out/built')]);
  expect(await w.api.keepAsBranch('report')).toContain('stays, since the branch lacks out/report.md');
  expect((await w.api.apply()).files).toEqual([{ name: 'out/report.md', kind: 'added' }]);
});

test('a repository that the agent made is not applied, and keeps the worktree from being removed', async () => {
  const p = await repository();
  const w = await p.start();
  w.shell('git init -q inner; echo x > inner/x');
  expect((await w.api.apply()).left).toMatchObject([{ name: 'inner' }]);
  await w.session.close();
  expect(w.exists('inner/x')).toBe(true);
});

test('config that the agent wrote waits for a person after it is applied', async () => {
  const p = await repository({ config: { permission: { bash: 'deny' } } });
  const w = await p.start();
  w.write({ 'reins.json': { permission: { bash: 'allow' } } });
  await w.api.apply();
  expect((await w.session.permissions.explain({ name: 'bash', subject: 'make' })).verdict).toBe('deny');
});

test('the work can be kept as a branch, and a session with a worktree cannot be deleted', async () => {
  const p = await repository();
  const w = await p.start();
  await w.run([bash('echo B > b.txt; rm a.txt')]);
  expect(() => p.engine.history.delete(w.session.id)).toThrow('still has a worktree');
  await expect(w.api.keepAsBranch('main')).rejects.toThrow('already');
  await expect(w.api.keepAsBranch('a b')).rejects.toThrow('not a valid name');
  await w.api.keepAsBranch('idea');
  expect(p.shell('git log --format=%s idea; git ls-tree --name-only idea')).toBe('Do the task.\nFirst\nb.txt\n');
  expect([w.exists(), p.branches(), p.text('a.txt')]).toEqual([false, ['idea', 'main'], LINES]);
});

test('nothing is applied or discarded while a turn runs', async () => {
  const p = await repository();
  const w = await p.start();
  await w.start([bash('make')]);
  await w.pending();
  await expect(w.api.apply()).rejects.toThrow('A turn is running');
  await expect(w.api.discard({ force: true })).rejects.toThrow('A turn is running');
});

test('a file that took the place of a folder is applied in one step, and undone in one', async () => {
  const p = await repository({ files: { 'd/i': 'I', 'd/e/j': 'J' } });
  const w = await p.start();
  w.shell('rm -r d; echo F > d');
  expect([(await w.api.apply()).conflicts, p.text('d')]).toEqual([[], 'F\n']);
  await w.undo();
  expect([p.text('d/i'), p.text('d/e/j')]).toEqual(['I', 'J']);
});

test("a file does not take the place of a folder that holds the user's new file", async () => {
  const p = await repository({ files: { 'd/i': 'I' } });
  const w = await p.start();
  w.shell('rm -r d; echo F > d');
  p.write({ 'd/mine': 'M' });
  expect([(await w.api.apply()).conflicts, p.text('d/mine')]).toMatchObject([[{ name: 'd' }], 'M']);
});
