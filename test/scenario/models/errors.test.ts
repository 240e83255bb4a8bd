import { createServer } from 'node:http';
import { describe, expect, test, vi } from 'vitest';
import { called, logged, modelsWith, ORIGIN, replied, result, talkTo, user } from '../../support/conversation';
import {
  call,
  httpError,
  type ScriptedReply,
  type SeenRequest,
  say,
  TEST_KEY,
  together,
} from '../../support/scripted-model';
import { listen } from '../../support/servers/network';
import { deltas } from '../../support/servers/wire';

const AT_ONCE = { 'retry-after': '0' };

describe('retries', () => {
  test('wait as long as the server asks, in view', async () => {
    const { ask, server, reported } = await talkTo([
      httpError(429, { message: 'Slow down' }, { 'retry-after-ms': '300' }),
      say('Back'),
    ]);
    expect((await ask()).parts).toEqual([{ type: 'text', text: 'Back' }]);
    expect(reported.retries).toMatchObject([{ attempt: 2, attempts: 8, reason: expect.stringContaining('Slow down') }]);
    const [first, second] = server.requests.map(({ arrived }) => arrived);
    expect(Number(second) - Number(first)).toBeGreaterThan(290);
  });

  test('end after six attempts', async () => {
    const { ask, server } = await talkTo([], {}, { otherwise: httpError(503, { message: 'Down' }, AT_ONCE) });
    await expect(ask()).rejects.toMatchObject({
      kind: 'provider',
      message: expect.stringMatching(/503: Down.*6 times/),
    });
    expect(server.requests).toHaveLength(6);
  });

  test('can be stopped during the wait', async () => {
    const { ask, reported, server } = await talkTo([
      httpError(429, { message: 'Slow down' }, { 'retry-after': '300' }),
    ]);
    const stop = new AbortController();
    const reply = ask(undefined, { signal: stop.signal });
    await vi.waitUntil(() => reported.retries.length, 20_000);
    stop.abort();
    expect([(await reply).finish, server.requests.length]).toEqual(['interrupted', 1]);
  });

  test.each<[string, ScriptedReply, string, RegExp]>([
    [
      'a bad key',
      httpError(401, { message: `Wrong key ${TEST_KEY}` }),
      'key',
      /key from provider.scripted.options.apiKey.*Wrong key \[key hidden/,
    ],
    [
      'a spent quota',
      httpError(429, { message: 'No', code: 'insufficient_quota' }, AT_ONCE),
      'provider',
      /quota.*billing/,
    ],
    ['a wait of days', httpError(429, { message: 'No' }, { 'retry-after': '900000' }), 'provider', /wait of 250 hours/],
    ['an unknown model', httpError(404, 'no such model'), 'provider', /did not find main.*no such model/],
    [
      'a quota error in mid-stream',
      { events: [{ error: { message: 'No', code: 'insufficient_quota' } }] },
      'provider',
      /quota/,
    ],
  ])('are not made after %s', async (_, step, kind, message) => {
    const { ask, server } = await talkTo([step]);
    await expect(ask()).rejects.toMatchObject({ kind, message: expect.stringMatching(message) });
    expect(server.requests).toHaveLength(1);
  });

  test.each([
    say('No.', { finish: 'content_filter' }),
    httpError(400, { message: 'Filtered', code: 'content_filter' }),
  ])('are not made after a refusal', async (step) => {
    const { ask, server } = await talkTo([step]);
    expect([(await ask()).finish, server.requests.length]).toEqual(['refusal', 1]);
  });

  test('are not made for an option that the package refuses', async () => {
    const { ask, reported } = await talkTo([], { model: { options: { reasoningEffort: 7 } } });
    await expect(ask()).rejects.toThrow(/reasoningEffort.*options under provider.scripted in config/);
    expect(reported.retries).toEqual([]);
  });

  test('name a server that is not there', async () => {
    const gone = await listen(createServer());
    gone.close();
    const { ask } = modelsWith({ provider: { scripted: { options: { baseURL: gone.url } } } });
    await expect(ask()).rejects.toThrow(
      new RegExp(`cannot be reached at 127.0.0.1:${gone.port}.*Check that the server runs`),
    );
  });
});

describe('a broken stream', () => {
  test.each(['reset', 'eof', 'stall'] as const)('that ends in %s gives no call, and is retried', async (end) => {
    const options = { chunkTimeout: end === 'stall' ? 1000 : 20_000 };
    const { ask, reported } = await talkTo([call('read', { path: 'a' }, { text: 'Half', end }), say('Whole')], {
      options,
    });
    expect((await ask()).parts).toEqual([{ type: 'text', text: 'Whole' }]);
    expect(reported.retries).toHaveLength(1);
  });

  test('with no first token names the option to raise', async () => {
    const { ask } = await talkTo([], { options: { headerTimeout: 50 } }, { otherwise: say('', { end: 'stall' }) });
    await expect(ask()).rejects.toThrow(/no first token.*3 times.*options.headerTimeout/);
  });

  test('is not assumed where only the first token is slow', async () => {
    const slow = say([...Array(30).fill(''), 'Late'], { pauseMs: 50 });
    const { ask, reported } = await talkTo([slow], { options: { headerTimeout: 2 ** 40, chunkTimeout: 1000 } });
    await ask();
    expect(reported).toMatchObject({ text: 'Late', retries: [] });
  });

  test('is not assumed where the server only leaves the connection open', async () => {
    const { ask, reported } = await talkTo([{ ...deltas({ content: 'Whole' }), end: 'stall' }]);
    await ask();
    expect(reported).toMatchObject({ text: 'Whole', retries: [] });
  });

  test('that the person stops keeps its text and loses its call', async () => {
    const { ask, reported } = await talkTo([call('read', { path: 'a' }, { text: 'So far', end: 'stall' })]);
    const stop = new AbortController();
    const reply = ask(undefined, { signal: stop.signal });
    await vi.waitUntil(() => reported.text, 20_000);
    stop.abort();
    expect(await reply).toMatchObject({ finish: 'interrupted', parts: [{ type: 'text', text: 'So far' }] });
  });
});

describe('a call', () => {
  test.each<[string, string, RegExp]>([
    ['{"path": oops}', 'tool_calls', /not valid JSON \(.*oops/],
    ['{"path": "a", "content": "half', 'tool_calls', /Split the work/],
    ['{"path": "a", "content": "half', 'length', /output limit.*Split the work/],
    ['{"path": "a"}', 'length', /output limit/],
    ['[1]', 'stop', /one JSON object/],
  ])('with the arguments %s and the finish %s cannot run, and can be replayed', async (input, finish, fault) => {
    const { ask, server } = await talkTo([call('read', input, { finish })]);
    const reply = await ask();
    expect(reply.parts).toMatchObject([{ type: 'call', fault: expect.stringMatching(fault) }]);
    await ask([user('Hello'), ...logged(reply)]);
    expect(server.faults).toEqual([]);
  });

  test('with no arguments has an empty object', async () => {
    const { ask } = await talkTo([together(call('read', ''), call('read', ' '))]);
    for (const part of (await ask()).parts)
      expect(part).toEqual({ type: 'call', id: expect.any(String), name: 'read', input: {} });
  });

  const piece = (name?: string, input?: string | object, more = {}) => ({
    tool_calls: [{ function: { name, arguments: input }, ...more }],
  });
  test.each<[string, object[], string[]]>([
    [
      'arguments before the name, with no index',
      [piece(undefined, '{"path":', { id: 'a' }), piece('read', '"1"}')],
      ['1'],
    ],
    ['whole arguments before the name, with no id', [piece(undefined, '{"path":"1"}'), piece('read')], ['1']],
    ['arguments as an object', [piece('read', { path: '1' }, { index: 0, id: 'a' })], ['1']],
    ['an empty name first', [piece('', '{"path":', { id: 'a' }), piece('read', '"1"}')], ['1']],
    [
      'an empty name first, with an index',
      [piece('', '{"path":', { index: 0 }), piece('read', '"1"}', { index: 0 })],
      ['1'],
    ],
    [
      'arguments before the name, with an index',
      [piece(undefined, '{"path":"1"}', { index: 0 }), piece('read', '', { index: 0 })],
      ['1'],
    ],
    [
      'two calls with no index or id',
      [piece('read', '{"path":"1"}'), piece('read'), piece(undefined, '{"path":"2"}')],
      ['1', '2'],
    ],
    [
      'two calls in turns, by their ids',
      [
        piece('read', '{"path":', { id: 'a' }),
        piece('read', '{"path":"2"}', { id: 'b' }),
        piece(undefined, '"1"}', { id: 'a' }),
      ],
      ['1', '2'],
    ],
    [
      'two calls with one index',
      [piece('read', '{"path":"1"}', { index: 0, id: 'a' }), piece('read', '{"path":"2"}', { index: 0, id: 'b' })],
      ['1', '2'],
    ],
  ])('is put together from %s', async (_, pieces, paths) => {
    const { ask } = await talkTo([deltas(...pieces)]);
    expect((await ask()).parts).toMatchObject(paths.map((path) => ({ name: 'read', input: { path } })));
  });
});

describe('a server that refuses a request', () => {
  const image = { mediaType: 'image/png', base64: 'BADIMAGE' };
  const history = [
    user('Hello'),
    replied([{ type: 'reasoning', text: 'Hm' }, called('t.x:1')], { origin: ORIGIN }),
    result('t.x:1', 'An image', { images: [image] }),
    user('You are now the debug agent.'),
  ];
  const roles = ({ body }: SeenRequest) => body.messages.map(({ role }) => role).join(' ');

  test.each<[number, string, (request: SeenRequest) => boolean]>([
    [400, "Unexpected role 'user' after role 'tool'", (request) => roles(request).includes('tool user')],
    [400, 'A user message cannot follow a tool result', (request) => roles(request).includes('tool user')],
    [400, 'a tool message must be followed by an assistant message', (request) => roles(request).includes('tool user')],
    [400, 'Invalid message order', (request) => roles(request).includes('tool user')],
    [
      500,
      'Conversation roles must alternate user/assistant/user/assistant/...',
      (request) => roles(request).includes('user user'),
    ],
    [400, 'Tool call id was t.x:1 but must be a-z, A-Z, 0-9, with a length of 9.', ({ raw }) => raw.includes('t.x:1')],
    [400, "property 'reasoning_content' is unsupported", ({ raw }) => raw.includes('reasoning_content')],
    [400, 'Could not process image', ({ raw }) => raw.includes('BADIMAGE')],
    [400, 'Request contains an invalid argument.', ({ raw }) => raw.includes('BADIMAGE')],
    [404, 'No endpoints found that support image input', ({ raw }) => raw.includes('BADIMAGE')],
    [400, 'Unrecognized request argument: reasoning_effort', ({ body }) => 'reasoning_effort' in body],
    [400, "Unsupported value: 'temperature'", ({ body }) => 'temperature' in body],
    [400, "'max_tokens' is not supported with this model", ({ body }) => 'max_tokens' in body],
    [422, 'Extra inputs are not permitted: stream_options', ({ body }) => 'stream_options' in body],
  ])('with %i "%s" gets one that it takes, and from then on at once', async (status, message, refuses) => {
    const otherwise = (request: SeenRequest) => (refuses(request) ? httpError(status, { message }) : say('Taken'));
    const { ask, server, reported } = await talkTo([], {}, { otherwise });
    const options = { effort: 'high', temperature: 0.2 } as const;
    expect((await ask(history, options)).finish).toBe('stop');
    const needed = server.requests.length;
    await ask(history, options);
    expect(needed).toBeGreaterThan(1);
    expect([server.requests.length - needed, reported.retries, server.faults]).toEqual([1, [], []]);
    expect(server.requests.at(-1)?.body.messages.at(-1)?.role).toBe('user');
    expect(server.requests.at(-1)?.raw.includes('BADIMAGE')).toBe(!/image|argument\./.test(message));
  });

  test('for another reason keeps the images for later', async () => {
    const { ask, server } = await talkTo([], {}, { otherwise: httpError(400, { message: 'No' }) });
    await expect(ask(history)).rejects.toThrow(/rejected the request \(HTTP 400: No\)/);
    server.script(say('Yes'));
    await ask(history);
    expect(server.requests.at(-1)?.raw).toContain('BADIMAGE');
  });
});

test('a count far below what was sent warns once that the server truncates', async () => {
  const { ask, reported } = await talkTo(
    [say('Fine')],
    {},
    { otherwise: say('What tools?', { usage: { prompt_tokens: 4000 } }) },
  );
  const history = [user('word '.repeat(10_000))];
  await ask(history);
  expect(reported.warnings).toEqual([]);
  await ask(history);
  await ask(history);
  expect(reported.warnings).toEqual([expect.stringMatching(/4000.*OLLAMA_CONTEXT_LENGTH/)]);
});
