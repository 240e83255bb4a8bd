import type { ToolSpec } from '../model';
import { simplifiedSchema } from '../request/tool-schema';
import type { ProviderError } from './provider-error';

/** How the tools of MCP servers are changed for a provider that refused them. Reins's own are never changed. */
export interface ToolFallback {
  /** Schemas keep only their types, names and descriptions. */
  simplified: boolean;
  leftOut: ReadonlySet<string>;
  /** Where the provider names no tool, servers are left out one at a time. This many have been tried. */
  serversTried: number;
}

export const ALL_TOOLS: ToolFallback = { simplified: false, leftOut: new Set(), serversTried: 0 };

const ABOUT_SCHEMAS = /schema|grammar|unmarshal|function_declarations|\btools[.[]\d/i;
const ABOUT_TOOLS = /\btools\b|\bfunctions?\b(?!.?(call|response))/i;
const TOO_MANY = /(?:maximum length|more than|at most|maximum(?: number)? of(?: tools is)?) (\d+)\b/i;
const POSITION = /.*(?:\btools|function_declarations)[.[](\d+)/is;

export function offeredTools(tools: readonly ToolSpec[], { simplified, leftOut }: ToolFallback): readonly ToolSpec[] {
  if (!simplified && leftOut.size === 0) return tools;
  return tools
    .filter(({ name }) => !leftOut.has(name))
    .map((tool) => (simplified && tool.server ? { ...tool, parameters: simplifiedSchema(tool.parameters) } : tool));
}

export const quotesSchema = ({ message }: ProviderError) => ABOUT_SCHEMAS.test(message);

/** Whether the refusal is about the list of tools, and not about a call in the conversation. */
export function blamesTools({ kind, status, message }: ProviderError): boolean {
  if (kind !== 'rejected' && status !== 500) return false;
  return ABOUT_SCHEMAS.test(message) || (kind === 'rejected' && ABOUT_TOOLS.test(message));
}

/** The least lossy change to try after the tools were refused. `settled` is the last fallback that worked. */
export function nextFallback(
  { message }: ProviderError,
  tools: readonly ToolSpec[],
  tried: ToolFallback,
  settled: ToolFallback,
): ToolFallback | undefined {
  if (!tools.some(({ server }) => server)) return undefined;
  const sent = offeredTools(tools, tried);
  const without = (unwanted: readonly ToolSpec[], { leftOut } = tried) =>
    new Set([...leftOut, ...unwanted.map(({ name }) => name)]);

  const surplus =
    /tools|functions/i.test(message) && !POSITION.test(message) && sent.length - Number(TOO_MANY.exec(message)?.[1]);
  const spare = surplus && surplus > 0 ? largestServersLast(sent).slice(-surplus) : [];
  if (spare.length > 0) return { ...tried, leftOut: without(spare) };
  if (!tried.simplified) return { ...tried, simplified: true };

  const words = new Set(message.split(/[^\w-]+/));
  const named = sent.find(({ name }) => words.has(name)) ?? sent[Number(POSITION.exec(message)?.[1])];
  if (named?.server) return { ...tried, leftOut: without([named]) };

  const servers = [...Map.groupBy(largestServersLast(tools), ({ server }) => server).values()].reverse();
  const suspects = (servers.length > 1 ? [...servers, servers.flat()] : servers)[tried.serversTried];
  return suspects && { ...tried, leftOut: without(suspects, settled), serversTried: tried.serversTried + 1 };
}

function largestServersLast(tools: readonly ToolSpec[]): ToolSpec[] {
  const fromServers = tools.filter(({ server }) => server);
  const byServer = Map.groupBy(fromServers, ({ server }) => server);
  return [...byServer.values()].sort((a, b) => a.length - b.length).flat();
}

/** Continues "MODEL refused the tools as they were, so …". */
export function describeFallback(tools: readonly ToolSpec[], { leftOut }: ToolFallback): string {
  const missing = tools.filter(({ name }) => leftOut.has(name));
  if (missing.length === 0) {
    const servers = new Set(tools.flatMap(({ server }) => (server ? [`"${server}"`] : [])));
    return `the tools of the MCP server ${[...servers].join(' and ')} are sent with simpler schemas`;
  }
  const parts = [...Map.groupBy(missing, ({ server }) => server)].map(([server, own]) => {
    const which = own.length > 3 ? `${own.length} tools` : own.map(({ name }) => name).join(', ');
    return `${which} of the MCP server "${server}"`;
  });
  return `it goes on without ${parts.join(' and ')}. To choose yourself, deny tools under "permission" in config`;
}
