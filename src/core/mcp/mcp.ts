import type { McpStatus } from '../../protocol/events';
import type { Config } from '../base/config';
import type { Tool } from '../tool-api/tool';

/** One session's MCP servers. */
export interface McpServers {
  /**
   * Starts and stops servers to match the config, waits a bounded time for those that are new, and returns the tools
   * of those that answered, sorted by server and name. Never rejects for a server's fault.
   */
  tools(config: Config, signal: AbortSignal): Promise<Tool[]>;
  status(): McpStatus[];
  onChange(listener: () => void): void;
  /** Connects afresh to a server that `tools` has seen. */
  restart(name: string): Promise<void>;
  /** Ends every server process. */
  close(): Promise<void>;
}
