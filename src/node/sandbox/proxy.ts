import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { type AddressInfo, BlockList, connect, isIP } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { messageOf } from '../../core/base/errors';
import { type Address, addressOf, isAllowed } from './hosts';

const THIS_MACHINE = new BlockList();
THIS_MACHINE.addSubnet('0.0.0.0', 8);
THIS_MACHINE.addSubnet('127.0.0.0', 8);
THIS_MACHINE.addSubnet('169.254.0.0', 16);
THIS_MACHINE.addSubnet('::', 127, 'ipv6');
THIS_MACHINE.addSubnet('fe80::', 10, 'ipv6');

export interface HostProxy {
  /** It listens on one of the two. */
  port?: number;
  socket?: string;
  close(): void;
}

interface ProxyOptions {
  allowed: readonly Address[];
  /** A socket file to listen on, instead of a loopback port. */
  socket?: string;
  refused(host: string): void;
}

class Refused extends Error {}

/** The one way from a command to the network: an HTTP proxy that lets through the allowed hosts. */
export async function startProxy(options: ProxyOptions): Promise<HostProxy> {
  const server = createServer({ requestTimeout: 0 }, (incoming, response) => {
    forward(incoming, response, options).catch((error) => response.writeHead(statusOf(error)).end(bodyOf(error)));
  });
  const tunnels = new Set<Duplex>();
  server.on('connect', (incoming, client, head) => {
    tunnels.add(client.on('error', () => {}).on('close', () => tunnels.delete(client)));
    tunnel(incoming.url ?? '', client, head, options).catch((error) =>
      client.end(`HTTP/1.1 ${statusOf(error)} Not connected\r\n\r\n${bodyOf(error)}`),
    );
  });
  server.listen(options.socket ? { path: options.socket } : { host: '127.0.0.1', port: 0 }).unref();
  await once(server, 'listening');
  return {
    port: options.socket ? undefined : (server.address() as AddressInfo).port,
    socket: options.socket,
    close() {
      server.close().closeAllConnections();
      for (const client of tunnels) client.destroy();
    },
  };
}

const statusOf = (error: unknown) => (error instanceof Refused ? 403 : 502);
const bodyOf = (error: unknown) => `Reins sandbox: ${messageOf(error)}\n`;

/** Resolves the name once, so that the address that was checked is the one that is used. */
async function destination(authority: string, { allowed, refused }: ProxyOptions) {
  const address = addressOf(authority);
  const refuse = (why: string) => {
    refused(authority);
    return new Refused(`${authority} ${why}.`);
  };
  if (!address?.port || !isAllowed(address, allowed)) throw refuse('is not in allowed_hosts');
  const { name, port } = address;
  const found = await lookup(name, { order: 'ipv4first' });
  const spelledOut = (isIP(name) || name === 'localhost') && allowed.some((entry) => entry.name === name);
  if (!spelledOut && THIS_MACHINE.check(found.address, found.family === 6 ? 'ipv6' : 'ipv4')) {
    throw refuse('leads to this machine, which allowed_hosts must name by its address');
  }
  return { host: found.address, port };
}

async function forward(incoming: IncomingMessage, response: ServerResponse, options: ProxyOptions): Promise<void> {
  const url = new URL(incoming.url ?? '');
  if (url.protocol !== 'http:') throw new Error('only http: requests and CONNECT are supported.');
  const target = await destination(`${url.hostname}:${url.port || 80}`, options);
  const { 'proxy-connection': _, ...headers } = { ...incoming.headers, 'proxy-connection': '', host: url.host };
  const path = url.pathname + url.search;
  const outgoing = request({ ...target, method: incoming.method, path, headers, agent: false });
  response.on('close', () => outgoing.destroy());
  incoming.pipe(outgoing.on('error', () => {}));
  const [answer] = (await once(outgoing, 'response')) as [IncomingMessage];
  pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.rawHeaders), () => {});
}

async function tunnel(authority: string, client: Duplex, head: Buffer, options: ProxyOptions): Promise<void> {
  const server = connect({ ...(await destination(authority, options)), allowHalfOpen: true });
  client.on('close', () => server.destroy());
  await once(server, 'connect');
  client.write('HTTP/1.1 200 Connection established\r\n\r\n');
  server.write(head);
  pipeline(client, server, client, () => {});
}
