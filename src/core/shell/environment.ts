import type { Config } from '../base/config';
import type { Secrets } from '../base/secrets';
import type { Environment } from '../base/workspace';

/** Keeps programs from waiting for a person who is not there. */
export const unattendedVariables = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GH_PAGER: 'cat',
  MANPAGER: 'cat',
  SYSTEMD_PAGER: 'cat',
  AWS_PAGER: '',
  EDITOR: 'false',
  VISUAL: 'false',
  // Git then keeps the message that it proposes, as `rebase --continue` needs, and refuses an empty one.
  GIT_EDITOR: 'true',
  GIT_SEQUENCE_EDITOR: 'true',
};

const KEYED_PROVIDERS = `AI_GATEWAY ANTHROPIC AZURE AZURE_OPENAI BASETEN CEREBRAS COHERE DASHSCOPE DEEPINFRA DEEPSEEK
  FIREWORKS GEMINI GOOGLE GOOGLE_GENERATIVE_AI GROQ KILO LMSTUDIO MINIMAX MISTRAL MOONSHOT NEBIUS NVIDIA OLLAMA OPENAI
  OPENCODE OPENROUTER PERPLEXITY REQUESTY TOGETHER TOGETHER_AI XAI ZAI ZHIPU`.split(/\s+/);

const USUAL_KEYS = [
  ...KEYED_PROVIDERS.map((provider) => `${provider}_API_KEY`),
  'ANTHROPIC_AUTH_TOKEN',
  'AWS_BEARER_TOKEN_BEDROCK',
];

/** The variables that hold a provider's key, by their name or by their value, and that config does not pass on. */
export function hiddenVariables(env: Environment, config: Config | undefined, secrets?: Secrets): string[] {
  const providers = Object.values(config?.providers ?? {});
  const names = new Set([...USUAL_KEYS, ...providers.flatMap((provider) => provider.env ?? [])].map(upperCase));
  const keys = new Set(providers.map((provider) => provider.options.apiKey).filter(isLongText));
  const holdsKey = (value = '') => keys.has(value) || (secrets !== undefined && secrets.redact(value) !== value);
  const found = Object.keys(env).filter((name) => names.has(upperCase(name)) || holdsKey(env[name]));
  return [...new Set([...names, ...found])].filter((name) => !config?.passEnv.includes(name));
}

/** Windows ignores the case of a variable's name. */
const upperCase = (name: string) => name.toUpperCase();

/** A placeholder such as "local" is no key, and may well be some other variable's value. */
const isLongText = (value: unknown) => typeof value === 'string' && value.length >= 8;
