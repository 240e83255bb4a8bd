import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { promisify } from 'node:util';
import { quietly } from '../../../core/base/errors';

export const portOf = (server: Server): number => (server.address() as AddressInfo).port;

export async function listenOn(host: string, port: number): Promise<Server> {
  const server = createServer({ allowHalfOpen: true }).listen(port, host).unref();
  await once(server, 'listening');
  return server;
}

export async function connectTo(host: string, port: number): Promise<Socket> {
  const socket = connect({ host, port, allowHalfOpen: true });
  await once(socket, 'connect');
  return socket;
}

export function splice(client: Duplex, server: Duplex): void {
  pipeline(client, server, () => {});
  pipeline(server, client, () => {});
}

/** Hands each connection to `accept`. The result closes the server and its connections. */
export function serve(server: Server, accept: (client: Socket) => void): () => void {
  const clients = new Set<Socket>();
  server.on('error', () => {});
  server.on('connection', (client) => {
    clients.add(client.on('error', () => {}).on('close', () => clients.delete(client)));
    accept(client);
  });
  return () => {
    server.close();
    for (const client of clients) client.destroy();
  };
}

export function relay(server: Server, open: () => Promise<Socket>): () => void {
  return serve(server, (client) =>
    open().then(
      (other) => splice(client, other),
      () => client.destroy(),
    ),
  );
}

/** The TCP ports that listen in a Linux process's network namespace, each with an address at which it answers. */
export function listeningPorts(pid: number | 'self'): Map<number, string> {
  const tables = ['tcp6', 'tcp'].map((name) => quietly(() => readFileSync(`/proc/${pid}/net/${name}`, 'latin1')));
  const rows = tables.join('\n').matchAll(/: (\w+):(\w{4}) \w+:\w{4} 0A /g);
  return new Map([...rows].map(([, address = '', port = '']) => [Number.parseInt(port, 16), addressFrom(address)]));
}

/** Changes when a TCP socket opens or closes in a Linux process's network namespace. */
export function socketCount(pid: number): string {
  const tables = ['sockstat', 'sockstat6'].map((name) =>
    quietly(() => readFileSync(`/proc/${pid}/net/${name}`, 'latin1')),
  );
  return String(tables.join('\n').match(/^TCP6?: inuse \d+/gm));
}

/** The kernel prints each group of four bytes in reverse. */
function addressFrom(hex: string): string {
  const last = Buffer.from(hex.slice(-8), 'hex').reverse().join('.');
  if (last.startsWith('127.')) return last;
  return hex.length > 8 ? '::1' : '127.0.0.1';
}

/** Undefined where they cannot be listed. */
export async function listeningPortsOnMac(): Promise<number[] | undefined> {
  const listed = await promisify(execFile)('/usr/sbin/netstat', ['-an', '-p', 'tcp']).catch(() => undefined);
  const ports = [...(listed?.stdout ?? '').matchAll(/\.(\d+) +\*\.\* +LISTEN/g)].map(([, port]) => Number(port));
  return listed?.stdout ? [...new Set(ports)] : undefined;
}
