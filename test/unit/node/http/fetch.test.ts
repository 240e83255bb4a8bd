import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createFetch } from '../../../../src/node/http/fetch';
import { proxyFor } from '../../../../src/node/http/fetch-route';
import { listen, startProxy } from '../../../support/servers/network';

async function serve(listener: RequestListener) {
  const server = await listen(createServer(listener));
  onTestFinished(server.close);
  return server;
}

const echo: RequestListener = async (request, response) => {
  const body = Buffer.concat(await request.toArray()).toString();
  response.end(JSON.stringify({ method: request.method, body, ...request.headers }));
};

test('sends a text, a form and a Request over one connection', async () => {
  const { url, sockets } = await serve(echo);
  const fetch = createFetch({});
  const sent = async (...args: Parameters<typeof fetch>) => (await fetch(...args)).json();
  expect(await sent(url, { method: 'POST', body: 'é😀' })).toMatchObject({ body: 'é😀', 'content-length': '6' });
  expect(await sent(url, { method: 'POST', body: new URLSearchParams({ a: 'b c' }) })).toMatchObject({
    body: 'a=b+c',
    'content-type': expect.stringContaining('x-www-form-urlencoded'),
  });
  expect(await sent(new Request(url, { method: 'PUT', body: 'x', headers: { 'X-A': '1' } }))).toMatchObject({
    method: 'PUT',
    'x-a': '1',
  });
  expect(sockets.size).toBe(1);
});

test('a redirect to another origin keeps the body and leaves the keys behind', async () => {
  const other = await serve(echo);
  const { url } = await serve((_, response) => response.writeHead(307, { location: other.url }).end());
  const init = { method: 'POST', body: 'x', headers: { authorization: 'SECRET', 'x-api-key': 'SECRET' } };
  const response = await createFetch({})(url, init);
  expect(response.url).toBe(`${other.url}/`);
  const text = await response.text();
  expect(text).toContain('"body":"x"');
  expect(text).not.toContain('SECRET');
  expect((await createFetch({})(url, { redirect: 'manual' })).status).toBe(307);
  await expect(createFetch({})(url, { redirect: 'error' })).rejects.toThrow('fetch failed');
});

test('a failure names its cause and not the URL, which may hold a key', async () => {
  const { url, close } = await serve(echo);
  await close();
  const { cause } = await createFetch({})(`${url}/?key=SECRET`).catch((error) => error);
  expect(cause).toMatchObject({
    code: 'ECONNREFUSED',
    message: expect.stringMatching(/^connect ECONNREFUSED [\d.:]+$/),
  });
});

test('a loop of redirects ends', async () => {
  const { url } = await serve((_, response) => response.writeHead(302, { location: '/' }).end());
  await expect(createFetch({})(url)).rejects.toMatchObject({ cause: { message: 'too many redirects' } });
});

test('decodes a compressed body and takes an absent one', async () => {
  const { url } = await serve((request, response) =>
    request.url === '/none'
      ? response.writeHead(204).end()
      : response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('text')),
  );
  expect(await (await createFetch({})(url)).text()).toBe('text');
  expect((await createFetch({})(`${url}/none`)).body).toBeNull();
});

test('an abort fails the body and closes the connection', async () => {
  const { url, sockets } = await serve((_, response) => response.write('first'));
  const stop = new AbortController();
  const text = (await createFetch({})(url, { signal: stop.signal })).text();
  stop.abort();
  await expect(text).rejects.toMatchObject({ name: 'AbortError' });
  await vi.waitUntil(() => [...sockets].every((socket) => socket.destroyed), 20_000);
});

test('a body that breaks off is an error, not a short body', async () => {
  const { url } = await serve((_, response) => response.write('half', () => response.destroy()));
  await expect(createFetch({})(url).then((response) => response.text())).rejects.toThrow();
});

test("the socket's timer does not cut off a server that holds its headers", async () => {
  const server = createServer();
  const { url, close } = await listen(server);
  onTestFinished(close);
  const { subscribe, unsubscribe } = await import('node:diagnostics_channel');
  let sent: import('node:http').ClientRequest | undefined;
  const watch = (message: unknown) => {
    sent = (message as { request: typeof sent }).request;
  };
  subscribe('http.client.request.start', watch);
  onTestFinished(() => void unsubscribe('http.client.request.start', watch));
  const reply = createFetch({})(url);
  const [, response] = await once(server, 'request');
  expect(sent?.socket?.emit('timeout')).toBe(true);
  response.end('late');
  expect(await (await reply).text()).toBe('late');
});

test('goes through a proxy with its sign-in, unless NO_PROXY names the host', async () => {
  const { url, port } = await serve(echo);
  const proxy = await startProxy(port);
  onTestFinished(proxy.close);
  const HTTP_PROXY = `http://ada:p%40ss@127.0.0.1:${proxy.port}`;
  const proxied = createFetch({ HTTP_PROXY });
  for (const body of ['one', 'two'])
    expect(await (await proxied(url, { method: 'POST', body })).json()).toMatchObject({ body });
  await (await createFetch({ HTTP_PROXY, NO_PROXY: '127.0.0.1' })(url)).text();
  expect(proxy.seen).toEqual(Array(2).fill({ target: `${url}/`, signIn: `Basic ${btoa('ada:p@ss')}` }));
});

test.each<[string, string, boolean]>([
  ['*', 'https://a.example', true],
  ['other, A.example', 'https://a.example', true],
  ['.a.example', 'https://b.a.example', true],
  ['*.a.example', 'https://b.a.example', true],
  ['a.example', 'https://ba.example', false],
  ['a.example:443', 'https://a.example', true],
  ['a.example:8443', 'https://a.example', false],
  ['10.0.0.0/8', 'http://10.1.2.3', true],
  ['10.0.0.0/8', 'http://11.1.2.3', false],
  ['10.0.0.0/99,,', 'http://10.1.2.3', false],
  ['::1', 'http://[::1]:8080', true],
  ['[::1]:8080', 'http://[::1]:8080', true],
])('NO_PROXY=%s and %s: direct is %s', (no_proxy, url, direct) => {
  expect(proxyFor(new URL(url), { http_proxy: 'proxy:1', no_proxy })).toBe(direct ? undefined : 'proxy:1');
});
