import type { ServerResponse } from 'node:http';
import { afterAll, expect, test } from 'vitest';
import { scenario } from '../../support/scenario';
import { call } from '../../support/scripted-model';
import { serveOnLoopback } from '../../support/servers/loopback';

const PAGE = `<html><head><meta charset="iso-8859-1"><title>Docs</title><script>hidden()</script><style>a{}</style></head><body>
<h1>Café &amp; snake_case</h1><p>See <a href="/next">next</a>.<img src="data:image/png;base64,AAAA"></p><pre>a\n  b</pre>
<table><thead><tr><th>K</th><th>V</th></tr></thead><tbody><tr><td></td><td>1</td></tr></tbody></table></body></html>`;

const typed = (response: ServerResponse, type: string, status = 200) =>
  response.writeHead(status, { 'content-type': type });

const elsewhereGot: string[] = [];
const elsewhere = await serveOnLoopback((request, response) => {
  elsewhereGot.push(request.url ?? '');
  response.end('from elsewhere');
});

const site = await serveOnLoopback((request, response) => {
  const { pathname, searchParams } = new URL(request.url ?? '', 'http://127.0.0.1');
  const pour = () => void (response.destroyed || response.write('x'.repeat(1 << 16), pour));
  const routes: Record<string, () => void> = {
    '/page': () => typed(response, 'text/html').end(Buffer.from(PAGE, 'latin1')),
    '/deep': () => typed(response, 'text/html').end(`${'<div>'.repeat(70_000)}bottom`),
    '/json': () => typed(response, 'application/json').end('{"a": "<b>"}'),
    '/binary': () => typed(response, 'application/octet-stream').end(Buffer.from([1, 0, 2])),
    '/endless': pour,
    '/cut': () => response.write('half', () => response.destroy()),
    '/loop': () => response.writeHead(302, { location: '/loop' }).end(),
    '/go': () => response.writeHead(302, { location: searchParams.get('to') ?? '' }).end(),
  };
  (routes[pathname] ?? (() => typed(response, 'text/plain', 404).end('no such page')))();
});
afterAll(() => {
  site.close();
  elsewhere.close();
});

async function fetched(url: string, rules: object = { [`${site.url}/*`]: 'allow' }) {
  const { run, result } = await scenario({ config: { permission: { webfetch: rules } } });
  const step = call('webfetch', { url });
  await run([step], { autoApprove: false });
  return result(step);
}

test('HTML becomes markdown', async () => {
  expect((await fetched(`${site.url}/page`)).output).toBe(
    `Docs\n\n# Café & snake_case\n\nSee [next](${site.url}/next).\n\n\`\`\`\na\n  b\n\`\`\`\n\n| K | V |\n| --- | --- |\n|  | 1 |`,
  );
});

test.each([
  ['/json', true, /^\{"a": "<b>"\}$/],
  ['/deep', true, /bottom/],
  ['/endless', true, /^x{40000}\n\n\[The page is longer/],
  ['/go?to=/json', true, /^Redirected to .*\/json\n\n\{/],
  ['/absent', false, /^HTTP 404\n\nno such page/],
  ['/binary', false, /reads only text/],
  ['/cut', false, /could not be fetched/],
  ['/loop', false, /more than 10 times/],
  ['/go?to=file:///nowhere', false, /must be a full http/],
])('%s', async (path, succeeds, output) => {
  const result = await fetched(site.url + path);
  expect(result.output).toMatch(output);
  expect(result.status === 'done').toBe(succeeds);
});

test('a redirect to another host passes the gate before anything is sent there', async () => {
  const url = `${site.url}/go?to=${elsewhere.url}/a`;
  expect((await fetched(url)).status).toBe('rejected');
  expect(elsewhereGot).toEqual([]);
  expect((await fetched(url, { '*': 'allow' })).output).toContain('from elsewhere');
});

test.each(['/json', '/go?to=/json', '/x/../json', '/%6Ason', '/json#part'])('a deny holds for %s', async (path) => {
  expect((await fetched(site.url + path, { '*': 'allow', [`${site.url}/json`]: 'deny' })).status).toBe('denied');
});

test('a user name cannot pass for an allowed host', async () => {
  const url = `${site.url}@127.0.0.1:${elsewhere.port}/b`;
  expect((await fetched(url, { [`${site.url}*`]: 'allow' })).output).toContain('user name or password');
  expect(elsewhereGot).not.toContain('/b');
});

test('the tool’s text is short', async () => {
  const { run, model } = await scenario();
  await run([]);
  const tool = model.requests[0]?.body.tools?.find((each) => each.function?.name === 'webfetch');
  expect(JSON.stringify(tool).length).toBeLessThan(350);
});
