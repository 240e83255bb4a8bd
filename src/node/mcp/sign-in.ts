import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { auth } from '@ai-sdk/mcp';
import type { McpHost } from './host';
import { type Credentials, oauthProvider, oauthSetting, type RemoteServer, saveSignIn } from './oauth';
import { followingOwnRedirects } from './redirects';

const SIGN_IN_TIMEOUT_MS = 5 * 60_000;

export interface SignInBrowser {
  /**
   * Shows the sign-in page, after which the browser goes to `returnUrl` on this machine. If it cannot reach that, pass
   * its final address to `arrive`, which returns whether the address belongs to this sign-in.
   */
  open(page: URL, returnUrl: string, arrive: (address: string) => boolean): Promise<void>;
  signal: AbortSignal;
}

/** The authorization code flow with PKCE. Nothing is stored unless it succeeds. */
export async function signIn(
  server: RemoteServer,
  host: McpHost,
  browser: SignInBrowser,
  forCommandLine = false,
): Promise<void> {
  if (oauthSetting(server, 'clientSecret') && !oauthSetting(server, 'issuer')) {
    throw new Error(
      'A "clientSecret" is sent only to the authorization server that you name. Add its URL as "oauth.issuer".',
    );
  }
  const signal = AbortSignal.any([browser.signal, AbortSignal.timeout(SIGN_IN_TIMEOUT_MS)]);
  const { listener, returnUrl } = await listen(server);
  try {
    const credentials: Credentials = { redirectUrl: returnUrl };
    const provider = oauthProvider(server, host, {
      redirectUrl: returnUrl,
      load: async () => credentials,
      save: async (changed) => void Object.assign(credentials, changed),
      async open(page) {
        if (!/^https?:$/.test(page.protocol)) throw new Error("The server's sign-in page is not a web address.");
        await browser.open(page, returnUrl, arrival.arrive);
      },
    });
    const arrival = browserReturns(listener, provider.state(), signal);
    const fetchFn: typeof fetch = (input, init) => followingOwnRedirects(host.fetch)(input, { ...init, signal });
    const options = { serverUrl: server.url, fetchFn, ...(await challengeOf(server, fetchFn)) };
    const [answer] = await Promise.all([arrival.answer, auth(provider, options)]);
    const authorizationCode = answer.get('code');
    if (!authorizationCode)
      throw new Error(`The sign-in was refused (${answer.get('error_description') ?? answer.get('error')}).`);
    const callbackIssuer = answer.get('iss') ?? undefined;
    await auth(provider, { ...options, authorizationCode, callbackState: provider.state(), callbackIssuer });
    await saveSignIn(server, host, credentials, forCommandLine);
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
  const ownUrl = `http://127.0.0.1:${(listener.address() as AddressInfo).port}/mcp/oauth/callback`;
  return { listener, returnUrl: given ?? ownUrl };
}

/** A server that wants a sign-in says where, and for which scope, when it refuses a request. */
async function challengeOf(server: RemoteServer, fetchFn: typeof fetch) {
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

function browserReturns(listener: Server, state: string, signal: AbortSignal) {
  const { promise: answer, resolve, reject } = Promise.withResolvers<URLSearchParams>();
  // The sign-in can fail before anyone waits for the browser.
  answer.catch(() => {});
  signal.throwIfAborted();
  signal.addEventListener('abort', () => reject(new Error('The sign-in was cancelled, or took more than 5 minutes.')));
  function arrive(address: string): boolean {
    const query = new URLSearchParams(address.trim().replace(/^[^?]*|#.*/g, ''));
    const isOurs = query.get('state') === state;
    if (isOurs) resolve(query);
    return isOurs;
  }
  listener.on('request', (request, response) => {
    const isOurs = arrive(request.url ?? '');
    response.writeHead(isOurs ? 200 : 400, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' });
    response.end(
      isOurs ? 'You can close this page and return to Reins.' : 'This is not the sign-in that Reins is waiting for.',
    );
  });
  return { answer, arrive };
}
