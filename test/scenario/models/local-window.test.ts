import { expect, onTestFinished, test } from 'vitest';
import { modelsWith, user } from '../../support/conversation';
import { serveOnLoopback } from '../../support/servers/loopback';

/** A server with the given answers by path, which counts every prompt as 4,096 tokens. */
async function localModel(provider: string, answers: Record<string, object>, limit?: object) {
  const paths: string[] = [];
  const reply = { choices: [{ delta: { content: 'Hi' }, finish_reason: 'stop' }], usage: { prompt_tokens: 4096 } };
  const server = await serveOnLoopback(({ url = '' }, response) => {
    paths.push(url);
    if (url.endsWith('/completions')) response.end(`data: ${JSON.stringify(reply)}\n\n`);
    else response.writeHead(answers[url] ? 200 : 404).end(JSON.stringify(answers[url]));
  });
  onTestFinished(server.close);
  const block = { options: { baseURL: `${server.url}/v1` }, models: { m: { limit } } };
  const models = modelsWith({ provider: { [provider]: block } });
  async function window() {
    const model = await models.resolve(`${provider}/m`);
    await model.prepare(models.listener, new AbortController().signal);
    return model.info.contextLimit;
  }
  return { ...models, paths, window };
}

const running = (context_length: number) => ({ models: [{ name: 'm:latest', context_length }] });

test('a server that is restarted with a larger window, as advised, counts from the next step', async () => {
  const answers = { '/api/ps': running(4096) };
  const { window, reported } = await localModel('ollama', answers);
  expect([await window(), await window()]).toEqual([4096, 4096]);
  answers['/api/ps'] = running(32_768);
  expect(await window()).toBe(32_768);
  expect(reported.warnings).toEqual([expect.stringContaining('OLLAMA_CONTEXT_LENGTH')]);
});

test('a smaller window in config counts, and the difference is told', async () => {
  const { window, reported } = await localModel('ollama', { '/api/ps': running(65_536) }, { context: 20_000 });
  expect([await window(), reported.warnings]).toEqual([20_000, [expect.stringMatching(/65536.*20000/)]]);
});

test('a model that Ollama never lists as running is loaded only once', async () => {
  const { window, paths } = await localModel('ollama', { '/api/ps': { models: [] }, '/api/generate': {} });
  expect([await window(), await window()]).toEqual([undefined, undefined]);
  expect(paths.filter((path) => path === '/api/generate')).toHaveLength(1);
});

test('LM Studio is asked for the window of the loaded model', async () => {
  const { window, reported } = await localModel('lmstudio', {
    '/api/v0/models': { data: [{ id: 'm', loaded_context_length: 8192 }] },
  });
  expect([await window(), reported.warnings]).toEqual([8192, [expect.stringContaining('in LM Studio')]]);
});

test('a server that tells no window is asked once, and a count that shows a cut voids its reply', async () => {
  const { window, paths, ask } = await localModel('lab', {});
  expect([await window(), await window(), paths]).toEqual([undefined, undefined, ['/v1/models']]);
  await expect(ask([user('word '.repeat(10_000))], { name: 'lab/m' })).rejects.toThrow('window of 4096 tokens');
  expect(await window()).toBe(4096);
});
