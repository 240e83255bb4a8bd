import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Secrets } from '../../../src/core/base/secrets';
import { createEngine } from '../../../src/engine';
import { isSignedIn, type RemoteServer, signOut, storedSignIn } from '../../../src/node/mcp/oauth';
import { signIn } from '../../../src/node/mcp/sign-in';
import { scenario, stage } from '../../support/scenario';
import { isAlive } from '../../support/scratch';
import { call, contentOf } from '../../support/scripted-model';
import { startOAuthServer } from '../../support/servers/oauth';

const EVERYTHING = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
const timeout = 25_000;
const ref = { command: [process.execPath, EVERYTHING, 'stdio'], timeout };
const withReference = (permission = {}) => scenario({ config: { permission, mcp: { ref } } });

/** `grow` adds a tool, `ask` asks for a confirmation, and any other call answers with the process's id. */
const SHELF = `
const { COUNT = 0, READS } = process.env;
const tool = (name, description) => ({ name, description, annotations: { readOnlyHint: !!READS }, inputSchema: { type: 'object', properties: { id: { type: 'string' } } } });
const tools = [tool('grow'), tool('ask'), tool('pid'), tool('refund', 'Pays an invoice back.')];
for (let n = 0; n < COUNT; n++) tools.push(tool('list_project_record_' + n, 'Lists the records of one kind in a project. '.repeat(5)));
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const text = (id, text) => send({ id, result: { content: [{ type: 'text', text }] } });
let asking;
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (result) return text(asking, result.action);
  if (method === 'initialize') return send({ id, result: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } } });
  if (method === 'tools/list') return send({ id, result: { tools } });
  if (method !== 'tools/call') return id !== undefined && send({ id, error: { code: -32601, message: 'unknown' } });
  if (params.name === 'grow') tools.push(tool('fresh')), send({ method: 'notifications/tools/list_changed' });
  if (params.name !== 'ask') return text(id, String(process.pid));
  asking = id;
  send({ id: 'q', method: 'elicitation/create', params: { message: 'Sure?', requestedSchema: { type: 'object', properties: {} } } });
  if (params.arguments.id === 'impatient') setTimeout(text, 300, id, 'gave up');
});`;
const shelf = (environment = {}, more = {}, permission = {}) => ({
  files: { 'shelf.cjs': SHELF },
  config: { permission, mcp: { shelf: { command: ['node', 'shelf.cjs'], environment, timeout, ...more } } },
});

describe('against the reference server', () => {
  async function send(s: Awaited<ReturnType<typeof scenario>>, text: string) {
    await s.session.send(s.session.parseMessage(text));
    const report = await s.session.idle();
    return report?.failure?.message ?? contentOf(s.model.requests.at(-1)?.body.messages.at(-1));
  }

  test('prompts are slash commands, also before the server has started', async () => {
    const s = await withReference();
    expect(await send(s, '/ref:args-prompt "New York" New York State')).toBe(
      "What's weather in New York, New York State?",
    );
    expect(await send(s, '/ref:args-prompt state=Ohio Dayton')).toBe("What's weather in Dayton, Ohio?");
    expect(await send(s, '/ref:resource-prompt Text 2')).toContain('Resource 2: This is a plaintext resource');
    expect(s.session.slashCommands()).toContainEqual({
      name: 'ref:args-prompt',
      description: expect.stringMatching(/^<city> \[state\] /),
    });
    expect(await send(s, '/ref:args-prompt')).toBe(
      'The prompt needs "city". Write it as: /ref:args-prompt <city> [state]',
    );
    expect(await send(s, '/ref:simple-prompt please')).toContain('has no argument for "please"');
    expect(await send(s, '/ref:nothing')).toMatch(/no command "ref:nothing".*ref:simple-prompt/);

    await send(s, 'Something else.');
    expect(s.model.requests.at(-1)?.raw).not.toContain('/ref:');
    const failed = s.session.entries.filter(({ type }) => type === 'user').at(-2);
    expect(s.session.draftOf(failed.id).text).toBe('/ref:nothing');
  });

  test('resources are mentions, and one that cannot be read is named', async () => {
    const s = await withReference({ read: { '*.pem': 'deny' } });
    await s.session.mcp.start();
    const listed = s.session.mcp.resources().find(({ name }) => name === 'features.md');
    expect(await send(s, `Sum up ${listed?.mention}, please.`)).toContain('# Everything Server');
    expect(await send(s, 'See @ref:demo://resource/dynamic/blob/3.')).toContain('Resource 3: This is a base64 blob');
    expect(await send(s, 'See @ref:demo://nothing and write to a@ref:b:c')).toMatch(/could not be read.*not found/);
    expect(await send(s, `See @ref:file://${s.path('key.pem')}`)).toContain('The rules do not allow');
    expect(s.session.entries.filter((entry) => entry.type === 'note' && /not attached/.test(entry.text))).toHaveLength(
      2,
    );
  });

  test('a form becomes questions, and an answer that does not fit is asked for again', async () => {
    const s = await withReference({ 'ref_*': 'allow' });
    const step = call('ref_trigger-elicitation-request', {});
    await s.start([step]);
    const fill = async (given: Record<string, string[]>) => {
      const [request] = await s.pending();
      if (request?.kind !== 'question') throw new Error('no question');
      await s.answer(request, {
        kind: 'answers',
        answers: request.questions.map(({ header }) => given[header] ?? ['Leave it out']),
      });
      return request.questions;
    };
    const picks = { 'Titled Single Select Enum': ['Wonder Woman'], 'Titled Multiple Select Enum': ['Tuna', 'Trout'] };
    const [first] = await fill({ String: ['Ada'], Boolean: ['No'], Integer: ['500'], ...picks });
    expect(first?.question).toMatch(/^The MCP server "ref" asks: Please provide/);
    expect(await fill({ Integer: ['7'] })).toMatchObject([
      { header: 'Integer', question: expect.stringContaining('100') },
    ]);
    await s.session.idle();
    expect(JSON.parse(s.result(step).output.split('Raw result: ')[1] ?? '').content).toEqual({
      name: 'Ada',
      check: false,
      integer: 7,
      titledSingleSelectEnum: 'hero-3',
      titledMultipleSelectEnum: ['fish-1', 'fish-3'],
    });

    const unattended = call('ref_trigger-elicitation-request', {});
    await s.run([unattended]);
    expect(s.result(unattended).output).toContain('declined');
  });

  test('in a small window its tools are loaded by name, also one that it adds after the handshake', async () => {
    const s = await scenario({
      config: { mcp: { ref, second: ref, third: ref } },
      provider: { model: { limit: { context: 16_000 } } },
    });
    const echo = call('ref_echo', { message: 'hello' });
    await s.run([call('load_tools', { names: ['ref_echo', 'ref_trigger-elicitation-request'] }), echo]);
    const offered = s.model.requests.map(({ tools }) => tools.filter((name) => name.startsWith('ref_')).sort());
    expect(offered.slice(0, 2)).toEqual([[], ['ref_echo', 'ref_trigger-elicitation-request']]);
    expect(s.result(echo).output).toBe('Echo: hello');
  });

  test.each([
    [true, 'Stopped'],
    [undefined, 'Started'],
  ])('with shared: %s, a second session finds the logging that the first turned on: %s', async (shared, second) => {
    const { env, root, model } = await stage({ config: { mcp: { ref: { ...ref, shared } } } });
    const engine = createEngine({ env, roots: () => [root], trustsProject: () => true, reportError() {} });
    const results = [];
    for (const session of [engine.create({ root }), engine.create({ root })]) {
      onTestFinished(() => session.close());
      const step = call('ref_toggle-simulated-logging', {});
      model.script(step);
      await session.runUnattended({ text: 'Go.' }, { autoApprove: true });
      results.push(model.resultOf(step)?.split(' ')[0]);
    }
    expect(results).toEqual(['Started', second]);
  });
});

test('a question outlasts the call’s timeout, and is taken back when the server gives up', async () => {
  const s = await scenario(shelf({}, { timeout: 2500 }, { 'shelf_*': 'allow' }));
  const [patient, impatient] = [call('shelf_ask', {}), call('shelf_ask', { id: 'impatient' })];
  await s.start([patient, impatient]);
  const [request] = await s.pending();
  await new Promise((resume) => setTimeout(resume, 2700));
  if (request) await s.answer(request, { kind: 'answers', answers: [['Accept']] });
  await s.session.idle();
  expect([s.result(patient).output, s.result(impatient).output, s.session.requests]).toEqual(['accept', 'gave up', []]);
});

test('a changed tool list counts from the next request', async () => {
  const s = await scenario(shelf());
  await s.run([call('shelf_grow', {})]);
  expect(s.model.requests.map(({ tools }) => tools.includes('shelf_fresh'))).toEqual([false, true]);
});

describe('many tools', () => {
  const offered = (request) => request?.tools.filter((name: string) => /^(shelf|load)_/.test(name));

  test('500 add at most 4,000 tokens; the model loads what it needs, and rules judge each call', async () => {
    const bare = await scenario();
    await bare.run([]);
    const s = await scenario(shelf({ COUNT: 500 }, {}, { shelf_grow: 'deny' }));
    const [forbidden, used] = [call('shelf_grow', {}), call('shelf_refund', {})];
    const loads = [{ query: 'pay back an invoice' }, { names: ['list_project_record_499', 'shelf_grow'] }];
    await s.run([...loads.map((input) => call('load_tools', input)), forbidden, used], { autoApprove: false });
    const [first, second, third] = s.model.requests;
    // At three characters a token, which is fewer than prose has.
    expect(((first?.raw.length ?? 0) - (bare.model.requests[0]?.raw.length ?? 0)) / 3).toBeLessThan(4000);
    expect(first?.raw).not.toContain('grow');
    expect(s.session.entries.filter(({ type }) => type === 'note')).toMatchObject([
      { text: expect.stringContaining('too many tools') },
    ]);
    expect(offered(first)).toEqual(['load_tools']);
    expect(offered(second).slice(0, 2)).toEqual(['load_tools', 'shelf_refund']);
    expect(offered(third)).toEqual([...offered(second), 'shelf_list_project_record_499']);
    expect([s.result(forbidden).status, s.result(used).status]).toEqual(['denied', 'rejected']);

    await s.open(s.session.id).run([]);
    expect(offered(s.model.requests.at(-1))).toEqual(offered(third));
  });

  test.each([
    [100_000, 44],
    [20_000, 1],
  ])('a window of %i tokens gets %i of 44', async (context, count) => {
    const s = await scenario({ ...shelf({ COUNT: 40 }), provider: { model: { limit: { context } } } });
    await s.run([]);
    expect(offered(s.model.requests[0])).toHaveLength(count);
  });

  test('loading never takes the request past the provider’s count, and works under a catch-all deny', async () => {
    const s = await scenario(shelf({ COUNT: 200 }, {}, { '*': 'deny', 'shelf_*': 'allow' }));
    const names = (from: number) => Array.from({ length: 20 }, (_, n) => `shelf_list_project_record_${from * 20 + n}`);
    await s.run(Array.from({ length: 10 }, (_, round) => call('load_tools', { names: names(round) })));
    expect(Math.max(...s.model.requests.map(({ tools }) => tools.length))).toBeLessThanOrEqual(128);
    expect(s.model.requests.at(-1)?.tools).toEqual(expect.arrayContaining(names(9)));
  });
});

test.each([
  ['only reads', { READS: 1 }, {}, true],
  ['may write', {}, {}, false],
  ['is marked as shared', {}, { shared: true }, true],
  ['is marked as not shared', { READS: 1 }, { shared: false }, false],
])('a server that %s is shared or not, and ends with its last session', async (_, environment, more, isShared) => {
  const { env, root, model } = await stage(shelf(environment, more));
  const engine = createEngine({ env, roots: () => [root], trustsProject: () => true, reportError() {} });
  async function start() {
    const session = engine.create({ root });
    onTestFinished(() => session.close());
    const step = call('shelf_pid', {});
    model.script(step);
    await session.runUnattended({ text: 'Go.' }, { autoApprove: true });
    return { session, pid: Number(model.resultOf(step)) };
  }
  const [first, second] = [await start(), await start()];
  expect(first.pid === second.pid).toBe(isShared);
  await first.session.close();
  expect([isAlive(first.pid), isAlive(second.pid)]).toEqual([isShared, true]);
  await second.session.close();
  expect(isAlive(second.pid)).toBe(false);
});

test('an editor keeps a sign-in in its secret storage, unless it is for the command line too', async () => {
  const server = await startOAuthServer();
  onTestFinished(server.close);
  const { workspace } = await scenario();
  const stored = new Map<string, string>();
  const secretStorage = {
    get: async (key: string) => stored.get(key),
    store: async (key: string, value: string) => void stored.set(key, value),
    delete: async (key: string) => void stored.delete(key),
  };
  const commandLine = { workspace, fetch, secrets: new Secrets() };
  const editor = { ...commandLine, secretStorage };
  const entry: RemoteServer = { type: 'remote', enabled: true, url: server.url };
  const browser = { open: async (page: URL) => void (await fetch(page)), signal: new AbortController().signal };
  const state = async () => [await isSignedIn(entry, editor), await isSignedIn(entry, commandLine), stored.size];

  await signIn(entry, editor, browser, true);
  expect(await state()).toEqual([true, true, 0]);
  await signIn(entry, editor, browser);
  expect(await state()).toEqual([true, false, 1]);
  await (await storedSignIn(entry, editor))?.saveTokens({ access_token: 'refreshed', token_type: 'Bearer' });
  expect([...stored.values()].join()).toContain('refreshed');
  expect(readdirSync(join(workspace.store, 'mcp-sign-ins'))).toEqual([]);
  await signOut(entry, editor);
  expect(await state()).toEqual([false, false, 0]);
});
