// Where providers depart from the common form. Each is played from its provider's docs or from public bug reports.
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Entry } from '../../../src/protocol/entries';
import { logged, modelsWith, replied, scriptedServer, talkTo, user, words } from '../../support/conversation';
import { httpError, type ScriptedReply, type ScriptStep, type SeenRequest, say } from '../../support/scripted-model';
import { serveOnLoopback } from '../../support/servers/loopback';
import { anthropic, deltas, google, openai } from '../../support/servers/wire';

const refusal = (message: string) => httpError(400, { message });
const chunk = (delta: object, finish_reason?: string) => ({ choices: [{ delta, finish_reason }] });
const assistantIn = (request?: SeenRequest) => request?.body.messages.find(({ role }) => role === 'assistant');
const as = (npm: string, id: string, model = {}, options = {}) => ({
  provider: { npm },
  model: { id, ...model },
  options,
});

describe('thinking goes back in the form that it came in', () => {
  const thinkingChunk = { type: 'thinking', thinking: [{ type: 'text', text: 'Plan' }] };
  test.each<[string, object[], object]>([
    ['DeepSeek', [{ reasoning_content: 'Plan' }, { content: 'Hi' }], { content: 'Hi', reasoning_content: 'Plan' }],
    ['Ollama', [{ reasoning: 'Plan' }, { content: 'Hi' }], { content: 'Hi', reasoning: 'Plan' }],
    [
      'Mistral',
      [{ content: [thinkingChunk] }, { content: 'Hi' }],
      { content: [thinkingChunk, { type: 'text', text: 'Hi' }] },
    ],
    ['tags', [{ content: '<thi' }, { content: 'nk>Plan</think>\n\nHi' }], { content: '<think>Plan</think>\n\nHi' }],
    ['a closing tag alone', [{ content: 'Plan</think>\n\nHi' }], { content: '<think>Plan</think>\n\nHi' }],
  ])('%s', async (_, pieces, expected) => {
    const { ask, server } = await talkTo([deltas(...pieces)]);
    const reply = await ask();
    expect(reply.parts.filter((part) => 'text' in part && part.text)).toEqual([
      { type: 'reasoning', text: 'Plan' },
      words('Hi'),
    ]);
    await ask([user('Hello'), ...logged(reply), user('More')]);
    expect(assistantIn(server.requests[1])).toEqual({ role: 'assistant', ...expected });
  });
});

test.each([
  ['DeepSeek', 'The `reasoning_content` in the thinking mode must be passed back to the API.', /^$/],
  ['Kimi', 'thinking is enabled but reasoning_content is missing in assistant tool call message at index 2', /./],
])('%s gets reasoning_content on a message that had none', async (_, message, taken) => {
  const otherwise = (request: SeenRequest) => {
    const { reasoning_content: given } = { reasoning_content: undefined, ...assistantIn(request) };
    return typeof given === 'string' && taken.test(given) ? say('Back') : refusal(message);
  };
  const { ask, server, reported } = await talkTo([], {}, { otherwise });
  const history = [user('Hello'), replied([words('Hi')]), user('More')];
  expect((await ask(history, { effort: 'high' })).parts).toEqual([words('Back')]);
  const sent = server.requests.length;
  await ask(history);
  expect([server.requests.length - sent, reported.warnings]).toEqual([1, []]);
});

test('a field that Mistral lists as forbidden is left out', async () => {
  const detail = [
    {
      type: 'extra_forbidden',
      loc: ['body', 'stream_options'],
      msg: 'Extra inputs are not permitted',
      url: 'https://a/b',
    },
  ];
  const server = await serveOnLoopback(async (request, response) => {
    const isRefused = Buffer.concat(await request.toArray()).includes('stream_options');
    if (isRefused) response.writeHead(422).end(JSON.stringify({ object: 'error', message: { detail } }));
    else response.end(`data: ${JSON.stringify(chunk({ content: 'Back' }, 'stop'))}\n\n`);
  });
  const { ask } = modelsWith({ provider: { scripted: { options: { baseURL: server.url } } } });
  expect((await ask().finally(server.close)).parts).toEqual([words('Back')]);
});

describe('a stream', () => {
  test('may hold events without choices', async () => {
    const usage = { prompt_tokens: 70, completion_tokens: 7 };
    const events = [
      { type: 'ping' },
      'keep-alive',
      { ...chunk({ content: 'Hi' }, 'stop'), error: null },
      { choices: null, usage },
    ];
    const { ask, reported } = await talkTo([{ events }]);
    expect(await ask()).toMatchObject({ parts: [words('Hi')], usage: { tokens: { input: 70, output: 7 } } });
    expect(reported.retries).toEqual([]);
  });

  const spent = { code: 402, message: 'Provider returned error', metadata: { raw: 'No funds' } };
  test.each([
    ['beside the choices', { ...chunk({ content: '' }, 'error'), error: spent }],
    ['inside a choice', { choices: [{ delta: {}, finish_reason: 'error', error: spent }] }],
    ['alone', { error: spent }],
    ['as the event itself', { object: 'error', ...spent }],
  ])('that began with status 200 may end in an error %s', async (_, event) => {
    const { ask, server } = await talkTo([{ events: [chunk({ content: 'Half' }), event] }]);
    await expect(ask()).rejects.toThrow(/credit is spent.*No funds/);
    expect(server.requests).toHaveLength(1);
  });

  test('may be replaced by an error in plain JSON, with status 200', async () => {
    const { ask } = await talkTo([httpError(200, spent)]);
    await expect(ask()).rejects.toThrow(/credit is spent.*No funds/);
  });

  test('may be replaced by the whole reply in plain JSON', async () => {
    const tool_calls = [{ id: 'a', function: { name: 'read', arguments: '{"filePath":"a"}' } }];
    const reply = { choices: [{ message: { content: 'Hi', tool_calls }, finish_reason: 'tool_calls' }] };
    const server = await serveOnLoopback((_, response) =>
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply)),
    );
    onTestFinished(server.close);
    const { ask } = modelsWith({ provider: { plain: { options: { baseURL: server.url } } } });
    expect((await ask(undefined, { name: 'plain/a' })).parts).toMatchObject([
      words('Hi'),
      { name: 'read', input: { filePath: 'a' } },
    ]);
  });

  test.each(['UNEXPECTED_TOOL_CALL', 'TOO_MANY_TOOL_CALLS', 'MISSING_THOUGHT_SIGNATURE'])(
    'that Gemini ends with %s is retried',
    async (ending) => {
      const { ask } = await talkTo(
        [google({ ending }), google({ text: 'Back' })],
        as('@ai-sdk/google', 'gemini-3-pro-preview'),
      );
      expect((await ask()).parts).toMatchObject([words('Back')]);
    },
  );
});

test("OpenRouter keeps a session with one provider, and Claude's signatures only with their prompt", async () => {
  const reasoning_details = [{ type: 'reasoning.text', text: 'Plan', signature: 'SIGNED', index: 0 }];
  const server = await scriptedServer([deltas({ reasoning: 'Plan', reasoning_details }, { content: 'Hi' })]);
  const { ask } = modelsWith({ provider: { openrouter: { options: { baseURL: server.baseURL } } } });
  const name = 'openrouter/~anthropic/claude-opus-latest';
  const history = [user('Hello'), ...logged(await ask(undefined, { name })), user('More')];
  await ask(history, { name });
  await ask(history, { name, system: 'Another agent.' });
  expect(server.requests[1]?.body).toMatchObject({ session_id: 'session-1', cache_control: { type: 'ephemeral' } });
  expect(assistantIn(server.requests[1])).toEqual({
    role: 'assistant',
    content: 'Hi',
    reasoning: 'Plan',
    reasoning_details,
  });
  expect(server.requests[2]?.raw).not.toContain('SIGNED');
});

describe('Claude', () => {
  const claude = (options = {}) => as('@ai-sdk/anthropic', 'claude-opus-5-5', {}, options);

  test.each([
    ['claude-opus-5-5', { type: 'adaptive', display: 'summarized' }],
    ['claude-fable-5-1', { type: 'adaptive', display: 'summarized' }],
    ['claude-sonnet-4-5', undefined],
  ])('%s is asked to show its thinking only if it thinks anyway', async (id, thinking) => {
    const { ask, server } = await talkTo([anthropic({ text: 'Hi' })], as('@ai-sdk/anthropic', id));
    await ask();
    expect(server.requests[0]?.body.thinking).toEqual(thinking);
  });

  /** Pings, 100 ms apart, inside the reply's first block. */
  function withPings(reply: ScriptedReply, count: number): ScriptedReply {
    return { events: reply.events?.toSpliced(2, 0, ...Array(count).fill({ type: 'ping' })), pauseMs: 100 };
  }

  test('may think in silence beyond the idle limit while pings come, and may not stall in its text', async () => {
    const script = [
      withPings(anthropic({ text: 'Stalled' }), 30),
      withPings(anthropic({ signature: 'S', text: 'Hi' }), 30),
    ];
    const { ask, reported } = await talkTo(script, claude({ chunkTimeout: 1500 }));
    expect((await ask()).parts.at(-1)).toEqual(words('Hi'));
    expect(reported.retries).toHaveLength(1);
  });

  test('gets no thinking from before a compaction', async () => {
    const script = ['OLD', 'NEW', 'LAST'].map((signature) => anthropic({ signature, callId: signature }));
    const { ask, server } = await talkTo(script, claude());
    const step = logged(await ask());
    const compaction = { type: 'compaction', id: 'c', time: 0, summary: 'So far', keptFrom: step[0]?.id };
    const history = [user('Hello'), ...step, compaction] as Entry[];
    await ask([...history, ...logged(await ask(history))]);
    expect(server.requests[2]?.raw.match(/"signature":"\w+"/g)).toEqual(['"signature":"NEW"']);
  });

  test.each([
    ['', { ANTHROPIC_AUTH_TOKEN: 'token' }, { authorization: 'Bearer token', 'x-api-key': undefined }],
    ['/v1/', { ANTHROPIC_API_KEY: 'key' }, { authorization: undefined, 'x-api-key': 'key' }],
    [
      '/',
      { ANTHROPIC_API_KEY: 'key', ANTHROPIC_AUTH_TOKEN: 'token' },
      { authorization: 'Bearer token', 'x-api-key': 'key' },
    ],
  ])('is reached through ANTHROPIC_BASE_URL ending in "%s", with %j', async (ending, keys, expected) => {
    const server = await scriptedServer([anthropic({ text: 'Hi' })]);
    const { ask } = modelsWith({}, { ANTHROPIC_BASE_URL: server.baseURL.replace('/v1', ending), ...keys });
    await ask(undefined, { name: 'anthropic/claude-opus-5-5' });
    const { url, headers } = server.requests[0] ?? {};
    expect([url, { authorization: headers?.authorization, 'x-api-key': headers?.['x-api-key'] }]).toEqual([
      '/v1/messages',
      expected,
    ]);
  });

  test('gets the output limit that config gives, above the usual 32,000', async () => {
    const limit = { context: 1_000_000, output: 64_000 };
    const { ask, server } = await talkTo(
      [anthropic({ text: 'Hi' })],
      as('@ai-sdk/anthropic', 'claude-opus-5-5', { limit }),
    );
    await ask();
    expect(server.requests[0]?.body.max_tokens).toBe(64_000);
  });
});

describe('OpenAI', () => {
  test('is asked for summaries of its reasoning, until it refuses them', async () => {
    const script: ScriptStep[] = [
      refusal('Your organization must be verified to generate reasoning summaries.'),
      openai({ text: 'Hi' }),
    ];
    const { ask, server, reported } = await talkTo(script, as('@ai-sdk/openai', 'gpt-5.5'));
    await ask(undefined, { effort: 'high' });
    expect(server.requests.map(({ body }) => body.reasoning)).toEqual([
      { effort: 'high', summary: 'auto' },
      { effort: 'high' },
    ]);
    expect(reported.warnings).toEqual([expect.stringContaining('refused to show its thinking')]);
  });

  test.each([
    ['config', { reasoning: true, options: { reasoningEffort: 'high' } }, 'default'],
    ['the chosen effort', {}, 'high'],
  ] as const)(
    'takes an Azure deployment of any name for a reasoning model where %s says so',
    async (_, model, effort) => {
      const { ask, server } = await talkTo([openai({ text: 'Hi' })], as('@ai-sdk/azure', 'prod-coder', model));
      await ask(undefined, { effort });
      expect(server.requests[0]?.body).toMatchObject({
        reasoning: { effort: 'high' },
        include: ['reasoning.encrypted_content'],
      });
    },
  );

  test("shows the package's warnings once", async () => {
    const { ask, reported } = await talkTo([], as('@ai-sdk/openai', 'gpt-5'), { otherwise: openai({ text: 'Hi' }) });
    await ask(undefined, { temperature: 0.2 });
    await ask(undefined, { temperature: 0.2 });
    expect(reported.warnings).toEqual([expect.stringContaining('temperature')]);
  });
});

test('of sixty images, each is sent at least once, at most 21 at a time, and the start of the prompt seldom changes', async () => {
  const { ask, server, reported } = await talkTo([]);
  const history: Entry[] = [];
  for (let number = 0; number < 60; number++) {
    const base64 = Buffer.from(`image ${number}`).toString('base64');
    history.push(user('Look', { attachments: [{ kind: 'image', label: 'a.png', mediaType: 'image/png', base64 }] }));
    history.push(...logged(await ask(history)));
    expect(server.requests.at(-1)?.raw).toContain(base64);
  }
  const counts = server.requests.map(({ raw }) => raw.split('data:image').length - 1);
  expect(Math.max(...counts)).toBe(21);
  expect(counts.filter((count, at) => count < (counts[at - 1] ?? 0))).toHaveLength(4);
  expect(server.requests.at(-1)?.raw).toContain('Older images are no longer sent');
  expect(reported.warnings).toHaveLength(1);
});

test("a request above a minute's allowance is blamed on the plan, not on the window", async () => {
  const message = 'Request too large for model `a` on tokens per minute (TPM): Limit 1500, Requested 2600';
  const { ask } = await talkTo([httpError(413, { message })]);
  await expect(ask()).rejects.toThrow(/Raise your plan's limit/);
});
