import { expect, onTestFinished, test } from 'vitest';
import { modelsWith, talkTo } from '../../support/conversation';
import { scenario } from '../../support/scenario';
import { call, httpError, type ScriptedReply } from '../../support/scripted-model';
import { serveOnLoopback } from '../../support/servers/loopback';
import { anthropic, google, openai } from '../../support/servers/wire';

const SOURCE = { url: 'https://example.com/news', title: 'News' };
const text = 'Version 9 is out.';

function withEvents({ events = [] }: ScriptedReply, at: number, ...more: object[]): ScriptedReply {
  return { events: events.toSpliced(at, 0, ...more) };
}
const block = (index: number, content_block: object) => [
  { type: 'content_block_start', index, content_block },
  { type: 'content_block_stop', index },
];
const results = [{ type: 'web_search_result', ...SOURCE, encrypted_content: 'x', page_age: null }];
const CLAUDE_SEARCHES = withEvents(
  anthropic({ text }),
  1,
  ...block(5, { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: { query: 'q' } }),
  ...block(6, { type: 'web_search_tool_result', tool_use_id: 'srvtoolu_1', content: results }),
);
const item = { type: 'web_search_call', id: 'ws_1', status: 'completed', action: { type: 'search', query: 'q' } };
const annotation = { type: 'url_citation', ...SOURCE, start_index: 0, end_index: 1 };
const GPT_SEARCHES = withEvents(
  openai({ text }),
  3,
  ...['added', 'done'].map((stage) => ({ type: `response.output_item.${stage}`, output_index: 5, item })),
  { type: 'response.output_text.annotation.added', annotation },
);
const groundingMetadata = {
  webSearchQueries: ['a', 'b'],
  groundingChunks: [{ web: { uri: SOURCE.url, title: 'News' } }],
};
const GEMINI_SEARCHES = withEvents(google({ text }), 1, {
  candidates: [{ content: { role: 'model', parts: [] }, groundingMetadata }],
});

const FREE = { input: 0, output: 0 };
const searching = (npm: string, id: string) => ({
  provider: { npm },
  options: { websearch: true },
  model: { id, cost: FREE },
});

test.each([
  ['@ai-sdk/anthropic', 'claude-sonnet-4-5', CLAUDE_SEARCHES, '"type":"web_search_20250305"', 0.01],
  ['@ai-sdk/openai', 'gpt-5.1', GPT_SEARCHES, '"type":"web_search"', 0.01],
  ['@ai-sdk/google', 'gemini-3-pro-preview', GEMINI_SEARCHES, '"googleSearch"', 0.028],
  ['@ai-sdk/google', 'gemini-2.5-pro', GEMINI_SEARCHES, '"googleSearch"', 0.035],
])('%s searches with %s, and its fee is counted', async (npm, id, reply, sent, cost) => {
  const { resolve, server } = await talkTo([reply], searching(npm, id));
  const result = await (await resolve()).search('the news', new AbortController().signal);
  expect(result).toMatchObject({ text, sources: [SOURCE], usage: { cost } });
  expect(server.requests[0]?.raw).toContain(sent);
});

test.each([
  ['openrouter', undefined],
  ['gateway', '@openrouter/ai-sdk-provider'],
])('OpenRouter, named %s, searches with its plugin, and says what it charged', async (name, npm) => {
  let sent = '';
  const { url, close } = await serveOnLoopback(async (request, response) => {
    sent = (await request.toArray()).join('');
    const message = { content: text, annotations: [{ type: 'url_citation', url_citation: SOURCE }] };
    response.end(JSON.stringify({ choices: [{ message }], usage: { prompt_tokens: 5, cost: 0.02 } }));
  });
  onTestFinished(close);
  const { resolve } = modelsWith({ provider: { [name]: { npm, options: { baseURL: url, websearch: true } } } });
  const result = await (await resolve(`${name}/a/b`)).search('the news', new AbortController().signal);
  expect(result).toMatchObject({ text, sources: [SOURCE], usage: { cost: 0.02 } });
  expect(JSON.parse(sent)).toMatchObject({ model: 'a/b', plugins: [{ id: 'web' }] });
});

test('it is on offer at the maker’s own address only', async () => {
  const canSearch = async (options: object) =>
    (await modelsWith({ provider: { anthropic: { options } } }, { ANTHROPIC_API_KEY: 'k' }).resolve('anthropic/m')).info
      .canSearch;
  const settings = [{}, { websearch: false }, { baseURL: 'https://gateway.example.com/v1' }];
  expect(await Promise.all(settings.map(canSearch))).toEqual([true, false, false]);
  const s = await scenario();
  const step = call('websearch', { query: 'the news' });
  await s.run([step]);
  expect(s.model.requests[0]?.tools).not.toContain('websearch');
  expect(s.result(step).output).toContain('cannot search');
});

const ASKS = JSON.parse(
  JSON.stringify(anthropic({ callId: 'toolu_1' }))
    .replace('"read"', '"websearch"')
    .replace('path', 'query')
    .replace('a.txt', 'the news'),
);
const DONE = anthropic({ text: 'Done.' });
const withClaude = (config?: object) =>
  scenario({ config, provider: searching('@ai-sdk/anthropic', 'claude-sonnet-4-5') });
const resultIn = ({ session }) => session.entries.find(({ type }) => type === 'result');

test('a search asks first, sends only its query, and gives sources and cost', async () => {
  const s = await withClaude();
  await s.start([ASKS, CLAUDE_SEARCHES, DONE], 'A private matter.');
  const [request] = await s.pending();
  expect(request).toMatchObject({ title: 'the news', proposals: [{ name: 'websearch', pattern: '*' }] });
  expect(s.model.requests).toHaveLength(1);
  if (request) await s.answer(request, { kind: 'once' });
  expect((await s.session.idle())?.usage.cost).toBe(0.01);
  expect(s.model.requests[1]?.raw).not.toContain('private');
  expect(resultIn(s).output).toBe(`${text}\n\nSources:\n- News: ${SOURCE.url}\n\n(This search cost about $0.010.)`);
  expect(s.open(s.session.id).session.state.usage.cost).toBe(0.01);
});

test('a denied query is not sent, and a failed search does not end the turn', async () => {
  const denied = await withClaude({ permission: { websearch: { '*news*': 'deny' } } });
  await denied.run([ASKS, DONE]);
  expect([resultIn(denied).status, denied.model.requests.length]).toEqual(['denied', 2]);
  const failing = await withClaude();
  const report = await failing.run([ASKS, httpError(400, { message: 'Web search is not enabled' }), DONE]);
  expect([report.outcome, resultIn(failing).output]).toEqual(['done', expect.stringContaining('not enabled')]);
});
