import { Lexer, type Token } from 'marked';

/** Beyond this, text is shown as it is: the parser's time is not linear on all input. */
const MAX_PARSED_LENGTH = 100_000;

export interface Blocks {
  /** The start of the text, which more text can no longer change. */
  settled: string;
  settledTokens: Token[];
  tokens: Token[];
}

export const noBlocks: Blocks = { settled: '', settledTokens: [], tokens: [] };

/** Parses only what follows the settled blocks of `before`, so a growing reply is not parsed over and over. */
export function parseBlocks(source: string, before: Blocks = noBlocks): Blocks {
  const text = source.replace(/\r\n?/g, '\n');
  const { settled, settledTokens } = text.startsWith(before.settled) ? before : noBlocks;
  const rest = text.slice(settled.length);
  const fresh = lex(rest);
  // The last block may yet join the one before it, as "2" does a list once its dot arrives.
  const open = fresh.findLastIndex((token, index) => token.type !== 'space' && index < fresh.length - 2);
  const done = fresh.slice(0, Math.max(open, 0));
  const doneText = done.map((token) => token.raw).join('');
  const tokens = [...settledTokens, ...fresh];
  if (!rest.startsWith(doneText)) return { settled, settledTokens, tokens };
  return { settled: settled + doneText, settledTokens: [...settledTokens, ...done], tokens };
}

function lex(text: string): Token[] {
  const plain = [{ type: 'html', raw: text, text, block: true }];
  if (text.length > MAX_PARSED_LENGTH) return plain;
  try {
    return Lexer.lex(text, { gfm: true, breaks: true });
  } catch {
    // Quotes or lists nested deeper than the stack.
    return plain;
  }
}
