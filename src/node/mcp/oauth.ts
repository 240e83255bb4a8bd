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

/** Keyed by URL, so that a project cannot get another server's tokens by reusing its name. */
const fileOf = ({ url }: RemoteServer, { workspace }: Pick<McpHost, 'workspace'>) =>
  join(workspace.store, 'mcp-sign-ins', `${createHash('sha256').update(url).digest('hex').slice(0, 32)}.json`);

export const isSignedIn = (server: RemoteServer, host: Pick<McpHost, 'workspace'>) =>
  Boolean(readPrivateJson<Credentials>(fileOf(server, host), VERSION)?.tokens);

export const signOut = (server: RemoteServer, host: Pick<McpHost, 'workspace'>) =>
  rmSync(fileOf(server, host), { force: true });

export const saveCredentials = (server: RemoteServer, host: McpHost, credentials: Partial<Credentials>) =>
  writePrivateJson(fileOf(server, host), VERSION, credentials);

/** Uses and refreshes the stored tokens. It never starts a sign-in, which takes a person. */
export function storedSignIn(server: RemoteServer, host: McpHost): OAuthClientProvider | undefined {
  if (!usesOAuth(server) || !isSignedIn(server, host)) return undefined;
  // Read each time, since another window may have refreshed the tokens.
  const load = () => readPrivateJson<Credentials>(fileOf(server, host), VERSION) ?? {};
  const save = (changed: Partial<Credentials>) => saveCredentials(server, host, { ...load(), ...changed });
  return oauthProvider(server, host, { load, save, open: () => Promise.reject(new SignInNeeded()) });
}

export function oauthProvider(
  server: RemoteServer,
  { secrets }: McpHost,
  storage: { load(): Partial<Credentials>; save(changed: Partial<Credentials>): void; open(url: URL): Promise<void> },
): { state(): string } & OAuthClientProvider {
  const { load, save } = storage;
  const [clientId, clientSecret, issuer, scope] = ['clientId', 'clientSecret', 'issuer', 'scope'].map((key) =>
    oauthSetting(server, key),
  );
  const redirectUrl = load().redirectUrl ?? '';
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
    clientInformation: () => (clientId ? { client_id: clientId, client_secret: clientSecret, issuer } : load().client),
    saveClientInformation: (client) => save({ client }),
    isClientInformationDynamicallyRegistered: () => !clientId,
    authorizationServerInformation: () => load().authorizationServer,
    saveAuthorizationServerInformation: (authorizationServer) => save({ authorizationServer }),
    tokens() {
      const { tokens } = load();
      secrets.add(tokens?.access_token);
      secrets.add(tokens?.refresh_token);
      return tokens;
    },
    saveTokens: (tokens) => save({ tokens }),
    invalidateCredentials(what, failed) {
      const wasReplaced = failed && failed.tokens.access_token !== load().tokens?.access_token;
      if (what !== 'verifier' && !wasReplaced)
        save({ tokens: undefined, ...(what !== 'tokens' && { client: undefined }) });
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
