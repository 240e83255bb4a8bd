import { describe, expect, test, vi } from 'vitest';
import { scenario } from '../../support/scenario';
import { bash, call, contentOf, httpError, say, TEST_KEY, together } from '../../support/scripted-model';

const write = (filePath: string) => call('write', { filePath, content: 'x' });

test('fixes a failing test, asking before each command and edit', async () => {
  const s = await scenario({
    files: {
      'price.js': 'exports.total = (net, tax) => net - tax;\n',
      'check.js': "process.exit(require('./price').total(10, 2) === 12 ? 0 : 7);\n",
    },
  });
  const [red, green] = [bash('node check.js'), bash('node check.js && echo passed')];
  const fix = call('edit', { filePath: 'price.js', oldString: 'net - tax', newString: 'net + tax' });
  await s.start([
    red,
    call('grep', { pattern: 'total' }),
    call('read', { filePath: 'price.js' }),
    fix,
    green,
    say('Fixed.'),
  ]);

  const asked = [];
  for (let count = 0; count < 3; count++) {
    const [request] = await s.pending();
    asked.push(request.preview.kind);
    await s.answer(request, { kind: 'once' });
  }
  expect(await s.session.idle()).toMatchObject({ outcome: 'done', text: 'Fixed.' });
  expect(asked).toEqual(['command', 'diff', 'command']);
  expect(s.model.resultOf(red)).toContain('7');
  expect(s.model.resultOf(green)).toContain('passed');
  expect(s.text('price.js')).toContain('net + tax');
});

test('the prompt names the root and carries AGENTS.md', async () => {
  const s = await scenario({ files: { 'AGENTS.md': 'Use tabs.' } });
  s.shell('git init -q -b trunk');
  await s.open().run([]);
  const system = contentOf(s.model.requests[0].body.messages[0]);
  expect(system).toContain(`: ${s.root}\n`);
  expect(system).toContain('Use tabs.');
});

test('calls of one reply take effect in order', async () => {
  const s = await scenario();
  const read = call('read', { filePath: 'made.txt' });
  await s.run([together(bash('sleep 0.1; echo slow > made.txt'), read)]);
  expect(s.model.resultOf(read)).toContain('slow');
});

test.each([
  ['an unknown tool', call('teleport', {}), /no tool "teleport".*read, /],
  ['a missing argument', call('read', { path: 1 }), /filePath.*call it again/],
  ['broken JSON', call('read', '{"filePath": nope'), /JSON/],
])('%s goes back to the model and the turn goes on', async (_, step, advice) => {
  const s = await scenario();
  expect((await s.run([step, say('Recovered.')])).text).toBe('Recovered.');
  expect(s.model.resultOf(step)).toMatch(advice);
});

test('a padded or capitalised name finds its tool, and its rules', async () => {
  const s = await scenario({ config: { permission: { edit: { 'locked*': 'deny' } } } });
  await s.run(['free', 'locked'].map((filePath) => call(' WRITE', { filePath, content: 'x' })));
  expect(['free', 'locked'].map(s.exists)).toEqual([true, false]);
});

test('a key never reaches the log, an event or the model', async () => {
  const s = await scenario({ files: { 'leak.txt': `key=${TEST_KEY}` } });
  await s.run([call('read', { filePath: 'leak.txt' }), bash('cat leak.txt')]);
  const log = s.text(`${s.workspace.store}/sessions/${s.session.id}.jsonl`);
  expect(log).toContain('key=');
  expect(log + JSON.stringify(s.events) + s.model.sent()).not.toContain(TEST_KEY);
});

describe('Stop', () => {
  test('keeps the text so far, and Retry goes on from it', async () => {
    const s = await scenario();
    await s.start([say('Half a tho', { end: 'stall' })]);
    await vi.waitUntil(() => s.events.some(({ type }) => type === 'delta'), 20_000);
    await s.session.send({ type: 'stop' });
    expect((await s.session.idle()).outcome).toBe('stopped');
    await s.session.send({ type: 'retry' });
    await s.session.idle();
    expect(s.model.requests[1].raw).toContain('Half a tho');
    expect(s.model.requests[1].body.messages.at(-1).role).toBe('user');
  });

  test('in the second of three calls gives each a result, and the session goes on elsewhere', async () => {
    const s = await scenario({ config: { permission: 'allow' } });
    const steps = [write('first'), bash('touch running; sleep 60'), write('third')];
    await s.start([together(...steps)]);
    await vi.waitUntil(() => s.exists('running'), 20_000);
    await s.session.send({ type: 'stop' });
    await s.session.idle();
    expect(steps.map((step) => s.result(step).status)).toEqual(['done', 'interrupted', 'interrupted']);
    expect(s.exists('third')).toBe(false);
    expect((await s.open(s.session.id).run([])).outcome).toBe('done');
  });
});

describe('a turn that cannot start keeps its prompt, and Retry goes on', () => {
  test('with no model', async () => {
    const s = await scenario({ userConfig: { model: undefined } });
    await s.start([], 'A long prompt.');
    expect((await s.session.idle()).failure).toMatchObject({
      kind: 'no-model',
      message: expect.stringContaining('--model'),
    });
    await s.session.send({ type: 'choose', choices: { model: 'scripted/main' } });
    await s.session.send({ type: 'retry' });
    expect((await s.session.idle()).outcome).toBe('done');
    expect(s.model.sent()).toContain('A long prompt.');
  });

  test('with broken config', async () => {
    const s = await scenario({ config: '{ "permission": ' });
    await s.start([], 'A long prompt.');
    expect((await s.session.idle()).failure).toMatchObject({ kind: 'config', file: s.path('reins.json') });
    s.write({ 'reins.json': { default_agent: 'plan' } });
    await s.session.send({ type: 'retry' });
    expect((await s.session.idle()).outcome).toBe('done');
    expect(s.model.sent()).toContain('A long prompt.');
    expect(s.model.requests[0].tools).not.toContain('edit');
  });

  test('with a wrong key', async () => {
    const s = await scenario();
    await s.start([httpError(401, { message: 'bad key' }), say('Back.')]);
    expect((await s.session.idle()).failure.kind).toBe('key');
    await s.session.send({ type: 'retry' });
    expect((await s.session.idle()).text).toBe('Back.');
  });
});

test('a prompt sent during a turn can be edited or withdrawn, and arrives at the next step', async () => {
  const s = await scenario();
  await s.start([write('a')]);
  const [request] = await s.pending();
  for (const text of ['Frist', 'Never mind']) await s.session.send({ type: 'prompt', text });
  const [first, second] = s.session.state.queue;
  await s.session.send({ type: 'edit-queued', id: first.id, text: 'First' });
  await s.session.send({ type: 'withdraw-queued', id: second.id });
  await s.answer(request, { kind: 'once' });
  await s.session.idle();
  expect(s.model.requests).toHaveLength(2);
  expect(contentOf(s.model.requests[1].body.messages.at(-1))).toBe('First');
  expect(s.model.sent()).not.toContain('Never mind');
});

test('attachments obey the read rules', async () => {
  const files = { 'open.txt': 'one\ntwo\nthree\n', 'private/plan.txt': 'CLASSIFIED' };
  const s = await scenario({ files, config: { permission: { read: { 'private/*': 'deny' } } } });
  const attachments = [
    { kind: 'file', path: 'open.txt', lines: { from: 2, to: 2 } },
    { kind: 'file', path: 'private/plan.txt' },
    { kind: 'text', label: 'Selection', path: s.path('private/plan.txt'), text: 'CLASSIFIED' },
  ];
  await s.session.send({ type: 'choose', choices: { agent: 'plan' } });
  await s.run([], { prompt: { text: 'Look.', attachments } });
  const sent = contentOf(s.model.requests[0].body.messages.at(-1));
  expect(sent).toContain('two');
  expect(sent).not.toMatch(/three|CLASSIFIED/);
  expect(s.session.entries.filter(({ type }) => type === 'note')).toHaveLength(2);
});

test('a rewind takes back messages but keeps choices and what was spent', async () => {
  const s = await scenario();
  await s.run([], { prompt: 'Keep this.' });
  await s.run([], { prompt: 'Drop this.' });
  await s.session.send({ type: 'choose', choices: { effort: 'high' } });
  const { usage } = s.session.state;
  await s.session.send({ type: 'rewind', to: s.session.entries.findLast(({ type }) => type === 'user').id });

  const reopened = s.open(s.session.id);
  expect(reopened.session.state).toMatchObject({ effort: 'high', usage, title: 'Keep this.' });
  await reopened.run([]);
  expect(s.model.requests[2].raw).toContain('Keep this.');
  expect(s.model.requests[2].raw).not.toContain('Drop this.');
});
