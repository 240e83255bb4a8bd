import type { IncomingMessage } from 'node:http';
import { pipeline, type Readable } from 'node:stream';
import type { Environment } from '../../core/base/workspace';
import { createRouter, type Route, SOCKET_PATIENCE } from './fetch-route';

interface Outgoing {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body?: Uint8Array;
  signal?: AbortSignal | null;
  redirect?: RequestInit['redirect'];
}

const MOST_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const WITHOUT_BODY = [204, 205, 304];
/** Any other header may hold a key, and stays with the origin that it was meant for. */
const CROSS_ORIGIN_HEADER = /^(accept.*|content-type|user-agent)$/;
const DECODERS = { gzip: 'createGunzip', deflate: 'createInflate', br: 'createBrotliDecompress' } as const;

/**
 * The one `fetch` of Reins, over node:http. Unlike Node's own it honours the proxy variables and has no
 * time limit of its own for headers or a body, which would cut a slow local model off after five minutes.
 */
export function createFetch(env: Environment): typeof fetch {
  const routeTo = createRouter(env);
  return async (input, init) => {
    let outgoing = await outgoingOf(input, init);
    try {
      for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
        if (!/^https?:$/.test(outgoing.url.protocol)) throw new Error(`${outgoing.url.protocol} is not http or https`);
        const incoming = await send(outgoing, await routeTo(outgoing.url));
        const { location } = incoming.headers;
        if (!location || !REDIRECTS.includes(incoming.statusCode ?? 0) || outgoing.redirect === 'manual') {
          return await responseOf(incoming, outgoing);
        }
        incoming.destroy();
        if (outgoing.redirect === 'error') throw new Error('unexpected redirect');
        outgoing = redirected(outgoing, new URL(location, outgoing.url), incoming.statusCode);
      }
      throw new Error('too many redirects');
    } catch (cause) {
      throw outgoing.signal?.aborted ? outgoing.signal.reason : new TypeError('fetch failed', { cause });
    }
  };
}

async function outgoingOf(input: string | URL | Request, init: RequestInit = {}): Promise<Outgoing> {
  // A model's request takes this way, which spares it the copies that a Request makes of a long body.
  if (typeof input === 'string' && typeof init.body === 'string') {
    const { method = 'GET', signal, redirect } = init;
    return {
      url: new URL(input),
      method,
      headers: headersOf(init.headers),
      body: Buffer.from(init.body),
      signal,
      redirect,
    };
  }
  const request = new Request(input, init);
  const body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
  const signal = init.signal ?? (input instanceof Request ? input.signal : undefined);
  const { method, redirect } = request;
  return { url: new URL(request.url), method, headers: headersOf(request.headers), body, signal, redirect };
}

/** A plain object stays clear of `Headers`, whose first use loads all of Node's own fetch. */
function headersOf(given: RequestInit['headers'] = {}): Record<string, string> {
  const pairs = Symbol.iterator in given ? new Headers(given) : Object.entries(given);
  const lowered = Array.from(pairs, ([name, value]) => [name.toLowerCase(), String(value).trim()]);
  return { accept: '*/*', 'user-agent': 'reins', ...Object.fromEntries(lowered) };
}

function redirected(from: Outgoing, url: URL, status: number | undefined): Outgoing {
  const becomesGet = status === 303 ? from.method !== 'HEAD' : (status ?? 0) < 303 && from.method === 'POST';
  const headers = Object.entries(from.headers).filter(
    ([name]) =>
      (url.origin === from.url.origin || CROSS_ORIGIN_HEADER.test(name)) &&
      !(becomesGet && name.startsWith('content-')),
  );
  return { ...from, url, headers: Object.fromEntries(headers), ...(becomesGet && { method: 'GET', body: undefined }) };
}

function send({ url, method, headers, body, signal }: Outgoing, route: Route): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    let incoming: IncomingMessage | undefined;
    const length = body && { 'content-length': body.length };
    const request = route.request(url, { method, headers: { ...headers, ...length }, agent: route.agent });
    const abort = () => {
      reject(signal?.reason);
      (incoming ?? request).destroy(signal?.reason);
    };
    signal?.addEventListener('abort', abort);
    request.on('close', () => signal?.removeEventListener('abort', abort));
    request.on('timeout', () => {
      const error = new Error(`no connection within ${SOCKET_PATIENCE / 1000} s`);
      if (request.socket?.connecting) request.destroy(Object.assign(error, { code: 'ETIMEDOUT' }));
    });
    request.on('error', (error) => {
      if (route.proxy) error.message += `, through the proxy ${route.proxy}; NO_PROXY lists hosts that bypass it`;
      reject(error);
    });
    request.on('response', (response) => {
      incoming = response;
      resolve(response);
    });
    // The answer will need that class; loading it now uses the wait.
    request.end(body, () => new Response());
  });
}

async function responseOf(incoming: IncomingMessage, { url, method, signal }: Outgoing): Promise<Response> {
  const status = incoming.statusCode ?? 0;
  const headers = Object.entries(incoming.headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value]),
  );
  const empty = method === 'HEAD' || WITHOUT_BODY.includes(status);
  if (empty) incoming.resume();
  const body = empty ? null : webStreamOf(await decoded(incoming), signal);
  const response = new Response(body, { status, statusText: incoming.statusMessage, headers });
  return Object.defineProperty(response, 'url', { value: url.href });
}

async function decoded(incoming: IncomingMessage): Promise<Readable> {
  const [, create] = Object.entries(DECODERS).find(([name]) => name === incoming.headers['content-encoding']) ?? [];
  if (!create) return incoming;
  const zlib = await import('node:zlib');
  return pipeline(incoming, zlib[create](), () => {});
}

/** Reads only as fast as the consumer does. Cancelling it closes the connection. */
function webStreamOf(source: Readable, signal: Outgoing['signal']): ReadableStream<Uint8Array> {
  const chunks = source[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next().catch((cause) => {
        throw signal?.aborted ? signal.reason : new TypeError('terminated', { cause });
      });
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void source.destroy(),
  });
}
