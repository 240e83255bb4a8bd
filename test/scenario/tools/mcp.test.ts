import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { RemoteServer } from '../../../src/node/mcp/oauth';
import { signIn } from '../../../src/node/mcp/sign-in';
import { transcriptOf } from '../../../src/protocol/transcript';
import { cacheBreaks } from '../../support/request-prefix';
import { scenario } from '../../support/scenario';
import { isAlive } from '../../support/scratch';
import { bash, call, contentOf, httpError } from '../../support/scripted-model';
import { serveOnLoopback } from '../../support/servers/loopback';
import { startOAuthServer } from '../../support/servers/oauth';

const EVERYTHING = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
/** So that a busy machine does not make a server miss the first request. */
const timeout = 25_000;

/** The server takes no address to listen on, and would take them all. */
const ON_LOOPBACK = `data:text/javascript,import { Server } from 'node:net'; const { listen } = Server.prototype;
Server.prototype.listen = function () { return listen.call(this, 0, '127.0.0.1', () => process.send(this.address().port)); };`;

async function everythingOver(transport: string, path: string) {
  const child = spawn(process.execPath, ['--import', ON_LOOPBACK, EVERYTHING, transport], {
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  onTestFinished(() => void child.kill());
  const [port] = await once(child, 'message');
  return { type: 'remote', url: `http://127.0.0.1:${port}${path}`, timeout };
}

const DESK = `
const fs = require('node:fs');
const tools = (process.env.TOOLS ?? 'shout,crash,hang,env').split(',').map((name) => ({ name, inputSchema: { type: 'object' } }));
console.log('a banner that is no JSON');
const child = require('node:child_process').spawn('sleep', ['600'], { stdio: 'ignore' });
fs.appendFileSync('pids', process.pid + ' ' + child.pid + ' ');
const text = (text) => ({ content: [{ type: 'text', text }] });
const calls = {
  shout: ({ words }) => text(words.toUpperCase()),
  env: () => text(JSON.stringify([process.env.OPENAI_API_KEY, process.env.OWN, process.env.LANG])),
  crash: () => (fs.writeSync(2, 'out of paper'), process.exit(3)),
};
const serve = () => require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined || params?.name === 'hang') return;
  const result = {
    initialize: () => ({ protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'desk', version: '1' } }),
    'tools/list': () => (params?.cursor ? { tools: tools.slice(1) } : { tools: tools.slice(0, 1), nextCursor: 'more' }),
    'tools/call': () => (calls[params.name] ?? (() => text(params.name)))(params.arguments),
  }[method]?.();
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'unknown' } }) }));
});
const waiting = setInterval(() => fs.existsSync('asleep') || (clearInterval(waiting), serve()), 10);`;

const desk = (more = {}) => ({ type: 'local', command: ['node', 'desk.cjs'], timeout, ...more });
const withServers = (mcp: object, { permission = {}, files = {}, env = {} } = {}) =>
  scenario({ files: { 'desk.cjs': DESK, ...files }, config: { mcp, permission }, env });
const mcpTools = (tools: string[] = []) => tools.filter((name) => name.includes('_') && name !== 'switch_agent');

test('a server’s token is hidden from the model, and the name of its vault is not', async () => {
  const environment = { DESK_TOKEN: 'token-0123456789', KEY_VAULT_NAME: 'production-east' };
  const s = await withServers({ desk: desk({ environment }) }, { files: { f: 'token-0123456789 production-east' } });
  const step = call('read', { filePath: 'f' });
  await s.run([step]);
  expect(s.model.resultOf(step)).toBe('1|[key hidden by Reins] production-east');
});

test.each([
  ['stdio', async () => ({ type: 'local', command: [process.execPath, EVERYTHING, 'stdio'], timeout })],
  ['streamable HTTP', () => everythingOver('streamableHttp', '/mcp')],
  ['the older SSE', () => everythingOver('sse', '/sse')],
])('the reference server works over %s, behind the gate', { timeout: 60_000 }, async (_, start) => {
  const permission = { 'all_*': 'allow', 'all_get-env': 'deny', all_echo: 'ask' };
  const { run, result, model, session } = await withServers({ all: await start() }, { permission });
  const steps = [
    call('all_get-sum', { a: 2, b: 40 }),
    call('all_get-tiny-image', {}),
    call('all_get-sum', { a: 'x' }),
    call('all_get-env', {}),
    call('all_echo', { message: 'hi' }),
  ];
  await run(steps, { autoApprove: false });
  const [sum, image] = steps.map(result);
  expect(steps.map((step) => result(step).status)).toEqual(['done', 'done', 'failed', 'denied', 'rejected']);
  expect(sum?.output).toContain('42');
  expect(image?.output).toMatch(/An image is attached|Left out: image\/png/);
  const offered = mcpTools(model.requests[0]?.tools);
  expect(offered).toEqual(offered.toSorted());
  expect(offered).not.toContain('all_get-env');
  expect(session.state.mcp).toEqual([{ name: 'all', state: 'ready', prompts: 4, tools: offered.length + 1 }]);
});

test('dead servers stop nothing, and each says why', async () => {
  const broken = await serveOnLoopback((_, response) => response.writeHead(500).end('down for repairs'));
  onTestFinished(broken.close);
  const { run, result, session } = await withServers({
    absent: { command: ['no-such-program'] },
    crashing: { command: ['sh', '-c', 'echo no licence >&2; exit 7'] },
    desk: desk(),
    http: { url: broken.url },
    mute: { command: ['sleep', '600'], timeout: 300 },
    off: desk({ enabled: false }),
  });
  const step = call('desk_shout', { words: 'quiet' });
  await run([step]);
  expect(result(step).output).toBe('QUIET');
  await expect
    .poll(() => session.state.mcp.map(({ state, reason }) => reason ?? state), { timeout })
    .toEqual([
      'no-such-program could not be run (ENOENT)',
      'It ended with exit code 7: no licence',
      'ready',
      expect.stringContaining('down for repairs'),
      'It did not answer within 0.3 s',
      'disabled',
    ]);
});

test('a slow server keeps the cache: its tools come in a note, pass the same rules, and are listed after a compaction', async () => {
  const s = await withServers(
    { desk: desk({ timeout: undefined }) },
    { files: { asleep: '' }, permission: { desk_crash: 'deny', desk_shout: 'allow', bash: 'allow' } },
  );
  const { model, session } = s;
  const late = (name: string, given: unknown) => call('use_late_tool', { name, arguments: given });
  const early = late('desk_shout', '{}');
  const strict = { autoApprove: false };
  await s.run([early], strict);
  expect([mcpTools(model.requests[0]?.tools), session.state.mcp[0]?.state]).toEqual([['use_late_tool'], 'connecting']);
  expect(s.result(early).output).toMatch(/There is no tool "desk_shout".*desk is still starting/);

  // In a later turn the model may know the tool from before a reload, so its call waits.
  const known = late('desk_shout', '{"words":"waited"}');
  const wake = s.session.subscribe((event) => {
    if (event.type === 'entry' && event.entry.type === 'reply') s.shell('rm -f asleep');
  });
  await s.run([known], strict).finally(wake);
  expect(s.result(known).output).toBe('WAITED');
  const steps = [
    late('desk_shout', '{"words":"as text"}'),
    late('desk_shout', { words: 'as an object' }),
    late('desk_crash', '{}'),
    late('desk_env', '{}'),
    late('desk_shout', '{words'),
  ];
  await s.run(steps, strict);
  expect(steps.map((step) => s.result(step).status)).toEqual(['done', 'done', 'denied', 'rejected', 'failed']);
  expect(steps.slice(0, 2).map(model.resultOf)).toEqual(['AS TEXT', 'AS AN OBJECT']);
  expect(cacheBreaks(model.requests)).toEqual([]);
  const { messages } = model.requests.at(-1).body;
  const notes = messages.map(contentOf).filter((text) => text.includes('<mcp_tools>'));
  expect(notes.map((text) => text.match(/desk_\w+/g))).toEqual([['desk_env', 'desk_hang', 'desk_shout']]);
  const sentBack = messages.flatMap((message) => message.tool_calls ?? []).map((each) => each.function.name);
  expect(new Set(sentBack)).toEqual(new Set(['use_late_tool']));
  expect(transcriptOf(session.entries)).toContainEqual(
    expect.objectContaining({ name: 'desk_shout', input: { words: 'as text' } }),
  );

  const direct = call('desk_shout', { words: 'direct' });
  const overflow = httpError(400, { message: 'prompt is too long' });
  await s.run([bash('seq 1500'), bash('seq 1501'), overflow, direct], strict);
  expect(mcpTools(model.requests.at(-2)?.tools)).toEqual(['desk_env', 'desk_hang', 'desk_shout']);
  expect([model.resultOf(direct), cacheBreaks(model.requests)]).toEqual(['DIRECT', [model.requests.length - 2]]);
});

test('a server that crashes is started again by the next call, and all its processes end with the session', async () => {
  const { run, result, text, session } = await withServers({ desk: desk() });
  const [crash, after] = [call('desk_crash', {}), call('desk_shout', { words: 'back' })];
  await run([crash, after]);
  expect(result(crash).output).toContain('exit code 3: out of paper');
  expect(result(after).output).toBe('BACK');
  const pids = text('pids').trim().split(' ').map(Number);
  expect(pids.map(isAlive)).toEqual([false, false, true, true]);
  await session.close();
  expect(pids.filter(isAlive)).toEqual([]);
});

test('Stop ends a call that hangs, and a server that leaves the config is ended', async () => {
  const { start, run, session, events, write, text } = await withServers(
    { desk: desk() },
    { permission: { '*': 'allow' } },
  );
  await start([call('desk_hang', {})]);
  await vi.waitUntil(() => events.some(({ type }) => type === 'judged'), { timeout });
  await session.send({ type: 'stop' });
  await session.idle();
  write({ 'reins.json': {} });
  await run([]);
  expect(session.state.mcp).toEqual([]);
  await vi.waitUntil(() => !text('pids').trim().split(' ').map(Number).some(isAlive), { timeout });
});

test('a server gets its own variables and the user’s, but no provider’s key', async () => {
  const { run, result } = await withServers(
    { desk: desk({ environment: { OWN: 1 } }) },
    { env: { OPENAI_API_KEY: 'provider-key' } },
  );
  const step = call('desk_env', {});
  await run([step]);
  expect(result(step).output).toBe('[null,"1","C.UTF-8"]');
});

test('tool names are made valid and distinct, and rules still go by the full name', async () => {
  const long = 'x'.repeat(70);
  const { run, model } = await withServers(
    { apply: desk({ environment: { TOOLS: `patch,a.b,a/b,${long}1,${long}2` } }) },
    { permission: { [`apply_${long}2`]: 'deny' } },
  );
  await run([]);
  expect(mcpTools(model.requests[0]?.tools).map((name) => name.replace(/_[\da-f]{6}$/, '_HASH'))).toEqual([
    'apply_a_b',
    'apply_a_b_HASH',
    'apply_patch_HASH',
    `apply_${'x'.repeat(51)}_HASH`,
  ]);
});

describe('OAuth', () => {
  async function guarded(oauth?: RemoteServer['oauth']) {
    const server = await startOAuthServer();
    onTestFinished(server.close);
    const entry: RemoteServer = { type: 'remote', enabled: true, url: server.url, timeout, oauth };
    const staged = await withServers({ g: entry });
    const open = async (page: URL, returnUrl: string) => {
      expect((await fetch(`${returnUrl}?code=stray&state=wrong`)).status).toBe(400);
      await fetch(page);
    };
    const signInAs = (as = entry) =>
      signIn(as, staged.session.services, { open, signal: new AbortController().signal });
    return { ...staged, server, entry, signInAs };
  }

  test('a person signs in once; tokens stay private, are refreshed, and are given up when revoked', async () => {
    const { run, session, signInAs, server, open, workspace, model } = await guarded();
    await run([]);
    expect(session.state.mcp).toMatchObject([{ state: 'needs-sign-in' }]);
    await signInAs();
    await session.services.mcp.restart('g');
    expect(session.state.mcp).toEqual([{ name: 'g', state: 'ready', tools: 1 }]);
    const folder = join(workspace.store, 'mcp-sign-ins');
    expect([folder, join(folder, readdirSync(folder).join())].map((path) => statSync(path).mode & 0o777)).toEqual([
      0o700, 0o600,
    ]);

    server.state.validToken = 'expired';
    const later = open();
    const [refreshed, revoked] = [call('g_whoami', {}), call('g_whoami', {})];
    await later.run([refreshed]);
    expect(later.result(refreshed).output).toContain('You sent');
    expect(server.state.grants).toEqual(['authorization_code for registered', 'refresh_token for registered']);
    expect(model.sent() + JSON.stringify(later.session.entries)).not.toContain('token-number');

    Object.assign(server.state, { validToken: 'revoked', refreshToken: 'revoked' });
    await later.run([revoked]);
    expect(later.result(revoked).output).toContain('sign in');
    expect(later.session.state.mcp).toMatchObject([{ state: 'needs-sign-in' }]);
  });

  test('a refused sign-in says so', async () => {
    const { signInAs, server } = await guarded();
    server.state.refuses = true;
    await expect(signInAs()).rejects.toThrow('refused (access_denied)');
  });

  test('a registered client’s secret needs its issuer', async () => {
    const client = { clientId: 'ours', clientSecret: 'our-secret' };
    const { signInAs, server, entry } = await guarded(client);
    await expect(signInAs()).rejects.toThrow('oauth.issuer');
    await signInAs({ ...entry, oauth: { ...client, issuer: server.issuer } });
    expect(server.state.grants).toEqual(['authorization_code for ours']);
  });

  test('with oauth off, a refusal is a plain failure', async () => {
    const { run, session } = await guarded(false);
    await run([]);
    expect(session.state.mcp).toMatchObject([{ state: 'failed', reason: expect.stringContaining('401') }]);
  });
});
