import type { LanguageModelV4 } from '@ai-sdk/provider';
import type { Config } from '../base/config';
import { ReinsError } from '../base/errors';
import type { Secrets } from '../base/secrets';
import type { Environment } from '../base/workspace';
import type { HostKind } from './errors/advice';
import { withoutKey } from './errors/failures';
import type { Catalogue } from './metadata/catalogue';
import type { ModelMetadata } from './metadata/metadata';
import { MetadataCache, type MetadataSource } from './metadata/metadata-cache';
import type { Model, Models } from './model';
import { type ModelConnection, ProviderModel } from './provider-model';
import { withCloudAccount } from './providers/cloud';
import { checkEndpoint, endpointOf, isLocal, isOpenRouter, secretsOf } from './providers/endpoint';
import { EDITOR, KNOWN_PROVIDERS } from './providers/known';
import { labelOf } from './providers/listing';
import { LocalServer } from './providers/local-server';
import type { CloudLogins } from './providers/logins';
import { openRouterDialect, packageOf } from './providers/packages';
import { timeLimitsOf } from './request/stream';
import { searchApiOf } from './search/apis';

export type StoredKey = (provider: string) => Promise<string | undefined>;

/** Finds one of the editor's models by VENDOR/ID. Throws a `ReinsError` where there is none. */
export type EditorModels = (id: string) => Promise<{ language: LanguageModelV4; metadata: ModelMetadata }>;

export interface ModelSources {
  env: Environment;
  fetch: typeof globalThis.fetch;
  secrets: Secrets;
  catalogue: Catalogue;
  logins: CloudLogins;
  /** Asked at every step, so that a new key counts at once. */
  storedKey?: StoredKey;
  editorModels?: EditorModels;
}

interface Resolved {
  storedKey?: string;
  model: Model;
  metadataCache: MetadataCache;
}

const hostKindOf = ({ editorModels }: ModelSources): HostKind => (editorModels ? 'editor' : 'command-line');

function splitModelName(name: string): { provider: string; id: string } {
  const [, provider, id] = /^([^/]+)\/(.+)$/.exec(name.trim()) ?? [];
  if (provider && id) return { provider, id };
  const advice = 'Write it as PROVIDER/MODEL, such as openai/gpt-5.1.';
  throw new ReinsError('config', `"${name}" is not a model's name. ${advice}`);
}

export function createResolver(sources: ModelSources): Models {
  const { env, secrets } = sources;
  const byConfig = new WeakMap<Config, Map<string, Resolved>>();
  const hideKeys = (provider: string, config?: Config) => {
    for (const key of secretsOf(provider, config?.providers[provider], env)) secrets.add(key);
  };
  for (const provider of KNOWN_PROVIDERS.keys()) hideKeys(provider);

  return {
    hostKind: hostKindOf(sources),
    async resolve(name, config, { needsPrice } = {}) {
      const { provider, id } = splitModelName(name);
      const storedKey = await sources.storedKey?.(provider);
      const known = byConfig.get(config) ?? new Map<string, Resolved>();
      let resolved = known.get(name);
      if (!resolved || resolved.storedKey !== storedKey) {
        secrets.add(storedKey);
        for (const configured of Object.keys(config.providers)) hideKeys(configured, config);
        const connection = await (provider === EDITOR
          ? connectToEditor(id, config, sources)
          : connect(provider, id, config, storedKey, sources));
        resolved = { storedKey, model: new ProviderModel(connection), metadataCache: connection.metadataCache };
        byConfig.set(config, known.set(name, resolved));
      }
      if (needsPrice && !resolved.model.info.hasPrice) await resolved.metadataCache.lookUpPrice();
      return resolved.model;
    },
  };
}

async function connect(
  provider: string,
  name: string,
  config: Config,
  storedKey: string | undefined,
  sources: ModelSources,
): Promise<ModelConnection> {
  const block = Object.hasOwn(config.providers, provider) ? config.providers[provider] : undefined;
  const configured = block?.models[name];
  const model = configured?.id ?? name;
  const host = hostKindOf(sources);
  const { env, logins } = sources;
  const endpoint = await withCloudAccount(endpointOf(provider, block, { env, hostKind: host }, storedKey), env, logins);
  Object.assign(endpoint.headers, configured?.headers);
  const dialect = packageOf(endpoint, model);
  checkEndpoint(endpoint, block);
  const server =
    !endpoint.account && LocalServer.isAt(endpoint)
      ? new LocalServer(endpoint, model, sources.fetch, !configured?.limit?.context)
      : undefined;
  const needsCatalogue = !isLocal(endpoint) && !(configured?.limit?.context && configured.cost);
  const source = needsCatalogue ? catalogueSource(provider, model, sources.catalogue) : undefined;
  const search = searchApiOf(endpoint, model, dialect, sources.fetch);
  return {
    language: await dialect.load(endpoint, model, sources.fetch),
    origin: { provider, package: endpoint.npm, model },
    dialect: isOpenRouter(endpoint) ? openRouterDialect(dialect, model) : dialect,
    providerLabel: labelOf(endpoint, model),
    limits: timeLimitsOf(endpoint.options),
    metadataCache: new MetadataCache({
      name: `${provider}/${name}`,
      id: model,
      host,
      configured,
      source,
      server,
      canSearch: !!search,
    }),
    options: configured?.options,
    search,
    redact: (text) => sources.secrets.redact(withoutKey(text, endpoint.key?.value)),
  };
}

function catalogueSource(provider: string, model: string, catalogue: Catalogue): MetadataSource {
  const known = catalogue.cached(provider)?.get(model);
  return { known, lookUp: async () => (await catalogue.current(provider))?.get(model) };
}

async function connectToEditor(model: string, config: Config, sources: ModelSources): Promise<ModelConnection> {
  const { editorModels, secrets } = sources;
  const name = `${EDITOR}/${model}`;
  if (!editorModels) {
    const message = `${name} is one of VS Code's models and works only there. Choose another with --model.`;
    throw new ReinsError('no-model', message);
  }
  const { language, metadata } = await editorModels(model);
  const block = config.providers[EDITOR];
  const configured = block?.models[model];
  const source = { known: metadata, lookUp: async () => metadata };
  return {
    language,
    origin: { provider: EDITOR, package: EDITOR, model },
    dialect: { namespace: EDITOR, validId: /^[\w-]{1,40}$/ },
    providerLabel: { provider: EDITOR, label: metadata.name ?? name, model, hostKind: 'editor' },
    limits: timeLimitsOf(block?.options ?? {}),
    metadataCache: new MetadataCache({ name, id: model, host: 'editor', configured, source }),
    options: configured?.options,
    redact: (text) => secrets.redact(text),
  };
}
