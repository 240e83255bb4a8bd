import { createOpenAICompatible, type MetadataExtractor } from '@ai-sdk/openai-compatible';
import type { LanguageModelV4 } from '@ai-sdk/provider';
import type { JsonObject } from '../../protocol/entries';
import { withMendedStream } from './compatible-stream';
import type { Endpoint } from './endpoint';
import { objectOf, objectsOf, textsOf } from './json';

export function compatibleModel(endpoint: Endpoint, model: string, fetch: typeof globalThis.fetch): LanguageModelV4 {
  // OpenRouter caches a prompt for Claude only when it is asked to.
  const asksForCache = endpoint.provider === 'openrouter' && model.startsWith('anthropic/');
  return createOpenAICompatible({
    name: 'compatible',
    baseURL: endpoint.baseURL,
    apiKey: endpoint.key?.value,
    headers: endpoint.headers,
    queryParams: endpoint.options.queryParams ? textsOf(endpoint.options.queryParams) : undefined,
    transformRequestBody: ({ includeUsage = endpoint.options.includeUsage, ...body }) => ({
      ...(asksForCache && { cache_control: { type: 'ephemeral' } }),
      ...body,
      stream_options: includeUsage === false ? undefined : { include_usage: true },
    }),
    metadataExtractor: reasoningDetails,
    fetch: async (input, init) => withMendedStream(await fetch(input, init)),
  })(model);
}

/** OpenRouter carries the signatures of Claude, Gemini and GPT in `reasoning_details`, which the package ignores. */
const reasoningDetails: MetadataExtractor = {
  extractMetadata: async () => undefined,
  createStreamExtractor() {
    const details: JsonObject[] = [];
    return {
      processChunk(chunk) {
        const [choice] = objectsOf(objectOf(chunk).choices);
        for (const piece of objectsOf(objectOf(choice?.delta).reasoning_details)) addPiece(details, piece);
      },
      buildMetadata: () => (details.length > 0 ? { openaiCompatible: { reasoning_details: details } } : undefined),
    };
  },
};

/** A block's text arrives in pieces and its signature last; the signature is for the whole. */
function addPiece(details: JsonObject[], piece: JsonObject): void {
  const last = details.at(-1);
  const field = piece.type === 'reasoning.text' ? 'text' : piece.type === 'reasoning.summary' ? 'summary' : undefined;
  if (field && last && last.type === piece.type && last.index === piece.index && !last.signature) {
    Object.assign(last, piece, { [field]: `${last[field] ?? ''}${piece[field] ?? ''}` });
  } else details.push({ ...piece });
}
