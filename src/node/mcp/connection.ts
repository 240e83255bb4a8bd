import { createMCPClient, type MCPClient, type MCPClientConfig, MCPClientError, UnauthorizedError } from '@ai-sdk/mcp';
import type { Config, McpServerConfig } from '../../core/config/config';
import type { McpTool } from '../../core/mcp/tools';
import type { JsonObject } from '../../protocol/entries';
import { type McpHost, SignInNeeded } from './host';
import { type RemoteServer, storedSignIn, usesOAuth } from './oauth';

const START_MS = 60_000;
const CALL_MS = 120_000;
const GOODBYE_MS = 1000;
const MOST_PAGES = 50;

export interface Connection {
  /** Sorted by name. */
  tools: Omit<McpTool, 'server' | 'call'>[];
  call(tool: string, input: JsonObject, signal: AbortSignal): Promise<unknown>;
  close(): Promise<void>;
}

interface Options {
  entry: McpServerConfig;
  config: Config;
  host: McpHost;
  /** Gives up connecting. */
  signal: AbortSignal;
  /** The connection is of no more use. */
  lost(error: unknown): void;
}

export async function openConnection(options: Options): Promise<Connection> {
  const { entry, config, host, lost } = options;
  const patience = entry.timeout ?? START_MS;
  const deadline = AbortSignal.timeout(patience);
  const signal = AbortSignal.any([options.signal, deadline]);
  const local =
    entry.type === 'local' ? new (await import('./stdio')).StdioTransport(entry, config, host, lost) : undefined;
  const explained = (error: unknown) => local?.failure ?? (needsSignIn(entry, error) ? new SignInNeeded() : error);
  let client: MCPClient | undefined;
  const close = async () => void (await Promise.allSettled([client?.close(), local?.close()]));

  try {
    const connect = (transport: MCPClientConfig['transport']) =>
      createMCPClient({ transport, clientName: 'reins', initializationOptions: { signal } });
    const opened = await (entry.type === 'remote' ? overHttp(entry, host, connect) : local && connect(local));
    client = opened;
    if (!opened) throw new Error('It could not be started');
    return {
      tools: await listTools(opened, signal),
      close,
      async call(name, input, callSignal) {
        try {
          return await opened.callTool({
            name,
            arguments: input,
            options: { signal: callSignal, timeout: entry.timeout ?? CALL_MS },
          });
        } catch (error) {
          // An HTTP error or a network fault, as after a server's restart, and not the tool's own refusal.
          const isBroken = !MCPClientError.isInstance(error) || error.statusCode !== undefined;
          if (isBroken && !local && !callSignal.aborted) lost(explained(error));
          throw explained(error);
        }
      },
    };
  } catch (error) {
    const cause = deadline.aborted ? new Error(`It did not answer within ${patience / 1000} s`) : explained(error);
    await close();
    throw cause;
  }
}

async function overHttp(
  server: RemoteServer,
  host: McpHost,
  connect: (transport: MCPClientConfig['transport']) => Promise<MCPClient>,
): Promise<MCPClient> {
  if (!/^https?:$/.test(URL.parse(server.url)?.protocol ?? ''))
    throw new Error('Its "url" is no http or https address');
  // The request that ends an MCP session must not keep a run from exiting.
  const fetch: typeof globalThis.fetch = (input, init) =>
    host.fetch(input, init?.method === 'DELETE' ? { ...init, signal: AbortSignal.timeout(GOODBYE_MS) } : init);
  const transport = { url: server.url, headers: server.headers, authProvider: storedSignIn(server, host), fetch };
  try {
    return await connect({ type: 'http', ...transport });
  } catch (error) {
    if (!MCPClientError.isInstance(error) || ![404, 405].includes(error.statusCode ?? 0)) throw error;
    // Servers from before streamable HTTP.
    return connect({ type: 'sse', ...transport }).catch(() => Promise.reject(error));
  }
}

function needsSignIn(entry: McpServerConfig, error: unknown): boolean {
  const isRefused =
    error instanceof UnauthorizedError || (MCPClientError.isInstance(error) && error.statusCode === 401);
  return isRefused && entry.type === 'remote' && usesOAuth(entry);
}

async function listTools(client: MCPClient, signal: AbortSignal): Promise<Connection['tools']> {
  if (!client.initializeResult.capabilities.tools) return [];
  const tools = new Map<string, Connection['tools'][number]>();
  let cursor: string | undefined;
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const page = await client.listTools({ params: cursor ? { cursor } : undefined, options: { signal } });
    for (const { name, description, inputSchema } of page.tools) {
      tools.set(name, { name, description, inputSchema: inputSchema as JsonObject });
    }
    cursor = page.nextCursor;
    if (!cursor) break;
  }
  return [...tools.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}
