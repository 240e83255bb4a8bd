// Where MCP servers and providers disagree with the protocol's happy path, or with each other.
import { describe, expect, onTestFinished, test } from 'vitest';
import { scenario } from '../../support/scenario';
import { call, contentOf, httpError, type SeenRequest, say } from '../../support/scripted-model';
import { serveOnLoopback } from '../../support/servers/loopback';
import { mcpServerWith } from '../../support/servers/mcp';

const tool = (name: string, more = {}) => ({ name, inputSchema: { type: 'object' }, ...more });
const mcpTools = (request?: SeenRequest) => request?.tools.filter((name) => /^(desk|shelf|mcp)_/.test(name));

test('a server that exits on the version probe is started again without it', async () => {
  const s = await scenario(mcpServerWith({ exitsOnProbe: true }));
  await s.run([]);
  expect(s.session.state.mcp).toEqual([{ name: 'desk', state: 'ready', tools: 1 }]);
});

test('a redirect to another origin is not followed, and is named', async () => {
  const location = 'http://127.0.0.1:1/mcp';
  const server = await serveOnLoopback((_, response) => response.writeHead(307, { location }).end());
  onTestFinished(server.close);
  const s = await scenario({ config: { mcp: { desk: { url: server.url } } } });
  await s.run([]);
  expect(s.session.state.mcp[0]?.reason).toContain(`redirects to ${location}`);
});

test('null fields drop no tool, and a tool that can only run as a task is not offered', async () => {
  const tools = [
    tool('a', { description: null, title: null, annotations: null, outputSchema: null }),
    tool('b', { inputSchema: { type: 'object', properties: null, required: null } }),
    tool('c', { inputSchema: null }),
    tool('task', { execution: { taskSupport: 'required' } }),
    tool('', { name: null }),
  ];
  const s = await scenario(mcpServerWith({ tools }));
  await s.run([]);
  expect(mcpTools(s.model.requests[0])).toEqual(['desk_a', 'desk_b', 'desk_c']);
});

test('null fields lose neither the handshake nor a result', async () => {
  const s = await scenario(mcpServerWith({ instructions: null }));
  const step = call('desk_find', { result: { content: [{ type: 'text', text: 'found' }], _meta: null } });
  await s.run([step]);
  expect(s.result(step).output).toBe('found');
});

test.each(['application/json', 'text/event-stream'])('null fields lose nothing over HTTP, as %s', async (type) => {
  const results = {
    initialize: {
      protocolVersion: '2025-06-18',
      capabilities: { tools: {}, prompts: null },
      serverInfo: { name: 'desk', version: '1', title: null },
      instructions: null,
    },
    'tools/list': { tools: [tool('find')] },
    'tools/call': { content: [{ type: 'text', text: 'found' }], _meta: null },
  };
  const server = await serveOnLoopback(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method } = JSON.parse(Buffer.concat(await request.toArray()).toString());
    if (id === undefined) return response.writeHead(202).end();
    const result = results[method] ?? null;
    const message = JSON.stringify({
      jsonrpc: '2.0',
      id,
      result,
      error: result ? null : { code: -32601, message: 'unknown' },
    });
    response.writeHead(200, { 'content-type': type }).end(type.endsWith('json') ? message : `data: ${message}\r\n\r\n`);
  });
  onTestFinished(server.close);
  const s = await scenario({ config: { mcp: { desk: { url: server.url } } } });
  const step = call('desk_find', {});
  await s.run([step]);
  expect(s.result(step).output).toBe('found');
});

test('a name starts with a letter for the model, and rules go by the name as configured', async () => {
  const { files, config } = mcpServerWith({ tools: [tool('find'), tool('drop')] }, { name: '21st' });
  const s = await scenario({ files, config: { ...config, permission: { '21st_drop': 'deny' } } });
  await s.run([]);
  expect(mcpTools(s.model.requests[0])).toEqual(['mcp_21st_find']);
});

test.each([
  ['allow', true],
  ['deny', false],
])(
  "a server's instructions reach the model within a limit, unless its tools are denied: %s",
  async (action, isSent) => {
    const { files, config } = mcpServerWith({ instructions: `Find first.${' And then?'.repeat(1000)} THE END` });
    const s = await scenario({ files, config: { ...config, permission: { 'desk_*': action } } });
    await s.run([]);
    const system = contentOf(s.model.requests[0]?.body.messages[0]);
    expect([system.includes('Find first.'), system.includes('THE END')]).toEqual([isSent, false]);
  },
);

test('structured content reaches the model beside a text, unless that says the same', async () => {
  const s = await scenario(mcpServerWith());
  const steps = [
    ['Found 1.', { ids: [7] }],
    ['{ "ids": [7] }', { ids: [7] }],
    ['plain', { result: 'plain' }],
    ['plain', null],
  ].map(([text, structuredContent]) =>
    call('desk_find', {
      result: { content: [{ type: 'text', text, annotations: null }], structuredContent, isError: null },
    }),
  );
  await s.run(steps);
  expect(steps.map((step) => s.result(step).output)).toEqual([
    'Found 1.\n{"ids":[7]}',
    '{ "ids": [7] }',
    'plain',
    'plain',
  ]);
});

test('progress restarts the clock; a silent call is cancelled, and the model is told that it may take effect', async () => {
  const s = await scenario(mcpServerWith({}, { timeout: 3000 }));
  const [reporting, silent] = [call('desk_find', { ms: 4000, report: true }), call('desk_find', { ms: 60_000 })];
  await s.run([reporting, silent]);
  expect([s.result(reporting).output, s.result(silent).output]).toEqual([
    'done',
    expect.stringContaining('may still take effect'),
  ]);
  const received = () =>
    s
      .text('mcp.log')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  await expect.poll(() => received().at(-1).method).toBe('notifications/cancelled');
  expect(received().at(-1).params.requestId).toBe(received().at(-2).id);
});

describe('where the provider refuses the tools', () => {
  async function refusing(reason: (request: SeenRequest) => string | false) {
    const desk = mcpServerWith({ tools: ['a', 'b', 'c'].map((name) => tool(name)) });
    const shelf = mcpServerWith({ tools: [tool('x')] }, { name: 'shelf' });
    const otherwise = (request: SeenRequest) => {
      const message = reason(request);
      return message ? httpError(400, { message }) : say('Back.');
    };
    const config = { mcp: { ...desk.config.mcp, ...shelf.config.mcp } };
    const s = await scenario({ files: desk.files, config, server: { otherwise } });
    const report = await s.run([]);
    const notes = s.session.entries.flatMap((entry) => (entry.type === 'note' ? [entry.text] : []));
    return { ...s, report, notes, offered: mcpTools(s.model.requests.at(-1)) };
  }

  test.each<[string, (request: SeenRequest) => string | false, string[], string]>([
    [
      'by name',
      ({ tools }) => tools.includes('desk_b') && "Invalid schema for function 'desk_b': 'image' is not valid",
      ['desk_a', 'desk_c', 'shelf_x'],
      'desk_b of the MCP server "desk"',
    ],
    [
      'by position',
      ({ tools }) => tools.includes('desk_b') && `tools.${tools.indexOf('desk_b')}.custom.input_schema: is invalid`,
      ['desk_a', 'desk_c', 'shelf_x'],
      'desk_b of the MCP server "desk"',
    ],
    [
      'without naming one',
      ({ tools }) => tools.includes('shelf_x') && 'Request contains an invalid argument.',
      ['desk_a', 'desk_b', 'desk_c'],
      'shelf_x of the MCP server "shelf"',
    ],
    [
      'for their number',
      (request) => {
        const surplus = (mcpTools(request)?.length ?? 0) - 2;
        return surplus > 0 && `Cannot have more than ${request.tools.length - surplus} tools per request.`;
      },
      ['desk_a', 'shelf_x'],
      'desk_b, desk_c of the MCP server "desk"',
    ],
  ])('%s, the run goes on without the fewest and names their server', async (_, reason, kept, named) => {
    const { report, offered, notes, model, run } = await refusing(reason);
    expect([report.text, offered, notes]).toEqual(['Back.', kept, [expect.stringContaining(named)]]);
    const sent = model.requests.length;
    await run([]);
    expect(model.requests).toHaveLength(sent + 1);
  });

  test('altogether, the attempts end and the advice is another model', async () => {
    const { report, notes, model } = await refusing(() => 'tiny does not support tools');
    expect([report.failure?.message, notes]).toEqual([expect.stringMatching(/can call tools.*--model/), []]);
    expect(model.requests.length).toBeLessThan(7);
  });
});
