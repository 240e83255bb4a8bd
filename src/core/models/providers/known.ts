export const COMPATIBLE = '@ai-sdk/openai-compatible';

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
}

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
    openrouter: {
      label: 'OpenRouter',
      npm: COMPATIBLE,
      baseURL: 'https://openrouter.ai/api/v1',
      keyVariables: ['OPENROUTER_API_KEY'],
    },
    azure: { label: 'Azure OpenAI', npm: '@ai-sdk/azure', keyVariables: ['AZURE_API_KEY', 'AZURE_OPENAI_API_KEY'] },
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
