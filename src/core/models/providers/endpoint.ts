import type { JsonObject } from '../../../protocol/entries';
import type { ProviderConfig } from '../../base/config';
import { ReinsError } from '../../base/errors';
import { textOf, textsOf } from '../../base/json';
import type { Environment } from '../../base/workspace';
import { ADVICE, asSentence, type HostKind } from '../errors/advice';
import { ANTHROPIC_TOKEN, COMPATIBLE, KNOWN_PROVIDERS, providerWithAlias } from './known';
import type { CloudAccount } from './logins';

/** Where a provider's requests go, and with what key. */
export interface Endpoint {
  provider: string;
  label: string;
  npm: string;
  /** The package as config names it, where `npm` is the one that stands in for it. */
  namedPackage?: string;
  baseURL: string;
  key?: { value: string; source: string };
  headers: Record<string, string>;
  options: JsonObject;
  /** Where the user is, for the wording of errors. */
  hostKind: HostKind;
  account?: CloudAccount;
}

const SECRET_HEADER = /auth|key|token|secret|cookie/i;
const NOT_IN_A_HEADER = /[^\t\x20-\x7e]/;
const LOCAL_HOST =
  /^(localhost|.*\.(localhost|local|internal)|\[(::1|f[cd].*)\]|(0|10|127|192\.168|172\.(1[6-9]|2\d|3[01]))(\.\d+)+)$/;

export function endpointOf(
  provider: string,
  config: ProviderConfig | undefined,
  { env, hostKind }: { env: Environment; hostKind: HostKind },
  storedKey?: string,
): Endpoint {
  const known = KNOWN_PROVIDERS.get(provider);
  if (!known && !config) {
    const names = [...KNOWN_PROVIDERS.keys()].join(', ');
    const advice = `Use one of ${names}, or set provider.${provider}.options.baseURL in reins.json.`;
    throw new ReinsError('config', `The provider "${provider}" is unknown. ${advice}`);
  }
  const npm = config?.npm ?? known?.npm ?? COMPATIBLE;
  // A gateway that the variables name gets its token even where there is an API key too, as from Anthropic's own SDK.
  const isGateway = provider === 'anthropic' && env.ANTHROPIC_BASE_URL && !config?.options.baseURL;
  const token = isGateway && env[ANTHROPIC_TOKEN]?.trim();
  return {
    hostKind,
    provider,
    label: config?.name ?? known?.label ?? provider,
    npm: providerWithAlias(npm)?.npm ?? npm,
    namedPackage: config?.npm,
    baseURL: baseUrlOf(provider, npm, config?.options ?? {}, env) ?? '',
    key: keysOf(provider, config, env, storedKey)[0],
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...textsOf(config?.options.headers) },
    options: config?.options ?? {},
  };
}

function baseUrlOf(provider: string, npm: string, options: JsonObject, env: Environment): string | undefined {
  const known = KNOWN_PROVIDERS.get(provider);
  const maker = npm === COMPATIBLE ? undefined : [...KNOWN_PROVIDERS.values()].find((other) => other.npm === npm);
  const resource = npm === '@ai-sdk/azure' && (textOf(options.resourceName) ?? env.AZURE_RESOURCE_NAME);
  const url =
    textOf(options.baseURL) ||
    (resource && `https://${resource}.openai.azure.com/openai`) ||
    (known?.urlVariable && urlFromVariable(known.urlVariable, env)) ||
    (known ?? maker ?? providerWithAlias(npm))?.baseURL;
  return url?.trim().replace(/\/+$/, '');
}

/** Anthropic defines its variable without the /v1 that requests need, and Ollama prints its address without it. */
function urlFromVariable(name: string, env: Environment): string | undefined {
  const url = env[name]?.trim().replace(/\/+$/, '');
  if (!url || name === 'OPENAI_BASE_URL') return url;
  const lacksVersion = name === 'ANTHROPIC_BASE_URL' ? !/\/v\d\w*$/.test(url) : URL.parse(url)?.pathname === '/';
  return lacksVersion ? `${url}/v1` : url;
}

function keyVariablesOf(provider: string, config: ProviderConfig | undefined): readonly string[] {
  // A package's usual key goes only to its usual URL.
  const maker = config?.options.baseURL ? undefined : providerWithAlias(config?.npm);
  return config?.env ?? (KNOWN_PROVIDERS.get(provider) ?? maker)?.keyVariables ?? [];
}

/** The available API keys, highest priority first. */
function keysOf(provider: string, config: ProviderConfig | undefined, env: Environment, storedKey?: string) {
  return [
    { value: textOf(config?.options.apiKey), source: `provider.${provider}.options.apiKey` },
    { value: storedKey, source: "the editor's secret storage" },
    ...keyVariablesOf(provider, config).map((name) => ({ value: env[name], source: name })),
  ].flatMap(({ value, source }) => (value?.trim() ? [{ value: value.trim(), source }] : []));
}

function secretsInHeaders(headers: Record<string, string>): string[] {
  return Object.entries(headers)
    .filter(([name]) => SECRET_HEADER.test(name))
    .map(([, value]) => value.replace(/^(Bearer|Basic) +/i, ''));
}

/** Every key that config and the environment hold for a provider, in use or not. */
export function secretsOf(provider: string, config: ProviderConfig | undefined, env: Environment): string[] {
  const headers = [config?.options, ...Object.values(config?.models ?? {})].map((block) => textsOf(block?.headers));
  return [...keysOf(provider, config, env).map(({ value }) => value), ...headers.flatMap(secretsInHeaders)];
}

/** Throws where no request to the endpoint could succeed. */
export function checkEndpoint(endpoint: Endpoint, config: ProviderConfig | undefined): void {
  const { provider, label, baseURL, key, headers, hostKind } = endpoint;
  if (!/^https?:\/\//i.test(baseURL) || !URL.canParse(baseURL)) {
    const resource = endpoint.npm === '@ai-sdk/azure' ? ', or set AZURE_RESOURCE_NAME' : '';
    const advice = `Set provider.${provider}.options.baseURL to one that starts with http:// or https://${resource}.`;
    throw new ReinsError('config', `${label} has no valid URL. ${advice}`);
  }
  const [variable] = keyVariablesOf(provider, config);
  if (variable && !key && !endpoint.account && !endpoint.options.baseURL && secretsInHeaders(headers).length === 0) {
    throw new ReinsError('key', `${label} needs an API key. ${asSentence(ADVICE[hostKind].key(variable))}`);
  }
  const problem = 'holds a line break or a character outside ASCII';
  if (key && NOT_IN_A_HEADER.test(key.value)) {
    throw new ReinsError('key', `The API key from ${key.source} ${problem}. Copy it again.`);
  }
  const [broken] = Object.entries(headers).find(([, value]) => NOT_IN_A_HEADER.test(value.trim())) ?? [];
  if (broken) throw new ReinsError('config', `The header ${broken} of provider.${provider} ${problem}. Remove it.`);
}

export const isOpenRouter = ({ provider, baseURL, namedPackage }: Endpoint) =>
  provider === 'openrouter' ||
  namedPackage === '@openrouter/ai-sdk-provider' ||
  /(^|\.)openrouter\.ai$/.test(URL.parse(baseURL)?.hostname ?? '');

/** On this machine or a private network, where the public catalogue's limits and prices do not apply. */
export function isLocal({ baseURL }: Endpoint): boolean {
  return LOCAL_HOST.test(new URL(baseURL).hostname);
}
