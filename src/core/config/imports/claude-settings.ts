import * as z from 'zod';
import { absolutePath, pathsOf } from '../../base/paths';
import { type ConfigNode, type Field, fieldsNamed } from '../read/config-node';
import { readHooks } from '../read/hooks';
import { parseJsonc } from '../read/jsonc';
import { similarTo, warnUnknown } from '../read/keys';
import type { ConfigReader } from '../read/reader';
import { texts } from '../schema';
import { translateRule } from './claude-rules';

const ACTIONS = ['allow', 'ask', 'deny'] as const;
const PERMISSION_KEYS = [...ACTIONS, 'additionalDirectories', 'defaultMode'];
/** These decide something that Reins leaves to its own config. Keys about Claude Code's own interface are not named. */
const UNSUPPORTED = ['model', 'apiKeyHelper', 'enabledPlugins', 'outputStyle', 'agent', 'claudeMdExcludes'];
/** Leaving out one of these allows more than Claude Code does. */
const RESTRICTIVE = ['sandbox', 'allowedMcpServers', 'deniedMcpServers'];

const isTrue = ({ value }: Field) => value.kind === 'scalar' && value.value === true;

export function readClaudeSettings(reader: ConfigReader, { isManaged = false } = {}): void {
  const settings = parseJsonc(reader.file.path, reader.text(), undefined);
  for (const field of reader.fields(settings, 'The settings')) {
    const { key, line, value } = field;
    if (key === 'permissions') readPermissions(reader, value);
    else if (key === 'hooks') readHooks(reader, value, isManaged);
    else if (key === 'env') reader.leniently(() => readEnvironment(reader, value));
    else if (key === 'disabledMcpjsonServers') reader.leniently(() => readDisabledServers(reader, value));
    else if (key === 'disableAllHooks' && isTrue(field)) reader.add({ key: 'restriction', value: 'no-hooks', line });
    else if (key === 'allowManagedPermissionRulesOnly' && isManaged && isTrue(field))
      reader.add({ key: 'restriction', value: 'managed-rules-only', line });
    else if (key === 'allowManagedHooksOnly' && isManaged && isTrue(field))
      reader.add({ key: 'restriction', value: 'no-hooks', line });
    else if (UNSUPPORTED.includes(key)) reader.unsupported(`"${key}"`);
    else if (RESTRICTIVE.includes(key)) reader.warn(line, `Reins does not apply "${key}". Set it up in reins.json.`);
    else if (similarTo(key, ['permissions', 'hooks'])) warnUnknown(reader, field, ['permissions', 'hooks']);
  }
}

export function readDisabledServers(reader: ConfigReader, list: ConfigNode): void {
  for (const name of reader.value(list, texts, 'disabledMcpjsonServers'))
    reader.add({ key: 'restriction', name, value: 'no-server', line: list.line });
}

/** Adds one of Claude Code's rules, to the file or to an agent's block. */
export function addClaudeRule(
  reader: ConfigReader,
  { text, action, line, agent }: { text: string; action: (typeof ACTIONS)[number]; line?: number; agent?: string },
): void {
  const rules = translateRule(text, action, originOf(reader));
  if (typeof rules === 'string') reader.warn(line, `The ${action} rule "${text}" does not count: ${rules}.`);
  else
    for (const [at, value] of rules.entries()) reader.add({ key: 'rule', name: agent, value, line, isImplied: at > 0 });
}

function originOf({ file, context: { workspace } }: ConfigReader) {
  return { workspace, folder: file.layer === 'user' ? pathsOf(workspace.platform).dirname(file.path) : undefined };
}

function readPermissions(reader: ConfigReader, permissions: ConfigNode): void {
  const fields = reader.fields(permissions, '"permissions"');
  for (const field of fields.filter(({ key }) => !PERMISSION_KEYS.includes(key))) {
    if (similarTo(field.key, PERMISSION_KEYS)) warnUnknown(reader, field, PERMISSION_KEYS);
  }
  for (const action of ACTIONS) {
    for (const { value: list } of fieldsNamed(permissions, action)) {
      if (list.kind !== 'list') reader.fail(list.line, `"permissions.${action}" must be a list.`);
      for (const item of list.items) {
        const { line } = item;
        if (item.kind === 'scalar' && typeof item.value === 'string')
          addClaudeRule(reader, { text: item.value, action, line });
        else reader.warn(line, `This ${action} rule does not count: it is not a string.`);
      }
    }
  }
  for (const { value, line } of fieldsNamed(permissions, 'additionalDirectories')) {
    reader.leniently(() => {
      for (const folder of reader.value(value, texts, 'additionalDirectories').filter(Boolean)) {
        const base = absolutePath(folder, reader.context.workspace);
        const scope = { kind: 'path', base, glob: '**' } as const;
        const rule = {
          name: 'external_directory',
          pattern: `${base}/**`,
          action: 'allow',
          scope,
          derived: true,
        } as const;
        reader.add({ key: 'rule', value: rule, line });
      }
    });
  }
  for (const { value, line } of fieldsNamed(permissions, 'defaultMode')) {
    const mode = value.kind === 'scalar' ? String(value.value) : '';
    if (mode === 'plan') reader.add({ key: 'default_agent', value: 'plan', line });
    else if (mode === 'acceptEdits' && reader.file.layer === 'user')
      addClaudeRule(reader, { text: 'Edit(./**)', action: 'allow', line });
    else if (mode !== 'default' && mode !== 'manual') reader.unsupported(`the mode "${mode}"`);
  }
}

function readEnvironment(reader: ConfigReader, variables: ConfigNode): void {
  for (const { key: name, line, value: node } of reader.fields(variables, '"env"')) {
    const value = reader.value(node, z.coerce.string(), `env.${name}`);
    const written = /key|token|secret|password/i.test(name) ? '…' : value;
    reader.add({ key: 'env', name, value, line, written });
  }
}
