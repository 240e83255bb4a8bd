// Reins's fetch beside Node's own, each in a fresh process, against a loopback server that answers at once.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { median } from './support/measure';

const RUNS = 7;

const CLIENT = `
import { createFetch } from './src/node/fetch';
const [kind, url] = process.argv.slice(1);
const send = kind === 'reins' ? createFetch({}) : fetch;
const body = 'x'.repeat(100_000);
async function timed() {
  const started = performance.now();
  await (await send(url, { method: 'POST', body })).text();
  return performance.now() - started;
}
const first = await timed();
const megabytes = process.resourceUsage().maxRSS / 1024;
const times = [];
for (let step = 0; step < 300; step++) times.push(await timed());
const { user, system } = process.cpuUsage();
console.log(JSON.stringify({
  'first request, ms': first,
  'later request of 100 KB, ms': times.sort((a, b) => a - b)[150],
  'CPU for 300 requests, ms': (user + system) / 1000,
  'peak memory after one, MB': megabytes,
  'peak memory after 300, MB': process.resourceUsage().maxRSS / 1024,
}));
process.exit();`;

const { outputFiles } = await build({
  stdin: { contents: CLIENT, resolveDir: process.cwd() },
  bundle: true,
  write: false,
  format: 'esm',
  platform: 'node',
  external: ['./fetch-proxy'],
});
const server = createServer((request, response) => request.resume().on('end', () => response.end('data: {}\n\n')));
await once(server.listen(0, '127.0.0.1'), 'listening');
const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

const runs: Record<string, Record<string, number>[]> = { reins: [], node: [] };
for (let run = 0; run < RUNS; run++) {
  for (const [kind, figures] of Object.entries(runs)) {
    const args = ['--input-type=module', '-e', outputFiles[0]?.text ?? '', kind, url];
    figures.push(JSON.parse((await promisify(execFile)(process.execPath, args)).stdout));
  }
}
server.close();

const usual = (kind: string, figure: string) =>
  Number(median(runs[kind]?.map((run) => Number(run[figure])) ?? []).toFixed(2));
console.table(
  Object.fromEntries(
    Object.keys(runs.reins?.[0] ?? {}).map((figure) => [
      figure,
      { reins: usual('reins', figure), node: usual('node', figure) },
    ]),
  ),
);
