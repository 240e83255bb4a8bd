import type { Entry, ResultEntry, ToolCall, UserEntry } from '../../../protocol/entries';
import { textOf, textsOf } from '../../base/json';
import { cutMiddle } from '../../base/strings';
import { type ModelVisibleEntry, wordsOf } from '../../models/request/conversation';
import { BYTES_A_TOKEN, tokensIn } from '../../models/request/size';

const [MESSAGES, RULES, FILES, LATEST] = [0.2, 0.15, 0.04, 0.2];

export const section = (tag: string, body: string) => (body ? `<${tag}>\n${body}\n</${tag}>` : '');

/** Keeps the head and the tail of a text, within about so many tokens whatever its script. */
export function fitted(text: string, tokens: number): string {
  let length = Math.min(text.length, Math.floor(tokens * BYTES_A_TOKEN));
  let cut = cutMiddle(text, length);
  while (length > 0 && tokensIn(cut) > tokens) {
    length = Math.floor(length * 0.85);
    cut = cutMiddle(text, length);
  }
  return cut.length < text.length ? cut : text;
}

/** What every compaction keeps. It is read from the log each time, so it never degrades. */
export function keptFacts(history: readonly Entry[], room: number, taskFollows: boolean): string {
  const done = doneCalls(history);
  const messages = history.filter((entry): entry is UserEntry => entry.type === 'user' && !entry.switchedFrom);
  return [
    ...ownWords(messages, Math.max(room * MESSAGES, 200), taskFollows).map((text) => section('user_message', text)),
    section('folder_rules', folderRules(done, Math.max(room * RULES, 200))),
    section('todo_list', todoList(done)),
    ...filesTouched(done, Math.max(room * FILES, 50)),
  ]
    .filter(Boolean)
    .join('\n');
}

/**
 * The user's messages, by priority: the current task in full, then the first message, then the rest from the newest.
 */
function ownWords(messages: readonly UserEntry[], budget: number, taskFollows: boolean): string[] {
  const kept = new Map<UserEntry, string>();
  const task = taskFollows ? undefined : messages.at(-1);
  let left = budget;
  for (const message of [task, messages[0], ...messages.toReversed()]) {
    if (!message || kept.has(message) || (left < 20 && message !== task)) continue;
    const text = message === task ? message.text : fitted(message.text, left * 0.8);
    const attached = wordsOf({ ...message, text: '' });
    const extra = attached && fitted(attached, left / 4);
    kept.set(message, [text, extra].filter(Boolean).join('\n\n'));
    left -= tokensIn(extra) + (message === task ? 0 : tokensIn(text) + 8);
  }
  return messages.flatMap((message) => kept.get(message) ?? []);
}

interface DoneCall {
  call: ToolCall;
  result: ResultEntry;
}

function doneCalls(history: readonly Entry[]): DoneCall[] {
  const calls = new Map<string, ToolCall>();
  return history.flatMap((entry) => {
    if (entry.type === 'reply') for (const part of entry.parts) if (part.type === 'call') calls.set(part.id, part);
    if (entry.type !== 'result' || entry.status !== 'done') return [];
    const call = calls.get(entry.callId);
    return call ? [{ call, result: entry }] : [];
  });
}

function todoList(done: readonly DoneCall[]): string {
  const { display } = done.findLast(({ call }) => call.name === 'todowrite')?.result ?? {};
  const todos = display?.kind === 'todos' ? display.todos : [];
  return todos.map(({ content, status }) => `[${status}] ${content}`).join('\n');
}

/** The instructions of subfolders. They came with tool results, so the system prompt does not have them. */
function folderRules(done: readonly DoneCall[], budget: number): string {
  const rules = new Map<string, string>();
  for (const { result } of done) {
    if (!result.instructionFiles) continue;
    let end = result.output.length;
    for (const file of result.instructionFiles.toReversed()) {
      const heading = result.output.lastIndexOf(`${file}:\n`, end);
      if (heading < 0) continue;
      const start = result.output.lastIndexOf('\n', heading) + 1;
      rules.set(file, result.output.slice(start, end).trim());
      end = start;
    }
  }
  return listWithin([...rules.values()].reverse(), budget);
}

/** A call may use another agent's parameter names. The title of its result is the path. */
const pathOf = ({ call, result }: DoneCall) => textOf(call.input.filePath) ?? result.title;

function changedBy(done: DoneCall): string[] {
  const { name, input } = done.call;
  if (name === 'edit' || name === 'write') return [pathOf(done)];
  const patch = name === 'apply_patch' ? Object.values(textsOf(input)).join('\n') : '';
  return Array.from(patch.matchAll(/^\*\*\* (?:\w+ File|Move to): (.+)$/gm), ([, path = '']) => path.trim());
}

function filesTouched(done: readonly DoneCall[], budget: number): string[] {
  const newestFirst = done.toReversed();
  const changed = new Set(newestFirst.flatMap(changedBy));
  const read = new Set(newestFirst.filter(({ call }) => call.name === 'read').map(pathOf));
  return [
    section('files_changed', listWithin([...changed], budget * 2)),
    section(
      'files_read',
      listWithin(
        [...read].filter((path) => !changed.has(path)),
        budget,
      ),
    ),
  ];
}

function listWithin(lines: readonly string[], budget: number): string {
  let tokens = 0;
  const end = lines.findIndex((line) => {
    tokens += tokensIn(line);
    return tokens > budget;
  });
  return (end < 0 ? lines : [...lines.slice(0, end), `(and ${lines.length - end} earlier ones)`]).join('\n');
}

/** If the last step is too large to keep, an excerpt stays, or the model would repeat the same calls. */
export function latestResults(replaced: readonly ModelVisibleEntry[], room: number): string {
  const step = replaced.slice(replaced.findLastIndex((entry) => entry.type === 'reply'));
  const results = step.filter((entry) => entry.type === 'result');
  const share = (room * LATEST) / results.length;
  const lines = results.map(({ title, status, output }) => fitted(`${title} (${status}):\n${output}`, share));
  const advice = 'These were cut to fit the context window. Ask for less at a time.';
  return section('latest_results', lines.length > 0 ? [...lines, advice].join('\n') : '');
}
