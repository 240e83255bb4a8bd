import type { LanguageModelV4, LanguageModelV4StreamPart } from '@ai-sdk/provider';
import { objectOf, objectsOf, positive, textOf } from '../../base/json';
import { type ModelMetadata, usageOf, withCost } from '../metadata/metadata';
import type { SearchResult } from '../model';
import type { SearchApi } from './apis';

const INSTRUCTIONS =
  'Search the web for what the user names, and report what the pages say, briefly and exactly. Keep version numbers, dates and code as they are.';

interface SearchRequest {
  query: string;
  language: LanguageModelV4;
  prices: ModelMetadata['cost'];
  signal: AbortSignal;
}

/** One request that holds the query and nothing of the conversation. */
export function search(api: SearchApi, request: SearchRequest): Promise<SearchResult> {
  return 'post' in api ? withPlugin(api, request) : withTool(api, request);
}

async function withTool(
  api: Extract<SearchApi, { tool: unknown }>,
  { query, language, prices, signal }: SearchRequest,
): Promise<SearchResult> {
  const { stream } = await language.doStream({
    prompt: [
      { role: 'system', content: INSTRUCTIONS },
      { role: 'user', content: [{ type: 'text', text: query }] },
    ],
    tools: [api.tool],
    maxOutputTokens: 8000,
    providerOptions: { openai: { store: false }, azure: { store: false } },
    abortSignal: signal,
  });
  const sources: SearchResult['sources'] = [];
  let [text, calls] = ['', 0];
  let finish: Extract<LanguageModelV4StreamPart, { type: 'finish' }> | undefined;
  for await (const part of stream) {
    if (part.type === 'error') throw part.error;
    if (part.type === 'text-delta') text += part.delta;
    if (part.type === 'source' && part.sourceType === 'url') sources.push({ url: part.url, title: part.title });
    if (part.type === 'tool-call') calls++;
    if (part.type === 'finish') finish = part;
  }
  if (!finish || (finish.finishReason.unified === 'other' && !finish.finishReason.raw))
    throw new Error('the reply broke off');
  // Gemini's searches are not calls. It lists their queries.
  const queries = Object.values(finish.providerMetadata ?? {})
    .map(({ groundingMetadata }) => objectOf(groundingMetadata).webSearchQueries)
    .find(Array.isArray);
  const { tokens, cost } = usageOf(finish.usage, prices);
  const fee = api.dollars(queries?.length ?? calls);
  return { text, sources, usage: { tokens, cost: cost === undefined ? undefined : cost + fee } };
}

async function withPlugin(
  api: Extract<SearchApi, { post: unknown }>,
  { query, prices, signal }: SearchRequest,
): Promise<SearchResult> {
  const messages = [
    { role: 'system', content: INSTRUCTIONS },
    { role: 'user', content: query },
  ];
  const body = await api.post({ messages }, signal);
  if (body.error) throw body.error;
  const message = objectOf(objectsOf(body.choices)[0]?.message);
  const sources = objectsOf(message.annotations).flatMap(({ url_citation }) => {
    const [url, title] = [textOf(objectOf(url_citation).url), textOf(objectOf(url_citation).title)];
    return url ? { url, title } : [];
  });
  const { prompt_tokens, completion_tokens, cost } = objectOf(body.usage);
  const [input = 0, output = 0] = [prompt_tokens, completion_tokens].map(positive);
  const tokens = { input, output, reasoning: 0, cache: { read: 0, write: 0 } };
  const usage = typeof cost === 'number' ? { tokens, cost } : withCost(tokens, prices);
  return { text: textOf(message.content) ?? '', sources, usage };
}
