import { createMCPClient, type MCPClient, type MCPClientConfig, MCPClientError, UnauthorizedError } from '@ai-sdk/mcp';
import type { Config, McpServerConfig } from '../../core/base/config';
import { messageOf } from '../../core/base/errors';
import type { McpCaller } from '../../core/mcp/tools';
import type { JsonObject } from '../../protocol/entries';
import { Calls } from './calls';
import { CallTimedOut, type McpHost, SignInNeeded } from './host';
import { lenientResponse } from './lenient';
import { type RemoteServer, storedSignIn, usesOAuth } from './oauth';
import { listOffers, type McpOffers } from './offers';
import { followingOwnRedirects } from './redirects';
import type { StdioTransport } from './stdio';

const START_MS = 60_000;
const CALL_MS = 120_000;
const CHECK_MS = 5000;
const CLOSE_TIMEOUT_MS = 1000;

export interface McpConnection {
  /** As of the start. */
  offers: McpOffers;
  listAgain(): Promise<McpOffers>;
  call(tool: string, input: JsonObject, signal: AbortSignal, caller?: McpCaller): Promise<unknown>;
  getPrompt(name: string, values: Record<string, string>, signal: AbortSignal): Promise<unknown>;
  readResource(uri: string, signal: AbortSignal): Promise<unknown>;
  /** Older Python servers break on a cancellation. This finds that out, as a lost connection, before a call is sent. */
  checkAfterCancellation(signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

type Connect = (transport: MCPClientConfig['transport']) => Promise<MCPClient>;

interface Options {
  entry: McpServerConfig;
  config: Config;
  host: McpHost;
  signal: AbortSignal;
  /** Called when the connection has broken. */
  lost(error: unknown): void;
  /** Called when the server says that its tools, prompts or resources have changed. */
  listChanged(): void;
}

export async function openConnection(options: Options): Promise<McpConnection> {
  const { entry, config, host, lost } = options;
  const startTimeout = entry.timeout ?? START_MS;
  const deadline = AbortSignal.timeout(startTimeout);
  const signal = AbortSignal.any([options.signal, deadline]);
  let local: StdioTransport | undefined;
  let client: MCPClient | undefined;
  let calls: Calls | undefined;
  const explained = (error: unknown) => local?.failure ?? (needsSignIn(entry, error) ? new SignInNeeded(host) : error);

  async function close(): Promise<void> {
    await calls?.cancellationsSent();
    await Promise.allSettled([client?.close(), local?.close()]);
  }

  async function handshake(protocolVersionDiscovery: boolean): Promise<MCPClient> {
    const connect: Connect = (transport) =>
      createMCPClient({
        transport,
        clientName: 'reins',
        capabilities: { elicitation: {} },
        protocolVersionDiscovery,
        initializationOptions: { signal },
      });
    if (entry.type === 'remote') return overHttp(entry, host, connect);
    local = new (await import('./stdio')).StdioTransport(entry, config, host, (error) => client && lost(error));
    return connect(local);
  }

  try {
    client = await handshake(true).catch(async (error) => {
      // Servers on older SDKs exit on the request that asks for their protocol versions.
      if (!local?.failure || signal.aborted) throw error;
      await local.close();
      return handshake(false);
    });
    const [connected, opened] = [client, new Calls(client, options.listChanged)];
    const timeout = entry.timeout ?? CALL_MS;
    calls = opened;
    return {
      offers: await listOffers(client, signal),
      listAgain: () => listOffers(connected, AbortSignal.any([options.signal, AbortSignal.timeout(startTimeout)])),
      getPrompt: (name, values, stop) =>
        connected.getPrompt({ name, arguments: values, options: { signal: stop, timeout } }),
      readResource: (uri, stop) => connected.readResource({ uri, options: { signal: stop, timeout } }),
      close,
      async checkAfterCancellation(stop) {
        if (!opened.hasCancelled) return;
        await opened.cancellationsSent();
        try {
          await connected.listTools({ options: { signal: stop, timeout: CHECK_MS } });
          opened.hasCancelled = false;
        } catch (error) {
          // A timeout may only mean that the server is still busy with the cancelled call, so it is not restarted.
          if (!stop.aborted && !/timed out/.test(messageOf(error))) lost(explained(error));
        }
      },
      async call(name, input, callSignal, caller) {
        try {
          return await opened.call(name, input, timeout, callSignal, caller);
        } catch (error) {
          if (error instanceof CallTimedOut) throw error;
          // An HTTP error or a network fault, as after a server's restart, and not the tool's own refusal.
          const isBroken = !MCPClientError.isInstance(error) || error.statusCode !== undefined;
          if (isBroken && !local && !callSignal.aborted) lost(explained(error));
          throw explained(error);
        }
      },
    };
  } catch (error) {
    const cause = deadline.aborted ? new Error(`It did not answer within ${startTimeout / 1000} s`) : explained(error);
    await close();
    throw cause;
  }
}

async function overHttp(server: RemoteServer, host: McpHost, connect: Connect): Promise<MCPClient> {
  if (!/^https?:$/.test(URL.parse(server.url)?.protocol ?? ''))
    throw new Error('Its "url" is not an http or https address');
  // The request that ends an MCP session must not keep a run from exiting.
  const limited = (init?: RequestInit) =>
    init?.method === 'DELETE' ? { ...init, signal: AbortSignal.timeout(CLOSE_TIMEOUT_MS) } : init;
  const following = followingOwnRedirects(host.fetch);
  const fetch: typeof following = (input, init) => following(input, limited(init)).then(lenientResponse);
  const transport = { url: server.url, headers: server.headers, authProvider: await storedSignIn(server, host), fetch };
  try {
    return await connect({ type: 'http', ...transport });
  } catch (error) {
    if (!MCPClientError.isInstance(error) || ![404, 405].includes(error.statusCode ?? 0)) throw error;
    // Older servers support only the SSE transport.
    return connect({ type: 'sse', ...transport }).catch(() => Promise.reject(error));
  }
}

function needsSignIn(entry: McpServerConfig, error: unknown): boolean {
  const isRefused =
    error instanceof UnauthorizedError || (MCPClientError.isInstance(error) && error.statusCode === 401);
  return isRefused && entry.type === 'remote' && usesOAuth(entry);
}
