import type { Rule } from '../../protocol/permissions';
import { BUILT_IN_AGENTS } from '../agents/built-in';
import { cached, uniqueBy } from '../base/collections';
import type { AgentConfig, Config, ConfigWarning, McpServerConfig, SandboxConfig } from '../base/config';
import { isObject, objectOf } from '../base/json';
import { isInside } from '../base/paths';
import type { Workspace } from '../base/workspace';
import { EDITOR, KNOWN_PROVIDERS } from '../models/providers/known';
import { ruleWarnings } from '../permissions/lint';
import { type ConfigFile, type McpEntry, type SettingKey, type SettingValues, settingsOf } from './setting';

export function mergeLayers(files: readonly ConfigFile[], workspace: Workspace): Config {
  const warnings = files.flatMap((file) => file.warnings);
  const all = <Key extends SettingKey>(key: Key) => files.flatMap((file) => settingsOf(file, key));
  const { rules, blocks, derived } = rulesOf(files);

  function byName<Key extends SettingKey>(key: Key): [string, SettingValues[Key]][] {
    const entries = new Map<string, SettingValues[Key]>();
    const imported = new Set<string>();
    for (const file of files) {
      for (const { name = '', value } of settingsOf(file, key)) {
        // An imported server's headers or variables must not pass to another server of the same name.
        const isWhole = ['command', 'url', 'template'].some((field) => objectOf(value)[field]);
        if (isWhole && imported.delete(name)) entries.delete(name);
        if (file.product) imported.add(name);
        entries.set(name, merged(entries.get(name), value));
      }
    }
    return [...entries];
  }

  function incomplete(key: 'command' | 'mcp', name: string, message: string): [] {
    const named = (file: ConfigFile) => settingsOf(file, key).find((setting) => setting.name === name);
    const file = files.findLast(named);
    warnings.push({ message, file: file?.path, line: file && named(file)?.line });
    return [];
  }

  const commands = byName('command').flatMap(([name, { template, ...command }]) =>
    template
      ? [[name, { ...command, template }] as const]
      : incomplete('command', name, `The command "${name}" has no template.`),
  );
  const servers = byName('mcp').flatMap(([name, entry]) => {
    const server = serverOf(entry);
    if (server) return [[name, server] as const];
    if (entry.enabled === false) return [];
    return incomplete('mcp', name, `The MCP server "${name}" needs a "command" or a "url".`);
  });
  const readOnly = keptReadOnly(files, warnings);
  // A pending change's new denies apply to a built-in agent even though its `agent` entry does not apply yet.
  const tightened = BUILT_IN_AGENTS.filter(({ name }) => blocks.has(name)).map(({ name }) => [name, {}] as const);
  const agents = [...tightened, ...byName('agent')].map(
    ([name, agent]) =>
      [name, { ...agent, ...(readOnly.has(name) && { readOnly: true }), rules: blocks.get(name) ?? [] }] as const,
  );
  warnings.push(...subagentModelWarnings(files, new Map(agents), new Set(all('provider').map(({ name }) => name))));
  const sandbox = mergeSandbox(files, workspace.platform, warnings);
  for (const list of [rules, ...blocks.values()]) {
    const written = list.filter((rule) => !derived.has(rule));
    warnings.push(...ruleWarnings(written, workspace));
  }

  return {
    model: all('model').at(-1)?.value,
    smallModel: all('small_model').at(-1)?.value,
    fallbackModels: all('fallback_models').at(-1)?.value ?? [],
    attendedClients: all('attended_clients').at(-1)?.value ?? [],
    defaultAgent: all('default_agent').at(-1)?.value,
    providers: recordOf(byName('provider')),
    rules,
    agents: recordOf(agents),
    commands: recordOf(commands),
    skills: byName('skill').map(([, skill]) => skill),
    instructions: [...new Set(all('instructions').map(({ value }) => value))],
    mcp: recordOf(servers),
    shell: all('shell').at(-1)?.value ?? 'stateless',
    passEnv: [...new Set(all('pass_env').map(({ value }) => value))],
    sandbox,
    limits: byName('limits')[0]?.[1] ?? {},
    checks: byName('check').flatMap(([name, command]) => (command ? { name, command } : [])),
    hooks: files.flatMap((file) => settingsOf(file, 'hook').map(({ value }) => ({ ...value, file: file.path }))),
    formatters: recordOf(byName('formatter')),
    env: recordOf(byName('env')),
    worktree: {
      copy: all('worktree.copy').map(({ value }) => value),
      setup: all('worktree.setup').at(-1)?.value || undefined,
    },
    files: [...new Set(files.flatMap(({ path, includes, isSilent }) => (isSilent ? [] : [path, ...includes])))],
    warnings: uniqueBy(warnings, ({ file, line, message }) => `${file}:${line}:${message}`),
  };
}

function subagentModelWarnings(
  files: readonly ConfigFile[],
  agents: ReadonlyMap<string, AgentConfig>,
  providers: ReadonlySet<string | undefined>,
): ConfigWarning[] {
  return files.flatMap((file) =>
    settingsOf(file, 'agent').flatMap(({ name = '', value: { model }, line }) => {
      const agent = agents.get(name);
      if (!model || agent?.model !== model || agent.mode === 'primary' || agent.disable) return [];
      const provider = /^([^/]+)\/./.exec(model)?.[1];
      if (provider && (providers.has(provider) || KNOWN_PROVIDERS.has(provider) || provider === EDITOR)) return [];
      const cause = provider ? 'has an unknown provider' : 'is not written as PROVIDER/MODEL';
      const message = `The model "${model}" ${cause}, so as a subagent ${name} uses the model of the agent that starts it.`;
      return { message, file: file.path, line };
    }),
  );
}

const isNarrowed = (file: ConfigFile, agent: string | undefined, tool: string) =>
  settingsOf(file, 'rule').some(({ name, value, switchesOn }) => !switchesOn && name === agent && value.name === tool);

function rulesOf(files: readonly ConfigFile[]) {
  const rules: Rule[] = [];
  const blocks = new Map<string, Rule[]>();
  const derived = new Set<Rule>();
  for (const file of files) {
    for (const { name: agent, value, line, switchesOn } of settingsOf(file, 'rule')) {
      const { name, pattern, action, onlyTightens } = value;
      const layer = agent === undefined ? file.layer : 'agent';
      const rule: Rule = { name, pattern, action, source: { layer, file: file.path, line } };
      if (agent !== undefined && file.layer === 'project') rule.source.fromProject = true;
      if (value.scope) rule.scope = value.scope;
      if (file.product) rule.source.imported = true;
      if (onlyTightens) rule.source.onlyTightens = true;
      if (value.derived || onlyTightens || (switchesOn && isNarrowed(file, agent, name))) derived.add(rule);
      (agent === undefined ? rules : cached(blocks, agent, () => [])).push(rule);
    }
  }
  return { rules, blocks, derived };
}

/** The agents that a project tried to make writable, although Reins or the user made them read-only. */
function keptReadOnly(files: readonly ConfigFile[], warnings: ConfigWarning[]): Set<string> {
  const byUser = new Map(BUILT_IN_AGENTS.map(({ name, readOnly }) => [name, readOnly]));
  const kept = new Set<string>();
  for (const file of files) {
    for (const { name = '', value, line } of settingsOf(file, 'agent')) {
      if (file.layer === 'user' && value.readOnly !== undefined) byUser.set(name, value.readOnly);
      if (file.layer === 'user' || value.readOnly !== false || !byUser.get(name)) continue;
      kept.add(name);
      warnings.push({ message: `A project cannot turn off "readOnly" for the agent ${name}.`, file: file.path, line });
    }
  }
  return kept;
}

function serverOf(entry: McpEntry): McpServerConfig | undefined {
  const { type, enabled = true, timeout, shared, command, cwd, environment, url, headers, oauth } = entry;
  if (command && type !== 'remote') return { type: 'local', enabled, timeout, shared, command, cwd, environment };
  return url && type !== 'local' ? { type: 'remote', enabled, timeout, shared, url, headers, oauth } : undefined;
}

/** Objects merge key by key; anything else is replaced. */
function merged<Value>(lower: Value | undefined, upper: Value): Value {
  if (!isObject(upper)) return upper;
  const entries = new Map<string, unknown>(Object.entries(objectOf(lower)));
  for (const [key, value] of Object.entries(upper)) {
    if (value !== undefined) entries.set(key, merged(entries.get(key), value));
  }
  return Object.fromEntries(entries) as Value;
}

/** Without a prototype, so that looking up a name such as "constructor" finds nothing. */
function recordOf<Value>(entries: Iterable<readonly [string, Value]>): Record<string, Value> {
  return Object.assign(Object.create(null), Object.fromEntries(entries));
}

/** Later layers override earlier ones, except that a project can only narrow a sandbox that the user turned on. */
function mergeSandbox(
  files: readonly ConfigFile[],
  platform: NodeJS.Platform,
  warnings: ConfigWarning[],
): SandboxConfig {
  let sandbox: SandboxConfig = { enabled: false, writablePaths: [], allowedHosts: [] };
  let users = sandbox;
  for (const file of files) {
    for (const { value, line } of settingsOf(file, 'sandbox')) {
      const warn = (message: string) => warnings.push({ message, file: file.path, line });
      const refuse = (what: string) => warn(`A project cannot loosen your sandbox, so ${what} is ignored.`);
      const allowed = file.layer === 'project' && users.enabled ? within(users, value, platform, refuse) : value;
      sandbox = {
        enabled: allowed.enabled ?? sandbox.enabled,
        writablePaths: allowed.writablePaths ?? sandbox.writablePaths,
        allowedHosts: allowed.allowedHosts ?? sandbox.allowedHosts,
      };
      if (file.layer === 'user') users = sandbox;
    }
  }
  return sandbox;
}

function within(
  users: SandboxConfig,
  wanted: Partial<SandboxConfig>,
  platform: NodeJS.Platform,
  refuse: (what: string) => void,
): Partial<SandboxConfig> {
  function narrowed(entries: string[] | undefined, isCovered: (entry: string) => boolean): string[] | undefined {
    for (const entry of entries ?? []) if (!isCovered(entry)) refuse(`"${entry}"`);
    const covered = entries?.filter(isCovered);
    // If every entry was refused, the project meant to add to the user's list, so that list stays.
    return entries?.length && !covered?.length ? undefined : covered;
  }
  const coversHost = (allowed: string, host: string) =>
    allowed === host || (allowed.startsWith('*.') && host.endsWith(allowed.slice(1)));

  if (wanted.enabled === false) refuse('"enabled": false');
  const isWritable = (path: string) => users.writablePaths.some((own) => isInside(path, own, platform));
  return {
    writablePaths: narrowed(wanted.writablePaths, isWritable),
    allowedHosts: narrowed(wanted.allowedHosts, (host) => users.allowedHosts.some((own) => coversHost(own, host))),
  };
}
