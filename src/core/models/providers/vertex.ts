// The AI SDK's Vertex package only configures these two models, and would bring second copies of both.
import type { LanguageModelV4 } from '@ai-sdk/provider';
import { ReinsError } from '../../base/errors';
import { newId } from '../../base/ids';
import type { Endpoint } from './endpoint';

type Fetch = typeof globalThis.fetch;

function withLogin({ account, headers }: Endpoint, send: Fetch) {
  if (account?.cloud !== 'google') throw new ReinsError('bug', 'Vertex AI was reached without an account.');
  const fetch: Fetch = async (input, init) => {
    const response = await send(input, init);
    if (response.status !== 401) return response;
    await response.body?.cancel();
    throw account.login.refused('HTTP 401');
  };
  return { fetch, headers: async () => ({ ...(await account.login.current()), ...headers }) };
}

export async function geminiOnVertex(endpoint: Endpoint, model: string, fetch: Fetch): Promise<LanguageModelV4> {
  const { GoogleLanguageModel } = await import('@ai-sdk/google/internal');
  return new GoogleLanguageModel(model, {
    ...withLogin(endpoint, fetch),
    provider: 'google.vertex.chat',
    baseURL: `${endpoint.baseURL}/publishers/google`,
    generateId: () => newId('call'),
  });
}

export async function claudeOnVertex(endpoint: Endpoint, model: string, fetch: Fetch): Promise<LanguageModelV4> {
  const { AnthropicLanguageModel } = await import('@ai-sdk/anthropic/internal');
  return new AnthropicLanguageModel(model, {
    ...withLogin(endpoint, fetch),
    provider: 'anthropic.vertex',
    baseURL: `${endpoint.baseURL}/publishers/anthropic/models`,
    buildRequestUrl: (baseURL, streams) => `${baseURL}/${model}:${streams ? 'streamRawPredict' : 'rawPredict'}`,
    transformRequestBody: ({ model: _, ...body }) => ({ ...body, anthropic_version: 'vertex-2023-10-16' }),
    supportsNativeStructuredOutput: false,
    supportsStrictTools: false,
  });
}
