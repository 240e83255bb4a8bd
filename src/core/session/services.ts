import type { Grant } from '../../protocol/permissions';
import type { ConfigSource } from '../config/config';
import type { Disk } from '../disk';
import type { Files } from '../files/files';
import type { McpServers } from '../mcp/mcp';
import type { Models } from '../models/model';
import type { GrantStore } from '../permissions/need';
import type { Secrets } from '../secrets';
import type { Shells } from '../shell/shells';
import type { Tool } from '../tools/tool';
import type { Journal } from '../undo/journal';
import type { Workspace } from '../workspace';

/** All that one session uses of its host. */
export interface Services {
  workspace: Workspace;
  disk: Disk;
  files: Files;
  config: ConfigSource;
  grants: GrantStore;
  models: Models;
  shells: Shells;
  journal: Journal;
  mcp: McpServers;
  secrets: Secrets;
  fetch: typeof fetch;
  ripgrep(): string | undefined;
  tools: readonly Tool[];
  reportError?(error: unknown): void;
  /** Writes "Always" into the workspace's settings, where the host has any. */
  saveRules?(grants: Grant[]): Promise<void>;
}
