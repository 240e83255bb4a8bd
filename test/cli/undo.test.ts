import type { ChildProcess } from 'node:child_process';
import { expect, test, vi } from 'vitest';
import { commandLine } from '../support/cli';
import { bash, call, say } from '../support/scripted-model';
import { LINES, meanwhile, pictureOf, readAndEdit } from '../support/undo';

test('shows, undoes and redoes a turn, and takes what is in doubt only when told to', async () => {
  const c = await commandLine({ files: { 'f.txt': LINES, 'gone.txt': 'x' } });
  expect(await c.reins(['undo'])).toMatchObject({ exit: 2, stderr: expect.stringContaining('There is no session') });
  await c.run([call('write', { filePath: 'earlier.txt', content: 'x' })]);
  const userSaves = meanwhile(() => c.write({ 'mine.txt': 'mine' }), say('Done.'));
  await c.run([...readAndEdit('f.txt', 'line 1.', 'agent'), bash('rm gone.txt; touch made.txt'), userSaves], ['-c']);
  const after = pictureOf(c.root);
  expect((await c.reins(['undo', '--dry-run'])).stdout).toContain('Would undo the changes to 3 files');
  expect(pictureOf(c.root)).toEqual(after);

  expect(await c.reins(['undo'])).toMatchObject({
    exit: 0,
    stdout: `Undid the changes to 3 files from "Do the task.":
  changed  f.txt
  restored gone.txt
  removed  made.txt
Left, as they may not be the agent's:
  mine.txt: it changed while no command of the agent ran
To undo these too: "reins undo --also PATH", or --also-all.
`,
  });
  expect((await c.reins(['undo', '--also', 'other.txt'])).exit).toBe(2);
  await c.reins(['undo', '--also', 'mine.txt']);
  expect(Object.keys(pictureOf(c.root))).toEqual(['earlier.txt', 'f.txt', 'gone.txt']);
  await c.reins(['undo', '--redo']);
  await c.reins(['undo', '--also-all']);
  expect(Object.keys(pictureOf(c.root))).toEqual(['earlier.txt', 'f.txt', 'gone.txt']);
  await c.reins(['undo', '--redo']);
  await c.reins(['undo', '--redo']);
  expect(pictureOf(c.root)).toEqual(after);
  expect(await c.reins(['undo', '--redo'])).toMatchObject({
    exit: 0,
    stdout: expect.stringContaining('Nothing to redo'),
  });
});

test('stays at a conflict until it is settled or skipped', async () => {
  const c = await commandLine({ files: { 'f.txt': LINES, 'g.txt': LINES } });
  await c.run([bash('touch earlier.txt')]);
  await c.run([bash('sed -i "s/line 1\\./agent/" f.txt g.txt')], ['-c']);
  c.shell('sed -i s/agent/mine/ f.txt g.txt');
  const first = await c.reins(['undo']);
  expect(first.exit).toBe(3);
  expect(first.stdout).toContain(
    '  f.txt: the same lines have been edited since\n    at line 2\n      now  | mine\n      undo | line 1.\n',
  );
  c.shell('sed -i s/mine/agent/ f.txt');
  expect((await c.reins(['undo'])).exit).toBe(3);
  expect((await c.reins(['undo', '--skip'])).exit).toBe(0);
  expect([c.text('f.txt'), c.text('g.txt'), c.exists('earlier.txt')]).toEqual([
    LINES,
    LINES.replace('line 1.', 'mine'),
    true,
  ]);
  await c.reins(['undo']);
  expect(c.exists('earlier.txt')).toBe(false);
});

test('rewinds files and conversation of a chosen session to a message', async () => {
  const c = await commandLine();
  const sessionID = (await c.run([bash('touch one')], ['--format', 'json'])).events()[0].sessionID;
  await c.run([bash('touch two')], ['-c']);
  await c.run([bash('touch three')], ['-c']);
  await c.run([bash('touch other')]);
  expect((await c.reins(['undo', '-s', sessionID, '--list'])).stdout).toMatch(/^1 .*\n2 .*\n3 .*\n$/);
  expect((await c.reins(['undo', '-s', sessionID, '--to', '2'])).exit).toBe(0);
  expect(Object.keys(pictureOf(c.root))).toEqual(['one', 'other']);
  await c.run([], ['-s', sessionID]);
  expect(c.model.requests.at(-1)?.raw.match(/touch \w+/g)).toEqual(['touch one']);
});

test('fails, changing nothing, when a snapshot is missing', async () => {
  const c = await commandLine({ files: { 'f.txt': LINES } });
  await c.run([bash('mv f.txt g.txt')]);
  c.shell('rm ~/.local/share/reins/undo/sessions/*/contents/*');
  expect(await c.reins(['undo'])).toMatchObject({ exit: 1, stderr: expect.stringContaining('is missing') });
  expect(Object.keys(pictureOf(c.root))).toEqual(['g.txt']);
});

test.each([
  ['SIGINT', false],
  ['SIGKILL', false],
  ['SIGKILL', true],
] as const)('undoes a run ended by %s in the middle of a command (continued: %s)', async (signal, continued) => {
  const c = await commandLine({ files: { 'f.txt': LINES, 'gone.txt': 'x' } });
  c.shell('git init -q && git add -A && git commit -qm first');
  const before = pictureOf(c.root);
  let child: ChildProcess | undefined;
  const script = [...readAndEdit('f.txt', 'line 1.', 'agent'), bash('rm gone.txt; echo x > made.txt; sleep 30')];
  const running = c.run(script, [], { onStart: (started) => (child = started) });
  await vi.waitUntil(() => c.exists('made.txt'), { timeout: 30_000 });
  expect((await c.reins(['undo'])).exit).not.toBe(0);
  child?.kill(signal);
  await running;
  c.write({ 'mine.txt': 'mine' });
  if (continued) {
    await c.run([call('write', { filePath: 'later.txt', content: 'x' })], ['-c']);
    await c.reins(['undo']);
    expect([c.exists('later.txt'), c.exists('made.txt')]).toEqual([false, true]);
  }
  expect((await c.reins(['undo'])).exit).toBe(0);
  expect(pictureOf(c.root)).toEqual({ ...before, 'mine.txt': '644 mine' });
});
