import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { CLI, CLI_ARGS } from '../support/cli';
import { NODE_COMPILE_CACHE } from '../support/node';
import { type Setting, stage } from '../support/scenario';
import { isAlive } from '../support/scratch';
import { bash, call, httpError, type ScriptStep, say } from '../support/scripted-model';

const files = { 'a.txt': 'one\ntwo\n' };
const read = () => call('read', { filePath: 'a.txt' });
const edit = (oldString = 'two', newString = 'three') => call('edit', { filePath: 'a.txt', oldString, newString });
const SLEEPS = 'echo $$ > pid; exec sleep 600';
const pidIn = (s) => vi.waitUntil(() => s.exists('pid') && Number(s.text('pid')), { timeout: 60_000 });

describe('with the client acpx', () => {
  async function acpx(script: ScriptStep[], flag: string) {
    const s = await stage({ files });
    s.model.script(...script);
    const args = [
      '--agent',
      `${process.execPath} ${CLI} acp`,
      '--cwd',
      s.root,
      flag,
      '--format',
      'json',
      'exec',
      'Do it.',
    ];
    const child = spawn(process.execPath, [resolve('node_modules/.bin/acpx'), ...args], {
      env: s.env,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    onTestFinished(() => void child.kill());
    const ended = Promise.all([child.stdout.toArray(), once(child, 'exit')]);
    return { ...s, child, ended: ended.then(([chunks, [exit]]) => ({ traffic: chunks.join(''), exit })) };
  }

  test('does a task', async () => {
    const s = await acpx([read(), edit(), bash('cp a.txt b.txt'), say('All done.')], '--approve-all');
    const { traffic, exit } = await s.ended;
    expect([exit, s.text('b.txt')]).toEqual([0, 'one\nthree\n']);
    for (const part of ['"type":"diff"', 'All done.', '"stopReason":"end_turn"']) expect(traffic).toContain(part);
  });

  test('refuses one', async () => {
    const step = edit();
    const s = await acpx([read(), step], '--deny-all');
    expect([(await s.ended).exit, s.text('a.txt')]).toEqual([5, files['a.txt']]);
    expect(s.model.resultOf(step)).toContain('rejected');
  });

  test('cancels one', async () => {
    const s = await acpx([bash(SLEEPS)], '--approve-all');
    const pid = await pidIn(s);
    s.child.kill('SIGINT');
    expect((await s.ended).traffic).toContain('"stopReason":"cancelled"');
    expect(isAlive(pid)).toBe(false);
  });
});

/** An editor that picks the option `state.pick` and has the unsaved texts in `buffers`. */
async function connect(s: Awaited<ReturnType<typeof stage>>) {
  const child = spawn(process.execPath, [...CLI_ARGS, 'acp'], {
    cwd: s.outside,
    env: { ...s.env, NODE_COMPILE_CACHE },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const hangUp = () => {
    child.stdin.end();
    return exited;
  };
  onTestFinished(async () => void (await hangUp()));
  const updates: acp.SessionUpdate[] = [];
  const asked: acp.RequestPermissionRequest[] = [];
  const [buffers, state] = [new Map<string, string>(), { pick: 'once' }];
  const { agent } = acp
    .client({ name: 'desk' })
    .onNotification('session/update', ({ params }) => void updates.push(params.update))
    .onRequest('session/request_permission', ({ params }) => {
      asked.push(params);
      return state.pick ? { outcome: { outcome: 'selected', optionId: state.pick } } : new Promise(() => {});
    })
    .onRequest('fs/read_text_file', ({ params: { path } }) => ({ content: buffers.get(path) ?? s.text(path) }))
    .onRequest('fs/write_text_file', ({ params }) => void buffers.set(params.path, params.content))
    .onRequest('elicitation/create', () => ({ action: 'accept', content: { choice0: 'Blue' } }))
    .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>));
  await agent.request('initialize', {
    protocolVersion: 1,
    clientInfo: { name: 'desk', version: '1' },
    clientCapabilities: { fs: { readTextFile: true, writeTextFile: true }, elicitation: { form: {} } },
  });
  const ofKind = (kind: string) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  return { agent, updates, ofKind, asked, buffers, state, hangUp };
}

async function editor(setting: Setting = {}, mcpServers: acp.McpServer[] = []) {
  const s = await stage({ files, ...setting });
  const client = await connect(s);
  const opened = await client.agent.request('session/new', { cwd: s.root, mcpServers });
  const { sessionId } = opened;
  async function prompt(script: ScriptStep[], blocks: acp.ContentBlock[] = [{ type: 'text', text: 'Do it.' }]) {
    s.model.script(...script);
    return (await client.agent.request('session/prompt', { sessionId, prompt: blocks })).stopReason;
  }
  return { ...s, ...client, staged: s, opened, sessionId, prompt };
}

test('a turn streams reasoning, text, todos and diffs, and another process replays it', async () => {
  const e = await editor();
  const todos = call('todowrite', { todos: [{ content: 'Edit', status: 'in_progress' }] });
  expect(await e.prompt([todos, read(), edit(), say(['All ', 'done.'], { reasoning: 'Hm.' })])).toBe('end_turn');
  const diff = { type: 'diff', path: e.path('a.txt'), oldText: 'one\ntwo\n', newText: 'one\nthree\n' };
  const check = ({ ofKind }: Pick<typeof e, 'ofKind'>, texts: string[]) => {
    expect(ofKind('agent_message_chunk')).toMatchObject(texts.map((text) => ({ content: { text } })));
    expect(ofKind('agent_thought_chunk')).toMatchObject([{ content: { text: 'Hm.' } }]);
    expect(ofKind('plan')).toMatchObject([{ entries: [{ content: 'Edit', status: 'in_progress' }] }]);
    expect(ofKind('tool_call')).toMatchObject([{ kind: 'think' }, { kind: 'read' }, { title: 'Edit a.txt' }]);
    expect(ofKind('tool_call_update').at(-1)).toMatchObject({ status: 'completed', content: [diff] });
  };
  check(e, ['All ', 'done.']);
  expect(e.asked[0]?.toolCall.content?.[0]).toEqual(diff);
  expect(e.ofKind('usage_update').at(-1)).toMatchObject({ size: 1_000_000, cost: { currency: 'USD' } });

  const later = await connect(e.staged);
  const { sessionId } = e;
  expect((await later.agent.request('session/list', { cwd: e.root })).sessions).toMatchObject([
    { sessionId, title: 'Do it.' },
  ]);
  await expect(later.agent.request('session/load', { sessionId, cwd: e.outside, mcpServers: [] })).rejects.toThrow(
    'belongs to',
  );
  await later.agent.request('session/load', { sessionId, cwd: e.root, mcpServers: [] });
  expect(later.updates[0]).toMatchObject({ sessionUpdate: 'user_message_chunk', content: { text: 'Do it.' } });
  check(later, ['All done.']);
});

test('"Always" spares the next approval, a deny holds, and a project cannot say that a person is there', async () => {
  const e = await editor({ config: { permission: { bash: { 'rm *': 'deny' } }, acp: { attended_clients: ['desk'] } } });
  e.state.pick = 'always';
  const protectedFile = call('write', { filePath: '.reins/reins.json', content: '{}' });
  await e.prompt([read(), edit(), edit('one', 'zero'), bash('rm a.txt'), protectedFile]);
  expect([e.text('a.txt'), e.exists('.reins'), e.asked.length]).toEqual(['zero\nthree\n', false, 1]);
  expect(e.asked[0]?.options[1]?.name).toMatch(/^Always allow edit .* in this session$/);
  expect(e.model.resultOf(protectedFile)).toContain('nobody is here');
  expect(JSON.stringify(e.updates)).toMatch(/counts only in your own config.*attended_clients/);
  expect(await e.prompt(Array.from({ length: 9 }, read))).toBe('max_turn_requests');
});

test("the user's own config lets a client answer what needs a person", async () => {
  const e = await editor({ userConfig: { acp: { attended_clients: ['Desk'] } } });
  const write = (filePath: string) => call('write', { filePath, content: '{}' });
  await e.prompt([write('.vscode/tasks.json')]);
  e.state.pick = 'an option that was not offered';
  await e.prompt([write('b.txt')]);
  expect([e.exists('.vscode/tasks.json'), e.exists('b.txt')]).toEqual([true, false]);
});

test('agents are modes, and models, commands, images, files and questions all pass', async () => {
  const e = await editor({
    files: { ...files, '.env': 'SECRET=1' },
    config: { command: { greet: { template: 'Greet $1' } }, permission: { read: { '.env': 'deny' } } },
  });
  const { sessionId, agent } = e;
  expect(e.opened.modes?.availableModes.map(({ id }) => id)).toEqual(['code', 'plan', 'debug', 'orchestrator']);
  await agent.request('session/set_mode', { sessionId, modeId: 'plan' });
  const { configOptions } = await agent.request('session/set_config_option', {
    sessionId,
    configId: 'model',
    value: 'scripted/other',
  });
  expect(configOptions.map(({ currentValue }) => currentValue)).toEqual(['plan', 'scripted/other', 'default']);
  await expect(agent.request('session/set_mode', { sessionId, modeId: 'nobody' })).rejects.toThrow('nobody');
  const question = call('question', {
    questions: [{ question: 'Which?', header: 'Colour', options: [{ label: 'Blue' }] }],
  });
  await e.prompt(
    [question],
    [
      { type: 'text', text: '/greet Ada' },
      { type: 'image', mimeType: 'image/png', data: 'iVBORw0KGgo=' },
      { type: 'resource_link', name: 'a.txt', uri: `file://${e.path('a.txt')}#L2:2` },
      { type: 'resource', resource: { uri: `file://${e.path('.env')}`, text: 'SECRET=1' } },
    ],
  );
  const [first] = e.model.requests;
  expect([first?.body.model, first?.tools.includes('edit')]).toEqual(['other', false]);
  for (const part of ['Greet Ada', 'data:image/png;base64,iVBORw0KGgo=', '2|two']) expect(first?.raw).toContain(part);
  expect(e.model.sent()).not.toContain('SECRET');
  expect(e.model.resultOf(question)).toContain('Answer: Blue');
  expect(JSON.stringify(e.ofKind('available_commands_update'))).toContain('"greet"');
  await expect(e.prompt([httpError(401, { message: 'No' })])).rejects.toThrow('refused the API key');
});

test('unsaved text is read and edited in the client, and a buffer that has not reloaded yet is not taken for it', async () => {
  const e = await editor();
  const path = e.path('a.txt');
  e.buffers.set(path, files['a.txt']);
  await e.prompt([read(), edit(), edit('one', 'zero')]);
  expect(e.text('a.txt')).toBe('zero\nthree\n');
  e.buffers.set(path, 'zero\nthree\ntyped\n');
  const reading = read();
  await e.prompt([reading, edit('three', 'four')]);
  expect(e.model.resultOf(reading)).toContain('3|typed');
  expect([e.buffers.get(path), e.text('a.txt')]).toEqual(['zero\nfour\ntyped\n', 'zero\nthree\n']);

  e.write({ 'a.txt': e.buffers.get(path) });
  await e.hangUp();
  execFileSync(process.execPath, [CLI, 'undo'], { cwd: e.root, env: e.env });
  expect(e.text('a.txt')).toBe('zero\nthree\ntyped\n');
});

test("the client's MCP servers work under the rules", async () => {
  const args = [resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js'), 'stdio'];
  const e = await editor({ config: { permission: { 'ref_get-env': 'deny' } } }, [
    { name: 'ref', command: process.execPath, args, env: [] },
  ]);
  await e.prompt([]);
  await vi.waitUntil(() => JSON.stringify(e.updates).includes('ref:simple-prompt'), { timeout: 60_000 });
  const [echo, denied] = [call('ref_echo', { message: 'hello' }), call('ref_get-env', {})];
  await e.prompt([echo, denied]);
  expect([echo, denied].map(e.model.resultOf)).toEqual(['Echo: hello', expect.stringContaining('Denied')]);
});

test('cancelling ends a turn that waits for an approval, and hanging up ends a running command', async () => {
  const e = await editor();
  e.state.pick = '';
  const waiting = e.prompt([bash('touch b.txt')]);
  await vi.waitUntil(() => e.asked.length > 0, { timeout: 60_000 });
  await e.agent.notify('session/cancel', { sessionId: e.sessionId });
  expect([await waiting, e.exists('b.txt')]).toEqual(['cancelled', false]);
  e.state.pick = 'once';
  e.prompt([bash(SLEEPS)]).catch(() => {});
  const pid = await pidIn(e);
  expect([await e.hangUp(), isAlive(pid)]).toEqual([[0, null], false]);
});

test('a refused resume leaves the session open, and closing it cancels the turn', async () => {
  const e = await editor();
  const { sessionId } = e;
  await expect(e.agent.request('session/resume', { sessionId, cwd: e.outside })).rejects.toThrow('belongs to');
  const running = e.prompt([bash(SLEEPS)]);
  await pidIn(e);
  await e.agent.request('session/close', { sessionId });
  expect(await running).toBe('cancelled');
});
