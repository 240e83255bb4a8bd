import pTimeout from 'p-timeout';
import type { Config } from '../../core/base/config';
import type { McpServers } from '../../core/mcp/mcp';
import { toolsOf } from '../../core/mcp/tools';
import type { Tool } from '../../core/tool-api/tool';
import type { McpHost } from './host';
import { Server } from './server';

export function createMcpServers(host: McpHost): McpServers {
  const listeners: (() => void)[] = [];
  const stopping = new Set<Promise<void>>();
  let servers = new Map<string, Server>();
  let matched: Config | undefined;
  let tools: Tool[] | undefined;

  function changed(): void {
    tools = undefined;
    for (const listener of listeners) listener();
  }

  function stop(server: Server): void {
    const stopped = server.stop().finally(() => stopping.delete(stopped));
    stopping.add(stopped);
  }

  function match(config: Config): void {
    const before = servers;
    const wanted = Object.entries(config.mcp).sort(([a], [b]) => (a < b ? -1 : 1));
    servers = new Map(
      wanted.map(([name, entry]) => {
        const running = before.get(name);
        const isSame = running && JSON.stringify(running.entry) === JSON.stringify(entry);
        return [name, isSame ? running : new Server({ name, entry, config, host, changed })];
      }),
    );
    for (const [name, server] of before) if (servers.get(name) !== server) stop(server);
    matched = config;
    if (before.size + servers.size > 0) changed();
  }

  return {
    async tools(config, signal) {
      if (config !== matched) match(config);
      const starting = [...servers.values()].flatMap((server) => server.firstWait ?? []);
      // Stop only ends the wait: the servers go on starting.
      if (starting.length > 0)
        await pTimeout(Promise.all(starting), { milliseconds: Infinity, signal }).catch(() => {});
      tools ??= toolsOf([...servers.values()].flatMap((server) => server.tools));
      return tools;
    },
    status: () => [...servers.values()].map((server) => server.status),
    onChange: (listener) => void listeners.push(listener),
    restart: async (name) => servers.get(name)?.connect(),
    async close() {
      for (const server of servers.values()) stop(server);
      [servers, matched, tools] = [new Map(), undefined, undefined];
      await Promise.all(stopping);
    },
  };
}
