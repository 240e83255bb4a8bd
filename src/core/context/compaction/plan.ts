import type { CompactionEntry, Entry } from '../../../protocol/entries';
import { conversationOf, type ModelVisibleEntry, sinceCompaction } from '../../models/request/conversation';
import { entryTokens, tokensIn } from '../../models/request/size';
import { keptFacts, latestResults } from './kept';

export interface CompactionPlan {
  earlier?: CompactionEntry;
  replaced: ModelVisibleEntry[];
  keptFrom?: string;
  /** What Reins itself carries over, so that it does not depend on the model's summary. */
  facts: string;
  allowance: number;
  gain: number;
}

/** Shares of `room` for the latest steps that are kept as they are, for the very last step, and for the summary. */
const [TAIL, LAST_STEP, SUMMARY] = [0.2, 0.5, 0.15];
const [SHORTEST_SUMMARY, LONGEST_SUMMARY, LONGEST_TAIL] = [16, 4000, 20_000];
const OVERHEAD = 32;

/**
 * `limit` is the tokens that the window has for the conversation, and `room` the smaller of that and its present size.
 * Undefined if no summary, however short, would both shrink the request and make it fit.
 */
export function planCompaction(
  history: readonly Entry[],
  { room, limit }: { room: number; limit: number },
): CompactionPlan | undefined {
  // A long task message leaves less room for everything else.
  return (
    planWithin(history, room, limit) ?? planWithin(history, room / 3, limit) ?? planWithin(history, room / 10, limit)
  );
}

function planWithin(history: readonly Entry[], room: number, limit: number): CompactionPlan | undefined {
  const { compaction: earlier, entries } = conversationOf(history);
  const cut = startOfTail(entries, room);
  const [replaced, tail] = [entries.slice(0, cut), entries.slice(cut)];
  if (replaced.length === 0 && !earlier) return undefined;
  const before = tail[0]
    ? history.slice(
        0,
        history.findLastIndex(({ id }) => id === tail[0]?.id),
      )
    : history;
  const hasTask = tail.some((entry) => entry.type === 'user' && !entry.switchedFrom);
  const facts = [keptFacts(before, room, hasTask), tail.length === 0 && latestResults(replaced, room)]
    .filter(Boolean)
    .join('\n\n');
  const cost = tokensIn(facts) + OVERHEAD;
  const freed = entryTokens(earlier) + entryTokens(...replaced) - cost;
  const left = limit - entryTokens(...tail) - cost;
  const wanted = Math.max(room * SUMMARY, 500);
  const allowance = Math.floor(Math.min(wanted, LONGEST_SUMMARY, freed / 2, left / 2));
  if (allowance < SHORTEST_SUMMARY) return undefined;
  const whole = sinceCompaction(history).entries.slice(0, cut);
  return { earlier, replaced: whole, keptFrom: tail[0]?.id, facts, allowance, gain: freed - allowance };
}

/** The kept tail never separates a call from its result, and always includes an unanswered message. */
export function startOfTail(entries: readonly ModelVisibleEntry[], room: number): number {
  let start = entries.length;
  let tokens = 0;
  let withinStep = false;
  let steps = 0;
  for (let index = entries.length - 1; index >= 0; index--) {
    const entry = entries[index];
    tokens += entryTokens(entry);
    if (entry?.type === 'result') withinStep = true;
    if (withinStep && entry?.type !== 'reply') continue;
    const unanswered = entry?.type === 'user' && start === entries.length;
    const budget = withinStep && steps === 0 ? room * LAST_STEP : Math.min(room * TAIL, LONGEST_TAIL);
    if (tokens > budget && !unanswered) break;
    if (entry?.type === 'reply') steps++;
    withinStep = false;
    start = index;
  }
  return start;
}
