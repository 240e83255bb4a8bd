import type { Config } from '../core/base/config';
import { ReinsError } from '../core/base/errors';
import { absolutePath, shownPath } from '../core/base/paths';
import type { Workspace } from '../core/base/workspace';
import { commandsOf } from '../core/context/commands/commands';
import { keptAfterEdit } from '../core/context/mentions';
import { isPromptCommand, promptCommands } from '../core/mcp/content';
import type { McpServers } from '../core/mcp/mcp';
import { COULD_NOT_ATTACH, NOT_ATTACHED } from '../core/session/compose';
import type { FileReference, SessionCommand } from '../protocol/commands';
import type { Attachment, Entry } from '../protocol/entries';
import { type Chip, type Described, type Draft, liveSourceOf } from '../protocol/view';

const COMPACT: Described = { name: 'compact', description: 'Summarise the conversation to free up context' };
const CHECK: Described = { name: 'check', description: 'Set a command that must pass at the end of each turn' };

export function slashCommands(config: Config, mcp: McpServers): Described[] {
  const commands = commandsOf(config).filter(({ name }) => name !== COMPACT.name);
  const prompts = promptCommands(mcp.prompts()).filter(({ name }) => !config.commands[name]);
  return [COMPACT, ...commands, ...(config.commands[CHECK.name] ? [] : [CHECK]), ...prompts];
}

/** A server's prompt counts by its prefix, since the server may not have started yet. */
export function isCommandName(name: string, config: Config, mcp: McpServers): boolean {
  return commandsOf(config).some((command) => command.name === name) || isPromptCommand(name, mcp.names(config));
}

/** A `/word` that names no command is ordinary text, as a path would be. */
export function parseMessage(text: string, config: () => Config, mcp: McpServers): SessionCommand {
  const [, name, args = ''] = /^\/(\S+)\s*(.*)$/s.exec(text) ?? [];
  if (name === COMPACT.name) {
    if (args) throw new ReinsError('usage', '/compact takes nothing after it. Send it alone.');
    return { type: 'compact' };
  }
  const isCommand = name !== undefined && isCommandName(name, config(), mcp);
  if (name === CHECK.name && !isCommand) {
    const goal = args.trim();
    if (!goal) throw new ReinsError('usage', 'Name the command, as in "/check npm test". "/check off" removes it.');
    return { type: 'choose', choices: { goal: goal === 'off' ? '' : goal } };
  }
  return isCommand ? { type: 'prompt', command: name, text: args } : { type: 'prompt', text, mentions: true };
}

export function draftOf(
  entries: readonly Entry[],
  id: string,
  edited: string | undefined,
  workspace: Workspace,
): Draft {
  const entry = entries.find((other) => other.id === id);
  if (entry?.type !== 'user') throw new ReinsError('usage', 'That message is no longer in the conversation.');
  const chips = (entry.attachments ?? []).map((attachment) => chipOf(attachment, workspace));
  const before = entry.typed ?? entry.text;
  const after = edited ?? before;
  return { text: after, chips: keptAfterEdit(chips, { before, after }, workspace) };
}

/** An attachment of a message that is to be sent again. Files, problems and changes are then read anew. */
function chipOf(attachment: Attachment, workspace: Workspace): Chip {
  const source = liveSourceOf(attachment);
  // The terminal's last command may be another one by now, and the message is about the earlier one.
  return source && source !== 'terminal'
    ? { kind: 'live', source }
    : (referenceOf(attachment, workspace) ?? attachment);
}

/** The file that a sent attachment was read from, so that sending the message again reads it again. */
function referenceOf(attachment: Attachment, workspace: Workspace): FileReference | undefined {
  const { label, path } = attachment;
  if (attachment.kind === 'image') return path === undefined ? undefined : wholeFile(path);
  if (path !== undefined && label === shownPath(path, workspace)) return wholeFile(path);
  const [, name = label, from, to = from] = /^(.*):(\d+)(?:-(\d+))?$/s.exec(label) ?? [];
  const wasLeftOut = attachment.text.startsWith(NOT_ATTACHED) || attachment.text === COULD_NOT_ATTACH;
  if (path === undefined ? !wasLeftOut : name !== shownPath(path, workspace)) return undefined;
  const file = wholeFile(path ?? absolutePath(name, workspace));
  return from ? { ...file, lines: { from: Number(from), to: Number(to) } } : file;
}

const wholeFile = (path: string): FileReference => ({ kind: 'file', path });
