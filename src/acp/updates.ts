import type { SessionUpdate, ToolCallContent, ToolKind } from '@agentclientprotocol/sdk';
import type { Folders } from '../engine';
import { absolutePath } from '../engine/light';
import type { FileDiff, Todo } from '../protocol/display';
import type { Entry, ReplyPart, ResultEntry, ToolCall } from '../protocol/entries';
import { showInvisibles } from '../protocol/explain';
import { describeCall } from '../protocol/transcript-calls';

const KINDS: Partial<Record<string, ToolKind>> = {
  read: 'read',
  glob: 'search',
  grep: 'search',
  edit: 'edit',
  write: 'edit',
  apply_patch: 'edit',
  bash: 'execute',
  job: 'execute',
  webfetch: 'fetch',
  websearch: 'fetch',
  todowrite: 'think',
  switch_agent: 'switch_mode',
};

export const kindOf = (tool: string): ToolKind => (Object.hasOwn(KINDS, tool) && KINDS[tool]) || 'other';

/** In a fence that the text cannot close, since clients render markdown. */
export function textContent(text: string): ToolCallContent {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return { type: 'content', content: { type: 'text', text: `${fence}\n${text}\n${fence}` } };
}

export const chunkOf = (part: 'text' | 'reasoning', text: string): SessionUpdate => ({
  sessionUpdate: part === 'text' ? 'agent_message_chunk' : 'agent_thought_chunk',
  content: { type: 'text', text },
});

export const notice = (text: string) => chunkOf('text', `\n\n> **Reins:** ${text.replaceAll('\n', '\n> ')}\n\n`);

export function planOf(todos: Todo[]): SessionUpdate {
  const entries = todos.flatMap(({ content, status }) =>
    status === 'cancelled' ? [] : { content, status, priority: 'medium' as const },
  );
  return { sessionUpdate: 'plan', entries };
}

/** While a turn runs, the client has its own message and the streamed text already. A subagent shows only its calls. */
export function updatesOf(entry: Entry, folders: Folders, when: 'live' | 'replay'): SessionUpdate[] {
  const showsWords = when === 'replay' && !entry.thread;
  const partUpdates = (part: ReplyPart): SessionUpdate[] => {
    if (part.type === 'call') return [callOf(part, folders)];
    return showsWords && part.text ? [chunkOf(part.type, part.text)] : [];
  };
  switch (entry.type) {
    case 'user': {
      if (!showsWords || entry.switchedFrom) return [];
      const images = (entry.attachments ?? []).filter((attachment) => attachment.kind === 'image');
      return [
        { type: 'text' as const, text: entry.typed ?? entry.text },
        ...images.map(({ mediaType, base64 }) => ({ type: 'image' as const, mimeType: mediaType, data: base64 })),
      ].map((content) => ({ sessionUpdate: 'user_message_chunk', content }));
    }
    case 'reply':
      return entry.parts.flatMap(partUpdates);
    case 'result':
      return [resultOf(entry)];
    case 'note':
      return entry.audience === 'model' ? [] : [notice(entry.text)];
    case 'compaction':
      return entry.thread ? [] : [notice('The conversation was summarised to free up context.')];
    case 'turn-end':
      return (entry.evidence?.checks ?? []).map(({ name, status }) => notice(`The check "${name}" ${status}.`));
    default:
      return [];
  }
}

function callOf(call: ToolCall, folders: Folders): SessionUpdate {
  const { verb, subject } = describeCall(call);
  const { filePath } = call.input;
  return {
    sessionUpdate: 'tool_call',
    toolCallId: call.id,
    title: showInvisibles(`${verb} ${subject}`.trim()),
    kind: kindOf(call.name),
    status: 'pending',
    rawInput: call.input,
    locations: typeof filePath === 'string' ? [{ path: absolutePath(filePath, folders) }] : [],
  };
}

function resultOf({ callId, status, output, display }: ResultEntry): SessionUpdate {
  const diffs = status === 'done' && display?.kind === 'diff' ? display.files.flatMap(diffsOf) : [];
  return {
    sessionUpdate: 'tool_call_update',
    toolCallId: callId,
    status: status === 'done' ? 'completed' : 'failed',
    content: diffs.length > 0 ? diffs : [textContent(output)],
  };
}

/** The log has a change's hunks and not the whole file, so each hunk becomes a pair of texts. */
function diffsOf({ path, movedTo, kind, hunks }: FileDiff): ToolCallContent[] {
  return hunks
    .split(/(?:^|\n)@@[^\n]*(?=\n)/)
    .filter(Boolean)
    .map((hunk) => {
      const side = (sign: string) =>
        hunk
          .split('\n')
          .flatMap((line) => (line[0] === ' ' || line[0] === sign ? `${line.slice(1)}\n` : []))
          .join('');
      return { type: 'diff', path: movedTo ?? path, oldText: kind === 'added' ? null : side('-'), newText: side('+') };
    });
}
