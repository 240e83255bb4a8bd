import type { McpStatus } from '../../protocol/events';
import type { Config } from '../base/config';
import type { Tool } from '../tool-api/tool';

export interface McpPrompt {
  server: string;
  name: string;
  description?: string;
  arguments?: { name: string; required?: boolean }[];
}

export interface McpResource {
  server: string;
  name: string;
  uri: string;
}

/** One session's MCP servers. */
export interface McpServers {
  /**
   * Starts and stops servers to match the config, waits a bounded time for those that are new, and returns the tools
   * of those that answered, sorted by server and name. Never rejects for a server's fault.
   */
  tools(config: Config, signal: AbortSignal): Promise<Tool[]>;
  /** The names of the servers that are turned on, whether or not they have started. */
  names(config: Config): string[];
  /** What the servers that have started offer. */
  prompts(): McpPrompt[];
  resources(): McpResource[];
  /** These two give the server's answer as it came, and reject with the cause where there is none. */
  getPrompt(prompt: McpPrompt, values: Record<string, string>, signal: AbortSignal): Promise<unknown>;
  readResource(resource: Pick<McpResource, 'server' | 'uri'>, signal: AbortSignal): Promise<unknown>;
  status(): McpStatus[];
  onChange(listener: () => void): void;
  /** Connects afresh to a server that `tools` has seen. */
  restart(name: string): Promise<void>;
  /** Ends every server process that no other session uses. */
  close(): Promise<void>;
}
