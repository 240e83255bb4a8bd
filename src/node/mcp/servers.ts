import pTimeout from 'p-timeout';
import type { Config, McpServerConfig } from '../../core/base/config';
import type { McpServers } from '../../core/mcp/mcp';
import { toolsOf } from '../../core/mcp/tools';
import type { Tool } from '../../core/tool-api/tool';
import type { McpHost } from './host';
import { Server } from './server';

/** The servers that one engine's sessions run, each with all that decides how it was started. */
export type McpPool = Map<Server, string>;

/** `added` are the host's own servers. One in config wins over one of the same name there. */
export function createMcpServers(host: McpHost, pool: McpPool, added: Config['mcp'] = {}): McpServers {
  const listeners: (() => void)[] = [];
  const stopping = new Set<Promise<void>>();
  let servers = new Map<string, Server>();
  let matched: Config | undefined;
  let tools: Tool[] | undefined;
  const entriesOf = (config: Config) =>
    Object.entries({ ...added, ...config.mcp }).sort(([a], [b]) => (a < b ? -1 : 1));
  const all = () => [...servers.values()];

  function changed(): void {
    tools = undefined;
    for (const listener of listeners) listener();
  }

  function join(name: string, entry: McpServerConfig, config: Config): Server {
    const key = JSON.stringify([host.workspace.root, name, entry, config.passEnv]);
    const [running] = [...pool].find(([other, otherKey]) => otherKey === key && other.canBeShared) ?? [];
    const server = running ?? new Server({ name, entry, config, host });
    pool.set(server, key);
    server.listeners.add(changed);
    return server;
  }

  function leave(server: Server): void {
    server.listeners.delete(changed);
    if (server.listeners.size > 0) return;
    pool.delete(server);
    const stopped = server.stop().finally(() => stopping.delete(stopped));
    stopping.add(stopped);
  }

  function match(config: Config): void {
    const before = servers;
    servers = new Map(
      entriesOf(config).map(([name, entry]) => {
        const running = before.get(name);
        const isSame = running && JSON.stringify(running.entry) === JSON.stringify(entry);
        return [name, isSame ? running : join(name, entry, config)];
      }),
    );
    for (const [name, server] of before) if (servers.get(name) !== server) leave(server);
    matched = config;
    if (before.size + servers.size > 0) changed();
  }

  const ask = async (name: string, ...request: Parameters<Server['ask']>) => servers.get(name)?.ask(...request);

  return {
    async tools(config, signal) {
      if (config !== matched) match(config);
      const waits = all().flatMap((server) => server.wait ?? []);
      // Stop only ends the wait: the servers go on starting.
      if (waits.length > 0) await pTimeout(Promise.all(waits), { milliseconds: Infinity, signal }).catch(() => {});
      tools ??= toolsOf(all().flatMap((server) => server.tools));
      return tools;
    },
    names: (config) => entriesOf(config).flatMap(([name, { enabled }]) => (enabled ? name : [])),
    prompts: () => all().flatMap((server) => server.prompts),
    resources: () => all().flatMap((server) => server.resources),
    getPrompt: ({ server, name }, values, signal) =>
      ask(server, (link) => link.getPrompt(name, values, signal), signal),
    readResource: ({ server, uri }, signal) => ask(server, (link) => link.readResource(uri, signal), signal),
    status: () => all().map((server) => server.status),
    onChange: (listener) => void listeners.push(listener),
    restart: async (name) => servers.get(name)?.connect(),
    async close() {
      for (const server of servers.values()) leave(server);
      [servers, matched, tools] = [new Map(), undefined, undefined];
      await Promise.all(stopping);
    },
  };
}
