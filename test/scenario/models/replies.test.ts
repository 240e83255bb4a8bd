// What the loop does with replies that are no answer, and what such replies cost.
import { describe, expect, test, vi } from 'vitest';
import { scenario } from '../../support/scenario';
import { bash, contentOf, httpError, type SeenRequest, say } from '../../support/scripted-model';

const lastMessage = (request?: SeenRequest) => contentOf(request?.body.messages.at(-1));

describe('a reply with nothing in it', () => {
  test.each([
    ['is empty', say(''), /was empty/],
    ['is all thinking', say('', { reasoning: 'Hm.', finish: 'length' }), /Think less/],
    ['is all thinking in tags', say('<think>Hm.</think>\n'), /was empty/],
  ])('is asked for once more where it %s', async (_, nothing, nudge) => {
    const s = await scenario();
    expect(await s.run([nothing, bash('true'), nothing, say('Back.')])).toMatchObject({
      outcome: 'done',
      text: 'Back.',
    });
    expect(lastMessage(s.model.requests[1])).toMatch(nudge);
  });

  test('fails the turn the second time, with the limit that was reached', async () => {
    const s = await scenario({ server: { otherwise: say('', { reasoning: 'Hm.', finish: 'length' }) } });
    expect((await s.run([])).failure).toMatchObject({
      kind: 'provider',
      message: expect.stringMatching(/limit\.output/),
    });
    expect(s.model.requests).toHaveLength(2);
  });

  test('leads to a compaction where the window is the cause', async () => {
    const s = await scenario({ provider: { model: { limit: { context: 50_000 } } } });
    const full = say('', { finish: 'length', usage: { prompt_tokens: 49_990 } });
    const { text } = await s.run([bash('seq 2000'), bash('seq 2001'), full, say('Back.')]);
    expect([text, s.model.asides.length]).toEqual(['Back.', 1]);
  });
});

describe('a call that is written as text', () => {
  const written = say('<tool_call>\n{"name": "bash", "arguments": {"command": "touch made"}}\n</tool_call>');

  test('gets a correction, and is not run from the text', async () => {
    const s = await scenario();
    await s.run([written, bash('touch real')]);
    expect(lastMessage(s.model.requests[1])).toContain('call to bash as text');
    expect([s.exists('made'), s.exists('real')]).toEqual([false, true]);
  });

  test('gets only one, and then fails the turn', async () => {
    const s = await scenario({ server: { otherwise: written } });
    expect((await s.run([])).failure).toMatchObject({ kind: 'provider', message: expect.stringContaining('not run') });
    expect(s.model.requests).toHaveLength(2);
  });
});

describe('cost', () => {
  /** A token costs a cent either way, and the prompt has well over a thousand. */
  const provider = { model: { cost: { input: 10_000, output: 10_000 } } };

  test('includes a reply that was stopped', async () => {
    const s = await scenario({ provider });
    await s.start([say('Half', { end: 'stall' })]);
    await vi.waitUntil(() => s.events.some(({ type }) => type === 'delta'), 20_000);
    await s.session.send({ type: 'stop' });
    expect((await s.session.idle()).usage.cost).toBeGreaterThan(10);
  });

  test('includes a reply that broke off, also once the session is opened again', async () => {
    const s = await scenario({ provider });
    const { usage } = await s.run([say('Half', { end: 'reset' }), say('Whole.', { usage: { prompt_tokens: 90 } })]);
    expect(usage.cost).toBeGreaterThan(11);
    await s.session.close();
    expect(s.open(s.session.id).session.state.usage.cost).toBe(usage.cost);
  });

  test('ends the retries at the cost limit', async () => {
    const s = await scenario({ provider, server: { otherwise: say('Half', { end: 'reset' }) } });
    expect((await s.run([], { limits: { cost: 5 } })).failure?.kind).toBe('limit');
    expect(s.model.requests).toHaveLength(1);
  });

  test('leaves out a request that was refused', async () => {
    const s = await scenario({ provider });
    const busy = httpError(503, { message: 'Busy' }, { 'retry-after': '0' });
    expect((await s.run([busy, say('Whole.', { usage: { prompt_tokens: 90 } })])).usage.cost).toBe(1);
  });
});
