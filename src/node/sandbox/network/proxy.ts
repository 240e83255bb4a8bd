import { once } from 'node:events';
import { ClientRequest, createServer, type IncomingMessage, type RequestOptions, type ServerResponse } from 'node:http';
import type { Server, Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { connect as connectSecurely } from 'node:tls';
import { messageOf } from '../../../core/base/errors';
import { connectTo, serve, splice } from './sockets';

export class Refused extends Error {}

/** An open connection to the host, or the user's own proxy that leads there. */
export type Upstream = { socket: Socket; proxy?: undefined } | { proxy: URL };
type FindWay = (authority: string, scheme: 'http' | 'https') => Promise<Upstream>;

/** The one way from a command to the network: an HTTP proxy. The result closes it. */
export function serveProxy(listener: Server, findUpstream: FindWay): () => void {
  const server = createServer({ requestTimeout: 0 }, (incoming, response) => {
    forward(incoming, response, findUpstream).catch((error) =>
      response.headersSent ? response.destroy() : response.writeHead(statusOf(error)).end(bodyOf(error)),
    );
  });
  server.on('connect', (incoming, client, head) => {
    tunnel(incoming.url ?? '', client, head, findUpstream).catch((error) =>
      client.end(`HTTP/1.1 ${statusOf(error)} Not connected\r\n\r\n${bodyOf(error)}`),
    );
  });
  return serve(listener, (client) => server.emit('connection', client));
}

const statusOf = (error: unknown) => (error instanceof Refused ? 403 : 502);
const bodyOf = (error: unknown) => `Reins sandbox: ${messageOf(error)}\n`;

/** Not `http.request`: VS Code replaces that with one that ignores the socket and opens its own. */
const requestOn = (socket: Socket, options: RequestOptions) =>
  new ClientRequest({ ...options, createConnection: () => socket });

async function forward(incoming: IncomingMessage, response: ServerResponse, findUpstream: FindWay): Promise<void> {
  const url = new URL(incoming.url ?? '');
  if (url.protocol !== 'http:') throw new Error('only http: requests and CONNECT are supported.');
  const way = await findUpstream(`${url.hostname}:${url.port || 80}`, 'http');
  const socket = way.proxy ? await connectToProxy(way.proxy) : way.socket;
  if (response.destroyed) return void socket.destroy();
  const { 'proxy-connection': _, ...given } = incoming.headers;
  const outgoing = requestOn(socket, {
    method: incoming.method,
    path: (way.proxy ? url.origin : '') + url.pathname + url.search,
    headers: { ...given, host: url.host, ...credentialsOf(way.proxy) },
  });
  response.on('close', () => socket.destroy());
  incoming.pipe(outgoing.on('error', () => {}));
  const [answer] = (await once(outgoing, 'response')) as [IncomingMessage];
  pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.rawHeaders), () => {});
}

async function tunnel(authority: string, client: Duplex, head: Buffer, findUpstream: FindWay): Promise<void> {
  const way = await findUpstream(authority, 'https');
  const server = way.proxy ? await tunnelThrough(way.proxy, authority) : way.socket;
  client.write('HTTP/1.1 200 Connection established\r\n\r\n');
  server.write(head);
  splice(client, server);
}

async function tunnelThrough(proxy: URL, authority: string): Promise<Socket> {
  const socket = await connectToProxy(proxy);
  const headers = { host: authority, ...credentialsOf(proxy) };
  const asking = requestOn(socket, { method: 'CONNECT', path: authority, headers }).end();
  const [{ statusCode }, , head] = (await once(asking, 'connect')) as [IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`the proxy at ${proxy.host} answered ${statusCode}.`);
  }
  if (head.length > 0) socket.unshift(head);
  return socket;
}

async function connectToProxy({ protocol, hostname, port }: URL): Promise<Socket> {
  const host = hostname.replace(/^\[|\]$/g, '');
  if (protocol === 'http:') return connectTo(host, Number(port || 80));
  const socket = connectSecurely({ host, port: Number(port || 443) });
  await once(socket, 'secureConnect');
  return socket;
}

function credentialsOf(proxy: URL | undefined): { 'proxy-authorization'?: string } {
  if (!proxy?.username && !proxy?.password) return {};
  const pair = [proxy.username, proxy.password].map(decodeURIComponent).join(':');
  return { 'proxy-authorization': `Basic ${Buffer.from(pair).toString('base64')}` };
}
