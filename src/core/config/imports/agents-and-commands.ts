import * as z from 'zod';
import { BUILT_IN_AGENTS } from '../../agents/built-in';
import { pathsOf } from '../../base/paths';
import { type ConfigNode, fieldsNamed } from '../read/config-node';
import { agentNamed } from '../read/entries';
import { parseMarkdown } from '../read/front-matter';
import { similarTo } from '../read/keys';
import type { ConfigReader } from '../read/reader';
import { agentFromClaude, parseClaudeRule, permissionOfTool } from './claude-rules';
import { addClaudeRule } from './claude-settings';

/** Permissions that are no tool, so that a list of tools says nothing about them. */
const NOT_TOOLS = ['external_directory', 'remote', 'network', 'doom_loop', 'leave_sandbox'];
const TOOL_LISTS = ['tools', 'disallowedTools'];

function textOf(reader: ConfigReader, head: ConfigNode, key: string): string | undefined {
  const field = fieldsNamed(head, key).at(-1);
  return field && reader.value(field.value, z.coerce.string(), key);
}

/** A YAML list, or text with commas or spaces between the items. Those inside parentheses do not count. */
function listOf(reader: ConfigReader, value: ConfigNode, key: string): string[] {
  const given = reader.value(value, z.union([z.string(), z.array(z.string())], 'expected a list of names'), key);
  return [given].flat().flatMap((text) => text.match(/[^\s,([\]"']+(?:\([^)]*\))?/g) ?? []);
}

export function readClaudeAgent(reader: ConfigReader): void {
  const { head, body } = parseMarkdown(reader.file.path, reader.text());
  const text = (key: string) => textOf(reader, head, key);
  const given = text('name');
  if (!given) {
    // People keep a README among their agents.
    if (text('description')) reader.fail(1, 'An agent needs a "name".');
    reader.file.isSilent = true;
    return;
  }
  const isTaken = BUILT_IN_AGENTS.some(({ name }) => name === agentNamed(given));
  const name = isTaken ? `claude-${given}` : given;
  for (const { key, line } of reader.fields(head, 'The front matter')) {
    const meant = similarTo(key, [...TOOL_LISTS, 'allowed-tools']);
    if (meant && !TOOL_LISTS.includes(key))
      reader.fail(line, `"${key}" limits nothing. Write "tools" or "disallowedTools".`);
    if (key === 'hooks' || key === 'isolation') reader.warn(line, `Reins does not apply an agent's "${key}".`);
    if (key === 'mcpServers' || key === 'skills') reader.unsupported(`an agent's "${key}"`);
  }
  const value = {
    mode: 'subagent' as const,
    description: text('description'),
    prompt: body,
    steps: Math.max(0, Math.floor(Number(text('maxTurns')))) || undefined,
    readOnly: text('permissionMode') === 'plan' || undefined,
  };
  reader.add({ key: 'agent', name, line: 1, value });

  for (const { value: list, line } of fieldsNamed(head, 'tools')) {
    const tools = listOf(reader, list, 'tools');
    if (tools.includes('*')) continue;
    const names = tools.flatMap((tool) => permissionOfTool(parseClaudeRule(tool)?.tool ?? '') ?? []);
    // Searching, editing and commands are judged by the `read` rules too.
    const reads = names.some((each) => ['grep', 'glob', 'edit', 'bash'].includes(each)) ? ['read'] : [];
    const scope = { kind: 'others' as const, except: [...names, ...reads, ...NOT_TOOLS] };
    const rule = { name: '*', pattern: '*', action: 'deny', scope, onlyTightens: true } as const;
    reader.add({ key: 'rule', name, line, value: rule });
  }
  for (const { value: list, line } of fieldsNamed(head, 'disallowedTools')) {
    for (const tool of listOf(reader, list, 'disallowedTools'))
      addClaudeRule(reader, { text: tool, action: 'deny', line, agent: name });
  }
}

export function readClaudeCommand(reader: ConfigReader, name: string): void {
  const { path } = reader.file;
  const { root, platform } = reader.context.workspace;
  const { head, body } = parseMarkdown(path, reader.text());
  const text = (key: string) => textOf(reader, head, key);
  if (text('user-invocable') === 'false') return;
  for (const { key, line } of fieldsNamed(head, 'disallowed-tools', 'hooks'))
    reader.warn(line, `Reins does not apply a command's "${key}". Its agent's rules apply.`);
  if (fieldsNamed(head, 'allowed-tools').length > 0) reader.unsupported(`a command's "allowed-tools"`);

  const names = fieldsNamed(head, 'arguments').flatMap(({ value }) => listOf(reader, value, 'arguments'));
  const template = body
    .replace(/\$ARGUMENTS\[(\d+)\]/g, '$$$1')
    .replace(/\$([a-z_]\w*)/gi, (token, word: string) => (names.includes(word) ? `$${names.indexOf(word)}` : token))
    .replace(/\$\{CLAUDE_PROJECT_DIR\}/g, () => root)
    .replace(/\$\{CLAUDE_SKILL_DIR\}/g, () => pathsOf(platform).dirname(path));
  const subtask = text('context') === 'fork' || undefined;
  const agent = subtask && text('agent');
  const command = { template, description: text('description'), subtask, countsFromZero: true };
  reader.add({ key: 'command', name, line: 1, value: { ...command, agent: agent && agentFromClaude(agent) } });
}

export function readCopilotPrompt(reader: ConfigReader, fileName: string): void {
  const { head, body } = parseMarkdown(reader.file.path, reader.text());
  const text = (key: string) => textOf(reader, head, key);
  for (const { line } of fieldsNamed(head, 'tools'))
    reader.warn(line, `Reins does not apply a prompt's "tools". Its agent's rules apply.`);
  const inputs: string[] = [];
  const template = body
    // Copilot has no numbered arguments and no shell snippets, so text that looks like them must stay text.
    .replace(/\$(?=[1-9]\d?(?![.,]?\d)|ARGUMENTS)/g, '\\$')
    .replaceAll('!`', '! `')
    .replace(/\$\{input:([^:}]+)[^}]*\}?/g, (token, input: string) => {
      if (!token.endsWith('}')) return token;
      if (!inputs.includes(input)) inputs.push(input);
      return `$${inputs.indexOf(input) + 1}`;
    })
    .replace(/\$\{(selection|selectedText)\}/g, 'the attached selection')
    .replace(/\$\{file\}/g, 'the attached file')
    .replace(/\$\{workspaceFolder\}/g, () => reader.context.workspace.root)
    .replace(/#tool:([\w/-]+)/g, '$1');
  const agent = /^(ask|plan)$/i.test(text('agent') ?? text('mode') ?? '') ? 'plan' : undefined;
  const name = (text('name') ?? fileName).trim().replace(/\s+/g, '-');
  reader.add({ key: 'command', name, line: 1, value: { template, description: text('description'), agent } });
}
