import { expect, test } from 'vitest';
import { isAlive } from '../../support/scratch';
import { bash, call } from '../../support/scripted-model';
import { job, shellScenario } from '../../support/shell';

const background = { background: true };
const afterGo = (line: string) => `until [ -e go ]; do sleep 0.02; done; ${line}`;

test('a job is listed, read piece by piece and stopped with its children', async () => {
  const s = await shellScenario();
  const start = await s.output(`sleep 60 & echo $! > pid; ${afterGo('echo ready; wait')}`, background);
  expect(start).toContain('Running as job-1');
  expect(s.session.state.jobs).toMatchObject([{ id: 'job-1' }]);
  s.write({ go: '' });
  expect((await s.make(job('read', { wait: 20_000 }))).output).toBe('ready\n[job-1 is still running.]');
  expect((await s.make(job('read', { wait: 0 }))).output).toBe('(no output)\n[job-1 is still running.]');
  expect((await s.make(job('stop'))).output).toBe('(no output)\n[job-1 was stopped.]');
  expect(isAlive(await s.pid())).toBe(false);
  expect(s.session.state.jobs).toEqual([]);
});

test('a job that ends keeps its last output and its exit code', async () => {
  const s = await shellScenario();
  await s.output(afterGo('echo last; exit 3'), background);
  s.write({ go: '' });
  await expect.poll(() => s.session.state.jobs, { timeout: 10_000 }).toEqual([]);
  expect((await s.make(job('read'))).output).toBe('last\n[Exit code 3]\n[job-1 has ended.]');
  expect((await s.make(job('send', { input: 'x' }))).output).toContain('Not sent: job-1 has ended');
});

test('input is sent as lines, and Ctrl+D ends it', async () => {
  const s = await shellScenario();
  await s.output('while read -r line; do echo "got [$line]"; done; echo bye', background);
  const send = async (input: string) => (await s.make(job('send', { input, wait: 20_000 }))).output;
  expect(await send('é one')).toContain('got [é one]');
  expect(await send('two\n')).toBe('got [two]\n[job-1 is still running.]');
  expect(await send('')).toContain('got []');
  expect(await send('\x04')).toContain('bye');
});

test('without an action, input is sent and any other call reads', async () => {
  const s = await shellScenario();
  await s.output('cat', background);
  expect((await s.make(call('job', { shell_id: 'job-1', chars: 'hi\n', wait: 20_000 }))).output).toMatch(/^hi\n/);
  for (const more of [{}, { chars: '' }]) {
    const { output } = await s.make(call('job', { bash_id: 'job-1', wait: 0, ...more }));
    expect(output).toBe('(no output)\n[job-1 is still running.]');
  }
});

test("a command's title names its folder and marks its line breaks", async () => {
  const s = await shellScenario();
  s.write({ 'pkg/a': '' });
  expect((await s.make(bash('echo one\necho two\n', { cwd: 'pkg' }))).title).toBe('(in pkg) echo one ⏎ echo two');
});

test('Ctrl+C interrupts a job', async () => {
  const s = await shellScenario();
  await s.output("trap 'echo interrupted; exit' INT; echo $$ > pid; sleep 60", background);
  await s.pid();
  expect((await s.make(job('send', { input: '\x03', wait: 20_000 }))).output).toContain('interrupted');
});

test.each([
  [['touch made']],
  [['true\ntouch made']],
  [['true\rtouch made']],
  [['tou\\', 'ch made']],
  [['tou', 'ch made']],
  [['x\btouch made']],
])('what is sent is judged as a command: %j', async (inputs) => {
  const s = await shellScenario({ userConfig: { permission: { bash: { '*': 'allow', 'touch *': 'deny' } } } });
  await s.start([bash('exec sh', background)]);
  // A shell that reads its commands from stdin may itself need a person.
  await expect.poll(() => s.session.requests.length + s.session.state.jobs.length, { timeout: 10_000 }).toBe(1);
  for (const request of s.session.requests) await s.answer(request, { kind: 'once' });
  await s.session.idle();
  for (const input of inputs) await s.make(job('send', { input, wait: 0 }));
  await s.make(job('send', { input: 'echo $$ > pid', wait: 0 }));
  await s.pid();
  expect(s.exists('made')).toBe(false);
});

test('the user can stop a job, and the model hears of it', async () => {
  const s = await shellScenario();
  await s.output('echo $$ > pid; exec sleep 60', background);
  const pid = await s.pid();
  await s.session.services.shells.stopJob('job-1');
  expect(isAlive(pid)).toBe(false);
  expect((await s.make(job('read'))).output).toContain('stopped by the user');
});

test('a job outlives its timeout and its turn, but not its session', async () => {
  const s = await shellScenario();
  const start = await s.output('echo $$ > pid; exec sleep 60', { ...background, timeout: 10 });
  expect(start).toContain('The timeout was not used');
  const pid = await s.pid();
  expect(isAlive(pid)).toBe(true);
  await s.session.close();
  expect(isAlive(pid)).toBe(false);
});

test('an unknown job is an error that lists the running ones', async () => {
  const s = await shellScenario();
  await s.output('sleep 60', background);
  const { status, output } = await s.make(call('job', { id: 'job-9', action: 'stop' }));
  expect([status, output]).toEqual(['failed', 'There is no job "job-9". Running: job-1 (sleep 60).']);
});
