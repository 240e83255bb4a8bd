import type { JsonObject, ShellKind } from '../../protocol/entries';
import type { Rule } from '../../protocol/permissions';

export interface ModelConfig {
  /** The provider's own id, where it differs from the key. */
  id?: string;
  name?: string;
  limit?: { context?: number; input?: number; output?: number };
  /** Dollars for a million tokens. */
  cost?: { input: number; output: number; cache_read?: number; cache_write?: number };
  attachment?: boolean;
  reasoning?: boolean;
  modalities?: { input?: string[] };
  options?: JsonObject;
  headers?: Record<string, string>;
}

export interface ProviderConfig {
  name?: string;
  npm?: string;
  /** Names of the variables that may hold the key. */
  env?: string[];
  /** `apiKey`, `baseURL`, `headers`, the timeouts and whatever else the provider takes. */
  options: JsonObject;
  models: Record<string, ModelConfig>;
}

export interface AgentConfig {
  description?: string;
  mode?: 'primary' | 'subagent' | 'all';
  prompt?: string;
  model?: string;
  temperature?: number;
  topP?: number;
  steps?: number;
  readOnly?: boolean;
  disable?: boolean;
  hidden?: boolean;
  /** Why its entry could not be read, which turns it off. */
  fault?: string;
  options?: JsonObject;
  /** The agent's own block, lowest first. */
  rules: Rule[];
}

export interface CommandConfig {
  template: string;
  description?: string;
  agent?: string;
  model?: string;
  subtask?: boolean;
  /** As in Claude Code, `$0` is the first argument, and the last placeholder takes one word like the others. */
  countsFromZero?: boolean;
}

export interface Skill {
  name: string;
  description: string;
  file: string;
}

export type McpServerConfig = { enabled: boolean; timeout?: number; shared?: boolean } & (
  | { type: 'local'; command: string[]; cwd?: string; environment?: Record<string, string> }
  | { type: 'remote'; url: string; headers?: Record<string, string>; oauth?: false | JsonObject }
);

export interface SandboxConfig {
  enabled: boolean;
  /** Absolute. */
  writablePaths: string[];
  allowedHosts: string[];
}

export interface Limits {
  steps?: number;
  /** In dollars. */
  cost?: number;
  seconds?: number;
}

export interface Check {
  name: string;
  command: string;
  /** Set for a check of another workspace folder than the session's. */
  root?: string;
}

export const HOOK_EVENTS = [
  'PreToolUse',
  'PermissionRequest',
  'PostToolUse',
  'PostToolUseFailure',
  'UserPromptSubmit',
  'Stop',
  'SubagentStop',
  'SessionStart',
  'SessionEnd',
  'PreCompact',
  'Notification',
] as const;

export interface Hook {
  event: (typeof HOOK_EVENTS)[number];
  matcher: string;
  command: string;
  /** With these, the command is started without a shell. */
  args?: string[];
  /** In seconds. */
  timeout?: number;
  async?: boolean;
  statusMessage?: string;
  /** Its `if`: the hook runs for a call of this tool that one of the rules matches. */
  condition?: { tool: string; rules: Rule[] };
  isManaged?: boolean;
  /** The file that it stands in. */
  file?: string;
  /** Set for a hook of another workspace folder than the session's. */
  root?: string;
}

export interface FormatterConfig {
  command?: string[];
  extensions?: string[];
  environment?: Record<string, string>;
  disabled?: boolean;
}

/** The entry of `Config.formatters` that turns on the built-in ones, or turns off all. */
export const ALL_FORMATTERS = '*';

export interface ConfigWarning {
  /** Does not repeat the file and line. */
  message: string;
  file?: string;
  line?: number;
}

/** All layers of one workspace folder, merged. */
export interface Config {
  model?: string;
  smallModel?: string;
  fallbackModels: string[];
  /** The ACP clients at which, by the user's own config, a person answers. */
  attendedClients: string[];
  defaultAgent?: string;
  providers: Record<string, ProviderConfig>;
  /** The top-level rules of the user and project layers, lowest first. */
  rules: Rule[];
  /** By name, with `build` already read as `code`. */
  agents: Record<string, AgentConfig>;
  commands: Record<string, CommandConfig>;
  skills: Skill[];
  instructions: string[];
  mcp: Record<string, McpServerConfig>;
  shell: ShellKind;
  /** The `pass_env` key: provider keys that commands may see. */
  passEnv: string[];
  sandbox: SandboxConfig;
  limits: Limits;
  /** In the order in which they run. */
  checks: Check[];
  /** What a new worktree needs: ignored files to bring, and a command to run. */
  worktree: { copy: string[]; setup?: string };
  /** For a session in a worktree, its copies of `files`. */
  protectedCopies?: string[];
  hooks: Hook[];
  formatters: Record<string, FormatterConfig>;
  /** Claude Code's `env`, for commands, hooks and formatters. */
  env: Record<string, string>;
  /** The `import` key, as it holds for the user's files and for the project's. */
  imports?: Record<'user' | 'project', boolean | undefined>;
  /** What was found in other agents' files, a line for each. */
  importReport?: string[];
  /** Where Claude Code's files are read outside the project, whether or not they exist. */
  importPlaces?: string[];
  /** The files that were read, lowest first. */
  files: string[];
  /** The folder is not trusted, so its own files, AGENTS.md included, are left out. */
  ignoresProject?: boolean;
  warnings: ConfigWarning[];
  /** The config that waits for the user's confirmation. */
  waiting?: { providers: string[]; hasModel: boolean; allows: { rule: Rule; agent?: string; needsEditor: boolean }[] };
}

export interface ConfigSource {
  /**
   * The config of a workspace folder (by default the session's root) as it is on disk now: the same
   * object for as long as nothing changed. Throws a `ReinsError` where a file cannot be understood.
   */
  current(root?: string): Config;
  /** Until the returned function is called, a change to config can only tighten the rules. */
  commandStarts(): () => void;
}
