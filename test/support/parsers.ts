import type { Hook } from '../../src/core/base/config';
import {
  readClaudeAgent,
  readClaudeCommand,
  readCopilotPrompt,
} from '../../src/core/config/imports/agents-and-commands';
import { translateRule } from '../../src/core/config/imports/claude-rules';
import { readClaudeSettings } from '../../src/core/config/imports/claude-settings';
import { readClaudeState, readMcpFile } from '../../src/core/config/imports/mcp-files';
import { parseMarkdown } from '../../src/core/config/read/front-matter';
import { ConfigReader } from '../../src/core/config/read/reader';
import { Arguments } from '../../src/core/context/commands/arguments';
import { importsIn, SentTexts, withoutComments } from '../../src/core/context/instruction-text';
import { filesIn } from '../../src/core/context/mentions';
import { ruleFiles } from '../../src/core/context/rule-files';
import { answerOf } from '../../src/core/hooks/answer';
import { withoutThinking } from '../../src/core/models/request/think-tags';
import { aliasOf } from '../../src/core/permissions/bash/disk/git-files';
import { parsePowerShell } from '../../src/core/permissions/powershell/parse';
import { testCommands } from '../../src/core/session/checks/observations';
import { testChanges } from '../../src/core/session/checks/test-changes';
import { expandAliases } from '../../src/core/shell/aliases';
import { serverAddress } from '../../src/core/shell/server-address';
import { nodeDisk } from '../../src/node/disk';
import { addressOf } from '../../src/node/sandbox/network/hosts';
import { definitionsIn } from '../../src/node/terminal/definitions';
import { MarkerParser, markerStart } from '../../src/node/terminal/markers';
import { openWorkspace } from '../../src/node/workspace';
import { findingsIn } from '../../src/vscode/comments/findings';

export const workspace = openWorkspace('/nowhere/project', { HOME: '/nowhere/home' });

/** A machine on which the one file holds the text. */
function holding(path: string, text: string) {
  const bytes = Buffer.from(text);
  const info = (asked: string) => (asked === path ? { kind: 'file', size: bytes.length } : undefined);
  return { workspace, disk: { ...nodeDisk, info, read: () => bytes } as typeof nodeDisk };
}

export function imported(read: (reader: ConfigReader) => void, text: string) {
  const place = { path: '/nowhere/file', layer: 'project', rank: 0, product: 'Claude Code', foreign: false } as const;
  return new ConfigReader(place, holding(place.path, text)).read(read);
}

function ruleFile(text: string) {
  const context = holding(`${workspace.root}/.cursor/rules`, '');
  const found = ruleFiles(context, { folders: [workspace.root], withUsers: false, read: () => text });
  return found.map(({ isFor }) => isFor?.(`${workspace.root}/src/components/some-long-name.test.ts`));
}

export const hookAnswer = (stdout: string, exitCode = 0, tell = (_: string) => {}) =>
  answerOf({ event: 'PreToolUse' } as Hook, { exitCode, stdout, stderr: '' }, 'The hook', tell);

const changedTest = (name: string) => (text: string) =>
  testChanges([{ path: `/r/${name}`, text: (side: string) => (side === 'before' ? '' : text) }] as never, [], '/r');

interface Parser {
  parse(text: string): unknown;
  /** The pieces that its format gives a meaning. */
  words: string[];
}

const RULE = ['Bash(', 'Read(', 'Edit(', 'WebFetch(domain:', 'mcp__', '__', ')', ':*', '**/', '../', '~/', '//'];
const YAML = ['a: ', '- ', '  ', '&x ', '*x', '<<: ', 'description: ', 'tools: ', '---\n', '!!binary ', '? '];
const TEMPLATE = ['$ARGUMENTS', '$1', '${', '${input:', '$(', '!`', '#tool:', '}'];
const MARKDOWN = ['```', '~~~', '<!--', '-->', '@a', '# ', '\n\n', '1. ', '- ', 'a.ts:3', '#L'];
const hookWith = (hook: object, matcher = '') =>
  JSON.stringify({ hooks: { PreToolUse: [{ matcher, hooks: [{ type: 'command', command: 'x', ...hook }] }] } });

/** What Reins reads from other programs' files and output, each with the way from a text to its parser. */
export const PARSERS: Record<string, Parser> = {
  "Claude Code's rules": {
    words: RULE,
    parse: (text) =>
      [text, `Bash(${text})`, `Read(${text})`, `WebFetch(domain:${text})`].flatMap((rule) =>
        (['allow', 'deny'] as const).map((action) => translateRule(rule, action, { workspace })),
      ),
  },
  'hooks in settings': {
    words: [...RULE, 'cd ', 'a.sh ', '$HOME'],
    parse: (text) =>
      [hookWith({ command: text }), hookWith({ if: text }), hookWith({}, text)].map((json) =>
        imported(readClaudeSettings, json),
      ),
  },
  'MCP files': {
    words: ['${', 'env:', ':-', 'input:', '}', '"mcpServers":', '{"a":'],
    parse: (text) => [
      imported(readMcpFile, JSON.stringify({ mcpServers: { a: { command: text }, [text]: { url: text } } })),
      imported(readClaudeState, text),
    ],
  },
  'front matter': { words: YAML, parse: (text) => parseMarkdown('file', `---\n${text}\n---\nBody`) },
  "an agent's tools": {
    words: RULE,
    parse: (text) => imported(readClaudeAgent, `---\nname: a\ntools: ${JSON.stringify(text)}\n---\nBody`),
  },
  'commands and prompts': {
    words: TEMPLATE,
    parse: (text) =>
      [readClaudeCommand, readCopilotPrompt].map((read) => imported((reader) => read(reader, 'name'), text)),
  },
  "a command's arguments": {
    words: TEMPLATE,
    parse: (text) => [new Arguments(text, 'a b').inSnippet(text), new Arguments('$1', text).inProse('$1')],
  },
  'rule files': {
    words: ['globs: ', '**/', '*a', '{a,', '- ', '# ', '.ts'],
    parse: (text) => [text, `---\nglobs: ${text}\n---\nBody`].map(ruleFile),
  },
  instructions: {
    words: MARKDOWN,
    parse: (text) => [importsIn(text), withoutComments(text), new SentTexts().unsent(text)],
  },
  mentions: { words: ['@', '@"', ':1', '#L1', '-2'], parse: (text) => filesIn(`@${text}`, holding('', '')) },
  "a hook's answer": {
    words: ['{"decision":', '"block"', '{"hookSpecificOutput":', '{"updatedToolOutput":', 'null', '}'],
    parse: (text) => hookAnswer(text),
  },
  'commands that test': {
    words: ['npm ', 'make ', 'test', 'A=b ', 'env ', 'python -m ', '&&', './', 'timeout '],
    parse: (command) => testCommands([{ run: { name: 'a', command } }] as never),
  },
  'changed tests': {
    words: ['it(', 'test', '.skip', '[tool.pytest', 'test:', '\n\t', '{"scripts":'],
    parse: (text) =>
      ['a.test.ts', 'package.json', 'pyproject.toml', 'Makefile', '.gitlab-ci.yml'].map((name) =>
        changedTest(name)(text),
      ),
  },
  "a server's address": { words: ['http://localhost:', '80', 'listening ', 'port '], parse: serverAddress },
  "git's config": {
    words: ['[alias]', '[include]', 'path = ', 'co = ', '\\\n'],
    parse: (text) =>
      aliasOf('co', { ...holding('/nowhere/home/.gitconfig', `[alias]\n${text}`), folder: workspace.root } as never),
  },
  "the proxy's hosts": { words: ['http://', '*.', '[::1]', ':80', '0x7f', 'xn--'], parse: addressOf },
  "the terminal's markers": {
    words: [markerStart('n'), '\x07', '\x1b', 'prompt;', 'variable;', '%3B', '1'],
    parse: (text) => new MarkerParser('n').push(text),
  },
  "a shell's aliases": {
    words: ['alias a=', 'alias ', "'b'", "\\'", 'and '],
    parse: (text) => definitionsIn(['aliases', '', text, 'alias', 'a', text, 'variable', 'a', text]),
  },
  'a line with aliases': {
    words: ['ll ', 'sudo ', '$(', '&& ', '<<E\n'],
    parse: (text) => expandAliases(`ll ${text}`, new Map(Object.entries({ ll: 'ls -l', sudo: 'sudo ' }))),
  },
  PowerShell: { words: ['ls ', '{ $_', ' -eq ', "''", '2>&1', '| '], parse: parsePowerShell },
  'thinking tags': { words: ['<think>', '</think>', '</th', '```'], parse: withoutThinking },
  "a review's findings": {
    words: MARKDOWN,
    parse: (text) => findingsIn(text, (path) => (path === 'a.ts' ? path : undefined)),
  },
};
