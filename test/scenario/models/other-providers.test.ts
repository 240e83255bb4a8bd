import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createFetch } from '../../../src/node/http/fetch';
import { modelsWith, scriptedServer } from '../../support/conversation';
import { scenario } from '../../support/scenario';
import { makeScratch, NO_CLOUD_METADATA } from '../../support/scratch';
import { call, httpError, say } from '../../support/scripted-model';
import { startVertex } from '../../support/servers/clouds';
import { serveOnLoopback } from '../../support/servers/loopback';

/** Sends every request to the stand-in, whatever host it names, and notes where it was meant to go. */
function divertedTo(origin: string) {
  const meant: string[] = [];
  const fetch: typeof globalThis.fetch = (input, init) => {
    const { href, pathname, search } = new URL(String(input));
    meant.push(href);
    return createFetch({})(new URL(origin).origin + pathname + search, init);
  };
  return { fetch, meant };
}

describe('a login to Google Cloud', () => {
  async function atVertex() {
    const vertex = await startVertex();
    const { path, write, remove } = makeScratch();
    const env = {
      ...NO_CLOUD_METADATA,
      GCE_METADATA_HOST: vertex.url,
      HTTPS_PROXY: vertex.url,
      NO_PROXY: '',
      no_proxy: '',
    };
    for (const [name, value] of Object.entries({
      ...env,
      CLOUDSDK_CONFIG: path('.'),
      GOOGLE_APPLICATION_CREDENTIALS: '',
    }))
      vi.stubEnv(name, value);
    onTestFinished(() => void [vi.unstubAllEnvs(), remove()]);
    const { fetch, meant } = divertedTo(vertex.url);
    const { ask, secrets } = modelsWith({}, { GOOGLE_CLOUD_PROJECT: 'acme' }, { fetch });
    return {
      ...vertex,
      meant,
      secrets,
      logIn: (login: object) => write({ 'application_default_credentials.json': login }),
      ask: () => ask(undefined, { name: 'google-vertex/gemini-2.5-pro' }),
    };
  }
  const person = { type: 'authorized_user', client_id: 'a', client_secret: 'b', quota_project_id: 'billed' };

  test('that has expired names the command, and counts once renewed, without a restart', async () => {
    const { ask, logIn, seen, secrets } = await atVertex();
    logIn({ ...person, refresh_token: 'stale' });
    const message = expect.stringMatching(/invalid_grant.*Run "gcloud auth application-default login"/);
    await expect(ask()).rejects.toMatchObject({ kind: 'key', message });
    logIn({ ...person, refresh_token: 'fresh' });
    expect((await ask()).finish).toBe('tool-calls');
    expect(seen).toMatchObject([{ quotaProject: 'billed' }]);
    expect(secrets.redact('ya29.token-for-vertex')).not.toContain('ya29');
  });

  test('of a service account signs for one token, which then serves each request', async () => {
    const { ask, logIn, serviceAccount, meant } = await atVertex();
    logIn(serviceAccount);
    await ask();
    await ask();
    const model =
      'https://aiplatform.googleapis.com/v1/projects/acme/locations/global/publishers/google/models/gemini-2.5-pro:streamGenerateContent?alt=sse';
    expect(meant).toEqual(['https://oauth2.googleapis.com/token', model, model]);
  });
});

test.each([
  ['groq/m', {}, 'GROQ_API_KEY', 'https://api.groq.com/openai/v1'],
  ['xai/m', { xai: { npm: '@ai-sdk/xai' } }, 'XAI_API_KEY', 'https://api.x.ai/v1'],
  ['own/m', { own: { npm: '@ai-sdk/mistral' } }, 'MISTRAL_API_KEY', 'https://api.mistral.ai/v1'],
  ['own/m', { own: { npm: '@ai-sdk/deepseek' } }, 'DEEPSEEK_API_KEY', 'https://api.deepseek.com'],
  ['own/m', { own: { npm: '@openrouter/ai-sdk-provider' } }, 'OPENROUTER_API_KEY', 'https://openrouter.ai/api/v1'],
])('%s with %j goes to its maker with the key in %s', async (name, provider, variable, url) => {
  const server = await scriptedServer([say('Hello.')]);
  const { fetch, meant } = divertedTo(server.baseURL);
  const { parts } = await modelsWith({ provider }, { [variable]: 'the-key' }, { fetch }).ask(undefined, { name });
  expect(parts).toMatchObject([{ text: 'Hello.' }]);
  expect([meant, server.requests[0]?.headers.authorization]).toEqual([[`${url}/chat/completions`], 'Bearer the-key']);
});

test("a package's usual key is not sent to another URL", async () => {
  const { baseURL, requests } = await scriptedServer();
  await modelsWith(
    { provider: { scripted: { npm: '@ai-sdk/groq', options: { baseURL } } } },
    { GROQ_API_KEY: 'the-key' },
  ).ask();
  expect(requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test.each([301, 302])('a %i names its target, without the query, and is not retried', async (status) => {
  const location = 'https://new.example.com/v1/chat/completions?key=SECRET';
  const { url, close } = await serveOnLoopback((_, response) => response.writeHead(status, { location }).end());
  onTestFinished(close);
  const { ask, reported } = modelsWith({ provider: { scripted: { options: { baseURL: url } } } });
  await expect(ask()).rejects.toThrow(
    `has moved (HTTP ${status} redirects the request to https://new.example.com/v1/chat/completions).`,
  );
  expect(reported.retries).toEqual([]);
});

describe('fallback_models', () => {
  const noCredit = httpError(429, { message: 'You exceeded your current quota' });
  const notesOf = ({ session }) => session.entries.flatMap((entry) => (entry.type === 'note' ? entry.text : []));
  const modelsAsked = ({ model }) => model.requests.map(({ body }) => body.model);

  test('the first one that can be used takes over for the turn, and the next turn tries the chosen one', async () => {
    const s = await scenario({ files: { a: 'x' }, userConfig: { fallback_models: ['groq/m', 'scripted/other'] } });
    const report = await s.run([noCredit, call('read', { filePath: 'a' }), say('Read.')]);
    expect(report).toMatchObject({ outcome: 'done', text: 'Read.' });
    expect(notesOf(s)).toEqual([
      expect.stringMatching(/groq\/m cannot be used.*GROQ_API_KEY/),
      expect.stringMatching(/quota.*so scripted\/other takes over from scripted\/main/),
    ]);
    await s.run([]);
    expect(modelsAsked(s)).toEqual(['main', 'other', 'other', 'main']);
  });

  test('a server that stays down is retried first', async () => {
    const s = await scenario({ userConfig: { fallback_models: ['scripted/other'] } });
    await s.run(Array(6).fill(httpError(503, { message: 'Down' }, { 'retry-after-ms': '1' })));
    expect(modelsAsked(s)).toEqual([...Array(6).fill('main'), 'other']);
  });

  test.each([
    ['all are out', [noCredit, noCredit], ['main', 'other']],
    ['the key is wrong', [httpError(401, { message: 'No' })], ['main']],
  ])('the turn fails where %s', async (_, script, asked) => {
    const s = await scenario({ userConfig: { fallback_models: ['scripted/main', 'scripted/other'] } });
    expect((await s.run(script)).outcome).toBe('failed');
    expect(modelsAsked(s)).toEqual(asked);
  });
});
