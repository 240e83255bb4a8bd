import { absolutePath } from '../../base/paths';
import {
  acpSchema,
  checkSchema,
  fallbackSchema,
  importSchema,
  limitsSchema,
  modelName,
  sandboxSchema,
  shellSchema,
  texts,
  worktreeSchema,
} from '../schema';
import { type ConfigNode, type Field, fieldsNamed } from './config-node';
import { agentNamed, readAgent, readCommand, readProvider, readServers, withoutVariant } from './entries';
import { readFormatters } from './formatters';
import { readHooks } from './hooks';
import { parseJsonc } from './jsonc';
import { checkKeys, FOREIGN_KEYS, mapOf, renamed, warnUnknown } from './keys';
import { disablingIfBroken, readSkillsBelow } from './markdown';
import type { ConfigReader } from './reader';
import { RULE_KEYS, readRules } from './rules';

type ReadKey = (reader: ConfigReader, field: Field) => void;

const each =
  (readEntry: ReadKey): ReadKey =>
  (reader, { key, value }) => {
    for (const entry of reader.fields(value, `"${key}"`)) readEntry(reader, entry);
  };

/** An empty name, such as from an unset `{env:}`, is ignored. */
const oneName =
  (key: 'model' | 'small_model' | 'default_agent', plain: (name: string) => string): ReadKey =>
  (reader, { line, value }) => {
    const name = reader.value(value, modelName, key).trim();
    if (!name) return;
    const externalTokens = key === 'default_agent' ? undefined : reader.externalTokensIn(value);
    reader.add({ key, line, value: plain(name), externalTokens });
  };

const textList =
  (key: 'instructions' | 'pass_env'): ReadKey =>
  (reader, { value: list }) => {
    const items = list.kind === 'list' ? list.items : [];
    reader.value(list, texts, key).forEach((value, index) => {
      const item = items[index];
      reader.add({ key, value, line: item?.line, written: item?.kind === 'scalar' ? String(item.value) : undefined });
    });
  };

const READERS: Record<string, ReadKey> = {
  model: oneName('model', withoutVariant),
  small_model: oneName('small_model', withoutVariant),
  fallback_models(reader, { line, value }) {
    const names = reader.value(value, fallbackSchema, 'fallback_models').map(withoutVariant);
    reader.add({ key: 'fallback_models', line, value: names, externalTokens: reader.externalTokensIn(value) });
  },
  acp(reader, { line, value }) {
    checkKeys(reader, reader.fields(value, '"acp"'), Object.keys(acpSchema.shape));
    const { attended_clients = [] } = reader.value(value, acpSchema, 'acp');
    if (reader.file.layer === 'user') reader.add({ key: 'attended_clients', line, value: attended_clients });
    else reader.warn(line, '"acp" counts only in your own config, not in a project\'s.');
  },
  default_agent: oneName('default_agent', agentNamed),
  provider: each(readProvider),
  agent: each((reader, entry) => disablingIfBroken(reader, entry.key, (own) => readAgent(own, entry))),
  mode: each((reader, entry) =>
    disablingIfBroken(reader, entry.key, (own) => readAgent(own, entry, { mode: 'primary' })),
  ),
  command: each(readCommand),
  mcp: (reader, { value }) => readServers(reader, value),
  checks: each((reader, { key: name, line, value }) =>
    reader.add({
      key: 'check',
      name,
      line,
      value: reader.value(value, checkSchema, `checks.${name}`),
      written: value.kind === 'scalar' ? String(value.value) : undefined,
      externalTokens: reader.externalTokensIn(value),
    }),
  ),
  formatter: readFormatters,
  hooks(reader, { line, value }) {
    if (reader.file.foreign) reader.warn(line, 'These hooks do not run. Put them in reins.json.');
    else readHooks(reader, value);
  },
  import(reader, { line, value }) {
    if (!reader.file.foreign) reader.add({ key: 'import', line, value: reader.value(value, importSchema, 'import') });
  },
  worktree(reader, { line, value }) {
    if (reader.file.foreign) return;
    const { copy = [], setup } = reader.value(value, worktreeSchema, 'worktree');
    checkKeys(reader, reader.fields(value, '"worktree"'), Object.keys(worktreeSchema.shape));
    for (const path of copy) reader.add({ key: 'worktree.copy', line, value: path });
    if (setup !== undefined) reader.add({ key: 'worktree.setup', line, value: setup });
  },
  instructions: textList('instructions'),
  pass_env: textList('pass_env'),
  shell(reader, { line, value }) {
    if (!reader.file.foreign) reader.add({ key: 'shell', line, value: reader.value(value, shellSchema, 'shell') });
  },
  limits(reader, { line, value }) {
    checkKeys(reader, reader.fields(value, '"limits"'), Object.keys(limitsSchema.shape));
    reader.add({ key: 'limits', line, value: reader.value(value, limitsSchema, 'limits') });
  },
  sandbox(reader, { line, value }) {
    checkKeys(reader, reader.fields(value, '"sandbox"'), Object.keys(sandboxSchema.shape));
    const { enabled, writable_paths, allowed_hosts } = reader.value(value, sandboxSchema, 'sandbox');
    // An unset `{env:}` leaves an empty path, which would otherwise stand for the root.
    const writablePaths = writable_paths?.filter(Boolean).map((path) => absolutePath(path, reader.context.workspace));
    reader.add({ key: 'sandbox', line, value: { enabled, writablePaths, allowedHosts: allowed_hosts } });
  },
  skills(reader, { value }) {
    const lists = value.kind === 'list' ? [value] : fieldsNamed(value, 'paths').map((field) => field.value);
    for (const path of lists.flatMap((list) => reader.value(list, texts, 'skills'))) {
      if (!/^https?:/.test(path)) readSkillsBelow(reader, absolutePath(path, reader.context.workspace));
    }
  },
};

const VERSION_2_KEYS = { agents: 'agent', commands: 'command', providers: 'provider', $schema: null };
const KNOWN_KEYS = [...Object.keys(READERS), ...RULE_KEYS];

export function readConfig(reader: ConfigReader, config: ConfigNode): void {
  const fields = renamed(reader.fields(config, 'The config'), VERSION_2_KEYS);
  readRules(reader, config);
  for (const field of fields) {
    if (Object.hasOwn(READERS, field.key)) READERS[field.key]?.(reader, field);
    else if (RULE_KEYS.includes(field.key)) continue;
    else if (!FOREIGN_KEYS.has(field.key)) warnUnknown(reader, field, KNOWN_KEYS);
    else if (!reader.file.foreign)
      reader.warn(field.line, `"${field.key}" is a key of opencode or Kilo, and has no effect in Reins.`);
  }
}

export function readConfigFile(reader: ConfigReader): void {
  readConfig(reader, parseJsonc(reader.file.path, reader.text(), reader.context.workspace.env));
}

/** The `reins.*` keys of VS Code's settings, which it also accepts nested, as `"reins": {"permission": …}`. */
export function reinsSettings(settings: ConfigNode, keys: readonly string[]): ConfigNode {
  const fields = (settings.kind === 'map' ? settings.fields : []).flatMap((field): Field[] => {
    if (field.key === 'reins') return field.value.kind === 'map' ? field.value.fields : [];
    const [, key, inner] = /^reins\.([^.]+)(?:\.(.+))?$/.exec(field.key) ?? [];
    if (key === undefined) return [];
    return [{ ...field, key, value: inner ? mapOf([{ ...field, key: inner }], field.line) : field.value }];
  });
  return mapOf(fields.filter(({ key }) => keys.includes(key)));
}

/** Reads a settings.json or .code-workspace file. Without a Reins key it is not parsed, so it cannot be an error. */
export function readSettingsFile(reader: ConfigReader, keys: readonly string[]): void {
  const text = reader.text();
  if (!/reins(\.|["']\s*:)/.test(text)) {
    Object.assign(reader.file, { warnings: [], isSilent: true });
    return;
  }
  const whole = parseJsonc(reader.file.path, text, {});
  const inWorkspaceFile = reader.file.path.endsWith('.code-workspace');
  for (const settings of inWorkspaceFile ? fieldsNamed(whole, 'settings').map(({ value }) => value) : [whole]) {
    readConfig(reader, reinsSettings(settings, keys));
  }
}
