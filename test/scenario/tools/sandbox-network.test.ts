import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { freePort, loopbackServer, sandboxed, UNASKED } from '../../support/sandbox';
import { bash } from '../../support/scripted-model';
import { job } from '../../support/shell';

/** Unlike 127.0.0.1, commands reach this address through the proxy, as they do another machine. */
const ELSEWHERE = '127.0.0.2';

async function withServer(port: number, address = '127.0.0.1') {
  const s = await sandboxed();
  const program = `http.createServer((_, r) => r.end("JOB")).listen(${port}, "${address}", () => console.log("listening on port ${port}"))`;
  const ports = () => Object(s.session.state.shell.sandbox).ports;
  const started = await s.script(`node -e '${program}'`, { background: true });
  await expect.poll(ports, { timeout: 20_000 }).toHaveLength(1);
  return { ...s, ports, said: started + (await s.make(job('read', { wait: 0 }))).output };
}

const page = async (port: number) => (await fetch(`http://127.0.0.1:${port}/`)).text();

describe("a session's localhost", { tags: ['bubblewrap'] }, () => {
  test.each(['127.0.0.1', '0.0.0.0'])(
    "a job's server on %s answers commands and the browser until it ends",
    async (address) => {
      const port = await freePort();
      const s = await withServer(port, address);
      expect(s.said).toContain(`http://localhost:${port}`);
      expect(await s.script(`curl -sS localhost:${port}; curl -sS --noproxy '' localhost:${port}`)).toBe('JOBJOB');
      expect(await Promise.all(Array.from({ length: 20 }, () => page(port)))).toEqual(Array(20).fill('JOB'));
      expect(await (await sandboxed()).script(`curl -sS localhost:${port}`)).not.toContain('JOB');
      await s.make(job('stop'));
      await expect.poll(s.ports).toBeUndefined();
      await expect(page(port)).rejects.toThrow();
    },
  );

  test("a port that the user's server has stays theirs, and the job gets another", async () => {
    const { port } = await loopbackServer();
    const s = await withServer(port);
    expect([await page(port), await page(s.ports()[0])]).toEqual(['SERVED', 'JOB']);
    expect(s.said).toContain(`Port ${port} is not free outside the sandbox`);
    await expect.poll(() => s.session.state.jobs).toMatchObject([{ url: `http://localhost:${s.ports()[0]}` }]);
  });

  test("the user's own server is out of reach, and the result says so", async () => {
    const { seen, host, port } = await loopbackServer();
    const s = await sandboxed();
    for (const flags of ['-s', '-sS']) {
      const { output } = await s.make(bash(`curl ${flags} http://${host}/`), UNASKED);
      expect(output).toContain(`stopped a connection to localhost:${port}`);
    }
    expect(await s.script(`curl -sS --noproxy '' http://${host}/`)).toContain(`stopped a connection to ${host}`);
    expect(seen).toEqual([]);
  });

  test('a listed server answers in any protocol, until it is taken off the list', async () => {
    const server = createServer((client) => client.end('GREETING'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const { port } = server.address() as AddressInfo;
    const s = await sandboxed({ sandbox: { allowed_hosts: [`127.0.0.1:${port}`] } });
    expect(await s.script(`cat < /dev/tcp/127.0.0.1/${port}`)).toBe('GREETING');
    s.writeUserConfig({ ...s.model.config(), sandbox: { enabled: true } });
    expect(await s.script(`cat < /dev/tcp/127.0.0.1/${port}`)).not.toContain('GREETING');
  });
});

describe('hosts', { tags: ['bubblewrap'] }, () => {
  test('unattended, allowed_hosts are reached and any other is refused by name, whatever is allowed', async () => {
    const [allowed, other] = [await loopbackServer(ELSEWHERE), await loopbackServer(ELSEWHERE)];
    const s = await sandboxed({
      sandbox: { allowed_hosts: [allowed.host] },
      userConfig: { permission: 'allow' },
      config: { permission: { network: { [other.host]: 'allow' } } },
    });
    const requests = (host: string) => `curl -sS -d body http://${host}/a?b; curl -sS -p http://${host}/tunnel`;
    expect(await s.script(requests(allowed.host))).toBe('SERVEDSERVED');
    expect(allowed.seen).toEqual(['POST /a?b body', 'GET /tunnel']);
    const refused = await s.output(`${requests(other.host)}; curl -sS --noproxy '*' http://${other.host}/`);
    expect(refused).toContain(`The sandbox stopped a connection to ${other.host}`);
    expect(other.seen).toEqual([]);
  });

  test.each([{ sandbox: { allowed_hosts: ['*'] } }, { permission: { network: 'allow' } }])(
    'a wildcard does not cover this machine: %j',
    async (setting) => {
      const { seen, host } = await loopbackServer(ELSEWHERE);
      expect(await (await sandboxed(setting)).script(`curl -sS http://${host}/`)).toContain('leads to this machine');
      expect(seen).toEqual([]);
    },
  );

  test('a network deny holds against the list', async () => {
    const { seen, host } = await loopbackServer(ELSEWHERE);
    const s = await sandboxed({ sandbox: { allowed_hosts: [host] }, permission: { network: { [ELSEWHERE]: 'deny' } } });
    expect(await s.script(`curl -sS http://${host}/`)).toContain('a network rule denies');
    expect(seen).toEqual([]);
  });

  test('the person is asked while the connection waits: no, once, and for the session', async () => {
    const { seen, host } = await loopbackServer(ELSEWHERE);
    const s = await sandboxed();
    await s.session.send({ type: 'choose', choices: { autoAccept: 'all' } });
    const grants = [{ name: 'network', pattern: host }];
    const answers = [{ kind: 'reject' }, { kind: 'once' }, { kind: 'always', grants, scope: 'session' }] as const;
    const steps = [1, 2, 3, 4].map((n) => bash(`curl -sS ${host}/${n}; curl -sS -p ${host}/${n}`));
    await s.start(steps);
    for (const answer of answers) {
      const requests = await s.pending();
      expect(requests).toMatchObject([{ preview: { kind: 'connection', host }, proposals: grants }]);
      for (const request of requests) await s.answer(request, answer);
    }
    await s.session.idle();
    const [first, ...rest] = steps.map((step) => s.result(step).output);
    expect(first).toContain(`stopped a connection to ${host}`);
    expect(rest).toEqual(Array(3).fill('SERVEDSERVED'));
    expect(seen).not.toContain('GET /1');
  });

  test('a question is taken back when its command ends', async () => {
    const { host } = await loopbackServer(ELSEWHERE);
    const s = await sandboxed();
    const step = bash(`curl -sS ${host} & until [ -e go ]; do sleep 0.05; done`);
    await s.start([step]);
    await s.pending();
    s.write({ go: '' });
    await s.session.idle();
    expect(s.session.requests).toEqual([]);
    expect(s.result(step).output).toContain('was still waiting for approval');
  });

  test('a job can ask after its turn has ended', async () => {
    const { seen, host } = await loopbackServer(ELSEWHERE);
    const s = await sandboxed();
    await s.start([bash(`until [ -e go ]; do sleep 0.05; done; curl -sS ${host}`, { background: true })]);
    await s.session.idle();
    s.write({ go: '' });
    const grants = [{ name: 'network', pattern: host }];
    for (const request of await s.pending()) await s.answer(request, { kind: 'always', grants, scope: 'session' });
    await expect.poll(() => seen, { timeout: 20_000 }).toEqual(['GET /']);
  });

  test("connections go through the user's company proxy, whose password commands do not see", async () => {
    const { server, host, seen } = await loopbackServer();
    const asked: string[] = [];
    server.on('connect', ({ url, headers }, client) => {
      asked.push(`${url} ${atob(headers['proxy-authorization']?.slice(6) ?? '')}`);
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client.once('data', () => client.end('HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nTUNNEL'));
    });
    const env = { HTTP_PROXY: `http://me:p%40ss@${host}`, NO_PROXY: '127.0.0.1' };
    const s = await sandboxed({ env, sandbox: { allowed_hosts: ['packages.localhost'] } });
    const url = 'http://packages.localhost/a';
    expect(await s.script(`curl -sS --noproxy '' ${url}; curl -sS --noproxy '' -p ${url}; env | grep p%40ss; :`)).toBe(
      'SERVEDTUNNEL',
    );
    expect([seen, asked]).toEqual([[`GET ${url}`], ['packages.localhost:80 me:p@ss']]);
  });

  test("Node's fetch uses the proxy without a warning", async () => {
    const s = await sandboxed();
    expect(await s.script(`node -p 'process.env.NODE_USE_ENV_PROXY'`)).toBe('1');
  });

  test('package caches are writable only with the registries, and last for the session otherwise', async () => {
    const files = { '../home/.npm/old': '', '../home/.cargo/bin/cargo': '' };
    const script =
      'c=$(printenv npm_config_cache || echo ~/.npm); mkdir -p $c; touch $c/a && echo cached; touch ~/.cargo/{registry,bin}/a';
    const written = ['../home/.npm/a', '../home/.cargo/registry/a', '../home/.cargo/bin/a'];
    for (const [hosts, expected] of [
      [[], [false, false, false]],
      [['package-registries'], [true, true, false]],
    ]) {
      const s = await sandboxed({ files, sandbox: { allowed_hosts: hosts } });
      expect(await s.script(script)).toMatch(/^cached/);
      expect(written.map(s.exists)).toEqual(expected);
    }
  });
});
