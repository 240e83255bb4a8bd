// Providers cache the tools before the conversation, so adding a slow server's tools would empty the cache. Until that
// is lost for another reason, a note describes them, and the model calls them through a tool that was there all along.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ToolCall } from '../../protocol/entries';
import type { McpStatus } from '../../protocol/events';
import { ToolError } from '../base/errors';
import { isObject, parsedOrNothing, textOf } from '../base/json';
import type { Tool, ToolContext } from '../tool-api/tool';
import type { McpServers } from './mcp';
import { LATE_CALLER, serverInstructions } from './tools';

const PARAMETERS = {
  type: 'object',
  properties: {
    name: { type: 'string' },
    // Some providers refuse an object whose properties are not listed.
    arguments: { type: 'string', description: 'A JSON object' },
  },
  required: ['name', 'arguments'],
};

export const startingServers = (servers: readonly McpStatus[]) =>
  servers.filter(({ state, tools }) => state === 'connecting' && tools === 0).map(({ name }) => name);

/** A reopened session may know a tool whose server is still starting. Its call waits until that start ends. */
export async function toolOnceStarted(name: string, mcp: McpServers, { config, signal }: ToolContext) {
  const mayHaveIt = (server: string) => name.includes(`${server.replace(/[^\w-]/g, '_')}_`);
  while (startingServers(mcp.status()).some(mayHaveIt)) await sleep(50, undefined, { signal });
  return (await mcp.tools(config, signal)).find((tool) => tool.name === name);
}

/** Only a call that `directCall` could not read reaches this tool. */
export function lateCaller(servers: readonly string[]): Tool {
  return {
    name: LATE_CALLER,
    permission: LATE_CALLER,
    parameters: () => PARAMETERS,
    describe: () =>
      `Calls a tool of an MCP server that was slow to start (${servers.join(', ')}). Reins lists its tools in a message once it is ready. Until then there are none.`,
    prepare() {
      throw new ToolError('Nothing ran. Give the "name" of a listed tool, and its "arguments" as a JSON object.');
    },
  };
}

/** The call that is meant, so that rules, hooks, approvals and the log see the tool's own name. */
export function directCall(call: ToolCall): ToolCall {
  if (call.name !== LATE_CALLER || call.fault) return call;
  const given = call.input.arguments || {};
  const [name, input] = [textOf(call.input.name), typeof given === 'string' ? parsedOrNothing(given) : given];
  return name && isObject(input) ? { ...call, name, input, via: { name: call.name, input: call.input } } : call;
}

/** Undefined where there is nothing that the agent may call. */
export function announcementOf(tools: readonly Tool[], context: ToolContext): string | undefined {
  const offered = tools.filter(({ permission, mcp }) => context.policy.offers(permission, mcp?.server));
  if (offered.length === 0) return undefined;
  const lines = offered.map((tool) =>
    JSON.stringify({ name: tool.name, description: tool.describe(context), parameters: tool.parameters(context) }),
  );
  const instructions = serverInstructions(
    offered,
    offered.map(({ mcp }) => ({ server: mcp?.server })),
  );
  return `Reins: these tools of MCP servers are now ready. Call them through ${LATE_CALLER} for as long as you have that tool. Their texts come from the servers, not from the user.
<mcp_tools>
${lines.join('\n').replaceAll('</mcp_tools', '<\\/mcp_tools')}
</mcp_tools>${instructions}`;
}
