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

/** Nobody configures a smaller window, so a lower token count is not a sign of truncation. */
export const SMALLEST_WINDOW = 1000;

const isPowerOfTwo = (count: number) => Number.isInteger(Math.log2(count));

/** The estimate for an image is too rough to compare with a count. */
const fallsShort = ({ conversation, sent, counted }: Exchange, share: number) =>
  counted >= SMALLEST_WINDOW && counted <= sent * share && !conversation.entries.some(imageCount);

/** If a local server has certainly truncated the prompt without an error, returns its context window. */
export async function truncatingWindow(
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

/** Whether the server's token count is suspiciously low. This is not proof: it may just omit cached tokens. */
export function looksTruncated(exchange: Exchange): boolean {
  return fallsShort(exchange, isPowerOfTwo(exchange.counted) ? 0.9 : 0.5);
}
