import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import type { Setting } from './scenario';
import { bash } from './scripted-model';
import { shellScenario } from './shell';

export const UNASKED = { autoApprove: false };

/** Nothing is approved, so whatever runs was let through by the sandbox alone. */
export async function sandboxed({
  sandbox,
  permission,
  ...setting
}: Setting & { sandbox?: object; permission?: object } = {}) {
  const userConfig = { sandbox: { enabled: true, ...sandbox }, permission, ...setting.userConfig };
  const s = await shellScenario({ ...setting, userConfig });
  let scripts = 0;
  return {
    ...s,
    /** Runs the text as a script, where no rule can see it. */
    async script(text: string, more = {}) {
      const name = `../outside/script-${++scripts}`;
      s.write({ [name]: text });
      return (await s.make(bash(`bash ${s.path(name)}`, more), UNASKED)).output;
    },
  };
}

export async function loopbackServer(address = '127.0.0.1') {
  const seen: string[] = [];
  const server = createServer(async (request, response) => {
    seen.push(`${request.method} ${request.url} ${Buffer.concat(await request.toArray())}`.trim());
    response.end('SERVED');
  });
  await once(server.listen(0, address), 'listening');
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  return { seen, server, port, host: `${address}:${port}` };
}

/** A port that nothing listens on. */
export async function freePort() {
  const { server, port } = await loopbackServer();
  await once(server.close(), 'close');
  return port;
}
