import type { ProviderConfig } from '../core/base/config';
import { ReinsError } from '../core/base/errors';
import { createConfigSource } from '../core/config/source';
import { asSentence } from '../core/models/errors/advice';
import { explained } from '../core/models/errors/failures';
import type { Catalogue } from '../core/models/metadata/catalogue';
import { mergeMetadata } from '../core/models/metadata/metadata';
import { isCloud, withCloudAccount } from '../core/models/providers/cloud';
import { checkEndpoint, type Endpoint, endpointOf, isLocal } from '../core/models/providers/endpoint';
import { EDITOR, KNOWN_PROVIDERS } from '../core/models/providers/known';
import { type ListedModel, labelOf, listModels } from '../core/models/providers/listing';
import { LocalServer, SMALL_WINDOW } from '../core/models/providers/local-server';
import { packageOf } from '../core/models/providers/packages';
import { cloudLogins } from '../node/cloud/logins';
import { nodeDisk as disk } from '../node/disk';
import { openCatalogue } from '../node/store/catalogue';
import { openWorkspace, userFolders } from '../node/workspace';
import type { SavedProvider } from './config/save-provider';
import type { SharedServices } from './services';

const LIST_LIMIT_MS = 10_000;

/** A provider, with what a person has typed for it and that is not saved yet. */
export interface ModelServer {
  provider: string;
  baseURL?: string;
  /** A cloud's region, profile, project or location. */
  options?: Record<string, string>;
  key?: string;
}

export interface ProviderSummary {
  id: string;
  label: string;
  /** Empty where it has none yet. */
  baseURL: string;
  isBuiltIn: boolean;
  needsKey: boolean;
  /** It is reached with a cloud's login, which is set up outside Reins. */
  usesLogin: boolean;
  /** Where its key comes from, if it has one. */
  keySource?: string;
  /** Absent where config does not name the provider. */
  configured?: ListedModel[];
}

/** A model that has answered. Nothing of it has been saved yet. */
export interface CheckedModel {
  name: string;
  server?: SavedProvider;
  /** Set if a local server has loaded the model with too small a context window. */
  warning?: string;
}

/** Finds, lists and tries models, for setting one up. */
export class ModelsApi {
  private readonly blocks: Record<string, ProviderConfig>;
  private readonly catalogue: Catalogue;

  constructor(
    private readonly shared: SharedServices,
    root?: string,
  ) {
    const { env } = shared.host;
    const workspace = openWorkspace(root ?? userFolders(env).home, env);
    const source = root
      ? shared.config.sourceFor(workspace)
      : createConfigSource({ workspace, disk, projectConfig: false });
    this.blocks = source.current().providers;
    this.catalogue = openCatalogue(workspace, shared.fetch);
  }

  /** The built-in ones first. */
  providers(): Promise<ProviderSummary[]> {
    const ids = new Set([...KNOWN_PROVIDERS.keys(), ...Object.keys(this.blocks)]);
    return Promise.all([...ids].map((provider) => this.describe({ provider })));
  }

  async describe(server: ModelServer): Promise<ProviderSummary> {
    const { provider: id, label, baseURL, key, npm } = await this.endpointOf(server);
    const known = KNOWN_PROVIDERS.get(id);
    const block = this.blocks[id];
    const configured = block && Object.entries(block.models).map(([name, model]) => ({ ...model, id: name }));
    const needsKey = known?.keyVariables.length !== 0;
    return {
      id,
      label,
      baseURL,
      isBuiltIn: !!known,
      needsKey,
      usesLogin: isCloud(npm),
      keySource: key?.source,
      configured,
    };
  }

  /** The server at a URL that the user typed. It gets an unused provider name, so it never receives another's key. */
  serverAt(typed: string, provider?: string): ModelServer {
    const { origin, host, pathname } = new URL(typed);
    const path = pathname.replace(/(\/chat\/completions)?\/*$/, '') || (provider === 'azure' ? '/openai' : '/v1');
    const baseURL = origin + path;
    const stem = host.replace(/^(127\.0\.0\.1|\[::1\])/, 'localhost').replace(/\W+/g, '-');
    const isFree = (name: string) =>
      !KNOWN_PROVIDERS.has(name) && (this.blocks[name]?.options.baseURL ?? baseURL) === baseURL;
    let name = stem;
    for (let number = 2; !isFree(name); number++) name = `${stem}-${number}`;
    return { provider: provider || name, baseURL };
  }

  /** Says why nothing answers at the server's URL. Any answer will do, and no key is sent. */
  async reach(server: ModelServer, signal: AbortSignal): Promise<{ problem?: string }> {
    const endpoint = await this.endpointOf(server);
    try {
      const response = await this.shared.fetch(`${endpoint.baseURL}/models`, { signal, redirect: 'manual' });
      await response.body?.cancel();
      return {};
    } catch (error) {
      return { problem: explained(error, { ...labelOf(endpoint, ''), label: 'The server' }).message };
    }
  }

  /** Throws where no request to the server could succeed. */
  async validate(server: ModelServer): Promise<void> {
    checkEndpoint(await this.withAccount(server), this.blockOf(server));
  }

  /** The provider's own list, with limits and prices from config and the catalogue. */
  async list(server: ModelServer): Promise<ListedModel[]> {
    const { provider } = server;
    const endpoint = await this.withAccount(server);
    const [listed, catalogued] = await Promise.all([
      endpoint.account ? undefined : listModels(endpoint, this.shared.fetch, AbortSignal.timeout(LIST_LIMIT_MS)),
      isLocal(endpoint) ? undefined : (this.catalogue.cached(provider) ?? this.catalogue.current(provider)),
    ]);
    const configured = this.blocks[provider]?.models;
    // A cloud lists its models through another API, with rights that a developer seldom has.
    const models = listed ?? [...(catalogued?.keys() ?? [])].map((id) => ({ id }));
    return models.map(({ id, ...own }) => ({ id, ...mergeMetadata(configured?.[id], own, catalogued?.get(id)) }));
  }

  /** Sends one short, real request. */
  async check(server: ModelServer, { id, limit }: ListedModel, signal: AbortSignal): Promise<CheckedModel> {
    const { provider, baseURL, options, key } = server;
    const { fetch, host } = this.shared;
    const name = `${provider}/${id}`;
    const { checkModel } = await import('../core/models/providers/check');
    if (provider === EDITOR && host.editor) {
      await checkModel((await host.editor.models(id)).language, signal).catch((error) => {
        throw explained(error, { provider, label: name, model: id, hostKind: 'editor' });
      });
      return { name };
    }
    const endpoint = await this.withAccount(server);
    await checkModel(await packageOf(endpoint, id).load(endpoint, id, fetch), signal).catch((error) => {
      throw explained(error, labelOf(endpoint, id), endpoint.key?.value);
    });
    const local = LocalServer.isAt(endpoint) ? new LocalServer(endpoint, id, fetch) : undefined;
    await local?.refresh(signal);
    // A window that the server reports is asked for at each step, and a copy in config would only go stale.
    const contextLimit = local?.window ? undefined : limit?.context;
    const variable = `${provider.toUpperCase().replaceAll('-', '_').replace(/^\d/, '_$&')}_API_KEY`;
    const keyVariable = key && !KNOWN_PROVIDERS.has(provider) ? variable : undefined;
    const isSmall = local?.window && local.window < SMALL_WINDOW;
    return {
      name,
      server: baseURL || options ? { provider, baseURL, options, model: id, contextLimit, keyVariable } : undefined,
      warning: isSmall ? `its window holds only ${local.window} tokens. ${asSentence(local.advice)}` : undefined,
    };
  }

  private blockOf({ provider, baseURL, options }: ModelServer): ProviderConfig | undefined {
    const block = this.blocks[provider];
    if (!baseURL && !options) return block;
    return { models: {}, ...block, options: { ...block?.options, ...options, ...(baseURL && { baseURL }) } };
  }

  private async withAccount(server: ModelServer): Promise<Endpoint> {
    const { host, fetch, secrets } = this.shared;
    return withCloudAccount(await this.endpointOf(server), host.env, cloudLogins(fetch, secrets));
  }

  private async endpointOf(server: ModelServer): Promise<Endpoint> {
    const { env, editor } = this.shared.host;
    const { provider, key } = server;
    const where = { env, hostKind: editor ? 'editor' : 'command-line' } as const;
    const endpoint = endpointOf(provider, this.blockOf(server), where, key || (await editor?.storedKey(provider)));
    if (!key) return endpoint;
    if (endpoint.key?.value === key) return { ...endpoint, key: { value: key, source: 'the input box' } };
    const message = `${endpoint.key?.source} in your config would be used in place of this key. Change or remove it there.`;
    throw new ReinsError('config', message);
  }
}
