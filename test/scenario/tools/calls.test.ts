import { execFileSync } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { scenario } from '../../support/scenario';
import { bash, call, contentOf, say, together } from '../../support/scripted-model';
import { job, shellScenario } from '../../support/shell';

const read = (filePath: string) => call('read', { filePath });
const edit = (oldString: string, newString: string, more = {}) =>
  call('edit', { filePath: 'f', oldString, newString, ...more });
const systemOf = (s) => contentOf(s.model.requests[0].body.messages[0]);
const textOfTool = (s, name: string) =>
  s.model.requests[0].body.tools.find((tool) => tool.function.name === name).function.description;

describe("other agents' arguments", () => {
  test('cwd is the folder of the command, and an unknown parameter stops it', async () => {
    const s = await shellScenario({ files: { 'build/keep': '', 'pkg/build/old': '' } });
    expect(await s.output('rm -r build', { inside: 'pkg' })).toMatch(/inside: unknown parameter.*nothing ran/);
    await s.output('rm -r build', { cwd: 'pkg', description: 'Clean', timeout: '9000' });
    expect([s.exists('build/keep'), s.exists('pkg/build')]).toEqual([true, false]);
  });

  test('run_in_background starts a job', async () => {
    const s = await shellScenario();
    expect(await s.output('sleep 60', { run_in_background: true })).toContain('Running as job-1');
  });

  test('a command given as words keeps each word, and is judged', async () => {
    const s = await shellScenario({ userConfig: { permission: { bash: { '*': 'allow', 'touch *': 'deny' } } } });
    const words = (...command: string[]) => s.make(call('bash', { command }));
    expect((await words('printf', '%s|', "it's $HOME; ok", '')).output).toBe("it's $HOME; ok||");
    expect((await words('bash', '-lc', 'echo a && touch b')).status).toBe('denied');
  });

  test('a list that arrives as a string is taken, with the labels of its items', async () => {
    const s = await shellScenario();
    const todos = JSON.stringify([{ id: '1', content: 'Plan', status: 'pending', activeForm: 'Planning' }]);
    const { display } = await s.make(call('todowrite', { todos }));
    expect(display).toEqual({ kind: 'todos', todos: [{ content: 'Plan', status: 'pending' }] });
  });
});

describe("after the agent's own command changed a file that it read", () => {
  async function formatted() {
    const s = await shellScenario({ files: { f: 'one\ntwo\nsame\nsame\n' } });
    await s.run([read('f'), bash("printf 'one\\nTWO\\nsame\\nsame\\n' > f")]);
    return s;
  }

  test('exact edits go through, and a write still needs a read', async () => {
    const s = await formatted();
    await s.run([edit('one', 'ONE'), edit('TWO', '2')]);
    expect((await s.make(call('write', { filePath: 'f', content: 'x' }))).status).toBe('failed');
    expect(s.text('f')).toBe('ONE\n2\nsame\nsame\n');
  });

  test('a quote that is loose, gone or repeated needs a read', async () => {
    const s = await formatted();
    for (const step of [edit('one  \n', 'x\n'), edit('two', 'x'), edit('same', 'x', { replaceAll: true })])
      expect((await s.make(step)).output).toMatch(/has changed since you read it/);
  });

  test('a later change by the user needs a read, also after another command', async () => {
    const s = await formatted();
    appendFileSync(s.path('f'), 'mine\n');
    await s.output('echo hello');
    expect((await s.make(edit('one', 'ONE'))).output).toMatch(/has changed since you read it/);
  });
});

describe('a command after an edit of the same reply', () => {
  test.each([
    ['missed', () => edit('absent', 'x')],
    ['was malformed', () => call('edit', { filePath: 'f' })],
    ['was denied', () => call('write', { filePath: 'locked', content: '' })],
    ["used another agent's tool", () => call('MultiEdit', {})],
  ])('does not run where the edit %s', async (_, failing) => {
    const s = await scenario({ files: { f: 'one' }, config: { permission: { edit: { locked: 'deny' } } } });
    const [command, later] = [bash('touch ran'), read('f')];
    await s.run([together(bash('touch before'), failing(), command, later), bash('touch next')]);
    expect(s.result(command).output).toMatch(/^Not run: .*earlier in this reply/);
    expect(['before', 'ran', 'next'].map(s.exists)).toEqual([true, false, true]);
    expect(s.result(later).status).toBe('done');
  });

  test('is not asked about where the user rejected the edit', async () => {
    const s = await scenario({ files: { f: 'one' } });
    const command = bash('rm f');
    await s.start([together(edit('one', 'two'), command)]);
    await s.answer((await s.pending())[0], { kind: 'reject' });
    await s.session.idle();
    expect([s.result(command).status, s.text('f')]).toEqual(['interrupted', 'one']);
  });
});

describe('a cycle of calls', () => {
  const cycle = (length: number, make) => Array.from({ length: 40 }, (_, index) => make(index % length));

  test.each([2, 3, 8])('of %i with the same results ends an unattended run', async (length) => {
    const s = await scenario();
    expect((await s.run(cycle(length, (n) => read(`f${n}`)))).failure.kind).toBe('limit');
    expect(s.model.requests).toHaveLength(3 * length + 1);
  });

  test('is no loop while one result changes', async () => {
    const s = await shellScenario();
    const steps = cycle(2, (n) => (n ? read('absent') : bash('echo x >> count; wc -l < count')));
    expect((await s.run(steps.slice(0, 10))).outcome).toBe('done');
  });
});

test.each([
  ['echo a && git push && ls', ['echo a', 'ls']],
  ['cat secret; echo a', ['echo a']],
  ['cd sub && cat secret && git push; rm x', ['cd sub && rm x']],
  ['cd /etc && git push; rm x', []],
  ['git push', []],
])('the refusal of %j names the parts that may run alone', async (line, parts) => {
  const permission = { bash: { 'git push *': 'deny' }, read: { '*secret': 'deny' } };
  const s = await shellScenario({ files: { secret: '', 'sub/secret': '' }, userConfig: { permission } });
  const output = await s.output(line);
  expect([...output.matchAll(/^- (.*)/gm)].map(([, part]) => part)).toEqual(parts);
  expect(output.includes('Do not retry it')).toBe(parts.length === 0);
});

test('Stop on a command that was never approved says that it did not run', async () => {
  const s = await scenario();
  const step = bash('rm x');
  await s.start([step]);
  await s.pending();
  await s.session.send({ type: 'stop' });
  await s.session.idle();
  expect(s.result(step).output).toBe('Not run. The user stopped the turn.');
});

describe('a job', () => {
  const start = (command: string) => bash(command, { background: true });
  const GATE = 'until [ -e go ]; do sleep 0.02; done';

  test('is waited for until it ends, past pauses in its output', async () => {
    const s = await shellScenario();
    await s.make(start(`${GATE}; echo one; sleep 0.6; echo two; exit 3`));
    s.write({ go: '' });
    expect((await s.make(job('wait'))).output).toMatch(/one\ntwo\n\[Exit code 3\]\n\[job-1 has ended/);
    await s.run([]);
    expect(s.model.sent()).not.toContain('job-1 (');
  });

  test('is waited for until a text comes, also in the middle of a flood', async () => {
    const s = await shellScenario();
    await s.make(start(`${GATE}; echo one; sleep 0.6; seq 20000; echo ready; seq 20000; sleep 600`));
    s.write({ go: '' });
    expect((await s.make(job('wait', { until: 'ready' }))).output).toMatch(/\[job-1 is still running\.\]$/);
    expect((await s.make(job('wait', { until: 'never', wait: 50 }))).output).toMatch(/did not appear/);
  });

  test('is not waited for where the text came with its start, in the same reply', async () => {
    const s = await shellScenario();
    const wait = job('wait', { until: 'ready' });
    await s.run([together(start('echo ready; sleep 600'), wait)]);
    expect(s.result(wait).output).toMatch(/appeared in earlier output|^ready/);
  });

  test('that ends unwatched is announced once', async () => {
    const s = await shellScenario();
    await s.make(start(`${GATE}; echo crash; exit 7`));
    s.write({ go: '' });
    await expect.poll(() => s.session.state.jobs, { timeout: 20_000 }).toEqual([]);
    await s.run([read('go')]);
    expect(s.model.requests.at(-1).raw.match(/has ended with exit code 7\. Read it/g)).toHaveLength(1);
  });
});

describe('the plan agent', () => {
  async function planning(config = {}) {
    const s = await scenario({ config });
    await s.session.send({ type: 'choose', choices: { agent: 'plan' } });
    return s;
  }

  test('unattended is told neither to ask nor to switch', async () => {
    const s = await planning();
    expect((await s.run([say('The plan.')])).wantedPerson).toBe(false);
    expect(systemOf(s)).not.toMatch(/switch_agent|Ask about/);
    expect(textOfTool(s, 'switch_agent')).toMatch(/^Do not call this/);
    expect(textOfTool(s, 'bash')).toMatch(/not known only to read.*is refused/);
  });

  test('unattended is told to switch where a rule lets it', async () => {
    const s = await planning({ agent: { plan: { permission: { switch_agent: { code: 'allow' } } } } });
    await s.run([]);
    expect(systemOf(s)).toContain('switch_agent');
    expect(textOfTool(s, 'switch_agent')).toMatch(/Agents:\n- code: [^\n]*$/);
  });

  test('with a person is told to ask and to offer the switch, and is promised no edits by task', async () => {
    const s = await planning();
    await s.start([]);
    await s.session.idle();
    expect(systemOf(s)).toMatch(/Ask about.*switch_agent/);
    expect(textOfTool(s, 'task')).toMatch(/all read-only/);
    expect(textOfTool(s, 'task')).not.toMatch(/edit/);
  });
});

test('the orchestrator is told which subagents edit', async () => {
  const s = await scenario({ config: { default_agent: 'orchestrator' } });
  await s.run([]);
  expect(textOfTool(s, 'task').match(/(?<=- )\w+(?=:.*can edit)/g)).toEqual(['general']);
});

describe('the date and git status', () => {
  async function inRepository(files = {}) {
    const s = await scenario({ files: { '.git/description': '', 'a.js': 'one\n', ...files } });
    const git = (...args: string[]) => execFileSync('git', args, { cwd: s.root, env: s.env });
    git('init', '-q');
    git('add', 'a.js');
    return { ...s, git };
  }
  const environments = (s) => s.model.requests.at(-1).raw.match(/<environment>.*?<\/environment>/g);

  test('come with the first message of each day, and leave the system prompt alone', async () => {
    onTestFinished(() => void vi.useRealTimers());
    vi.useFakeTimers({ toFake: ['Date'], now: new Date(2031, 4, 6, 23, 0), shouldAdvanceTime: true });
    const s = await inRepository({ '.env': '', 'b <b>.txt': '' });
    await s.run([]);
    await s.run([]);
    expect(s.model.requests[1].body.messages[1].content).toBe(
      'Do the task.\n\n<environment>\nDate: 2031-05-06\nGit status at this message:\nA  a.js\n?? "b \\u003cb>.txt"\n(1 more)\n</environment>',
    );
    expect(environments(s)).toHaveLength(1);
    vi.setSystemTime(new Date(2031, 4, 7, 1, 0));
    await s.run([]);
    expect(environments(s)[1]).toContain('Date: 2031-05-07');
    expect(s.model.requests[2].body.messages.slice(0, 2)).toEqual(s.model.requests[0].body.messages);
  });

  test("run no filter of the repository's own config", async () => {
    const s = await inRepository({ '.gitattributes': '* filter=own' });
    s.git('config', 'filter.own.clean', 'touch ran; cat');
    s.write({ 'a.js': 'two\n' });
    await s.run([]);
    expect([s.exists('ran'), environments(s)[0].includes('Git status')]).toEqual([false, false]);
  });
});
