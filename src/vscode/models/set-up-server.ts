import * as vscode from 'vscode';
import type { ProviderConfig } from '../../core/config/config';
import { ReinsError } from '../../core/errors';
import { checkEndpoint, type Endpoint, endpointOf } from '../../core/models/endpoint';
import { explained, Unreachable } from '../../core/models/failures';
import { type Offer, partyOf } from '../../core/models/listing';
import { LocalServer, SMALL_WINDOW } from '../../core/models/local-server';
import { packageOf } from '../../core/models/packages';
import { KNOWN_PROVIDERS } from '../../core/models/providers';
import type { SavedProvider } from '../../engine/config/save-provider';
import { plainText } from '../plain-text';
import { offersOf, type Surroundings } from './offers';
import { askFor, offerItem, pickFrom, whileWaiting } from './picker';

/** A model that has answered. Nothing of it has been saved yet. */
export interface CheckedModel {
  name: string;
  pasted?: { provider: string; key: string };
  server?: SavedProvider;
  /** Where a local server has loaded it with too small a window. */
  smallWindow?: { tokens: number; advice: string };
  remark?: string;
}

interface Choice {
  endpoint: Endpoint;
  pastedKey?: string;
  /** The URL is not in config yet. */
  isNew?: boolean;
}

const ANOTHER_SERVER = { label: 'Another server…', description: 'any OpenAI-compatible URL', id: '' };
const FORGET = { label: 'Forget a stored key…', id: '' };
const needsKey = (provider: string) => KNOWN_PROVIDERS.get(provider)?.keyVariables.length !== 0;

export async function setUpWithKey(around: Surroundings): Promise<CheckedModel | undefined> {
  const ids = [...new Set([...KNOWN_PROVIDERS.keys(), ...Object.keys(around.providers)])].filter(needsKey);
  const items = ids.map((id) => ({ label: KNOWN_PROVIDERS.get(id)?.label ?? plainText(id), id }));
  const keys = await Promise.all(ids.map(around.keyOf));
  const stored = items.filter((_, index) => keys[index]);
  const picked = await pickFrom(
    [...items, ANOTHER_SERVER, ...(stored.length > 0 ? [FORGET] : [])],
    'Whose key do you have?',
  );
  if (picked === FORGET) {
    const unwanted = await pickFrom(stored, 'Whose key should be removed from secret storage?');
    if (unwanted) await around.forgetKey(unwanted.id);
  }
  if (!picked || picked === FORGET) return undefined;
  const hasUrl = picked.id && endpointOf(picked.id, around.providers[picked.id], around).baseURL;
  const choice = hasUrl
    ? await withKey(picked.id, around.providers[picked.id], around)
    : await withUrl(picked.id, around);
  return choice && chooseModel(choice, around);
}

/** The only time that Reins looks for servers which config does not name. */
export async function setUpLocal(around: Surroundings): Promise<CheckedModel | undefined> {
  const ids = [...KNOWN_PROVIDERS.keys()].filter((id) => !needsKey(id));
  const endpoints = ids.map((id) => endpointOf(id, around.providers[id], around));
  const lists = endpoints.map(async (endpoint) => {
    const offers = await offersOf(endpoint, around).catch(() => []);
    return offers.map((offer) => ({ ...offerItem(offer), description: endpoint.label, found: { endpoint, offer } }));
  });
  const items = Promise.all(lists).then((all) => {
    const tried = endpoints.map(({ label, baseURL }) => `${label} at ${baseURL}`).join(' or ');
    const detail = all.flat().length === 0 ? `No models were found in ${tried}.` : undefined;
    return [...all.flat(), { ...ANOTHER_SERVER, detail, found: undefined }];
  });
  const picked = await pickFrom(items, 'Pick a model that can call tools');
  if (picked?.found) return check({ endpoint: picked.found.endpoint, isNew: true }, picked.found.offer, around);
  const choice = picked && (await withUrl('', around));
  return choice && chooseModel(choice, around);
}

/** The URL that was last typed, by provider, so that another try starts from it. */
const typedUrls = new Map<string, string>();

/** Asks again, with the reason, for as long as nothing answers at the URL. */
async function withUrl(known: string, around: Surroundings, problem = ''): Promise<Choice | undefined> {
  const typed = await askFor({
    prompt: problem ? plainText(problem) : "The server's base URL",
    value: typedUrls.get(known),
    placeHolder: known === 'azure' ? 'https://RESOURCE.openai.azure.com/openai' : 'http://localhost:8080/v1',
    validateInput: (text) => urlFault(URL.parse(text.trim())),
  });
  if (!typed) return undefined;
  typedUrls.set(known, typed);
  const url = new URL(typed);
  const path = url.pathname.replace(/(\/chat\/completions)?\/*$/, '') || (known === 'azure' ? '/openai' : '/v1');
  const baseURL = url.origin + path;
  const provider = known || nameFor(baseURL, around.providers);
  const block = around.providers[provider];
  const moved = { models: {}, ...block, options: { ...block?.options, baseURL } };
  const endpoint = endpointOf(provider, moved, around);
  const reached = await whileWaiting(`Connecting to ${url.host}…`, (signal) => tryToReach(endpoint, around, signal));
  if (!reached) return undefined;
  if (reached.problem) return withUrl(known, around, reached.problem);
  const choice = await withKey(provider, moved, around);
  return choice && { ...choice, isNew: true };
}

/** Any answer will do, since the key is asked for next. */
async function tryToReach(
  endpoint: Endpoint,
  { fetch }: Surroundings,
  signal: AbortSignal,
): Promise<{ problem?: string }> {
  try {
    const response = await fetch(`${endpoint.baseURL}/models`, { signal, redirect: 'manual' });
    await response.body?.cancel();
    return {};
  } catch (error) {
    return { problem: explained(error, { ...partyOf(endpoint, ''), label: 'The server' }).message };
  }
}

function urlFault(url: URL | null): string | undefined {
  if (!url || !/^https?:$/.test(url.protocol)) return 'Start it with http:// or https://';
  return url.username || url.search ? 'Leave out the sign-in and the query. The key is asked for next.' : undefined;
}

/** A new server never takes another's name, and so never its key. */
function nameFor(baseURL: string, providers: Surroundings['providers']): string {
  const stem = new URL(baseURL).host.replace(/^(127\.0\.0\.1|\[::1\])/, 'localhost').replace(/\W+/g, '-');
  const isFree = (name: string) =>
    !KNOWN_PROVIDERS.has(name) && (providers[name]?.options.baseURL ?? baseURL) === baseURL;
  let name = stem;
  for (let number = 2; !isFree(name); number++) name = `${stem}-${number}`;
  return name;
}

async function withKey(
  provider: string,
  block: ProviderConfig | undefined,
  around: Surroundings,
): Promise<Choice | undefined> {
  const present = endpointOf(provider, block, around, await around.keyOf(provider));
  const optional = !KNOWN_PROVIDERS.has(provider);
  const ifEmpty = present.key
    ? `Leave it empty to use the one from ${present.key.source}.`
    : optional
      ? 'Leave it empty if none is needed.'
      : '';
  const pastedKey = await askFor({
    prompt: plainText(`The API key for ${present.label}. It is kept in the editor's secret storage. ${ifEmpty}`),
    placeHolder: 'API key',
    password: true,
    validateInput: (text) => (text.trim() || ifEmpty ? undefined : 'Paste the key'),
  });
  if (pastedKey === undefined) return undefined;
  const endpoint = pastedKey ? endpointOf(provider, block, around, pastedKey) : present;
  if (pastedKey && endpoint.key?.value !== pastedKey) {
    throw new ReinsError(
      'config',
      `${endpoint.key?.source} in your config would be used in place of this key. Change or remove it there.`,
    );
  }
  if (pastedKey) endpoint.key = { value: pastedKey, source: 'the input box' };
  checkEndpoint(endpoint, block);
  return { endpoint, pastedKey };
}

async function chooseModel(choice: Choice, around: Surroundings): Promise<CheckedModel | undefined> {
  const listing = offersOf(choice.endpoint, around).catch((error) => {
    // A server may have no list and still answer, but a bad key or no connection is final.
    if (error instanceof Unreachable || (error instanceof ReinsError && error.kind === 'key')) throw error;
    void vscode.window.showWarningMessage(plainText(explained(error, partyOf(choice.endpoint, '')).message));
    return [];
  });
  const offers = await whileWaiting(`Asking ${choice.endpoint.label} for its models…`, () => listing);
  if (!offers) return undefined;
  const items = [
    ...offers.map((offer) => ({ ...offerItem(offer), offer })),
    { label: 'Type a name…', offer: undefined },
  ];
  const picked = offers.length > 0 ? await pickFrom(items, 'Pick a model') : items[0];
  if (!picked) return undefined;
  const prompt = choice.endpoint.provider === 'azure' ? 'The name of your deployment' : "The model's name";
  const id = picked.offer?.id ?? (await askFor({ prompt }));
  return id ? check(choice, picked.offer ?? { id }, around) : undefined;
}

async function check(
  { endpoint, pastedKey, isNew }: Choice,
  offer: Offer,
  { fetch }: Surroundings,
): Promise<CheckedModel | undefined> {
  const { provider, baseURL } = endpoint;
  const name = `${provider}/${offer.id}`;
  return whileWaiting(`Checking ${name}…`, async (signal) => {
    const { checkModel } = await import('../../core/models/check');
    await checkModel(await packageOf(endpoint).load(endpoint, offer.id, fetch), signal).catch((error) => {
      throw explained(error, partyOf(endpoint, offer.id), endpoint.key?.value);
    });
    const local = LocalServer.isAt(endpoint) ? new LocalServer(endpoint, offer.id, fetch) : undefined;
    await local?.refresh(signal);
    // A window that the server reports is asked for at each step, and a copy in config would only go stale.
    const contextLimit = local?.window ? undefined : offer.limit?.context;
    const ownVariable = pastedKey && !KNOWN_PROVIDERS.has(provider);
    const keyVariable = ownVariable
      ? `${provider.toUpperCase().replaceAll('-', '_').replace(/^\d/, '_$&')}_API_KEY`
      : undefined;
    return {
      name,
      pasted: pastedKey ? { provider, key: pastedKey } : undefined,
      server: isNew ? { provider, baseURL, model: offer.id, contextLimit, keyVariable } : undefined,
      smallWindow:
        local?.window && local.window < SMALL_WINDOW ? { tokens: local.window, advice: local.advice } : undefined,
    };
  });
}
