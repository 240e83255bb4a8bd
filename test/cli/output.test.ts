import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CLI, commandLine } from '../support/cli';
import { bash, call, say } from '../support/scripted-model';

const LONG = say('line\n'.repeat(200_000));

/** Runs a task whose stdout goes to a descriptor, or to a pipe that is left unread. */
function start(c, stdout: number | 'pipe', args: string[] = [], limit = '') {
  const command = ['-c', `${limit} trap '' XFSZ; exec "$@"`, 'bash', process.execPath, CLI, 'run', ...args, 'Do it.'];
  const child = spawn('bash', command, { cwd: c.root, env: c.env, stdio: ['ignore', stdout, 'pipe'] });
  const ended = Promise.all([once(child, 'exit'), child.stderr.setEncoding('utf8').toArray()]);
  return { child, ended: ended.then(([[exit], stderr]) => ({ exit, stderr: stderr.join('') })) };
}

test.runIf(existsSync('/dev/full')).each(['text', 'json'])('%s that meets a full disk is a failure', async (format) => {
  const c = await commandLine();
  const full = openSync('/dev/full', 'w');
  const { exit, stderr } = await start(c, full, ['--format', format]).ended;
  closeSync(full);
  expect([exit, stderr]).toEqual([1, expect.stringMatching(/output could not be written.*no space/)]);
});

test('so is an answer of which only the start fits', async () => {
  const c = await commandLine({ files: { out: 'x'.repeat(1024 * 1024 - 3) } });
  const file = openSync(c.path('out'), 'a');
  const { exit, stderr } = await start(c, file, [], 'ulimit -f 1024;').ended;
  closeSync(file);
  expect([exit, stderr]).toEqual([1, expect.stringContaining('output could not be written')]);
});

test('a reader that leaves early is no failure', async () => {
  const c = await commandLine();
  c.model.script(LONG);
  const { child, ended } = start(c, 'pipe');
  child.stdout.destroy();
  expect((await ended).exit).toBe(0);
});

test('a signal ends a run whose output nobody reads', async () => {
  const c = await commandLine();
  c.model.script(LONG);
  const { child, ended } = start(c, 'pipe');
  await once(child.stdout, 'readable');
  child.kill('SIGTERM');
  expect((await ended).exit).toBe(143);
});

test('and so does the time limit', async () => {
  const c = await commandLine();
  c.model.script(LONG);
  expect(await start(c, 'pipe', ['--timeout', '8']).ended).toEqual({
    exit: 4,
    stderr: expect.stringContaining('nothing reads it'),
  });
});

test('escapes and overrides do not pass through a pipe: text replaces them, and JSON escapes them', async () => {
  const c = await commandLine();
  const text = 'a\x1b[2J\u009b\u202eb\u2066 שלום 👩‍💻';
  expect((await c.run([say(text)])).stdout).toBe('a�[2J��b� שלום 👩‍💻\n');
  const { stdout, events } = await c.run([say(text)], ['--format', 'json']);
  expect(stdout).not.toMatch(/[\u009b\u202e\u2066]/);
  expect(events().at(-1).text).toBe(text);
});

test('text shows how a command failed, and closes with the files, the cost and the session', async () => {
  const c = await commandLine();
  const script = [bash('true'), bash('exit 3'), bash('kill -9 $$'), call('write', { filePath: 'a', content: 'x' })];
  const { stderr } = await c.run(script);
  const [id] = (await c.reins(['sessions'])).stdout.split(' ');
  expect(stderr.trimEnd().split('\n')).toEqual([
    '> bash true',
    '> bash exit 3',
    '  exit code 3',
    '> bash kill -9 $$',
    expect.stringMatching(/SIGKILL|137/),
    '> write a',
    'Not checked since the last edit',
    expect.stringMatching(`^1 file changed, \\$0\\.\\d+, session ${id}$`),
  ]);
});
