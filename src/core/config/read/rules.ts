import type { Verdict } from '../../../protocol/permissions';
import { ReinsError } from '../../base/errors';
import { isStricter } from '../../permissions/rulebook';
import { covers, fixedStart } from '../../permissions/wildcard';
import type { WrittenRule } from '../setting';
import { type ConfigNode, configError, fieldsNamed, isNull } from './config-node';
import { similarTo } from './keys';
import type { ConfigReader } from './reader';

const ACTIONS: readonly Verdict[] = ['allow', 'ask', 'deny'];
const EDIT_TOOLS = new Set(['edit', 'write', 'patch', 'apply_patch', 'multiedit']);
const PATH_NAMES = new Set(['read', 'edit', 'external_directory']);
const VERSION_2_NAMES = new Map([
  ['shell', 'bash'],
  ['subagent', 'task'],
]);

/** The keys that hold rules, lowest first. */
export const RULE_KEYS = ['tools', 'permission', 'permissions', 'policies'];

/** Stops the run wherever the rule stands, even in an agent that is not in use. */
export class UnknownActionError extends ReinsError {}

type AddRule = (rule: WrittenRule, line: number | undefined, switchesOn?: boolean) => void;

/** Reads the rules of a whole file or of one agent, in every dialect. A key that is written twice counts twice. */
export function readRules(reader: ConfigReader, owner: ConfigNode, agent?: string): void {
  const edits: WrittenRule[] = [];
  const add: AddRule = (rule, line, switchesOn) => {
    if (rule.name === 'edit') edits.push(rule);
    for (const value of spellingsOf(rule, reader.outerFolder))
      reader.add({ key: 'rule', name: agent, value, line, ...(switchesOn && { switchesOn }) });
  };
  const addTool: AddRule = (rule, line) => add(rule, line, rule.action === 'allow');
  for (const { value } of fieldsNamed(owner, 'tools')) readTools(reader, value, addTool);
  for (const { value } of [...fieldsNamed(owner, 'permission'), ...fieldsNamed(owner, 'permissions')]) {
    if (value.kind === 'list') for (const item of value.items) readListed(reader, item, add);
    else readPermission(reader, value, add, edits);
  }
  const holders = [...fieldsNamed(owner, 'experimental').map(({ value }) => value), owner];
  for (const { value } of holders.flatMap((holder) => fieldsNamed(holder, 'policies'))) {
    if (value.kind !== 'list') reader.fail(value.line, '"policies" must be a list.');
    for (const item of value.items) readPolicy(reader, item, add);
  }
}

function readPermission(reader: ConfigReader, written: ConfigNode, add: AddRule, edits: readonly WrittenRule[]): void {
  const entries = (inner: ConfigNode, line?: number) =>
    inner.kind === 'map' ? inner.fields.filter(({ value }) => !isNull(value)) : [{ key: '*', line, value: inner }];
  for (const named of entries(written, written.line)) {
    const editsBefore = [...edits];
    const denied: string[] = [];
    for (const { key, line, value } of entries(named.value, named.line)) {
      const action = actionOf(reader, value);
      const given = reader.fill(named.key, line);
      const rule = { name: nameOf(given, action), pattern: patternOf(reader, key, line), action };
      const isAlias = given !== 'edit' && EDIT_TOOLS.has(given);
      if (isAlias && action === 'deny') denied.push(rule.pattern);
      const isException = isAlias && action !== 'deny' && denied.some((pattern) => covers(pattern, rule.pattern));
      const rules = isException ? exceptionOf(rule, editsBefore) : [rule];
      const kept = rules[0]?.action;
      if (kept !== action) {
        const problem = `"${given}" cannot lift a rule of "edit", so "${rule.pattern}" counts as "${kept}".`;
        reader.warn(line, `${problem} Write the exception under "edit".`);
      }
      for (const one of rules) add(one, line);
    }
  }
}

/** An exception in a `write` block lifts that block's deny, but allows no more than the earlier `edit` rules do. */
function exceptionOf({ pattern, action }: WrittenRule, edits: readonly WrittenRule[]): WrittenRule[] {
  const widest = edits.findLastIndex((rule) => covers(rule.pattern, pattern));
  const stricter = (other = action) => (isStricter(other, action) ? other : action);
  const start = fixedStart(pattern);
  const mayOverlap = (other: string) => fixedStart(other).startsWith(start) || start.startsWith(fixedStart(other));
  const narrower = edits.slice(widest + 1).flatMap((rule): WrittenRule[] => {
    if (covers(pattern, rule.pattern)) return [{ ...rule, action: stricter(rule.action), derived: true }];
    return isStricter(rule.action, action) && mayOverlap(rule.pattern) ? [{ ...rule, onlyTightens: true }] : [];
  });
  return [{ name: 'edit', pattern, action: stricter(edits[widest]?.action) }, ...narrower];
}

function readListed(reader: ConfigReader, item: ConfigNode, add: AddRule): void {
  const { action: name, resource, effect } = statementOf(reader, item);
  add({ name: nameOf(name === 'patch' ? 'edit' : name, effect), pattern: resource, action: effect }, item.line);
}

function readPolicy(reader: ConfigReader, item: ConfigNode, add: AddRule): void {
  const { action, resource, effect } = statementOf(reader, item);
  const aboutTools = action === 'permission' || action === 'tool.use';
  if (aboutTools && effect === 'deny') {
    const [name = '*', ...rest] = resource.split(':');
    add({ name: nameOf(name, effect), pattern: rest.join(':') || '*', action: effect, onlyTightens: true }, item.line);
  } else if (action === 'skill.use' && effect === 'deny') {
    add({ name: 'skill', pattern: resource, action: effect, onlyTightens: true }, item.line);
  } else if (aboutTools || effect === 'deny') {
    reader.warn(item.line, `Reins does not apply this policy (${effect} ${action}). It applies only denies of tools.`);
  }
}

function statementOf(reader: ConfigReader, item: ConfigNode): { action: string; resource: string; effect: Verdict } {
  const [action, resource, effect] = ['action', 'resource', 'effect'].map(
    (key) => fieldsNamed(item, key).at(-1)?.value,
  );
  const textOf = (part?: ConfigNode): string => {
    if (part?.kind === 'scalar' && typeof part.value === 'string') return patternOf(reader, part.value, part.line);
    reader.fail(part?.line ?? item.line, 'A rule in a list needs "action", "resource" and "effect", each a string.');
  };
  textOf(effect);
  const stray = item.kind === 'map' && item.fields.length > 2;
  return {
    action: textOf(action),
    // A third key that is not "resource" is a misspelling of it, and must not widen the rule to everything.
    resource: resource || stray ? textOf(resource) : '*',
    effect: actionOf(reader, effect ?? item),
  };
}

function readTools(reader: ConfigReader, written: ConfigNode, add: AddRule): void {
  const tools = reader.fields(written, '"tools"').map(({ key, line, value }) => {
    if (value.kind !== 'scalar' || typeof value.value !== 'boolean') {
      reader.fail(line, `"tools.${key}" must be true or false.`);
    }
    return { key, line, name: EDIT_TOOLS.has(key) ? 'edit' : key, enabled: value.value };
  });
  const editOff = tools.find(({ name, enabled }) => name === 'edit' && !enabled);
  let previous: string | undefined;
  for (const { key, line, name, enabled } of tools) {
    const action = enabled ? 'allow' : 'deny';
    if (name === 'edit' && enabled && editOff) {
      reader.warn(line, `"${key}" stays off, because "${editOff.key}" is off and both are the permission "edit".`);
    } else if (previous !== `${name} ${action}`) {
      add({ name: nameOf(name, action), pattern: '*', action, derived: name !== key || undefined }, line);
      previous = `${name} ${action}`;
    }
  }
}

function actionOf(reader: ConfigReader, written: ConfigNode): Verdict {
  const word = written.kind === 'scalar' ? reader.fill(String(written.value), written.line) : undefined;
  const action = ACTIONS.find((known) => known === word);
  if (action) return action;
  if (written.kind !== 'scalar') reader.fail(written.line, 'A rule needs an action here: "allow", "ask" or "deny".');
  const meant = similarTo(word ?? '', ACTIONS);
  const next = meant ? `Did you mean "${meant}"?` : 'Write "allow", "ask" or "deny".';
  const cause = `The action ${JSON.stringify(written.value)} is unknown. ${next}`;
  const { message, where } = configError(reader.file.path, written.line, cause);
  throw new UnknownActionError('config', message, where);
}

/** A deny on `write` can only be meant for `edit`. An allow there must not lift a deny on `edit`. */
function nameOf(name: string, action: Verdict): string {
  return action === 'deny' && EDIT_TOOLS.has(name) ? 'edit' : (VERSION_2_NAMES.get(name) ?? name);
}

function patternOf(reader: ConfigReader, written: string, line: number | undefined): string {
  for (const [, name = ''] of written.matchAll(/\{env:([^}]+)\}/g)) {
    if (!reader.context.workspace.env[name]) reader.warn(line, `${name} is not set, so this rule may not match.`);
  }
  return reader.fill(written, line);
}

/** In a file above the root, a relative path is resolved both from the root and from that file's folder. */
function spellingsOf(rule: WrittenRule, outerFolder: string | undefined): WrittenRule[] {
  if (!PATH_NAMES.has(rule.name)) return [rule];
  const pattern = rule.pattern.replace(/^\$HOME(?=[\\/]|$)/, '~');
  if (outerFolder === undefined || /^(?:[*~/\\]|[a-z]:)/i.test(pattern)) return [{ ...rule, pattern }];
  return [rule, { ...rule, pattern: `${outerFolder}/${pattern.replace(/^\.\//, '')}`, derived: true }];
}
