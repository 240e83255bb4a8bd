import type { ChildProcess } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CLI, commandLine } from '../support/cli';
import { bash, call, say, startModel } from '../support/scripted-model';
import { LINES, meanwhile, pictureOf, readAndEdit } from '../support/undo/undo';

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
  expect(await c.reins(['undo', '--skip'])).toMatchObject({
    exit: 0,
    stdout: expect.stringMatching(/^Gave up on 1 conflict from/),
  });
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

test('fails, after undoing the rest, when a script destroyed files and the objects that stood in for them', async () => {
  const files = Object.fromEntries(Array.from({ length: 260 }, (_, index) => [`sub/f${index}`, `${index}\n`]));
  const c = await commandLine({ files: { ...files, 'clean.sh': 'rm -rf sub; touch made' } });
  c.shell('cd sub && git init -q && git add -A && git commit -qm first');
  await c.run([bash('sh clean.sh')]);
  expect(await c.reins(['undo'])).toMatchObject({ exit: 1, stderr: expect.stringContaining('were not restored') });
  expect(c.exists('made')).toBe(false);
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

test('a tool does not touch a file whose old content cannot be stored', async () => {
  const notes = LINES.repeat(2000);
  const c = await commandLine({ files: { 'notes.txt': notes } });
  const edit = call('edit', { filePath: 'notes.txt', oldString: LINES, newString: '', replaceAll: true });
  await c.run([edit], [], { fileKilobytes: 200 });
  expect(c.model.resultOf(edit)).toContain('could not store what is needed to undo it');
  expect(c.text('notes.txt')).toBe(notes);
});

test('two runs that edit one file at once lose no edit that was reported done', async () => {
  const slots = Array.from({ length: 120 }, (_, slot) => `slot ${slot}.\n`);
  const c = await commandLine({ files: { 'f.txt': slots.join('') + LINES.repeat(200) } });
  let waiting: (() => void) | undefined;
  const together = () =>
    new Promise<void>((go) => {
      waiting?.();
      if (waiting) go();
      waiting = waiting ? undefined : go;
    });
  const edits = slots.map((oldString) =>
    call('edit', { filePath: 'f.txt', oldString, newString: `done ${oldString}` }),
  );
  const models = await Promise.all(
    [edits.slice(0, 60), edits.slice(60)].map(async (own, index) => {
      const model = await startModel(own.map((edit) => () => together().then(() => edit)));
      onTestFinished(model.close);
      c.write({ [`../outside/${index}/reins/reins.json`]: model.config() });
      return model;
    }),
  );
  await Promise.all(
    models.map((_, index) => c.reins(['run', 'Go.'], { env: { XDG_CONFIG_HOME: `${c.outside}/${index}` } })),
  );
  const done = edits.map((edit, slot) => models[Math.floor(slot / 60)].resultOf(edit).startsWith('Edited'));
  expect(done.filter(Boolean).length).toBeGreaterThanOrEqual(60);
  expect(c.text('f.txt')).toBe(
    slots.map((line, slot) => (done[slot] ? `done ${line}` : line)).join('') + LINES.repeat(200),
  );
});

test.each(['text', 'json'])(
  'a run in %s format says what undo does not cover, before the command and at the end',
  async (format) => {
    const c = await commandLine({
      files: { '.gitignore': 'secret\n', secret: 'x', 'data.csv': Buffer.alloc(11 << 20) },
    });
    const { stderr } = await c.run([bash('rm secret; gzip data.csv')], ['--format', format]);
    expect(stderr).toMatch(
      /undo cannot take back what commands do to 1 file larger than 10 MB\.\n.*does to secret \(it is ignored/,
    );
    expect(stderr).toMatch(
      /not covered by undo:\n {2}secret: it is ignored.*\n {2}data.csv: it is larger.*\n {2}data.csv.gz: it may be the only copy/,
    );
  },
);

test('says where it has put what a command wrote', async () => {
  const c = await commandLine();
  await c.run([bash('echo made > made.txt')]);
  const [, trash] = /removed {2}made.txt\nCopies of what commands had written are in (.*)\n/.exec(
    (await c.reins(['undo'])).stdout,
  );
  expect(c.shell(`cat '${trash}${c.root}/made.txt'`)).toBe('made\n');
});

test('an unreadable file is a conflict, a read-only folder is none, and folders are not counted', async () => {
  const c = await commandLine();
  await c.run([bash('echo 1 > a.txt; echo 2 > b.txt; mkdir locked empty; echo 3 > locked/c.txt; chmod 555 locked')]);
  c.shell('chmod 000 b.txt');
  // Root may read and write anything, unless it gives up its capabilities.
  const plainUser = process.getuid() === 0 ? 'setpriv --bounding-set=-all --inh-caps=-all' : '';
  const output = c.shell(`${plainUser} node ${CLI} undo; echo "exit $?"`);
  expect(output).toMatch(/^Undid the changes to 2 files[\s\S]*b.txt: it could not be read[\s\S]*exit 3/);
  expect(readdirSync(c.root)).toEqual(['b.txt']);
});
