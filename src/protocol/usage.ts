import type { Tokens, Usage } from './entries';

export const NO_USAGE: Usage = { tokens: { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } }, cost: 0 };

export function totalTokens({ input, output, reasoning, cache }: Tokens): number {
  return input + output + reasoning + cache.read + cache.write;
}

/** One unknown price makes the sum unknown, unless no token was spent at it. */
export function addUsage(a: Usage, b: Usage): Usage {
  if (totalTokens(b.tokens) === 0 && !b.cost) return a;
  return {
    tokens: {
      input: a.tokens.input + b.tokens.input,
      output: a.tokens.output + b.tokens.output,
      reasoning: a.tokens.reasoning + b.tokens.reasoning,
      cache: { read: a.tokens.cache.read + b.tokens.cache.read, write: a.tokens.cache.write + b.tokens.cache.write },
    },
    cost: a.cost === undefined || b.cost === undefined ? undefined : a.cost + b.cost,
  };
}
