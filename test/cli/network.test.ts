import { expect, onTestFinished, test } from 'vitest';
import { commandLine } from '../support/cli';
import { say } from '../support/scripted-model';
import { HOST, startProxy, startTls } from '../support/servers/network';

async function behindTls(host: string) {
  const { model, writeUserConfig, run } = await commandLine();
  const tls = await startTls(Number(new URL(model.baseURL).port));
  const proxy = await startProxy(tls.port);
  onTestFinished(tls.close);
  onTestFinished(proxy.close);
  writeUserConfig(model.config({ options: { baseURL: `https://${host}:${tls.port}/v1` } }));
  return { tls, proxy, ask: (env: Record<string, string>) => run([say('Through.')], [], { env }) };
}

test("a company's proxy and certificate work, and an untrusted certificate says what to do", async () => {
  const { tls, proxy, ask } = await behindTls(HOST);
  const trusted = await ask({ HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: tls.caFile });
  expect([trusted.stdout.trim(), proxy.seen]).toEqual(['Through.', [{ target: `${HOST}:${tls.port}` }]]);
  const untrusted = await ask({ HTTPS_PROXY: proxy.url });
  expect(untrusted).toMatchObject({ exit: 1, stderr: expect.stringContaining('NODE_EXTRA_CA_CERTS') });
});

test('NO_PROXY goes round the proxy', async () => {
  const { tls, proxy, ask } = await behindTls('127.0.0.1');
  const env = { https_proxy: proxy.url, NODE_EXTRA_CA_CERTS: tls.caFile };
  expect([(await ask({ ...env, NO_PROXY: 'other,127.0.0.1' })).exit, proxy.seen.length]).toEqual([0, 0]);
  expect([(await ask(env)).exit, proxy.seen.length]).toEqual([0, 1]);
});
