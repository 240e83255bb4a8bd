import * as vscode from 'vscode';
import { type CheckedModel, type ListedModel, type ModelServer, type ModelsApi, Unreachable } from '../../engine';
import { messageOf, ReinsError } from '../../engine/light';
import { plainText } from '../ui';
import type { Keys } from './keys';
import { askFor, modelItem, pickFrom, whileWaiting } from './picker';

export type ModelSetUp = CheckedModel & { tried: ModelServer };

const ANOTHER_SERVER = { label: 'Another server…', description: 'any OpenAI-compatible URL', id: '', url: '' };
/** The two rows that name no provider come after this many, where they are seen without scrolling. */
const FIRST_PROVIDERS = 5;
const FORGET = { label: 'Forget a stored key…', id: '', url: '' };

export async function setUpWithKey(models: ModelsApi, keys: Keys): Promise<ModelSetUp | undefined> {
  const providers = (await models.providers()).filter(({ needsKey, usesLogin }) => needsKey && !usesLogin);
  const items = providers.map(({ id, label, baseURL }) => ({ id, label: plainText(label), url: baseURL }));
  const storedKeys = await Promise.all(items.map(({ id }) => keys.get(id)));
  const stored = items.filter((_, index) => storedKeys[index]);
  const picked = await pickFrom(
    [
      ...items.slice(0, FIRST_PROVIDERS),
      ANOTHER_SERVER,
      ...(stored.length > 0 ? [FORGET] : []),
      ...items.slice(FIRST_PROVIDERS),
    ],
    'Whose key do you have?',
  );
  if (picked === FORGET) {
    const unwanted = await pickFrom(stored, 'Whose key should be removed from secret storage?');
    if (unwanted) await keys.set(unwanted.id);
  }
  if (!picked || picked === FORGET) return undefined;
  const server = await (picked.url ? withKey({ provider: picked.id }, models) : withUrl(picked.id, models));
  return server && chooseModel(server, models);
}

/** The only time that Reins looks for servers which config does not name. */
export async function setUpLocal(models: ModelsApi): Promise<ModelSetUp | undefined> {
  const providers = (await models.providers()).filter(({ needsKey, usesLogin }) => !needsKey && !usesLogin);
  const lists = providers.map(async ({ id, label, baseURL }) => {
    const server = { provider: id, baseURL };
    const offers = await models.list(server).catch(() => []);
    return offers.map((offer) => ({ ...modelItem(offer), description: label, found: { server, offer } }));
  });
  const items = Promise.all(lists).then((all) => {
    const tried = providers.map(({ label, baseURL }) => `${label} at ${baseURL}`).join(' or ');
    const detail = all.flat().length === 0 ? `No models were found in ${tried}.` : undefined;
    return [...all.flat(), { ...ANOTHER_SERVER, detail, found: undefined }];
  });
  const picked = await pickFrom(items, 'Pick a model that can call tools');
  if (picked?.found) return check(picked.found.server, picked.found.offer, models);
  const server = picked && (await withUrl('', models));
  return server && chooseModel(server, models);
}

/** The URL that was last typed, by provider, so that another try starts from it. */
const typedUrls = new Map<string, string>();

export async function withUrl(known: string, models: ModelsApi, problem = ''): Promise<ModelServer | undefined> {
  const typed = await askFor({
    prompt: problem ? plainText(problem) : "The server's base URL",
    value: typedUrls.get(known),
    placeHolder: known === 'azure' ? 'https://RESOURCE.openai.azure.com/openai' : 'http://localhost:8080/v1',
    validateInput: (text) => urlFault(URL.parse(text.trim())),
  });
  if (!typed) return undefined;
  typedUrls.set(known, typed);
  const server = models.serverAt(typed, known);
  const reached = await whileWaiting(`Connecting to ${new URL(typed).host}…`, (signal) => models.reach(server, signal));
  return reached && (reached.problem ? withUrl(known, models, reached.problem) : withKey(server, models));
}

function urlFault(url: URL | null): string | undefined {
  if (!url || !/^https?:$/.test(url.protocol)) return 'Start it with http:// or https://';
  return url.username || url.search ? 'Leave out the sign-in and the query. The key is asked for next.' : undefined;
}

async function withKey(server: ModelServer, models: ModelsApi): Promise<ModelServer | undefined> {
  const { label, keySource, isBuiltIn } = await models.describe(server);
  const withoutKey = isBuiltIn ? '' : 'Leave it empty if none is needed.';
  const ifEmpty = keySource ? `Leave it empty to use the one from ${keySource}.` : withoutKey;
  const key = await askFor({
    prompt: plainText(`The API key for ${label}. It is kept in the editor's secret storage. ${ifEmpty}`),
    placeHolder: 'API key',
    password: true,
    validateInput: (text) => (text.trim() || ifEmpty ? undefined : 'Paste the key'),
  });
  if (key === undefined) return undefined;
  await models.validate({ ...server, key });
  return { ...server, key };
}

export async function chooseModel(server: ModelServer, models: ModelsApi): Promise<ModelSetUp | undefined> {
  const { label } = await models.describe(server);
  const listing = models.list(server).catch((error) => {
    // A server may have no list and still answer, but a bad key or no connection is final.
    if (error instanceof Unreachable || (error instanceof ReinsError && error.kind === 'key')) throw error;
    void vscode.window.showWarningMessage(plainText(messageOf(error)));
    return [];
  });
  const offers = await whileWaiting(`Asking ${label} for its models…`, () => listing);
  if (!offers) return undefined;
  const items = [
    ...offers.map((offer) => ({ ...modelItem(offer), offer })),
    { label: 'Type a name…', offer: undefined },
  ];
  const picked = offers.length > 0 ? await pickFrom(items, 'Pick a model') : items[0];
  if (!picked) return undefined;
  const prompt = server.provider === 'azure' ? 'The name of your deployment' : "The model's name";
  const id = picked.offer?.id ?? (await askFor({ prompt }));
  return id ? check(server, picked.offer ?? { id }, models) : undefined;
}

export function check(server: ModelServer, offer: ListedModel, models: ModelsApi): Promise<ModelSetUp | undefined> {
  return whileWaiting(`Checking ${server.provider}/${offer.id}…`, async (signal) => ({
    ...(await models.check(server, offer, signal)),
    tried: server,
  }));
}
