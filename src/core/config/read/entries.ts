import * as z from 'zod';
import type { Json } from '../../../protocol/entries';
import { agentSchema, commandSchema, mcpSchema, providerSchema } from '../schema';
import type { SettingValues } from '../setting';
import { type ConfigNode, type Field, fieldsNamed, plainOf } from './config-node';
import { checkKeys, mapOf, renamed, similarTo, warnUnknown } from './keys';
import type { ConfigReader } from './reader';
import { RULE_KEYS, readRules } from './rules';

export const agentNamed = (name: string) => (name === 'build' ? 'code' : name);

/** opencode 2 writes a variant as `provider/model#variant`. */
export const withoutVariant = (model: string) => model.replace(/#[^/]*$/, '');

const AGENT_KEYS = [...Object.keys(agentSchema.shape), ...RULE_KEYS];
const AGENT_NAMES = {
  ...{ system: 'prompt', disabled: 'disable', maxSteps: 'steps' },
  ...{ color: null, variant: null, displayName: null, source: null, request: null },
};

/** The fields of an agent that are meant for the provider. Strict servers refuse a request with any other. */
const PROVIDER_OPTION =
  /reasoning|thinking|verbosity|tokens|penalty|cache|safety|logprobs|^(top|min|typical)_?[kpa]$|^(effort|seed|stop|stop_?sequences|store|include|user|provider|service_?tier|parallel_?tool_?calls|response_?format|logit_?bias|num_?(ctx|predict)|keep_?alive|think|extra_?body|chat_template_kwargs)$/i;

/** Descriptive fields that published agent files often have. They are ignored without a warning. */
const METADATA =
  /^(id|version|authors?|tags|keywords|category|type|title|licen[sc]e|icon|emoji|homepage|url|metadata|created|updated|date|status|priority|examples)$/i;

export function readAgent(reader: ConfigReader, { key, line, value }: Field, given: SettingValues['agent'] = {}): void {
  const fields = renamed(reader.fields(value, `The agent "${key}"`), AGENT_NAMES);
  const own = fields.filter((field) => field.key in agentSchema.shape);
  const { name: _, top_p: topP, ...agent } = reader.value(mapOf(own), agentSchema, `agent.${key}`);

  // As in opencode, other fields can be options for the provider; but a mistyped `permission` must not vanish there.
  const others = fields.filter((field) => !AGENT_KEYS.includes(field.key));
  const isTypo = (field: Field) =>
    similarTo(field.key, AGENT_KEYS) || /"deny"/.test(JSON.stringify(plainOf(field.value)));
  for (const field of others.filter(isTypo)) warnUnknown(reader, field, AGENT_KEYS);
  const passed = others.filter((field) => !isTypo(field) && PROVIDER_OPTION.test(field.key));
  for (const field of others) {
    if (isTypo(field) || passed.includes(field) || METADATA.test(field.key)) continue;
    reader.warn(field.line, `The key "${field.key}" has no effect. If it is for the provider, put it under "options".`);
  }
  const extra = reader.value(mapOf(passed), agentSchema.shape.options, '');
  const options = { ...extra, ...agent.options };

  const name = agentNamed(key);
  const model = agent.model && agent.model !== 'inherit' ? withoutVariant(agent.model) : undefined;
  const read = { ...agent, ...given, topP, model, options: Object.keys(options).length ? options : undefined };
  const externalTokens = reader.externalTokensIn(mapOf([...own, ...passed]));
  reader.add({ key: 'agent', name, line, value: read, externalTokens });
  readRules(reader, value, name);
}

export function readCommand(reader: ConfigReader, { key, line, value }: Field, template?: string): void {
  const fields = renamed(reader.fields(value, `The command "${key}"`), { subagent: 'subtask', variant: null });
  const known = Object.keys(commandSchema.shape);
  if (template === undefined) checkKeys(reader, fields, known);
  for (const field of fields.filter((field) => RULE_KEYS.includes(field.key))) {
    reader.warn(field.line, 'A command has no rules of its own. Put them in the agent that it names.');
  }
  const own = mapOf(fields.filter((field) => known.includes(field.key)));
  const command = reader.value(own, commandSchema, `command.${key}`);
  const [agent, model] = [command.agent && agentNamed(command.agent), command.model && withoutVariant(command.model)];
  const read = { ...command, agent, model, template: template ?? command.template };
  reader.add({ key: 'command', name: key, line, value: read, externalTokens: reader.externalTokensIn(own) });
}

export function readProvider(reader: ConfigReader, { key, line, value }: Field): void {
  const fields = renamed(reader.fields(value, `The provider "${key}"`), { package: 'npm', settings: 'options' });
  const withModels = fields.map((field) =>
    field.key === 'models' ? { ...field, value: asVersion1(field.value) } : field,
  );
  const schema = providerSchema.extend({ headers: mcpSchema.shape.headers });
  checkKeys(reader, fields, [...Object.keys(schema.shape), 'id', 'whitelist', 'blacklist']);
  const parsed = reader.value(mapOf(withModels), schema, `provider.${key}`);
  const { api, headers, npm, options, models = {}, ...provider } = parsed;
  reader.add({
    key: 'provider',
    name: key,
    line,
    value: {
      ...provider,
      npm: npm?.replace(/^aisdk:/, ''),
      options: { ...(api && { baseURL: api }), ...(headers && { headers }), ...options },
      models,
    },
    written: shown(fields.filter((field) => field.key !== 'models')),
    externalTokens: reader.externalTokensIn(mapOf(sentModelFields(value))),
  });
}

/** The fields of a provider's models that are sent in the body of a request. */
const sentModelFields = (provider: ConfigNode) =>
  fieldsNamed(provider, 'models')
    .flatMap(({ value }) => (value.kind === 'map' ? value.fields : []))
    .flatMap(({ value }) => fieldsNamed(value, 'id', 'modelID', 'options'));

/** opencode 2 has `modelID` for `id`, and may list several price tiers, of which the first is the usual one. */
function asVersion1(models: ConfigNode): ConfigNode {
  if (models.kind !== 'map') return models;
  const firstTier = (field: Field) =>
    field.key === 'cost' && field.value.kind === 'list'
      ? field.value.items.slice(0, 1).map((value) => ({ ...field, value }))
      : [field];
  const model = (written: ConfigNode) =>
    written.kind === 'map'
      ? mapOf(renamed(written.fields, { modelID: 'id' }).flatMap(firstTier), written.line)
      : written;
  return { ...models, fields: models.fields.map((field) => ({ ...field, value: model(field.value) })) };
}

const OAUTH_NAMES = {
  client_id: 'clientId',
  client_secret: 'clientSecret',
  callback_port: 'callbackPort',
  redirect_uri: 'redirectUri',
};

export function readServers(reader: ConfigReader, written: ConfigNode): void {
  for (const field of reader.fields(written, '"mcp"')) {
    const isServer = fieldsNamed(field.value, 'type', 'command', 'url', 'enabled').some(
      ({ value }) => value.kind !== 'map',
    );
    if (isServer || !['servers', 'timeout'].includes(field.key)) readServer(reader, field);
    else if (field.key === 'servers') readServers(reader, field.value);
  }
}

function readServer(reader: ConfigReader, { key, line, value }: Field): void {
  const fields = renamed(reader.fields(value, `The MCP server "${key}"`), { env: 'environment' }).map((field) =>
    field.key === 'oauth' && field.value.kind === 'map'
      ? { ...field, value: mapOf(renamed(field.value.fields, OAUTH_NAMES)) }
      : field,
  );
  const schema = mcpSchema.extend({
    disabled: z.boolean().optional(),
    timeout: z.union([mcpSchema.shape.timeout, z.record(z.string(), z.number())]).optional(),
  });
  checkKeys(reader, fields, Object.keys(schema.shape));
  const { disabled, timeout, ...server } = reader.value(mapOf(fields, line), schema, `mcp.${key}`);
  const enabled = disabled === undefined ? server.enabled : !disabled;
  const longest = typeof timeout === 'object' ? Math.max(0, ...Object.values(timeout)) || undefined : timeout;
  reader.add({ key: 'mcp', name: key, line, value: { ...server, enabled, timeout: longest }, written: shown(fields) });
}

/** The fields as JSON for display, with keys hidden. */
export function shown(fields: Field[]): string {
  const isKey = (key: string, value: Json) =>
    /^(api-?key|authorization|x-api-key|clientSecret|\w+_(key|token|secret|password))$/i.test(key) &&
    !/\{(env|file):|\$\{/.test(JSON.stringify(value));
  return JSON.stringify(plainOf(mapOf(fields)), (key, value: Json) => (isKey(key, value) ? '…' : value));
}
