import type { LanguageModelV4 } from '@ai-sdk/provider';
import type { Effort, JsonObject } from '../../../protocol/entries';
import { ReinsError } from '../../base/errors';
import { textOf } from '../../base/json';
import type { Endpoint } from './endpoint';
import { ANTHROPIC_TOKEN, BEDROCK, COMPATIBLE, VERTEX, VERTEX_CLAUDE } from './known';

/** How one API differs from the others. */
export interface Dialect {
  /** The key under which the package reads its options. */
  namespace: string;
  /** Call ids that the API takes, whoever made them. */
  validId: RegExp;
  /** Servers of this kind make ids of any shape, and some need their own back unchanged. */
  keepsOwnIds?: boolean;
  imagesInResults?: boolean;
  /** A reasoning signature is valid only with the system prompt and tools of the request that produced it. */
  signsPrefix?: boolean;
  cacheMarks?: boolean;
  /** Thinking may arrive in the text, between <think> tags. */
  thinkTags?: boolean;
  defaults?(request: OptionContext): JsonObject;
}

interface OptionContext {
  cacheKey: string;
  model: string;
  effort: Effort;
  /** Config or a chosen effort says that the model reasons, whatever its name suggests. */
  reasons: boolean;
  /** False once the provider has refused to show its thinking. */
  showsThinking: boolean;
}

/** These models think by default, but return the text of their thinking only on request. */
const CLAUDE_THAT_THINKS = /claude-(opus|sonnet|fable)-[5-9](?!\d)/;
const GPT_THAT_REASONS = /^(o\d|gpt-[5-9](?!.*-chat))/;

interface Package extends Dialect {
  load(endpoint: Endpoint, model: string, fetch: typeof globalThis.fetch): Promise<LanguageModelV4>;
}

/** An empty key stops a package from sending its maker's key, from the environment, to somebody else's URL. */
const settingsOf = ({ baseURL, key, headers }: Endpoint) => ({ baseURL, headers, apiKey: key?.value ?? '' });

const RESPONSES: Omit<Dialect, 'namespace'> = {
  validId: /^[\w-]{1,64}$/,
  imagesInResults: true,
  signsPrefix: true,
  defaults: ({ cacheKey, model, effort, reasons, showsThinking }) => ({
    store: false,
    promptCacheKey: cacheKey,
    // The package tells a reasoning model by its id, which on Azure is any name that the user gave it.
    ...(reasons && { forceReasoning: true }),
    ...((reasons || GPT_THAT_REASONS.test(model)) &&
      effort !== 'none' && { reasoningSummary: showsThinking ? 'auto' : null }),
  }),
};

const CLAUDE: Dialect = {
  namespace: 'anthropic',
  validId: /^[\w-]+$/,
  imagesInResults: true,
  signsPrefix: true,
  cacheMarks: true,
  defaults: ({ model, effort, showsThinking }) => ({
    includePings: true,
    ...(effort === 'default' &&
      showsThinking &&
      CLAUDE_THAT_THINKS.test(model) && { thinking: { type: 'adaptive', display: 'summarized' } }),
  }),
};

const GEMINI: Dialect = {
  namespace: 'google',
  validId: /^[\w-]{1,64}$/,
  imagesInResults: true,
  defaults: ({ model, effort }) =>
    effort !== 'none' && /^gemini-(2\.5|[3-9])/.test(model) ? { thinkingConfig: { includeThoughts: true } } : {},
};

const CLAUDE_ON_VERTEX: Package = {
  ...CLAUDE,
  load: async (...args) => (await import('./vertex')).claudeOnVertex(...args),
};

const ON_BEDROCK: Package = {
  namespace: 'amazonBedrock',
  validId: /^[\w-]{1,64}$/,
  load: async (...args) => (await import('./bedrock')).bedrockModel(...args),
};

const PACKAGES: Record<string, Package> = {
  [COMPATIBLE]: {
    namespace: 'compatible',
    validId: /^[\w-]{1,40}$/,
    keepsOwnIds: true,
    thinkTags: true,
    load: async (...args) => (await import('./compatible')).compatibleModel(...args),
  },
  '@ai-sdk/anthropic': {
    ...CLAUDE,
    async load(endpoint, model, fetch) {
      const { createAnthropic } = await import('@ai-sdk/anthropic');
      const { apiKey, ...settings } = settingsOf(endpoint);
      const key = endpoint.key?.source === ANTHROPIC_TOKEN ? { authToken: apiKey } : { apiKey };
      return createAnthropic({ ...settings, ...key, fetch })(model);
    },
  },
  '@ai-sdk/openai': {
    ...RESPONSES,
    namespace: 'openai',
    async load(endpoint, model, fetch) {
      const { createOpenAI } = await import('@ai-sdk/openai');
      const [organization, project] = [endpoint.options.organization, endpoint.options.project].map(textOf);
      return createOpenAI({ ...settingsOf(endpoint), organization, project, fetch }).responses(model);
    },
  },
  '@ai-sdk/azure': {
    ...RESPONSES,
    namespace: 'azure',
    async load(endpoint, model, fetch) {
      const { createAzure } = await import('@ai-sdk/azure');
      const apiVersion = textOf(endpoint.options.apiVersion);
      const useDeploymentBasedUrls = endpoint.options.useDeploymentBasedUrls === true;
      return createAzure({ ...settingsOf(endpoint), apiVersion, useDeploymentBasedUrls, fetch }).responses(model);
    },
  },
  '@ai-sdk/google': {
    ...GEMINI,
    async load(endpoint, model, fetch) {
      const { createGoogle } = await import('@ai-sdk/google');
      return createGoogle({ ...settingsOf(endpoint), fetch })(model);
    },
  },
  [BEDROCK]: ON_BEDROCK,
  [VERTEX]: { ...GEMINI, load: async (...args) => (await import('./vertex')).geminiOnVertex(...args) },
  [VERTEX_CLAUDE]: CLAUDE_ON_VERTEX,
};

/** OpenRouter passes on the rules of the model's maker, and keeps a session with the provider that has its cache. */
export function openRouterDialect(dialect: Dialect, model: string): Dialect {
  if (dialect.namespace !== 'compatible') return dialect;
  const isClaude = /^~?anthropic\//.test(model);
  return {
    ...dialect,
    signsPrefix: isClaude,
    // Claude's prompt is cached only on request.
    defaults: ({ cacheKey }) => ({ session_id: cacheKey, ...(isClaude && { cache_control: { type: 'ephemeral' } }) }),
  };
}

export function packageOf({ npm, provider }: Endpoint, model: string): Package {
  if (npm === VERTEX && model.startsWith('claude')) return CLAUDE_ON_VERTEX;
  if (npm === BEDROCK && model.includes('anthropic.claude')) {
    // Bedrock refuses a cache point for the Claude models from before 3.7.
    return { ...ON_BEDROCK, imagesInResults: true, signsPrefix: true, cacheMarks: !/claude-(3-(?!7)|v2)/.test(model) };
  }
  const found = Object.hasOwn(PACKAGES, npm) && PACKAGES[npm];
  if (found) return found;
  throw new ReinsError(
    'config',
    `The package ${npm} of provider.${provider} is not bundled with Reins, which installs none. ` +
      `It has ${Object.keys(PACKAGES).join(', ')}. Most services work with the first and their URL in options.baseURL.`,
  );
}
