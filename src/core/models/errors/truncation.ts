import type { LanguageModelV4CallOptions } from '@ai-sdk/provider';
import type { LocalServer } from '../providers/local-server';
import { type Conversation, imageCount } from '../request/conversation';
import { BYTES_A_TOKEN, entryTokens } from '../request/size';

interface Exchange {
  conversation: Conversation;
  /** The prompt's tokens by Reins's estimate. */
  sent: number;
  /** The prompt's tokens by the server's count. */
  counted: number;
  options: LanguageModelV4CallOptions;
}

/** A smaller count is no window that anyone sets. */
export const SMALLEST_WINDOW = 1000;

const isPowerOfTwo = (count: number) => Number.isInteger(Math.log2(count));

/** The estimate for an image is too rough to compare with a count. */
const fallsShort = ({ conversation, sent, counted }: Exchange, share: number) =>
  counted >= SMALLEST_WINDOW && counted <= sent * share && !conversation.entries.some(imageCount);

/** The window to which a local server has cut the prompt without saying so, where that is certain. */
export async function windowThatCut(
  exchange: Exchange,
  server: LocalServer,
  signal: AbortSignal,
): Promise<number | undefined> {
  const { conversation, sent, counted, options } = exchange;
  const window = server.cutsSilently ? server.window : undefined;
  // A count that is a power of two, and well below what was sent, is the window itself.
  if (!window) return isPowerOfTwo(counted) && fallsShort(exchange, 0.75) ? counted : undefined;
  if (counted >= window || sent > window) return window;
  // Ollama drops whole messages until the rest fits, so after a cut one of them is larger than the room that is left.
  // Dense text takes up to a token a byte.
  const entries = [conversation.compaction, ...conversation.entries];
  const mayBeCut = entries.some((entry) => counted + entryTokens(entry) * BYTES_A_TOKEN > window);
  return mayBeCut && (await server.dropsFirstMessage(options, signal)) ? window : undefined;
}

/** A count that is too low to believe, although it may only leave out what the server had cached. */
export function looksTruncated(exchange: Exchange): boolean {
  return fallsShort(exchange, isPowerOfTwo(exchange.counted) ? 0.9 : 0.5);
}
