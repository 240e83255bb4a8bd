import { createOpenAICompatible, type MetadataExtractor } from '@ai-sdk/openai-compatible';
import type { LanguageModelV4, LanguageModelV4CallOptions } from '@ai-sdk/provider';
import type { JsonObject } from '../../../protocol/entries';
import { objectOf, objectsOf, textOf, textsOf } from '../../base/json';
import { withJsonAsEvent, withRepairedStream } from './compatible-stream';
import type { Endpoint } from './endpoint';

export function compatibleModel(endpoint: Endpoint, model: string, fetch: typeof globalThis.fetch): LanguageModelV4 {
  return createOpenAICompatible({
    name: 'compatible',
    baseURL: endpoint.baseURL,
    apiKey: endpoint.key?.value,
    headers: endpoint.headers,
    queryParams: endpoint.options.queryParams ? textsOf(endpoint.options.queryParams) : undefined,
    transformRequestBody: ({ includeUsage = endpoint.options.includeUsage, missingReasoning, ...body }) => ({
      ...body,
      messages: objectsOf(body.messages).map((message) => withReasoning(message, missingReasoning)),
      stream_options: includeUsage === false ? undefined : { include_usage: true },
    }),
    metadataExtractor: replyDetails,
    fetch: async (input, init) => withRepairedStream(await withJsonAsEvent(await fetch(input, init))),
  })(model);
}

/** The body that a call has in the chat completions API. Nothing is sent. */
export function chatRequestOf(endpoint: Endpoint, model: string, options: LanguageModelV4CallOptions) {
  return new Promise<JsonObject>((resolve, reject) => {
    const intercept: typeof fetch = async (_, init) => {
      resolve(objectOf(JSON.parse(String(init?.body))));
      return new Response('');
    };
    compatibleModel(endpoint, model, intercept).doStream(options).then(undefined, reject);
  });
}

/** Sends reasoning back in the field that it arrived in. The package knows only `reasoning_content`. */
function withReasoning(message: JsonObject, whereMissing: string | undefined): JsonObject {
  if (message.role !== 'assistant') return message;
  const { reasoningForm: form, reasoning_content: thinking, ...rest } = message;
  if (whereMissing !== undefined) return { ...rest, reasoning_content: thinking || whereMissing };
  if (!thinking) return rest;
  if (form === 'reasoning') return { ...rest, reasoning: thinking };
  if (form === 'tags') return { ...rest, content: `<think>${thinking}</think>\n\n${rest.content ?? ''}` };
  if (form !== 'chunks') return { ...rest, reasoning_content: thinking };
  const answer = rest.content ? [{ type: 'text', text: rest.content }] : [];
  return { ...rest, content: [{ type: 'thinking', thinking: [{ type: 'text', text: thinking }] }, ...answer] };
}

/** Ollama, OpenRouter and Groq use `reasoning`, and Mistral chunks within `content`. Undefined for the usual field. */
function reasoningFormOf(delta: JsonObject): string | undefined {
  if (delta.reasoning && !delta.reasoning_content) return 'reasoning';
  return objectsOf(delta.content).some(({ type }) => type === 'thinking') ? 'chunks' : undefined;
}

/** What the package ignores, such as `reasoning_details`, where OpenRouter has the signatures of Claude, Gemini and GPT. */
const replyDetails: MetadataExtractor = {
  extractMetadata: async () => undefined,
  createStreamExtractor() {
    const details: JsonObject[] = [];
    let reasoningForm: string | undefined;
    let fingerprint: string | undefined;
    return {
      processChunk(chunk) {
        const delta = objectOf(objectsOf(objectOf(chunk).choices)[0]?.delta);
        for (const piece of objectsOf(delta.reasoning_details)) addPiece(details, piece);
        reasoningForm ??= reasoningFormOf(delta);
        fingerprint ??= textOf(objectOf(chunk).system_fingerprint);
      },
      buildMetadata() {
        const kept = {
          ...(details.length > 0 && { reasoning_details: details }),
          ...(reasoningForm && { reasoningForm }),
        };
        return { server: { fingerprint }, ...(Object.keys(kept).length > 0 && { openaiCompatible: kept }) };
      },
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
