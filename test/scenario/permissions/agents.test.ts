import { describe, expect, test } from 'vitest';
import { scenario } from '../../support/scenario';
import { bash, call, contentOf, httpError, say, together } from '../../support/scripted-model';

const write = (filePath: string) => call('write', { filePath, content: 'x' });
const switchTo = (agent: string) => call('switch_agent', { agent, reason: 'It suits the next step.' });
const delegate = (subagent_type = 'general') =>
  call('task', { description: 'A part', prompt: 'Do a part.', subagent_type });
const canEdit = (request) => request.tools.includes('edit');

async function startedAs(agent: string, setting = {}) {
  const s = await scenario(setting);
  await s.session.send({ type: 'choose', choices: { agent } });
  return s;
}

describe('switch_agent', () => {
  test('plan, approve, build: the card says what is gained, and the state changes in mid-turn', async () => {
    const s = await startedAs('plan');
    await s.start([switchTo('code'), write('a')]);
    const [handover] = await s.pending();
    expect(handover.preview).toMatchObject({ kind: 'switch', from: 'plan', to: 'code' });
    expect(handover.preview.addedPermissions.join()).toMatch(/edit|change/);
    await s.answer(handover, { kind: 'once' });

    const [edit] = await s.pending();
    expect([edit.agent, s.session.state.agent]).toEqual(['code', 'code']);
    expect(s.model.requests.map(canEdit)).toEqual([false, true]);
    expect(s.model.requests[1].body.messages.at(-1).role).toBe('user');
  });

  test('Always covers the one target, even where a wildcard is sent', async () => {
    const s = await scenario();
    await s.start([switchTo('debug'), switchTo('code'), switchTo('debug'), switchTo('orchestrator')]);
    const [first] = await s.pending();
    expect(first.proposals).toEqual([{ name: 'switch_agent', pattern: 'debug', choices: ['debug'] }]);
    await s.answer(first, {
      kind: 'always',
      scope: 'session',
      grants: [...first.proposals, { name: 'switch_agent', pattern: '*' }],
    });
    await s.answer((await s.pending())[0], { kind: 'once' });
    expect((await s.pending())[0].preview).toMatchObject({ from: 'debug', to: 'orchestrator' });
  });

  test('calls beside it keep the old rules, and a second switch in the reply fails', async () => {
    const s = await startedAs('plan', { config: { agent: { plan: { permission: { switch_agent: 'allow' } } } } });
    await s.run([together(switchTo('code'), switchTo('debug'), write('early')), write('late')]);
    expect(['early', 'late'].map(s.exists)).toEqual([false, true]);
    expect(s.session.state.agent).toBe('code');
  });

  test.each(['code', 'debug', 'orchestrator'])('from plan to %s needs a person', async (target) => {
    const s = await startedAs('plan', { config: { permission: 'allow' } });
    expect((await s.run([switchTo(target)])).wantedPerson).toBe(true);
    expect(s.session.state.agent).toBe('plan');
  });

  test('visits to plan leave nothing behind', async () => {
    const s = await scenario();
    const roundTrip = () => [switchTo('plan'), switchTo('build')];
    await s.run([...roundTrip(), ...roundTrip(), ...roundTrip(), write('a')]);
    expect(s.exists('a')).toBe(true);
  });

  test("brings the target's model, over the one that the person picked", async () => {
    const s = await scenario({
      config: { agent: { auditor: { mode: 'primary', model: 'scripted/other', prompt: 'Audit it all.' } } },
    });
    await s.session.send({ type: 'choose', choices: { model: 'scripted/main' } });
    await s.run([switchTo('auditor')]);
    expect(s.model.requests.map(({ body }) => body.model)).toEqual(['main', 'other']);
    expect(contentOf(s.model.requests[1].body.messages[0])).toContain('Audit it all.');
    expect(s.model.requests[1].tools).not.toContain('switch_agent');
  });
});

describe('a switch by hand', () => {
  test('in mid-turn shows at once, and the calls that are left do not run', async () => {
    const s = await scenario({ config: { permission: { edit: 'allow' } } });
    await s.start([together(bash('make a'), write('b'))]);
    const [request] = await s.pending();
    await s.session.send({ type: 'choose', choices: { agent: 'plan' } });
    expect(s.session.state.agent).toBe('plan');
    await s.answer(request, { kind: 'reject' });
    await s.session.idle();
    expect(s.exists('b')).toBe(false);
    expect(s.model.requests.map(canEdit)).toEqual([true, false]);
  });

  test('to an unknown agent or a subagent is refused', async () => {
    const { session } = await scenario();
    await expect(session.send({ type: 'choose', choices: { agent: 'pln' } })).rejects.toThrow(/no agent "pln".*plan/);
    await expect(session.send({ type: 'choose', choices: { agent: 'explore' } })).rejects.toThrow(/subagent/);
  });
});

test('agent, model and grants belong to the session', async () => {
  const s = await startedAs('plan');
  await s.run([]);
  const other = s.open();
  await other.session.send({ type: 'choose', choices: { agent: 'debug' } });
  s.writeUserConfig({ ...s.model.config(), model: 'scripted/other' });
  expect(s.open(s.session.id).session.state).toMatchObject({ agent: 'plan', model: 'scripted/main' });
  expect(s.open().session.state).toMatchObject({ agent: 'code', model: 'scripted/other' });
});

describe('task', () => {
  test("returns the report, keeps the steps out of the parent's context, and counts their cost", async () => {
    const s = await scenario({ files: { 'a.txt': 'BULK' } });
    const step = delegate('explore');
    const { usage } = await s.run([step, call('read', { filePath: 'a.txt' }), say('It is in a.txt.')], {
      prompt: 'PRIVATE',
    });
    expect(s.model.resultOf(step)).toBe('It is in a.txt.');
    expect(s.model.requests.map(({ raw }) => [raw.includes('PRIVATE'), raw.includes('BULK')])).toEqual([
      [true, false],
      [false, false],
      [false, true],
      [true, false],
    ]);
    expect(usage.tokens.output).toBe(40);
  });

  test('runs the subagents of one reply at the same time', async () => {
    const s = await scenario();
    const bothAsked = Promise.withResolvers();
    const first = () => bothAsked.promise.then(() => say('One.'));
    const second = () => {
      bothAsked.resolve(undefined);
      return say('Two.');
    };
    expect((await s.run([together(delegate(), delegate()), first, second])).outcome).toBe('done');
  });

  test("plan's grandchild is read-only, and can go no deeper", async () => {
    const s = await startedAs('plan', { config: { permission: 'allow' } });
    const tooDeep = delegate();
    await s.run([delegate(), delegate(), write('a'), bash('mkdir b'), tooDeep]);
    expect(['a', 'b'].map(s.exists)).toEqual([false, false]);
    expect(s.model.requests[2].tools).not.toContain('task');
    expect(s.model.resultOf(tooDeep)).toMatch(/nested only 2 deep/);
  });

  test.each([
    ['the orchestrator', 'orchestrator', {}],
    ['a coordinator without tools of its own', 'lead', { agent: { lead: { permission: { edit: 'deny' } } } }],
  ])('lets %s delegate an edit', async (_, agent, config) => {
    const s = await startedAs(agent, { config });
    await s.run([write('own'), delegate(), write('delegated')]);
    expect(['own', 'delegated'].map(s.exists)).toEqual([false, true]);
  });

  test("tells the parent of a subagent's failure", async () => {
    const s = await scenario();
    const step = delegate();
    expect((await s.run([step, httpError(400, { message: 'no such parameter' })])).outcome).toBe('done');
    expect(s.model.resultOf(step)).toMatch(/subagent failed.*no such parameter/);
  });

  test("forces an answer in words at the agent's own step limit", async () => {
    const s = await scenario({ config: { agent: { general: { steps: 1 } } } });
    const step = delegate();
    await s.run([step, write('a')]);
    expect(s.model.asides).toHaveLength(1);
    expect(s.model.resultOf(step)).toBe('A summary.');
  });
});

describe('limits cover the whole tree', () => {
  const busywork = () => [delegate(), ...Array.from({ length: 9 }, (_, index) => write(`f${index}`))];

  test('of steps, also from config', async () => {
    const s = await scenario({ config: { limits: { steps: 3 } } });
    expect((await s.run(busywork())).failure).toMatchObject({
      kind: 'limit',
      message: 'Stopped at the limit of 3 steps.',
    });
    expect(s.model.requests).toHaveLength(3);
  });

  test('of cost', async () => {
    const s = await scenario();
    const costly = busywork().map((step) => ({ ...step, usage: { prompt_tokens: 100_000, completion_tokens: 0 } }));
    const report = await s.run(costly, { limits: { cost: 0.5 } });
    expect([report.failure.kind, s.model.requests.length]).toEqual(['limit', 2]);
    expect(report.usage.cost).toBeCloseTo(0.6);
  });

  test('of cost, which cannot work without a price', async () => {
    const s = await scenario({ provider: { model: { cost: undefined } } });
    expect((await s.run([], { limits: { cost: 1 } })).failure.message).toMatch(/cannot work.*price/);
    expect(s.model.requests).toHaveLength(0);
  });

  test('of time', async () => {
    const s = await scenario();
    expect((await s.run([delegate(), bash('sleep 60')], { limits: { seconds: 0.5 } })).failure.message).toMatch(
      /time limit/,
    );
  });
});
