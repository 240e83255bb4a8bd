import type { JsonObject } from '../../../protocol/entries';
import { objectOf, objectsOf, parsedOrNothing, positive, textOf } from '../../base/json';
import { explained, type ProviderLabel } from '../errors/failures';
import type { ModelMetadata } from '../metadata/metadata';
import type { Endpoint } from './endpoint';

type Fetch = typeof globalThis.fetch;

export interface ListedModel extends ModelMetadata {
  id: string;
}

interface ListApi {
  path: string;
  headers(key: string): Record<string, string>;
}

const BEARER: ListApi = { path: '/models', headers: (key) => ({ authorization: `Bearer ${key}` }) };
const LIST_APIS: Record<string, ListApi> = {
  '@ai-sdk/anthropic': {
    path: '/models?limit=1000',
    headers: (key) => ({ 'x-api-key': key, 'anthropic-version': '2023-06-01' }),
  },
  '@ai-sdk/google': { path: '/models?pageSize=1000', headers: (key) => ({ 'x-goog-api-key': key }) },
};

const NOT_FOR_CHAT =
  /embed|rerank|whisper|\btts\b|dall-e|moderation|transcribe|realtime|\baudio\b|\bimage(n)?\b|\bsora\b|^(davinci|babbage)/i;

export function labelOf({ provider, label, baseURL, key, npm, hostKind }: Endpoint, model: string): ProviderLabel {
  return { provider, label, model, npm, hostKind, host: new URL(baseURL).host, keySource: key?.source };
}

/** A GET, or a POST of `sent`. */
export async function fetchJson(
  url: string,
  endpoint: Endpoint,
  fetch: Fetch,
  signal: AbortSignal,
  sent?: JsonObject,
): Promise<JsonObject> {
  const keyHeaders = endpoint.key && (LIST_APIS[endpoint.npm] ?? BEARER).headers(endpoint.key.value);
  const headers = { ...keyHeaders, ...endpoint.headers, ...(sent && { 'content-type': 'application/json' }) };
  const response = await fetch(url, { headers, signal, ...(sent && { method: 'POST', body: JSON.stringify(sent) }) });
  const responseBody = await response.text();
  const body = response.ok ? parsedOrNothing(responseBody) : undefined;
  if (body !== undefined) return Array.isArray(body) ? { data: body } : objectOf(body);
  if (response.ok) throw new Error('its answer is not JSON');
  throw Object.assign(new Error(response.statusText), { statusCode: response.status, responseBody });
}

/** The chat models that the provider offers to this key, the newest first where it gives dates. */
export async function listModels(endpoint: Endpoint, fetch: Fetch, signal: AbortSignal): Promise<ListedModel[]> {
  // Azure's list names base models, while a request needs the name of a deployment.
  if (endpoint.npm === '@ai-sdk/azure') return [];
  const { path } = LIST_APIS[endpoint.npm] ?? BEARER;
  const body = await fetchJson(endpoint.baseURL + path, endpoint, fetch, signal).catch((error) => {
    throw explained(error, labelOf(endpoint, 'its list of models'), endpoint.key?.value);
  });
  return objectsOf(body.data ?? body.models)
    .filter(takesTools)
    .sort((a, b) => (positive(b.created) ?? 0) - (positive(a.created) ?? 0))
    .map(listedModelOf)
    .filter(({ id }) => id !== '' && !NOT_FOR_CHAT.test(id));
}

function takesTools({ supportedGenerationMethods: methods, supported_parameters: parameters }: JsonObject): boolean {
  if (Array.isArray(methods)) return methods.includes('generateContent');
  return !Array.isArray(parameters) || parameters.includes('tools');
}

/** The window that an entry of a list of models gives, in whichever field its server uses. */
export function windowIn(model: JsonObject): number | undefined {
  const windows = [
    model.context_length,
    model.max_model_len,
    objectOf(model.meta).n_ctx,
    model.context_window,
    model.inputTokenLimit,
    model.max_input_tokens,
  ];
  return windows.map(positive).find(Boolean);
}

function listedModelOf(model: JsonObject): ListedModel {
  return {
    id: textOf(model.id) ?? textOf(model.name)?.replace(/^models\//, '') ?? '',
    name: textOf(model.display_name ?? model.displayName ?? (model.id ? model.name : undefined)),
    limit: { context: windowIn(model) },
  };
}
