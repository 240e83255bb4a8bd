import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { endpointOf } from '../../../src/core/models/providers/endpoint';
import { listModels } from '../../../src/core/models/providers/listing';
import { createFetch } from '../../../src/node/http/fetch';
import type { Entry } from '../../../src/protocol/entries';
import { called, logged, modelsWith, replied, result, scriptedServer, talkTo, user } from '../../support/conversation';
import { httpError, say } from '../../support/scripted-model';
import { listen } from '../../support/servers/network';
import { anthropic, deltas, google, openai } from '../../support/servers/wire';

const PROVIDERS = [
  {
    npm: '@ai-sdk/anthropic',
    id: 'claude-sonnet-4-5',
    wire: anthropic,
    header: 'x-api-key',
    effort: '"budget_tokens"',
    cut: 'max_tokens',
    refusal: 'refusal',
  },
  {
    npm: '@ai-sdk/google',
    id: 'gemini-3-pro-preview',
    wire: google,
    header: 'x-goog-api-key',
    effort: '"thinkingLevel":"high"',
    cut: 'MAX_TOKENS',
    refusal: 'SAFETY',
  },
  {
    npm: '@ai-sdk/openai',
    id: 'gpt-5.1',
    wire: openai,
    header: 'authorization',
    effort: '"effort":"high"',
    cut: 'max_output_tokens',
    refusal: 'content_filter',
  },
  {
    npm: '@ai-sdk/azure',
    id: 'gpt-5.1',
    wire: openai,
    header: 'api-key',
    effort: '"effort":"high"',
    cut: 'max_output_tokens',
    refusal: 'content_filter',
  },
];

describe.each(PROVIDERS)('$npm', ({ npm, id, wire, header, effort, cut, refusal }) => {
  const amend = { provider: { npm }, model: { id, cost: { input: 3, output: 15, cache_read: 0.3 } } };

  test('gets the key and the effort, and its usage is priced', async () => {
    const { ask, server } = await talkTo([wire({ text: 'Hi' })], amend);
    const { parts, usage } = await ask(undefined, { effort: 'high' });
    expect(parts).toMatchObject([{ type: 'text', text: 'Hi' }]);
    expect(usage.tokens).toMatchObject({ output: 20, cache: { read: 900 } });
    expect(usage.cost).toBeCloseTo((100 * 3 + 900 * 0.3 + 20 * 15) / 1e6, 9);
    expect(server.requests[0]?.headers[header]).toContain('scripted-key');
    expect(server.requests[0]?.raw).toContain(effort);
  });

  test('gets its own signatures back after a visit to another provider, and no others', async () => {
    const [a, b] = [await scriptedServer(), await scriptedServer()];
    const { ask } = modelsWith({
      provider: { a: a.config(amend).provider.scripted, b: b.config(amend).provider.scripted },
    });
    const history: Entry[] = [user('Hello')];
    for (const [step, [name, server]] of (
      [
        ['a', a],
        ['b', b],
        ['a', a],
      ] as const
    ).entries()) {
      server.script(wire({ signature: `SIGNED-BY-${name}`, callId: `call_${step}` }));
      history.push(...JSON.parse(JSON.stringify(logged(await ask(history, { name: `${name}/main` })))));
    }
    expect(a.sent().match(/SIGNED-BY-\w/g)).toEqual(['SIGNED-BY-a']);
    expect(b.sent()).not.toContain('SIGNED-BY');
    expect(b.sent()).toContain('a.txt');
  });

  test('that rejects a signature is asked once more without it', async () => {
    const script = [
      wire({ signature: 'STALE', callId: 'call_1' }),
      httpError(400, { message: 'Invalid signature' }),
      wire({ text: 'Hi' }),
      wire({ text: 'Hi' }),
    ];
    const { ask, server } = await talkTo(script, amend);
    const history = [user('Hello'), ...logged(await ask())];
    await ask(history);
    await ask(history);
    expect(server.requests.map(({ raw }) => raw.includes('STALE'))).toEqual([false, true, false, false]);
  });

  test('that ends its stream early is asked again', async () => {
    const broken = { events: wire({ callId: 'call_1' }).events?.slice(0, -1) };
    const { ask } = await talkTo([broken, wire({ text: 'Hi' })], amend);
    expect((await ask()).parts).toMatchObject([{ text: 'Hi' }]);
  });

  test('reports a cut-off and a refusal', async () => {
    const { ask } = await talkTo(
      [wire({ callId: 'call_1', ending: cut }), wire({ callId: 'call_2', ending: refusal })],
      amend,
    );
    expect(await ask()).toMatchObject({
      finish: 'length',
      parts: [{ fault: expect.stringContaining('output limit') }],
    });
    expect(await ask()).toMatchObject({ finish: 'refusal', parts: [] });
  });

  test("gets a result's image, and no id that is invalid for it", async () => {
    const { ask, server } = await talkTo([wire({ text: 'Hi' })], amend);
    await ask([
      user('Hello'),
      replied([called('t.x:1')]),
      result('t.x:1', 'Seen', { images: [{ mediaType: 'image/png', base64: 'PIXELS00' }] }),
    ]);
    expect(server.sent()).toContain('PIXELS00');
    expect(server.sent()).not.toContain('t.x:1');
  });
});

test('Anthropic gets cache marks, and no thinking that was signed under another system prompt', async () => {
  const script = [
    anthropic({ signature: 'OLD', text: '', callId: 'toolu_1' }),
    anthropic({ text: 'Hi' }),
    anthropic({ text: 'Hi' }),
  ];
  const { ask, server } = await talkTo(script, { provider: { npm: '@ai-sdk/anthropic' } });
  const history = [user('Hello'), ...logged(await ask())];
  await ask(history);
  await ask(history, { system: 'You are the debug agent.' });
  expect(server.requests.map(({ raw }) => [raw.match(/cache_control/g)?.length, raw.includes('OLD')])).toEqual([
    [2, false],
    [3, true],
    [3, false],
  ]);
  expect(server.sent()).not.toContain('"text":""');
});

test('OpenAI is told to store nothing', async () => {
  const { ask, server, resolve } = await talkTo([openai({ text: 'Hi' })], {
    provider: { npm: '@ai-sdk/openai' },
    model: { id: 'gpt-5.1' },
  });
  await ask();
  expect(server.requests[0]?.body).toMatchObject({ store: false, prompt_cache_key: 'session-1' });
  expect((await resolve()).info.prefersPatches).toBe(true);
});

test("OpenRouter's reasoning details go back whole, and Claude is cached", async () => {
  const detail = (more: object) => ({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...more }] });
  const toolCall = { tool_calls: [{ index: 0, id: 'a', function: { name: 'read', arguments: '{}' } }] };
  const server = await scriptedServer([
    deltas(detail({ text: 'Let ' }), detail({ text: 'me.' }), detail({ signature: 'S' }), toolCall),
  ]);
  const { ask } = modelsWith({ provider: { openrouter: { options: { baseURL: server.baseURL } } } });
  const name = 'openrouter/anthropic/claude';
  await ask([user('Hello'), ...logged(await ask(undefined, { name }))], { name });
  expect(server.requests[1]?.body).toMatchObject({ model: 'anthropic/claude', cache_control: { type: 'ephemeral' } });
  expect(server.requests[1]?.body.messages[2]).toMatchObject(detail({ text: 'Let me.', signature: 'S' }));
});

describe('set-up', () => {
  test.each<[string, object, string, RegExp, Record<string, string>?]>([
    ['main', {}, 'config', /PROVIDER\/MODEL/],
    ['nobody/m', {}, 'config', /"nobody" is unknown.*anthropic/],
    ['constructor/m', {}, 'config', /is unknown/],
    ['anthropic/m', {}, 'key', /Set ANTHROPIC_API_KEY/],
    [
      'anthropic/m',
      {},
      'key',
      /^The API key from ANTHROPIC_API_KEY holds a line break[^§]*$/,
      { ANTHROPIC_API_KEY: '§§\n§§' },
    ],
    ['azure/m', {}, 'config', /AZURE_RESOURCE_NAME/],
    ['vscode/copilot/m', {}, 'no-model', /works only there/],
    ['x/m', { x: { options: { baseURL: 'localhost:8080' } } }, 'config', /starts with http/],
    ['x/m', { x: { npm: '@ai-sdk/replicate' } }, 'config', /replicate.*not bundled/],
    ['x/m', { x: { npm: '@ai-sdk/groq' } }, 'key', /Set GROQ_API_KEY/],
    ['google-vertex/m', {}, 'config', /needs a project.*GOOGLE_CLOUD_PROJECT/],
    ['amazon-bedrock/m', {}, 'config', /is not a region/, { AWS_REGION: 'example.com/' }],
  ])('%s with %j fails before any request', async (name, provider, kind, message, env) => {
    await expect(modelsWith({ provider }, env).resolve(name)).rejects.toMatchObject({
      kind,
      message: expect.stringMatching(message),
    });
  });

  test('a stored key beats the environment, counts as soon as it changes, and is hidden', async () => {
    const server = await scriptedServer();
    let stored: string | undefined;
    const config = { provider: { scripted: { env: ['MY_KEY'], options: { baseURL: server.baseURL } } } };
    const { ask, secrets } = modelsWith(config, { MY_KEY: 'key-from-the-shell\n' }, { storedKey: async () => stored });
    await ask();
    stored = 'key-from-the-editor';
    await ask();
    const sent = server.requests.map(({ headers }) => headers.authorization);
    expect(sent).toEqual(['Bearer key-from-the-shell', 'Bearer key-from-the-editor']);
    expect(secrets.redact(sent.join())).not.toContain('key-from');
  });
});

async function jsonServer(pages: Record<string, unknown>) {
  const asked: string[] = [];
  const server = await listen(
    createServer(({ url = '' }, response) => {
      asked.push(url);
      response.writeHead(url in pages ? 200 : 404).end(JSON.stringify(pages[url]));
    }),
  );
  onTestFinished(server.close);
  return { ...server, asked };
}

test.each<[string, string, unknown]>([
  ['anthropic', '/models?limit=1000', { data: [{ id: 'chat', max_input_tokens: 9000 }] }],
  [
    'google',
    '/models?pageSize=1000',
    {
      models: [
        { name: 'models/chat', inputTokenLimit: 9000, supportedGenerationMethods: ['generateContent'] },
        { name: 'models/aqa', supportedGenerationMethods: [] },
      ],
    },
  ],
  [
    'openrouter',
    '/models',
    {
      data: [
        { id: 'chat', context_length: 9000, supported_parameters: ['tools'] },
        { id: 'no-tools', supported_parameters: [] },
      ],
    },
  ],
  ['ollama', '/models', { data: [{ id: 'nomic-embed-text' }, { id: 'chat', meta: { n_ctx: 9000 } }, null] }],
])('the list of %s holds the models that can chat', async (provider, path, page) => {
  const { url } = await jsonServer({ [path]: page });
  const endpoint = endpointOf(provider, { options: { baseURL: url }, models: {} }, { env: {}, hostKind: 'editor' });
  expect(await listModels(endpoint, createFetch({}), AbortSignal.timeout(20_000))).toMatchObject([
    { id: 'chat', limit: { context: 9000 } },
  ]);
});

describe('limits and prices', () => {
  const CATALOGUE = {
    far: {
      models: {
        main: {
          limit: { context: 64_000, output: 8000 },
          cost: { input: 1, output: 2 },
          modalities: { input: ['text'] },
        },
      },
    },
  };

  /** The provider's URL names a remote host, whose requests are handed to a scripted server. */
  async function remote(model: object = {}, baseURL = 'http://far.example/v1', catalogue: unknown = CATALOGUE) {
    const [server, pages] = [
      await scriptedServer([], { otherwise: say('Hi', { usage: { prompt_tokens: 80 } }) }),
      await jsonServer({ '/api.json': catalogue }),
    ];
    const direct = createFetch({});
    const fetch: typeof direct = (url, init) => direct(String(url).replace(baseURL, server.baseURL), init);
    const config = { provider: { far: { options: { baseURL }, models: { main: model } } } };
    return { asked: pages.asked, ...modelsWith(config, { REINS_MODELS_URL: `${pages.url}/api.json` }, { fetch }) };
  }

  test('are fetched beside the first request, and then come from the cache', async () => {
    const { resolve, ask, asked, restart, workspace } = await remote();
    expect([(await resolve('far/main')).info.hasPrice, asked]).toEqual([false, []]);
    await ask(undefined, { name: 'far/main' });
    await expect.poll(() => statSync(join(workspace.store, 'cache/models.json')).mode & 0o777).toBe(0o600);
    restart();
    expect((await resolve('far/main')).info).toMatchObject({
      contextLimit: 64_000,
      hasPrice: true,
      takesImages: false,
    });
    expect((await ask(undefined, { name: 'far/main' })).usage.cost).toBeCloseTo(100 / 1e6, 9);
    expect(asked).toHaveLength(1);
  });

  test('are awaited for a cost limit, also where the cache is of another version', async () => {
    const { resolve, asked, restart, workspace } = await remote({ limit: { context: 5000 } });
    expect((await resolve('far/main', true)).info).toMatchObject({
      hasPrice: true,
      contextLimit: 5000,
      outputLimit: 8000,
    });
    const file = join(workspace.store, 'cache/models.json');
    writeFileSync(file, readFileSync(file, 'utf8').replace('"version":1', '"version":2'));
    restart();
    expect([(await resolve('far/main', true)).info.hasPrice, asked.length]).toEqual([true, 2]);
  });

  test.each([
    ['config gives them', { limit: { context: 5000 }, cost: { input: 1, output: 1 } }, undefined],
    ['the server is local', {}, 'http://gpu.local/v1'],
  ])('are not fetched where %s', async (_, model, baseURL) => {
    const { resolve, ask, asked } = await remote(model, baseURL);
    await resolve('far/main', true);
    await ask(undefined, { name: 'far/main' });
    expect(asked).toEqual([]);
  });

  test('stay unknown where the catalogue is of no use', async () => {
    const { resolve, ask } = await remote({}, undefined, ['nonsense']);
    expect((await resolve('far/main', true)).info.hasPrice).toBe(false);
    expect((await ask(undefined, { name: 'far/main' })).usage.cost).toBeUndefined();
  });

  test('are estimated where the server counts nothing', async () => {
    const { ask } = await talkTo([deltas({ content: 'Hi' })]);
    expect((await ask([user('word '.repeat(800))])).usage.cost).toBeGreaterThan((1000 * 3) / 1e6);
  });

  test('include the window with which Ollama has loaded the model', async () => {
    const [server, ollama] = [
      await scriptedServer(),
      await jsonServer({ '/api/ps': { models: [{ name: 'qwen:latest', context_length: 4096 }] } }),
    ];
    const direct = createFetch({});
    const fetch: typeof direct = (url, init) => direct(String(url).replace(`${ollama.url}/v1`, server.baseURL), init);
    const { ask, resolve } = modelsWith({}, { OLLAMA_BASE_URL: `${ollama.url}/v1` }, { fetch });
    await ask(undefined, { name: 'ollama/qwen' });
    await expect.poll(async () => (await resolve('ollama/qwen')).info.contextLimit).toBe(4096);
  });
});

test("the manual's example of a server of your own works", async () => {
  const server = await scriptedServer([say('Hi')]);
  const manual = readFileSync(new URL('../../../docs/providers.md', import.meta.url), 'utf8');
  const example = /```json\n(.*?)```/s.exec(manual)?.[1]?.replace('http://gpu.local:8000/v1', server.baseURL);
  const { ask } = modelsWith(JSON.parse(example ?? ''), { LAB_API_KEY: 'lab-key' });
  expect((await ask(undefined, { name: 'lab/qwen3-coder' })).usage.cost).toBe(0);
  expect(server.requests[0]).toMatchObject({
    headers: { authorization: 'Bearer lab-key' },
    body: { max_tokens: 8000 },
  });
});
