import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';

export async function serveOnLoopback(
  listener: RequestListener,
  wantedPort = 0,
): Promise<{ url: string; port: number; close(): void }> {
  const server = createServer(listener).listen(wantedPort, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  function close() {
    server.closeAllConnections();
    server.close();
  }
  return { url: `http://127.0.0.1:${port}`, port, close };
}

/** For a program that cannot say which port it took. */
export async function freePort(): Promise<number> {
  const { port, close } = await serveOnLoopback(() => {});
  close();
  return port;
}
