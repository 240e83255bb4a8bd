import { Readable } from 'node:stream';
import nodeFetch, { type Response as NodeResponse } from 'node-fetch';
import type { Environment } from '../../core/base/workspace';
import { REDIRECTED_POST } from '../../core/models/errors/provider-error';
import { createRouter, type Route } from './fetch-route';

const MOST_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const WITHOUT_BODY = [204, 205, 304];
/** Any other header may hold a key, and stays with the origin that it was meant for. */
const CROSS_ORIGIN_HEADER = /^(accept.*|content-type|user-agent)$/;

/**
 * The `fetch` that Reins uses. It runs on node:http, the only client to which VS Code applies the user's proxy and
 * certificates without also imposing a five-minute limit, which would cut off a slow local model.
 */
export function createFetch(env: Environment): typeof fetch {
  const routeTo = createRouter(env);
  return async (input, init = {}) => {
    // A model's request is all strings, and is spared the copies that a Request makes of a long body.
    const isPlain = typeof input === 'string' && typeof init.body === 'string';
    const request = isPlain ? undefined : new Request(input, init);
    const { signal, redirect } = { ...(input instanceof Request && { signal: input.signal }), ...init };
    let url = new URL(request?.url ?? String(input));
    let method = request?.method ?? init.method;
    let body = request ? request.body && Buffer.from(await request.arrayBuffer()) : Buffer.from(String(init.body));
    let headers = [...(request?.headers ?? new Headers(init.headers))];
    let route: Route | undefined;
    try {
      for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
        route = await routeTo(url);
        const all = { 'user-agent': 'reins', ...Object.fromEntries(headers) };
        const options = { method, headers: all, body, signal, agent: route.agent };
        const response = await nodeFetch(url, { ...options, redirect: 'manual' });
        const location = REDIRECTS.includes(response.status) && response.headers.get('location');
        if (!location || redirect === 'manual') return webResponse(response, signal);
        response.body?.resume();
        if (redirect === 'error') throw new Error('unexpected redirect');
        const next = new URL(location, url);
        if (next.origin !== url.origin) headers = headers.filter(([name]) => CROSS_ORIGIN_HEADER.test(name));
        if (response.status < 303 && method === 'POST') {
          // Following it would drop the body. The target's query is left out, since it may hold a key.
          const message = `HTTP ${response.status} redirects the request to ${next.origin}${next.pathname}`;
          throw Object.assign(new Error(message), { code: REDIRECTED_POST });
        }
        if (response.status === 303) [method, body] = ['GET', null];
        url = next;
      }
      throw new Error('too many redirects');
    } catch (cause) {
      if (signal?.aborted) throw signal.reason;
      // The library's message names the whole URL, which may hold a key.
      if (cause instanceof Error) cause.message = cause.message.replace(/^request to \S+ failed, reason: /, '');
      if (cause instanceof Error && route?.proxy) {
        cause.message += `, through the proxy ${route.proxy}; NO_PROXY lists hosts that bypass it`;
      }
      throw new TypeError('fetch failed', { cause });
    }
  };
}

function webResponse({ body, status, statusText, headers, url }: NodeResponse, signal?: AbortSignal | null): Response {
  const source = body instanceof Readable ? body : Readable.from([]);
  const chunks = source[Symbol.asyncIterator]();
  const stream = new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next().catch((cause) => {
        throw signal?.aborted ? signal.reason : new TypeError('terminated', { cause });
      });
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void source.destroy(),
  });
  const init = { status, statusText, headers: [...headers] };
  const response = new Response(WITHOUT_BODY.includes(status) ? null : stream, init);
  return Object.defineProperty(response, 'url', { value: url });
}
