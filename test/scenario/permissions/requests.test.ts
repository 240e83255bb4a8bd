import { describe, expect, test } from 'vitest';
import { scenario } from '../../support/scenario';
import { bash, call, say, together } from '../../support/scripted-model';

const write = (filePath: string) => call('write', { filePath, content: 'x' });
const delegate = (description: string) => call('task', { description, prompt: description, subagent_type: 'general' });
const pick = { question: 'Which database?', header: 'Database', options: [{ label: 'SQLite' }, { label: 'Postgres' }] };

/** Two subagents at once, each about to write a file. */
async function twoWaitingWrites() {
  const s = await scenario();
  await s.start([together(delegate('Left'), delegate('Right')), write('a'), write('b')]);
  return { s, requests: await s.pending(2) };
}

describe('an approval', () => {
  test('that is rejected tells the model the note, and the turn goes on', async () => {
    const s = await scenario();
    const step = write('a');
    await s.start([step, say('Understood.')]);
    await s.answer((await s.pending())[0], { kind: 'reject', note: 'Name it b.' });
    expect((await s.session.idle()).text).toBe('Understood.');
    expect(s.model.resultOf(step)).toContain('Name it b.');
    expect(s.exists('a')).toBe(false);
  });

  test('takes only its first answer, and none of the wrong kind', async () => {
    const s = await scenario();
    await s.start([write('a')]);
    const [request] = await s.pending();
    await s.answer(request, { kind: 'dismiss' });
    expect(s.session.requests).toEqual([request]);
    await s.answer(request, { kind: 'reject' });
    await s.answer(request, { kind: 'once' });
    await s.session.idle();
    expect(s.exists('a')).toBe(false);
  });

  test('does not beat a deny that was written while it was open', async () => {
    const s = await scenario();
    await s.start([bash('touch a')]);
    const [request] = await s.pending();
    s.write({ 'reins.json': { permission: { bash: { 'touch *': 'deny' } } } });
    await s.answer(request, { kind: 'once' });
    await s.session.idle();
    expect(s.exists('a')).toBe(false);
  });

  test('from a subagent is labelled, and Always releases the others that it covers', async () => {
    const { s, requests } = await twoWaitingWrites();
    expect(requests.map(({ agent, task }) => `${agent}: ${task}`).sort()).toEqual(['general: Left', 'general: Right']);
    await s.answer(requests[0], { kind: 'always', scope: 'session', grants: [{ name: 'edit', pattern: '*' }] });
    await s.session.idle();
    expect(['a', 'b'].map(s.exists)).toEqual([true, true]);
  });

  test('is settled by Stop, across subagents', async () => {
    const { s } = await twoWaitingWrites();
    await s.session.send({ type: 'stop' });
    expect(s.session.requests).toEqual([]);
    expect((await s.session.idle()).outcome).toBe('stopped');
    expect(s.events.filter(({ type }) => type === 'request-settled')).toHaveLength(2);
    expect(['a', 'b'].map(s.exists)).toEqual([false, false]);
  });
});

describe('auto-accept', () => {
  test('of edits releases a waiting edit, and leaves commands and other folders to the person', async () => {
    const s = await scenario();
    await s.start([write('a'), bash('tee b'), write('../outside/c')]);
    await s.pending();
    await s.session.send({ type: 'choose', choices: { autoAccept: 'edits' } });
    for (const name of ['bash', 'external_directory']) {
      const [request] = await s.pending();
      expect(request.findings.map((finding) => finding.name)).toContain(name);
      await s.answer(request, { kind: 'reject' });
    }
    await s.session.idle();
    expect(['a', 'b', '../outside/c'].map(s.exists)).toEqual([true, false, false]);
  });

  test('of all does not cover what needs a person, nor a strict unattended run', async () => {
    const s = await scenario();
    await s.session.send({ type: 'choose', choices: { autoAccept: 'all' } });
    await s.start([bash('touch a'), write('reins.json')]);
    const [request] = await s.pending();
    expect(request).toMatchObject({ tool: 'write', proposals: [] });
    await s.answer(request, { kind: 'reject' });
    await s.session.idle();
    expect((await s.run([bash('touch b')], { autoApprove: false })).wantedPerson).toBe(true);
    expect(['a', 'reins.json', 'b'].map(s.exists)).toEqual([true, false, false]);
  });
});

describe('a question', () => {
  test.each([
    [
      { kind: 'answers', answers: [['SQLite', 'and Redis'], []] },
      /Which database\?\nAnswer: SQLite; and Redis.*best judgment/s,
    ],
    [{ kind: 'dismiss' }, /best judgment and proceed/],
  ])('answered with %j', async (answer, told) => {
    const s = await scenario();
    const step = call('question', { questions: [{ ...pick, multiple: true }, pick] });
    await s.start([step]);
    await s.answer((await s.pending())[0], answer);
    await s.session.idle();
    expect(s.model.resultOf(step)).toMatch(told);
  });

  test("is hidden from an unattended run's grandchild, whatever its own rules say", async () => {
    const s = await scenario({ config: { agent: { general: { permission: { question: 'allow' } } } } });
    const step = call('question', { questions: [pick] });
    const report = await s.run([delegate('Child'), delegate('Grandchild'), step]);
    expect(s.model.requests.flatMap(({ tools }) => tools)).not.toContain('question');
    expect(s.model.resultOf(step)).toMatch(/best judgment and proceed/);
    expect(report).toMatchObject({ outcome: 'done', wantedPerson: false });
  });
});

describe('the same call with the same result', () => {
  const repeat = (times: number, make = () => call('read', { filePath: 'absent' })) =>
    Array.from({ length: times }, make);

  test('asks a person the fourth time', async () => {
    const s = await scenario();
    await s.start(repeat(5));
    const [request] = await s.pending();
    expect([s.model.requests.length, request.findings[0].name]).toEqual([4, 'doom_loop']);
    await s.answer(request, { kind: 'once' });
    expect((await s.session.idle()).outcome).toBe('done');
  });

  test.each([
    ['a failing read', undefined],
    ['an unknown tool', () => call('teleport', {})],
    ['a hidden tool', () => call('question', {})],
    ['a command whose long output is saved to a file', () => bash('seq 100000')],
    ['a reply of several calls', () => together(bash('echo a'), call('read', { filePath: 'b' }), bash('echo c'))],
  ])('ends an unattended run, for %s', async (_, make) => {
    const s = await scenario({ config: { permission: 'allow' } });
    expect((await s.run(repeat(9, make))).failure.kind).toBe('limit');
    expect(s.model.requests).toHaveLength(4);
  });

  test('is no loop where another call of the reply gets on', async () => {
    const s = await scenario();
    const replies = repeat(6, () => together(bash('echo same'), bash('echo x >> count; wc -l < count')));
    expect((await s.run(replies)).outcome).toBe('done');
  });

  test('is no loop where the result changes', async () => {
    const s = await scenario();
    expect((await s.run(repeat(6, () => bash('echo x >> count; wc -l < count')))).outcome).toBe('done');
  });
});
