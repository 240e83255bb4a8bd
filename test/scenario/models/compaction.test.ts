import { expect, test, vi } from 'vitest';
import { scenario } from '../../support/scenario';
import { bash, call, contentOf, httpError, type SeenRequest, say, together } from '../../support/scripted-model';

const page = (name: string, lines = 150) =>
  Array.from({ length: lines }, (_, line) => `${name}, line ${line} of some text`).join('\n');
const pages = (count: number, lines?: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`p${at}.txt`, page(`page ${at}`, lines)]));
const reads = (count: number, of = count) =>
  Array.from({ length: count }, (_, at) => call('read', { filePath: `p${at % of}.txt` }));
const windowOf = (context: number, output = 4000) => ({
  provider: { model: { limit: { context, output } } },
  server: { contextTokens: context },
});
const sizeOf = (request: SeenRequest | undefined) => request?.raw.length ?? Number.NaN;

test('1,000 steps finish in a window of 32,000 tokens, with the task, rules, todos and files kept', async () => {
  const files = { ...pages(20, 40), 'AGENTS.md': 'HOUSE-RULE', 'pkg/AGENTS.md': 'FOLDER-RULE', 'pkg/a.txt': 'a' };
  const { run, model, session, exists } = await scenario({ files, ...windowOf(32_000) });
  const prompt = 'Remember WALRUS,\n  "exactly" like this.';
  const first = [
    call('todowrite', { todos: [{ content: 'OLD-TODO', status: 'pending' }] }),
    call('todowrite', { todos: [{ content: 'NEW-TODO', status: 'in_progress' }] }),
    call('write', { filePath: 'early.txt', content: 'x' }),
    call('read', { filePath: 'pkg/a.txt' }),
  ];
  const report = await run([...first, ...reads(995, 20), call('write', { filePath: 'end.txt', content: 'x' })], {
    prompt,
  });

  expect([report.outcome, exists('end.txt'), model.requests.length]).toEqual(['done', true, 1001]);
  const last = model.requests.at(-1)?.body.messages.map(contentOf).join('\n');
  for (const kept of [prompt, 'HOUSE-RULE', 'FOLDER-RULE', '[in_progress] NEW-TODO', 'early.txt', 'A summary.'])
    expect(last).toContain(kept);
  expect(last).not.toContain('OLD-TODO');
  expect(model.asides.length).toBeLessThan(40);
  expect(model.asides.filter(({ tools }) => tools.length > 0)).toEqual([]);
  expect(session.entries.filter(({ type }) => type === 'result')).toHaveLength(1000);
}, 180_000);

test.each([
  ['unknown', undefined],
  ['smaller than config says', { context: 500_000, output: 4000 }],
])('an overflow compacts and goes on where the window is %s', async (_, limit) => {
  const { run, model } = await scenario({
    files: pages(30),
    provider: { model: { limit } },
    server: { contextTokens: 16_000 },
  });
  expect((await run(reads(30))).outcome).toBe('done');
  expect(model.asides.length).toBeGreaterThan(0);
});

test('an overflow that names no window compacts too', async () => {
  const { run, model } = await scenario({ files: pages(2) });
  expect((await run([...reads(2), httpError(400, { message: 'prompt is too long' })])).outcome).toBe('done');
  expect(sizeOf(model.requests[3])).toBeLessThan(sizeOf(model.requests[2]));
});

test('an overflow that the output limit caused is mended with a smaller one', async () => {
  const refusal = httpError(400, { message: "This model's maximum context length is 16000 tokens." });
  const otherwise = ({ body }: SeenRequest) => (Number(body.max_tokens) > 16_000 ? refusal : say('Fits.'));
  const { run, model } = await scenario({ server: { otherwise } });
  expect([(await run([])).outcome, model.requests.length]).toEqual(['done', 2]);
});

test('a server that always overflows costs at most three summaries', async () => {
  const { run, model } = await scenario({
    files: pages(4),
    server: { otherwise: httpError(400, { message: 'prompt is too long' }) },
  });
  expect((await run(reads(4))).failure?.message).toMatch(/too long.*larger window/);
  expect(model.asides.length).toBeLessThanOrEqual(3);
});

test("the provider's count starts a compaction where the estimate would not", async () => {
  const { run, model } = await scenario({ files: pages(4), ...windowOf(32_000) });
  const script = reads(4).map((step, at) => (at === 3 ? { ...step, usage: { prompt_tokens: 29_000 } } : step));
  expect([(await run(script)).outcome, model.asides.length]).toEqual(['done', 1]);
});

test('instructions that fill the window stop the run before anything is paid for', async () => {
  const { run, model } = await scenario({ files: { 'AGENTS.md': page('rule', 1100) }, ...windowOf(8000) });
  expect((await run([])).failure?.message).toMatch(/instructions and tools alone.*8000 tokens.*AGENTS.md/);
  expect(model.sent()).toBe('');
});

test('an output limit as large as the window causes no compaction', async () => {
  const { run, model } = await scenario({ files: pages(2), ...windowOf(16_000, 16_000) });
  expect([(await run(reads(2))).outcome, model.asides.length]).toEqual(['done', 0]);
  for (const request of model.requests)
    expect(sizeOf(request) / 4 + Number(request.body.max_tokens)).toBeLessThanOrEqual(16_000);
});

test('a message larger than the window stops with a reason, and the session goes on', async () => {
  const { run, model } = await scenario(windowOf(16_000));
  expect((await run([], { prompt: page('pasted', 4000) })).failure?.message).toMatch(/latest message does not fit/);
  expect(model.sent()).toBe('');
  expect((await run([], { prompt: 'Never mind.' })).outcome).toBe('done');
});

test('one step larger than the window is shown in part', async () => {
  const { run, model } = await scenario({ files: pages(8, 400), ...windowOf(16_000) });
  expect((await run([together(...reads(8))])).outcome).toBe('done');
  expect(model.requests[1]?.raw).toMatch(/page 7, line 0.*Ask for less/);
});

test.each([
  ['endless', say('word '.repeat(40_000))],
  ['empty', say('')],
  ['a call', call('read', { filePath: 'p0.txt' })],
])('a summary that is %s still shrinks the request', async (_, aside) => {
  const { run, model } = await scenario({
    files: pages(20),
    ...windowOf(16_000),
    server: { contextTokens: 16_000, aside },
  });
  expect((await run(reads(20), { prompt: 'Remember WALRUS.' })).outcome).toBe('done');
  expect(model.asides.length).toBeLessThan(6);
  expect(model.requests.at(-1)?.raw).toContain('WALRUS');
});

test('/compact shrinks the next request, also after a reload, and keeps every message of the user', async () => {
  const { run, session, model, open } = await scenario({ files: pages(6) });
  await run(reads(3), { prompt: 'FIRST' });
  await run(reads(6).slice(3), { prompt: 'SECOND' });
  const before = sizeOf(model.requests.at(-1));
  await session.send({ type: 'compact' });
  await session.idle();
  await open(session.id).run([], { prompt: 'THIRD' });
  expect(model.requests.at(-1)?.raw).toMatch(/FIRST.*SECOND.*THIRD/);
  expect(sizeOf(model.requests.at(-1))).toBeLessThan(before * 0.6);
});

test('/compact says so where there is nothing to gain', async () => {
  const { run, session, model } = await scenario();
  await run([]);
  await session.send({ type: 'compact' });
  await session.idle();
  expect(model.asides).toEqual([]);
  expect(session.entries).toContainEqual(
    expect.objectContaining({ type: 'note', text: expect.stringContaining('too short') }),
  );
});

test('Stop during a summary leaves the conversation as it was', async () => {
  const { run, session, model } = await scenario({ server: { aside: say('Half', { end: 'stall' }) } });
  await run([bash('seq 2000'), bash('seq 2001')]);
  await session.send({ type: 'compact' });
  await vi.waitUntil(() => model.asides.length, 20_000);
  await session.send({ type: 'stop' });
  await session.idle();
  expect(session.entries.filter(({ type }) => type === 'compaction')).toEqual([]);
});
