import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { auth } from '@ai-sdk/mcp';
import type { McpHost } from './host';
import { type Credentials, oauthProvider, oauthSetting, type RemoteServer, saveCredentials } from './oauth';

const PATIENCE_MS = 5 * 60_000;

interface Browser {
  /** Shows the page. The browser then comes back to `returnUrl`, on this machine's loopback. */
  open(page: URL, returnUrl: string): Promise<void>;
  signal: AbortSignal;
}

/** The authorization code flow with PKCE. Nothing is stored unless it succeeds. */
export async function signIn(server: RemoteServer, host: McpHost, browser: Browser): Promise<void> {
  if (oauthSetting(server, 'clientSecret') && !oauthSetting(server, 'issuer')) {
    throw new Error(
      'A "clientSecret" is sent only to the authorization server that you name. Add its URL as "oauth.issuer".',
    );
  }
  const signal = AbortSignal.any([browser.signal, AbortSignal.timeout(PATIENCE_MS)]);
  const { listener, returnUrl } = await listen(server);
  try {
    const credentials: Credentials = { redirectUrl: returnUrl };
    const provider = oauthProvider(server, host, {
      load: () => credentials,
      save: (changed) => Object.assign(credentials, changed),
      async open(page) {
        if (!/^https?:$/.test(page.protocol)) throw new Error("The server's sign-in page is no web address.");
        await browser.open(page, returnUrl);
      },
    });
    const fetchFn: typeof fetch = (input, init) => host.fetch(input, { ...init, signal });
    const options = { serverUrl: server.url, fetchFn, ...(await challengeOf(server, fetchFn)) };
    const [answer] = await Promise.all([browserReturns(listener, provider.state(), signal), auth(provider, options)]);
    const authorizationCode = answer.get('code');
    if (!authorizationCode)
      throw new Error(`The sign-in was refused (${answer.get('error_description') ?? answer.get('error')}).`);
    await auth(provider, {
      ...options,
      authorizationCode,
      callbackState: provider.state(),
      callbackIssuer: answer.get('iss') ?? undefined,
    });
    saveCredentials(server, host, credentials);
  } finally {
    listener.close();
  }
}

async function listen(server: RemoteServer): Promise<{ listener: Server; returnUrl: string }> {
  const given = oauthSetting(server, 'redirectUri');
  const port = Number(oauthSetting(server, 'callbackPort') ?? URL.parse(given ?? '')?.port ?? 0);
  const listener = createServer().listen(port, '127.0.0.1');
  await once(listener, 'listening');
  // opencode's path, so that a client that was registered for it keeps working.
  return {
    listener,
    returnUrl: given ?? `http://127.0.0.1:${(listener.address() as AddressInfo).port}/mcp/oauth/callback`,
  };
}

/** A server that wants a sign-in says where, and for which scope, when it refuses a request. */
async function challengeOf(
  server: RemoteServer,
  fetchFn: typeof fetch,
): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  const response = await fetchFn(server.url, {
    method: 'POST',
    headers: { ...server.headers, 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }),
    redirect: 'error',
  });
  await response.body?.cancel();
  const field = (name: string) =>
    new RegExp(`\\b${name}="([^"]*)"`).exec(response.headers.get('www-authenticate') ?? '')?.[1];
  return {
    resourceMetadataUrl: URL.parse(field('resource_metadata') ?? '') ?? undefined,
    scope: oauthSetting(server, 'scope') ?? field('scope'),
  };
}

function browserReturns(listener: Server, state: string, signal: AbortSignal): Promise<URLSearchParams> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener('abort', () =>
      reject(new Error('The sign-in was cancelled, or took more than 5 minutes.')),
    );
    listener.on('request', (request, response) => {
      const answer = new URLSearchParams(request.url?.replace(/^[^?]*/, ''));
      const isOurs = answer.get('state') === state;
      response.writeHead(isOurs ? 200 : 400, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' });
      response.end(
        isOurs ? 'You can close this page and return to Reins.' : 'This is not the sign-in that Reins is waiting for.',
      );
      if (isOurs) resolve(answer);
    });
  });
}
