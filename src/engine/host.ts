import type { Config } from '../core/base/config';
import type { Files } from '../core/base/files';
import type { SecretStorage } from '../core/base/secrets';
import type { Environment } from '../core/base/workspace';
import type { Language } from '../core/language/language';
import type { EditorModels, StoredKey } from '../core/models/resolver';
import type { TerminalShellFactory, UserShell } from '../core/shell/shell';
import type { Tool } from '../core/tool-api/tool';
import type { ApprovalMode } from '../protocol/permissions';

/** What a program brings when it runs the engine. */
export interface Host {
  env: Environment;
  /** The folders that are open now. A session works in one of them and may reach the others. */
  roots(): readonly string[];
  /** Whether a project's own config and instructions count. */
  trustsProject(): boolean;
  /** Told of an error that belongs to no turn, such as one that a listener threw. */
  reportError(error: unknown): void;
  /** Offered to the model after the built-in tools, and read anew for each step. Their calls pass the same gate. */
  tools?: readonly Tool[];
  editor?: Editor;
}

/** What a host brings for one session alone. */
export interface SessionSupplies {
  files?(sessionId: string): Files;
  /** Beside those of config, which win where a name is in both. */
  mcpServers?: Config['mcp'];
}

/** What only an editor has. With one, a project's permissive settings count only once a person confirms them. */
export interface Editor {
  /** Where it is installed, and so where its own ripgrep is. */
  appRoot: string;
  ripgrepSetting(): string | undefined;
  settings(): EditorSettingSources;
  /** Called whenever a folder's config has been read anew. */
  configChanged(): void;
  files: Files;
  language: Language;
  terminal: TerminalShellFactory;
  /** Never rejects, and takes a bounded time. */
  readUserShell(root: string): Promise<UserShell>;
  models: EditorModels;
  storedKey: StoredKey;
  /** For the sign-ins to MCP servers. */
  secretStorage: SecretStorage;
  /** What the person chose for this workspace in the approval picker. */
  approvalMode?(): Exclude<ApprovalMode, 'all'>;
  /** When each path was last saved in the editor. The engine adds its own writes. */
  ownWrites?: Map<string, number>;
}

/** The `reins.*` settings as the editor's API gives them, and the files that they probably come from. */
export interface EditorSettingSources {
  userFiles: string[];
  userValues: Record<string, unknown>;
  /** Only in a window that has a workspace file, saved or not. */
  workspace?: { path: string; values?: Record<string, unknown> };
}
