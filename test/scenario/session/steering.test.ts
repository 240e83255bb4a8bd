import { describe, expect, test, vi } from 'vitest';
import { REDACTED, Secrets } from '../../../src/core/base/secrets';
import { transcriptOf } from '../../../src/protocol/transcript';
import { scenario } from '../../support/scenario';
import { bash, call, contentOf, httpError, say } from '../../support/scripted-model';

const write = (filePath: string) => call('write', { filePath, content: 'x' });
const lastSent = (s) => contentOf(s.model.requests.at(-1).body.messages.at(-1));
const never = () => new Promise<never>(() => {});

describe('Retry', () => {
  test.each([
    ['failed', () => httpError(401, { message: 'bad key' })],
    ['stopped', never],
  ])(
    'after a compaction that %s compacts, also after a reload, and never answers for the person',
    async (how, first) => {
      const summaries = [first];
      const s = await scenario({ server: { aside: () => summaries.shift()?.() ?? say('A summary.') } });
      for (const _ of [1, 2, 3]) await s.run([say(`${'Words. '.repeat(3000)}Shall I delete it all?`)]);
      await s.session.send({ type: 'compact' });
      const ending = s.session.idle();
      await vi.waitUntil(() => s.model.asides.length === 1, { timeout: 20_000 });
      if (how === 'stopped') await s.session.send({ type: 'stop' });
      expect((await ending).outcome).toBe(how);
      expect(s.store.list()[0].ending).toBe(how);

      const { session } = s.open(s.session.id);
      for (const _ of [1, 2]) {
        await session.send({ type: 'retry' });
        await session.idle();
      }
      expect(session.entries.filter(({ type }) => type === 'compaction')).toHaveLength(1);
      expect(s.model.requests).toHaveLength(3);
      expect(s.store.list()[0].ending).toBeUndefined();
    },
  );

  test('after a stopped reply shows what the model is told', async () => {
    const s = await scenario();
    await s.start([say('Shall I', { end: 'stall' })]);
    await vi.waitUntil(() => s.events.some(({ type }) => type === 'delta'), { timeout: 20_000 });
    await s.session.send({ type: 'stop' });
    await s.session.idle();
    await s.session.send({ type: 'retry' });
    await s.session.idle();
    const [note] = transcriptOf(s.session.entries).filter(({ kind }) => kind === 'note');
    expect(lastSent(s)).toBe(note.text);
    expect(note.text).toContain('no answer');
  });
});

describe('a queued message that is being edited', () => {
  async function heldPastTheTurn(end: object) {
    const s = await scenario();
    await s.start([write('a')]);
    const [request] = await s.pending();
    for (const text of ['Old', 'Behind']) await s.session.send({ type: 'prompt', text });
    const [{ id }] = s.session.state.queue;
    await s.session.send({ type: 'hold-queued', id });
    await s.session.send({ requestId: request.id, ...end });
    await s.session.idle();
    expect(s.model.sent()).not.toMatch(/Old|Behind/);
    return { s, id };
  }

  test.each([
    ['New', /New.*Behind.*Later/],
    [undefined, /Old.*Behind.*Later/],
  ])('waits with those behind it, and goes in order once the edit ends with %s', async (text, sent) => {
    const { s, id } = await heldPastTheTurn({ type: 'answer', answer: { kind: 'once' } });
    await s.session.send({ type: 'prompt', text: 'Later' });
    expect(s.session.state.activity.kind).toBe('idle');
    await s.session.send({ type: 'edit-queued', id, text });
    await s.session.idle();
    expect(s.model.requests.at(-1).raw).toMatch(sent);
  });

  test('begins no turn when it is saved after Stop', async () => {
    const { s, id } = await heldPastTheTurn({ type: 'stop' });
    await s.session.send({ type: 'edit-queued', id, text: 'New' });
    expect(s.session.state).toMatchObject({ activity: { kind: 'idle' }, queue: [{ text: 'New' }, { text: 'Behind' }] });
  });
});

test.each([
  ['the agent', []],
  ['a subagent', [call('task', { description: 'Write', prompt: 'Write.', subagent_type: 'general' })]],
])('picking plan withdraws a waiting write of %s, and a late answer does nothing', async (_, before) => {
  const s = await scenario();
  await s.start([...before, write('a'), say('Planning.')]);
  const [request] = await s.pending();
  await s.session.send({ type: 'choose', choices: { agent: 'plan', autoAccept: 'all' } });
  expect(s.session.requests).toEqual([]);
  await s.answer(request, { kind: 'once' });
  expect((await s.session.idle()).text).toBe('Planning.');
  expect([s.exists('a'), s.model.requests.at(-1).tools.includes('write')]).toEqual([false, false]);
});

describe('Stop', () => {
  test('while a turn closes leaves the queue alone', async () => {
    const s = await scenario();
    const { journal } = s.session.services;
    const turnEnds = journal.turnEnds.bind(journal);
    journal.turnEnds = async () => {
      await s.session.send({ type: 'prompt', text: 'Next' });
      await s.session.send({ type: 'stop' });
      journal.turnEnds = turnEnds;
      return turnEnds();
    };
    await s.start([]);
    await s.session.idle();
    expect([s.model.requests.length, s.session.state.queue.length]).toEqual([1, 1]);
  });

  test('does not wait for instructions that are slow to come', async () => {
    const s = await scenario({ userConfig: { instructions: ['http://127.0.0.1:1/rules.md'] } });
    const fetch = vi.fn(never);
    s.session.services.fetch = fetch;
    await s.start([]);
    await vi.waitUntil(() => fetch.mock.calls.length > 0, { timeout: 20_000 });
    expect(s.session.state.activity.waitsFor).toContain('instructions');
    await s.session.send({ type: 'stop' });
    expect((await s.session.idle()).outcome).toBe('stopped');
  });

  test('does not wait for a call that is slow to prepare', async () => {
    const s = await scenario();
    const prepare = vi.fn(never);
    const tools = s.session.services.tools.map((tool) => ({ ...tool, prepare }));
    Object.defineProperty(s.session.services, 'tools', { value: tools });
    await s.start([write('a')]);
    await vi.waitUntil(() => prepare.mock.calls.length > 0, { timeout: 20_000 });
    await s.session.send({ type: 'stop' });
    expect((await s.session.idle()).outcome).toBe('stopped');
  });
});

test('a listener that throws is reported, and harms neither the turn nor other listeners', async () => {
  const s = await scenario();
  const [reported, later] = [new Set(), []];
  s.session.services.reportError = (error) => reported.add(error.message);
  s.session.subscribe(() => {
    throw new Error('broken');
  });
  s.session.subscribe((event) => later.push(event));
  expect(await s.run([write('a'), say('Written.')])).toMatchObject({ outcome: 'done', text: 'Written.' });
  expect([[...reported], later]).toEqual([['broken'], s.events]);
});

test('a closed session begins no turn', async () => {
  const s = await scenario();
  await s.run([httpError(401, { message: 'bad key' })]);
  await s.session.close();
  for (const command of [{ type: 'prompt', text: 'More' }, { type: 'retry' }, { type: 'compact' }])
    await expect(s.session.send(command)).rejects.toThrow('closed');
  expect(() => s.run([bash('touch a')])).toThrow('closed');
});

describe('a key', () => {
  const key = 'sk-"quoted"\\slashed-0123';

  test('with quotes and backslashes is hidden, as it is and as JSON spells it', async () => {
    const s = await scenario({ files: { plain: key, 'keys.json': { key } }, provider: { options: { apiKey: key } } });
    const step = bash('cat plain keys.json');
    await s.run([step]);
    expect(s.model.resultOf(step).split(REDACTED)).toHaveLength(3);
    expect(JSON.stringify([s.events, s.store.open(s.session.id).entries])).not.toContain('slashed');
  });

  test('is hidden whole where it holds another, and in field names, and escapes are no part of it', () => {
    const secrets = new Secrets();
    for (const each of ['n12345678901', 'n12345678901-longer']) secrets.add(each);
    expect(secrets.redactAll({ n12345678901: ['n12345678901-longer', '\n12345678901'] })).toEqual({
      [REDACTED]: [REDACTED, '\n12345678901'],
    });
  });
});

test('typed mentions are attached once, and each attachment leads back to its file', async () => {
  const files = { 'lib/b.txt': 'BEE\nSEA\n', 'my notes.md': 'NOTES', 'at:1': 'COLON', locked: 'SECRET' };
  const s = await scenario({ files, config: { permission: { read: { locked: 'deny' } } } });
  const whole = (name: string) => ({ kind: 'file', path: s.path(name) });
  const attachments = [
    whole('lib/b.txt'),
    { ...whole('lib/b.txt'), lines: { from: 2, to: 2 } },
    whole('at:1'),
    { kind: 'text', label: 'Problems', path: s.path('lib/b.txt'), text: 'A problem' },
  ];
  const text = 'See @lib/b.txt, @"my notes.md" and @locked. Ask @ada.';
  await s.run([], { prompt: { text, attachments, mentions: true } });
  expect(lastSent(s).match(/BEE|NOTES|SECRET/g)).toEqual(['BEE', 'NOTES']);
  const sent = s.session.entries.find(({ type }) => type === 'user');
  expect(s.session.draftOf(sent.id).chips).toEqual([
    ...attachments.slice(0, 3),
    attachments[3],
    whole('my notes.md'),
    whole('locked'),
  ]);
});

test.each([
  ['@n.txt:3-4', ['L3', 'L4']],
  ['@n.txt:3.', ['L3']],
  ['@n.txt:3:14', ['L3']],
  ['(@n.txt#L3-4)', ['L3', 'L4']],
  ['@n.txt#L4-L3', ['L3', 'L4']],
  ['@"n.txt":2', ['L2']],
  ['@n.txt:1', ['L9']],
])('the mention %s attaches its lines', async (text, lines) => {
  const s = await scenario({ files: { 'n.txt': 'L1\nL2\nL3\nL4\nL5\n', 'n.txt:1': 'L9' } });
  await s.run([], { prompt: { text, mentions: true } });
  expect(lastSent(s).match(/(?<=\|)L\d/g)).toEqual(lines);
});

test('editing a queued message drops the attachments whose mentions it deletes, and no others', async () => {
  const s = await scenario();
  const file = (name: string, lines?) => ({ kind: 'file', path: s.path(name), lines });
  const kept = [file('a'), file('open')];
  const dropped = [file('b'), file('a', { from: 1, to: 2 }), { kind: 'text', label: 'Problems', text: 'None' }];
  const prompt = { id: 'ent_1', text: '@a @b, @a:1-2 @problems', attachments: [...kept, ...dropped] };
  await s.session.send({ type: 'restore-queue', prompts: [prompt] });
  await s.session.send({ type: 'edit-queued', id: prompt.id, text: 'only @a.' });
  expect(s.session.state.queue).toMatchObject([{ text: 'only @a.', attachments: kept }]);
});

test('a reply that was cut off says so once', async () => {
  const s = await scenario();
  await s.run([say('Half a', { finish: 'length' })]);
  expect(transcriptOf(s.session.entries).filter(({ kind }) => kind === 'note')).toHaveLength(1);
});
