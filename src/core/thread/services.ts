import type { AutoAccept, Grant } from '../../protocol/permissions';
import type { WorktreeState } from '../../protocol/worktrees';
import type { Config, ConfigSource } from '../base/config';
import type { Disk } from '../base/disk';
import type { Files } from '../base/files';
import type { Programs } from '../base/programs';
import type { SecretStorage, Secrets } from '../base/secrets';
import type { Workspace } from '../base/workspace';
import type { CommandChanges } from '../files/command-changes';
import type { Language } from '../language/language';
import type { McpServers } from '../mcp/mcp';
import type { Models } from '../models/model';
import type { GrantStore } from '../permissions/decision';
import type { Shells } from '../shell/shells';
import type { Tool } from '../tool-api/tool';
import type { Journal } from '../undo/ledger/journal';

export interface WorktreeService {
  readonly state: WorktreeState;
  /** Makes the worktree unless it is there. Resolves with whether it did. */
  open(config: Config): Promise<boolean>;
  /** Calls `run` unless it has already run to its end in this worktree. */
  setUp(run: () => Promise<void>): Promise<void>;
}

/** All that one session uses of its host. */
export interface Services {
  workspace: Workspace;
  disk: Disk;
  files: Files;
  config: ConfigSource;
  grants: GrantStore;
  models: Models;
  shells: Shells;
  programs: Programs;
  commandChanges: CommandChanges;
  /** The session's log, for hooks. */
  transcriptPath: string;
  journal: Journal;
  mcp: McpServers;
  secrets: Secrets;
  secretStorage?: SecretStorage;
  fetch: typeof fetch;
  ripgrep(): string | undefined;
  tools: readonly Tool[];
  language?: Language;
  worktree?: WorktreeService;
  /** What a session accepts until it makes a choice of its own. */
  defaultAutoAccept?(): AutoAccept;
  /** True the first time that a text comes up in this project. */
  isNews?(text: string): boolean;
  reportError?(error: unknown): void;
  /** Writes "Always" into the workspace's settings, where the host has any. */
  saveRules?(grants: Grant[]): Promise<void>;
}
