import type { CompactionEntry, Tokens } from '../../../protocol/entries';
import type { ModelRequest, ToolSpec } from '../model';
import { conversationOf, expiredImageCount, imageCount, type ModelVisibleEntry, wordsOf } from './conversation';

export const BYTES_A_TOKEN = 4;
const TOKENS_AN_IMAGE = 1500;
/** Roles, ids and brackets around a message or a call. */
const FRAME = 16;

/** Entries and schemas never change, so each is measured once however long the session gets. */
const measured = new WeakMap<object, number>();

function once<T extends object>(value: T, measure: (value: T) => number): number {
  let tokens = measured.get(value);
  if (tokens === undefined) {
    tokens = measure(value);
    measured.set(value, tokens);
  }
  return tokens;
}

/** An estimate: no tokeniser fits every model. As JSON, since line breaks and quotes are tokens of their own. */
export const tokensIn = (value: unknown) => textTokens(JSON.stringify(value));

function measureEntry(entry: ModelVisibleEntry | CompactionEntry): number {
  if (entry.type === 'compaction') return FRAME + tokensIn(entry.summary);
  if (entry.type !== 'reply') {
    const text = entry.type === 'result' ? entry.output : wordsOf(entry);
    return FRAME + tokensIn(text) + imageCount(entry) * TOKENS_AN_IMAGE;
  }
  const sizes = entry.parts.map((part) => (part.type === 'call' ? FRAME + tokensIn(part.input) : tokensIn(part.text)));
  return FRAME + sum(sizes);
}

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
const textTokens = (text: string) => Math.ceil(Buffer.byteLength(text) / BYTES_A_TOKEN);
const toolTokens = (tool: ToolSpec) => FRAME + textTokens(tool.description) + once(tool.parameters, tokensIn);

export function entryTokens(...entries: (ModelVisibleEntry | CompactionEntry | undefined)[]): number {
  return entries.reduce((total, entry) => total + (entry ? once(entry, measureEntry) : 0), 0);
}

export const promptTokens = ({ input, cache }: Tokens) => input + cache.read + cache.write;

export interface RequestSize {
  /** The system prompt and the tools, which no compaction shrinks. */
  fixed: number;
  /** The whole request, by its bytes. */
  estimated: number;
  /** The same, or more where the provider's count for the last reply says so. */
  used: number;
}

export function sizeOf({ system, tools, history }: ModelRequest): RequestSize {
  const conversation = conversationOf(history);
  const { compaction, entries } = conversation;
  const fixed = textTokens(system) + sum(tools.map(toolTokens));
  const estimated = entries.reduce(
    (total, entry) => total + once(entry, measureEntry),
    fixed + entryTokens(compaction) - expiredImageCount(conversation) * TOKENS_AN_IMAGE,
  );
  const last = history.findLast(({ type }) => type === 'compaction' || type === 'pruning' || type === 'reply');
  if (last?.type !== 'reply') return { fixed, estimated, used: estimated };
  const counted = promptTokens(last.usage.tokens) + entryTokens(...entries.slice(entries.lastIndexOf(last)));
  return { fixed, estimated, used: Math.max(estimated, counted) };
}
