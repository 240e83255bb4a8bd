import type * as z from 'zod';
import type { ShellKind } from '../../protocol/entries';
import type { RuleScope, Verdict } from '../../protocol/permissions';
import type {
  AgentConfig,
  CommandConfig,
  ConfigWarning,
  FormatterConfig,
  Hook,
  Limits,
  ProviderConfig,
  SandboxConfig,
  Skill,
} from '../base/config';
import type { ReinsError } from '../base/errors';
import type { mcpSchema } from './schema';

export interface WrittenRule {
  name: string;
  pattern: string;
  action: Verdict;
  scope?: RuleScope;
  onlyTightens?: boolean;
  /** Generated from another rule or setting, so the rule linter skips it. */
  derived?: boolean;
}

/** A later layer may give just the fields that it changes. */
export type McpEntry = z.output<typeof mcpSchema>;

export interface SettingValues {
  rule: WrittenRule;
  model: string;
  small_model: string;
  fallback_models: string[];
  attended_clients: string[];
  default_agent: string;
  provider: ProviderConfig;
  agent: Omit<AgentConfig, 'rules'>;
  command: Partial<CommandConfig>;
  skill: Skill;
  instructions: string;
  mcp: McpEntry;
  shell: ShellKind;
  pass_env: string;
  sandbox: Partial<SandboxConfig>;
  limits: Limits;
  /** `false` turns off the check of that name in a lower layer. */
  check: string | false;
  'worktree.copy': string;
  'worktree.setup': string | false;
  import: boolean;
  hook: Hook;
  formatter: FormatterConfig;
  env: string;
  /** One of Claude Code's switches that turn off settings in its other files. */
  restriction: 'no-hooks' | 'no-server' | 'managed-rules-only';
}

export type SettingKey = keyof SettingValues;

/** The smallest part of a file that is merged, withheld or confirmed on its own. */
export type Setting<Key extends SettingKey = SettingKey> = {
  [K in Key]: {
    key: K;
    /** The provider, agent, command, skill or server that it is about; for a rule, the agent whose block holds it. */
    name?: string;
    value: SettingValues[K];
    line?: number;
    /** The value for display, with `{env:}` and `{file:}` unexpanded and API keys hidden. */
    written?: string;
    /** A further rule made from the same written one, as a deny on reading also denies editing. */
    isImplied?: boolean;
    /** A rule from `tools: {NAME: true}`, which later rules are expected to narrow. */
    switchesOn?: boolean;
    /** The `{env:}` and `{file:}` tokens with which it sends text from outside the project to a provider. */
    externalTokens?: string[];
  };
}[Key];

export interface ConfigLocation {
  path: string;
  layer: 'user' | 'project';
  /** It was written for opencode or Kilo. */
  foreign: boolean;
  /** Set for a file of Claude Code, Copilot or Cursor, which counts as the `import` key says. */
  product?: string;
  /** A higher rank overrides a lower one. */
  rank: number;
}

export interface ConfigFile extends ConfigLocation {
  settings: Setting[];
  warnings: ConfigWarning[];
  /** What an imported file asks for that Reins does not have. */
  unsupported?: string[];
  /** An imported file that may hold a deny. */
  holdsRules?: boolean;
  /** The files that its `{file:}` tokens name, and the scripts of its hooks and formatters. */
  includes: string[];
  /** A file that mostly serves another program, with nothing in it for Reins. */
  isSilent?: boolean;
  error?: ReinsError;
}

/** Equal for settings that mean the same, whichever line they are on. */
export const fingerprintOf = ({ key, name, value }: Setting) => JSON.stringify([key, name, value]);

export function settingsOf<Key extends SettingKey>(file: ConfigFile, key: Key): Setting<Key>[] {
  const settings: { key: SettingKey }[] = file.settings;
  return settings.filter((setting): setting is Setting<Key> => setting.key === key);
}
