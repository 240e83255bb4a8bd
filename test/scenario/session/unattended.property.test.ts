import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { scenario } from '../../support/scenario';
import { httpError, say } from '../../support/scripted-model';

const RUNS = Number(process.env.REINS_RUNS ?? 60);

const calling = (name: string, inputs: unknown[]) =>
  fc.record({ name: fc.constant(name), input: fc.constantFrom(...inputs) });

const anyCall = fc.oneof(
  calling('read', [{ filePath: 'a.txt' }, { filePath: '.env' }, { filePath: '../outside/x' }, {}, '{"cut']),
  calling(
    'write',
    ['new.txt', 'locked.txt', 'reins.json'].map((filePath) => ({ filePath, content: 'x' })),
  ),
  calling(
    'bash',
    ['echo hi', 'touch made', 'rm a.txt', '$UNKNOWN'].map((command) => ({ command })),
  ),
  calling('question', [{ questions: [{ question: 'Go on?', header: 'Go', options: [] }] }]),
  calling(
    'switch_agent',
    ['code', 'plan', 'debug', 'orchestrator', 'explore'].map((agent) => ({ agent, reason: 'Why not.' })),
  ),
  calling(
    'task',
    ['general', 'general', 'explore', 'nobody'].map((subagent_type) => ({
      description: 'Part',
      prompt: 'Go.',
      subagent_type,
    })),
  ),
  calling('teleport', [{}]),
);
const withId = fc.tuple(anyCall, fc.constantFrom('', 'same', 'a', 'b', 'c')).map(([call, id]) => ({ ...call, id }));

const anyReply = fc.oneof(
  { weight: 10, arbitrary: fc.record({ calls: fc.array(withId, { minLength: 1, maxLength: 4 }) }) },
  {
    weight: 1,
    arbitrary: fc.constantFrom(
      say('Finished.'),
      say('', { finish: 'content_filter' }),
      httpError(400, { message: 'no' }),
    ),
  },
);

const anyRun = fc.record({
  script: fc.array(anyReply, { minLength: 3, maxLength: 12 }),
  agent: fc.constantFrom('code', 'plan', 'orchestrator'),
  autoApprove: fc.boolean(),
  stopAtEvent: fc.option(fc.nat(80), { freq: 2 }),
});

test('an unattended run always ends, leaves no request pending and gives each call one result', {
  timeout: RUNS * 3000,
}, async () => {
  const config = { permission: { edit: { 'locked*': 'deny' }, bash: { 'rm *': 'deny' } } };
  const s = await scenario({ files: { 'a.txt': 'a', '.env': 'A=1' }, config });

  const holds = fc.asyncProperty(anyRun, async ({ script, agent, autoApprove, stopAtEvent }) => {
    const { session, events, run } = s.open();
    await session.send({ type: 'choose', choices: { agent } });
    const unsubscribe = session.subscribe(() => events.length === stopAtEvent && void session.send({ type: 'stop' }));
    const report = await run(script, { autoApprove });
    unsubscribe();

    expect(report.failure?.kind).not.toBe('bug');
    expect(events.filter(({ type }) => type === 'request')).toEqual([]);
    const logged = s.store.open(session.id).entries;
    const calls = logged
      .flatMap((entry) => entry.parts ?? [])
      .filter(({ type }) => type === 'call')
      .map(({ id }) => id);
    const results = logged.filter(({ type }) => type === 'result').map(({ callId }) => callId);
    expect(results.sort()).toEqual([...new Set(calls)].sort());
    expect(calls).toHaveLength(results.length);
    expect(logged.at(-1).type).toBe('turn-end');
    expect(['a.txt', 'locked.txt'].map(s.exists)).toEqual([true, false]);
    expect((await run([])).outcome).toBe('done');
    await session.close();
  });
  await fc.assert(holds, { seed: 20_240_601, numRuns: RUNS });
});
