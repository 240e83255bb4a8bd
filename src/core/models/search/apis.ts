import type { LanguageModelV4ProviderTool } from '@ai-sdk/provider';
import type { JsonObject } from '../../../protocol/entries';
import { type Endpoint, isOpenRouter } from '../providers/endpoint';
import { fetchJson } from '../providers/listing';
import type { Dialect } from '../providers/packages';

/** How a provider searches: with a tool that it runs itself, or as OpenRouter does, with a plugin. */
export type SearchApi =
  | { tool: LanguageModelV4ProviderTool; dollars(searches: number): number }
  | { post(body: JsonObject, signal: AbortSignal): Promise<JsonObject> };

/** A gateway or a local server may speak one of these APIs and still lack its search. */
const SEARCHING_HOST =
  /^(api\.(anthropic|openai)\.com|openrouter\.ai|(generativelanguage|.*aiplatform.*)\.googleapis\.com)$/;

const tool = (id: `${string}.${string}`, args = {}) => ({ type: 'provider', id, name: 'web_search', args }) as const;
const centEach = (searches: number) => searches * 0.01;

/** The fees are the providers' list prices, which the catalogue does not have. */
export function searchApiOf(
  endpoint: Endpoint,
  model: string,
  { namespace }: Dialect,
  fetch: typeof globalThis.fetch,
): SearchApi | undefined {
  const { baseURL, options } = endpoint;
  if (!(options.websearch ?? SEARCHING_HOST.test(new URL(baseURL).hostname))) return undefined;
  if (namespace === 'anthropic')
    return { tool: tool('anthropic.web_search_20250305', { maxUses: 3 }), dollars: centEach };
  if (namespace === 'openai' || namespace === 'azure') return { tool: tool('openai.web_search'), dollars: centEach };
  if (namespace === 'google') {
    const byRequest = (searches: number) => (searches > 0 ? 0.035 : 0);
    const dollars = model.startsWith('gemini-2') ? byRequest : (searches: number) => searches * 0.014;
    return model.startsWith('gemini') ? { tool: tool('google.google_search'), dollars } : undefined;
  }
  if (!isOpenRouter(endpoint)) return undefined;
  const url = `${baseURL}/chat/completions`;
  return {
    post: (body, signal) => fetchJson(url, endpoint, fetch, signal, { model, plugins: [{ id: 'web' }], ...body }),
  };
}
