// Servers on loopback for tests of proxies and certificates. No Vitest here: the editor's suites use them too.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import * as http from 'node:http';
import * as net from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as tls from 'node:tls';

/** A name under .localhost never leaves the machine, yet VS Code does not exempt it from its proxy. */
export const HOST = 'model.localhost';

export async function listen(server: net.Server) {
  const sockets = new Set<net.Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as net.AddressInfo;
  return {
    port,
    url: `http://127.0.0.1:${port}`,
    sockets,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

function forward(client: NodeJS.ReadWriteStream, port: number): void {
  client.pipe(net.connect(port, '127.0.0.1').on('error', () => client.end())).pipe(client);
}

/** Passes requests on to the given loopback ports, whatever host they name, and refuses all else. */
export async function startProxy(...ports: number[]) {
  const seen: { target: string; signIn?: string }[] = [];
  const admits = ({ url = '', headers }: http.IncomingMessage, port: number) =>
    ports.includes(port) && seen.push({ target: url, signIn: headers['proxy-authorization'] });
  const server = http.createServer((request, response) => {
    const url = URL.parse(request.url ?? '');
    if (!url || !admits(request, Number(url.port))) return void response.writeHead(403).end();
    const { method, headers } = request;
    const onward = http.request({ host: '127.0.0.1', port: url.port, path: url.pathname, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  server.on('connect', (request, client) => {
    const port = Number(request.url?.split(':').at(-1));
    if (!admits(request, port)) return void client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    forward(client, port);
  });
  return { ...(await listen(server)), seen };
}

/** Puts TLS in front of a loopback port, with a certificate from a CA made for this test alone. */
export async function startTls(port: number) {
  const folder = mkdtempSync(join(tmpdir(), 'reins-ca-'));
  const certify = (name: string, ...more: string[]) => {
    const common = `req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=${name}`.split(' ');
    execFileSync('openssl', [...common, '-keyout', `${name}.key`, '-out', `${name}.pem`, ...more], {
      cwd: folder,
      stdio: 'pipe',
    });
    return { key: readFileSync(join(folder, `${name}.key`)), cert: readFileSync(join(folder, `${name}.pem`)) };
  };
  certify('ca');
  const signed = certify(
    'server',
    '-CA',
    'ca.pem',
    '-CAkey',
    'ca.key',
    '-addext',
    `subjectAltName=DNS:${HOST},IP:127.0.0.1`,
  );
  const server = await listen(
    tls.createServer(signed, (client) =>
      forward(
        client.on('error', () => {}),
        port,
      ),
    ),
  );
  return {
    port: server.port,
    caFile: join(folder, 'ca.pem'),
    close() {
      server.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
