export const COMPATIBLE = '@ai-sdk/openai-compatible';
export const BEDROCK = '@ai-sdk/amazon-bedrock';
export const VERTEX = '@ai-sdk/google-vertex';
export const VERTEX_CLAUDE = '@ai-sdk/google-vertex/anthropic';

/** The provider id of the editor's own models, and the package in their origin. */
export const EDITOR = 'vscode';

/** The variable whose key goes to Anthropic's API as a bearer token. */
export const ANTHROPIC_TOKEN = 'ANTHROPIC_AUTH_TOKEN';

export interface KnownProvider {
  label: string;
  npm: string;
  baseURL?: string;
  /** The environment variable that overrides `baseURL`. */
  urlVariable?: string;
  /** Empty for a server that needs no key. */
  keyVariables: readonly string[];
  /** The package that other products name for it, where Reins reaches it through `npm`. */
  alias?: string;
}

const compatible = (label: string, baseURL: string, keyVariable: string, alias?: string): KnownProvider => ({
  label,
  npm: COMPATIBLE,
  baseURL,
  keyVariables: [keyVariable],
  alias,
});

/** Providers that work without a `provider` block in config, by their ids on models.dev. */
export const KNOWN_PROVIDERS: ReadonlyMap<string, KnownProvider> = new Map(
  Object.entries({
    anthropic: {
      label: 'Anthropic',
      npm: '@ai-sdk/anthropic',
      baseURL: 'https://api.anthropic.com/v1',
      urlVariable: 'ANTHROPIC_BASE_URL',
      keyVariables: ['ANTHROPIC_API_KEY', ANTHROPIC_TOKEN],
    },
    openai: {
      label: 'OpenAI',
      npm: '@ai-sdk/openai',
      baseURL: 'https://api.openai.com/v1',
      urlVariable: 'OPENAI_BASE_URL',
      keyVariables: ['OPENAI_API_KEY'],
    },
    google: {
      label: 'Google',
      npm: '@ai-sdk/google',
      baseURL: 'https://generativelanguage.googleapis.com/v1beta',
      keyVariables: ['GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    },
    openrouter: compatible(
      'OpenRouter',
      'https://openrouter.ai/api/v1',
      'OPENROUTER_API_KEY',
      '@openrouter/ai-sdk-provider',
    ),
    azure: { label: 'Azure OpenAI', npm: '@ai-sdk/azure', keyVariables: ['AZURE_API_KEY', 'AZURE_OPENAI_API_KEY'] },
    'amazon-bedrock': { label: 'Amazon Bedrock', npm: BEDROCK, keyVariables: ['AWS_BEARER_TOKEN_BEDROCK'] },
    'google-vertex': { label: 'Vertex AI', npm: VERTEX, keyVariables: [] },
    'google-vertex-anthropic': { label: 'Claude on Vertex AI', npm: VERTEX_CLAUDE, keyVariables: [] },
    cerebras: compatible('Cerebras', 'https://api.cerebras.ai/v1', 'CEREBRAS_API_KEY', '@ai-sdk/cerebras'),
    deepinfra: compatible('DeepInfra', 'https://api.deepinfra.com/v1/openai', 'DEEPINFRA_API_KEY', '@ai-sdk/deepinfra'),
    deepseek: compatible('DeepSeek', 'https://api.deepseek.com', 'DEEPSEEK_API_KEY', '@ai-sdk/deepseek'),
    'fireworks-ai': compatible(
      'Fireworks',
      'https://api.fireworks.ai/inference/v1',
      'FIREWORKS_API_KEY',
      '@ai-sdk/fireworks',
    ),
    groq: compatible('Groq', 'https://api.groq.com/openai/v1', 'GROQ_API_KEY', '@ai-sdk/groq'),
    mistral: compatible('Mistral', 'https://api.mistral.ai/v1', 'MISTRAL_API_KEY', '@ai-sdk/mistral'),
    moonshotai: compatible('Moonshot', 'https://api.moonshot.ai/v1', 'MOONSHOT_API_KEY', '@ai-sdk/moonshotai'),
    togetherai: compatible('Together', 'https://api.together.xyz/v1', 'TOGETHER_API_KEY', '@ai-sdk/togetherai'),
    xai: compatible('xAI', 'https://api.x.ai/v1', 'XAI_API_KEY', '@ai-sdk/xai'),
    ollama: {
      label: 'Ollama',
      npm: COMPATIBLE,
      baseURL: 'http://127.0.0.1:11434/v1',
      urlVariable: 'OLLAMA_BASE_URL',
      keyVariables: [],
    },
    lmstudio: {
      label: 'LM Studio',
      npm: COMPATIBLE,
      baseURL: 'http://127.0.0.1:1234/v1',
      urlVariable: 'LMSTUDIO_BASE_URL',
      keyVariables: [],
    },
  }),
);

export const providerWithAlias = (npm: string | undefined) =>
  npm === undefined ? undefined : [...KNOWN_PROVIDERS.values()].find(({ alias }) => alias === npm);
