import type { ReplyEntry, ResultEntry } from '../../../protocol/entries';
import type { Conversation, InputEntry, ModelVisibleEntry } from './conversation';
import { type Message, stepMessages, type TargetModel, textPart, userMessages } from './messages';

export interface PromptStyle extends TargetModel {
  /** The server takes no user message straight after a tool result or another user message. */
  alternates: boolean;
  /** Differs whenever an entry would be written differently. */
  variant: string;
}

interface CachedMessages {
  variant: string;
  results: number;
  messages: Message[];
  ids: string[];
}

const GO_ON: Message = { role: 'user', content: [textPart('Go on.')] };
const BRIDGE: Message = { role: 'assistant', content: [textPart('I have the results.')] };
const CACHE_MARK = {
  anthropic: { cacheControl: { type: 'ephemeral' } },
  amazonBedrock: { cachePoint: { type: 'default' } },
};

/** Turns a history into a prompt that providers accept, even if the log has gaps such as a call with no result. */
export class PromptWriter {
  private readonly written = new WeakMap<ModelVisibleEntry, CachedMessages>();

  write(system: string, { compaction, entries }: Conversation, style: PromptStyle): Message[] {
    const prompt: Message[] = system.trim() ? [{ role: 'system', content: system.toWellFormed() }] : [];
    if (compaction) prompt.push({ role: 'user', content: [textPart(compaction.summary)] });
    const taken = new Set<string>();
    for (const [index, entry] of entries.entries()) {
      if (entry.type === 'result') continue;
      const results = entry.type === 'reply' ? resultsAfter(entries, index) : [];
      for (const message of this.messagesOf(entry, results, style, taken)) append(prompt, message, style);
    }
    if (!awaitsReply(prompt)) prompt.push(GO_ON);
    return style.dialect.cacheMarks ? withCacheMarks(prompt) : prompt;
  }

  private messagesOf(entry: InputEntry | ReplyEntry, results: ResultEntry[], style: PromptStyle, taken: Set<string>) {
    const known = this.written.get(entry);
    const isCurrent = known?.variant === style.variant && known.results === results.length;
    if (isCurrent && !known.ids.some((id) => taken.has(id))) {
      for (const id of known.ids) taken.add(id);
      return known.messages;
    }
    const made =
      entry.type === 'reply'
        ? stepMessages(entry, results, style, taken)
        : { messages: userMessages(entry, style), ids: [] };
    this.written.set(entry, { ...made, variant: style.variant, results: results.length });
    return made.messages;
  }
}

/** Collects a reply's results, skipping any message between them, which is then sent after the results. */
function resultsAfter(entries: readonly ModelVisibleEntry[], reply: number): ResultEntry[] {
  const results: ResultEntry[] = [];
  for (let index = reply + 1; index < entries.length; index++) {
    const entry = entries[index];
    if (entry?.type === 'reply') break;
    if (entry?.type === 'result') results.push(entry);
  }
  return results;
}

function awaitsReply(prompt: readonly Message[]): boolean {
  const role = prompt.at(-1)?.role;
  return role === 'user' || role === 'tool';
}

function append(prompt: Message[], message: Message, { alternates }: PromptStyle): void {
  const last = prompt.at(-1);
  if (message.role === 'assistant' && !awaitsReply(prompt)) prompt.push(GO_ON);
  if (alternates && message.role === 'user' && last?.role === 'tool') prompt.push(BRIDGE);
  if (alternates && message.role === 'user' && last?.role === 'user') {
    prompt[prompt.length - 1] = { role: 'user', content: [...last.content, ...message.content] };
  } else prompt.push(message);
}

/**
 * Marks the system prompt, the end, and the end of the request before: Anthropic looks only some
 * twenty blocks back from a mark, and one reply with many calls is longer than that.
 */
function withCacheMarks(prompt: Message[]): Message[] {
  const previousEnd = prompt.findLastIndex((message) => message.role === 'assistant') - 1;
  const marked = [0, previousEnd, prompt.length - 1];
  return prompt.map((message, at) => (marked.includes(at) ? { ...message, providerOptions: CACHE_MARK } : message));
}
