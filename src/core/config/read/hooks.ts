import { HOOK_EVENTS, type Hook } from '../../base/config';
import { quietly } from '../../base/errors';
import { absolutePath, isInside } from '../../base/paths';
import { parseClaudeRule, translateRule } from '../imports/claude-rules';
import { hookSchema } from '../schema';
import { type ConfigNode, fieldsNamed, plainOf } from './config-node';
import { similarTo } from './keys';
import type { ConfigReader } from './reader';

const SCRIPT = /\.(sh|bash|zsh|py|[cm]?[jt]s|rb|pl|php|ps1)$/;

/** Reads a `hooks` key in Claude Code's shape. */
export function readHooks(reader: ConfigReader, written: ConfigNode, isManaged = false): void {
  const tryTo = (read: () => void) => reader.leniently(read, 'The hook does not run.');
  const itemsOf = (list: ConfigNode | undefined, label: string, line?: number) =>
    list?.kind === 'list' ? list.items : reader.fail(list?.line ?? line, `${label} must be a list.`);

  function readGroup(event: Hook['event'], group: ConfigNode): void {
    const given = fieldsNamed(group, 'matcher').at(-1)?.value;
    const matcher = given ? plainOf(given) : '';
    if (typeof matcher !== 'string' || (matcher !== '*' && !quietly(() => new RegExp(matcher))))
      reader.fail(given?.line, 'The matcher is neither a list of names nor a regular expression.');
    for (const handler of itemsOf(
      fieldsNamed(group, 'hooks').at(-1)?.value,
      `"hooks" in a group of ${event}`,
      group.line,
    ))
      tryTo(() => readHandler(reader, handler, { event, matcher, isManaged: isManaged || undefined }));
  }

  tryTo(() => {
    for (const { key, line, value } of reader.fields(written, '"hooks"')) {
      const event = HOOK_EVENTS.find((known) => known === key);
      const meant = similarTo(key, HOOK_EVENTS);
      if (!event)
        reader.warn(
          line,
          `Reins has no event ${key}, so its hooks do not run.${meant ? ` Did you mean ${meant}?` : ''}`,
        );
      else tryTo(() => itemsOf(value, `"hooks.${key}"`).map((group) => tryTo(() => readGroup(event, group))));
    }
  });
}

function readHandler(
  reader: ConfigReader,
  node: ConfigNode,
  group: Pick<Hook, 'event' | 'matcher' | 'isManaged'>,
): void {
  const { line } = node;
  const type = fieldsNamed(node, 'type').map(({ value }) => plainOf(value))[0] ?? 'command';
  if (type !== 'command') {
    reader.warn(line, `This hook of type ${JSON.stringify(type)} does not run. Reins runs only the type "command".`);
    return;
  }
  const { command, args, timeout, async, shell, statusMessage, if: rule } = reader.literal(node, hookSchema, 'hook');
  if (shell === 'powershell') reader.fail(line, 'Reins cannot choose the shell of a hook. Start pwsh in its command.');
  const condition = rule === undefined ? undefined : conditionOf(reader, rule, line);
  const value = { ...group, command, args, timeout, async, statusMessage, condition };
  const written = [command, ...(args ?? [])].join(' ');
  reader.add({ key: 'hook', name: group.event, line, value, written });
  protectScripts(reader, args ? [command, ...args] : command.replace(/["']/g, '').split(/[\s;&|()<>]+/));
}

function conditionOf(reader: ConfigReader, text: string, line: number | undefined): Hook['condition'] {
  const rules = translateRule(text, 'deny', { workspace: reader.context.workspace });
  if (typeof rules === 'string') reader.fail(line, `"if" cannot be used: ${rules}.`);
  return {
    tool: parseClaudeRule(text)?.tool ?? '',
    rules: rules.map(({ name, pattern, scope }) => ({
      name,
      pattern,
      scope,
      action: 'deny',
      source: { layer: 'session' },
    })),
  };
}

/** A script that a hook or formatter names runs unasked, so it is protected like the config that names it. */
export function protectScripts(reader: ConfigReader, words: readonly string[]): void {
  const { workspace, disk } = reader.context;
  let folder = workspace.root;
  for (const [index, word] of words.entries()) {
    const isFolder = words[index - 1] === 'cd';
    const isScript = SCRIPT.test(word) || (index === 0 && word.includes('/'));
    if (!isFolder && !isScript) continue;
    const spelled = word.replace(/^\$\{?CLAUDE_PROJECT_DIR\}?/, () => workspace.root).replace(/^\$\{?HOME\}?/, '~');
    const path = absolutePath(spelled, workspace, folder);
    // A `cd` to a folder that is not there fails, and leaves the shell where it was.
    if (isFolder && disk.info(path)?.kind === 'folder') folder = path;
    if (!isScript) continue;
    const isUsers = [workspace.root, workspace.home].some((own) => isInside(path, own, workspace.platform));
    if (isUsers && disk.info(path)?.kind === 'file') reader.file.includes.push(path);
  }
}
