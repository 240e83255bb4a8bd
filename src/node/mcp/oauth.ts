import { createHash, randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type {
  OAuthAuthorizationServerInformation,
  OAuthClientInformation,
  OAuthClientProvider,
  OAuthTokens,
} from '@ai-sdk/mcp';
import type { McpServerConfig } from '../../core/base/config';
import { objectOf, parsedOrNothing } from '../../core/base/json';
import { readPrivateJson, writePrivateJson } from '../store/private-file';
import { type McpHost, SignInNeeded } from './host';

const VERSION = 1;

export type RemoteServer = Extract<McpServerConfig, { type: 'remote' }>;

export interface Credentials {
  redirectUrl: string;
  client?: OAuthClientInformation;
  tokens?: OAuthTokens;
  authorizationServer?: OAuthAuthorizationServerInformation;
}

export const usesOAuth = ({ oauth, headers = {} }: RemoteServer) =>
  oauth !== false && !Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');

export function oauthSetting({ oauth }: RemoteServer, key: string): string | undefined {
  const value = oauth ? oauth[key] : undefined;
  return value === undefined || value === '' ? undefined : String(value);
}

type Stored = Partial<Credentials>;

/** Where one server's sign-in is kept. Read each time, since another window may have refreshed the tokens. */
interface Place {
  load(): Promise<Stored>;
  save(credentials: Stored): Promise<void>;
  remove(): Promise<void>;
}

/** The file, which the command line reads too, and then the editor's secret storage if there is one. */
function placesOf({ url }: RemoteServer, { workspace, secretStorage }: McpHost): Place[] {
  // Keyed by URL, so that a project cannot get another server's tokens by reusing its name.
  const id = createHash('sha256').update(url).digest('hex').slice(0, 32);
  const [path, key] = [join(workspace.store, 'mcp-sign-ins', `${id}.json`), `mcpSignIn.${id}`];
  const file: Place = {
    load: async () => readPrivateJson<Credentials>(path, VERSION) ?? {},
    save: async (credentials) => writePrivateJson(path, VERSION, credentials),
    remove: async () => rmSync(path, { force: true }),
  };
  if (!secretStorage) return [file];
  const secret: Place = {
    async load() {
      // A locked keyring must not stop a server that needs no sign-in.
      const text = await secretStorage.get(key).then(undefined, () => undefined);
      const { version, ...credentials } = objectOf(parsedOrNothing(text ?? ''));
      return version === VERSION ? credentials : {};
    },
    save: async (credentials) => secretStorage.store(key, JSON.stringify({ version: VERSION, ...credentials })),
    remove: async () => secretStorage.delete(key),
  };
  return [file, secret];
}

async function placeInUse(server: RemoteServer, host: McpHost): Promise<Place | undefined> {
  for (const place of placesOf(server, host)) if ((await place.load()).tokens) return place;
  return undefined;
}

export const isSignedIn = async (server: RemoteServer, host: McpHost) => Boolean(await placeInUse(server, host));

export async function signOut(server: RemoteServer, host: McpHost): Promise<void> {
  for (const place of placesOf(server, host)) await place.remove();
}

/** Tokens have one place only, because a server may end a refresh token once it has been used. */
export async function saveSignIn(server: RemoteServer, host: McpHost, credentials: Stored, forCommandLine = false) {
  const places = placesOf(server, host);
  const chosen = places.at(forCommandLine ? 0 : -1);
  await chosen?.save(credentials);
  for (const place of places) if (place !== chosen && (await place.load()).redirectUrl) await place.remove();
}

/** Uses and refreshes the stored tokens. It never starts a sign-in, which takes a person. */
export async function storedSignIn(server: RemoteServer, host: McpHost): Promise<OAuthClientProvider | undefined> {
  const place = usesOAuth(server) && (await placeInUse(server, host));
  if (!place) return undefined;
  return oauthProvider(server, host, {
    redirectUrl: (await place.load()).redirectUrl ?? '',
    load: place.load,
    save: async (changed) => place.save({ ...(await place.load()), ...changed }),
    open: () => Promise.reject(new SignInNeeded(host)),
  });
}

export function oauthProvider(
  server: RemoteServer,
  { secrets }: McpHost,
  storage: { redirectUrl: string } & Omit<Place, 'remove'> & { open(url: URL): Promise<void> },
): { state(): string } & OAuthClientProvider {
  const { load, save, redirectUrl } = storage;
  const [clientId, clientSecret, issuer, scope] = ['clientId', 'clientSecret', 'issuer', 'scope'].map((key) =>
    oauthSetting(server, key),
  );
  const state = randomUUID();
  let verifier = '';
  secrets.add(clientSecret);
  return {
    redirectUrl,
    clientMetadata: {
      client_name: 'Reins',
      redirect_uris: [redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: clientSecret ? 'client_secret_post' : 'none',
      scope,
    },
    clientInformation: async () =>
      clientId ? { client_id: clientId, client_secret: clientSecret, issuer } : (await load()).client,
    saveClientInformation: (client) => save({ client }),
    isClientInformationDynamicallyRegistered: () => !clientId,
    authorizationServerInformation: async () => (await load()).authorizationServer,
    saveAuthorizationServerInformation: (authorizationServer) => save({ authorizationServer }),
    async tokens() {
      const { tokens } = await load();
      secrets.add(tokens?.access_token);
      secrets.add(tokens?.refresh_token);
      return tokens;
    },
    saveTokens: (tokens) => save({ tokens }),
    async invalidateCredentials(what, failed) {
      const wasReplaced = failed && failed.tokens.access_token !== (await load()).tokens?.access_token;
      if (what !== 'verifier' && !wasReplaced)
        await save({ tokens: undefined, ...(what !== 'tokens' && { client: undefined }) });
    },
    state: () => state,
    storedState: () => state,
    codeVerifier: () => verifier,
    saveCodeVerifier(made) {
      verifier = made;
    },
    redirectToAuthorization: storage.open,
  };
}
