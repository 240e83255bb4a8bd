import type { Entry } from '../../../protocol/entries';
import { conversationOf, imageCount, type ModelVisibleEntry } from '../../models/request/conversation';
import { prunedForm } from '../../models/request/pruned';
import { entryTokens, tokensIn } from '../../models/request/size';
import { startOfTail } from './plan';

const LARGE_RESULT_TOKENS = 2000;
/** Their results are instructions, the user's answers, or work that is costly to repeat. */
const KEPT_TOOLS = ['skill', 'question', 'task'];

/** The old images and large old results that could be left out, and the tokens that this would free. */
export function planPruning(history: readonly Entry[], room: number): { ids: string[]; gain: number } {
  const { entries, expiredImages } = conversationOf(history);
  const lastReply = entries.findLastIndex(({ type }) => type === 'reply');
  // The model sees everything whole at least once.
  const old = entries.slice(0, Math.max(0, Math.min(startOfTail(entries, room), lastReply)));
  const task = entries.findLast((entry) => entry.type === 'user' && !entry.switchedFrom);
  const keptCalls = new Set(
    old
      .flatMap((entry) => (entry.type === 'reply' ? entry.parts : []))
      .flatMap((part) => (part.type === 'call' && KEPT_TOOLS.includes(part.name) ? part.id : [])),
  );
  function mayGo(entry: ModelVisibleEntry): boolean {
    if (entry === task || expiredImages?.has(entry)) return false;
    if (entry.type !== 'result') return imageCount(entry) > 0;
    if (entry.instructionFiles || keptCalls.has(entry.callId)) return false;
    return imageCount(entry) > 0 || tokensIn(entry.output) > LARGE_RESULT_TOKENS;
  }
  const chosen = old.filter(mayGo);
  return { ids: chosen.map(({ id }) => id), gain: entryTokens(...chosen) - entryTokens(...chosen.map(prunedForm)) };
}
