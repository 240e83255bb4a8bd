import { rmSync } from 'node:fs';
import type { Session } from '../../../src/engine';

/** Waits while a file `asleep` exists. Logs what it receives to mcp.log. A call answers with its `result` after `ms`, with progress if it has `report`. */
const SOURCE = `
const fs = require('node:fs');
const { tools, instructions, exitsOnProbe } = JSON.parse(process.argv[2]);
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
while (fs.existsSync('asleep')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  fs.appendFileSync('mcp.log', line + '\\n');
  const { id, method, params } = JSON.parse(line);
  if (method === 'server/discover' && exitsOnProbe) process.exit(1);
  const serverInfo = { name: 'desk', version: '1' };
  if (method === 'initialize') send({ id, result: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo, instructions } });
  else if (method === 'tools/list') send({ id, result: { tools, nextCursor: null } });
  else if (method === 'tools/call') {
    const { result = { content: [{ type: 'text', text: 'done' }] }, ms = 0, report } = params.arguments;
    const progress = { method: 'notifications/progress', params: { ...params._meta, progress: 1 } };
    const reporting = report && setInterval(send, 100, progress);
    setTimeout(() => (clearInterval(reporting), send({ id, result })), ms);
  } else if (id !== undefined) send({ id, error: { code: -32601, message: 'unknown' } });
});`;

interface Description {
  tools?: object[];
  instructions?: string;
  exitsOnProbe?: boolean;
}

/** Lets a server named desk start, which has slept through the wait for it. */
export async function wakeServer(session: Session, path: (name: string) => string): Promise<void> {
  rmSync(path('asleep'));
  await session.mcp.restart('desk');
}

/** The files and project config for a scripted MCP server over stdio. */
export function mcpServerWith(description: Description = {}, { name = 'desk', timeout = 25_000 } = {}) {
  const whole = { tools: [{ name: 'find', inputSchema: { type: 'object' } }], ...description };
  const command = ['node', 'mcp-server.cjs', JSON.stringify(whole)];
  return { files: { 'mcp-server.cjs': SOURCE }, config: { mcp: { [name]: { command, timeout } } } };
}

/** One that the first request waits for in vain, for the usual 5 s. */
export function slowMcpServer(description?: Description) {
  const { files, config } = mcpServerWith(description);
  return { files: { ...files, asleep: '' }, config: { mcp: { desk: { command: config.mcp.desk?.command } } } };
}
