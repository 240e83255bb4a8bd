import * as fc from 'fast-check';
import { ReinsError, ToolError } from '../../src/core/base/errors';

export const runs = (usual: number) => ({ seed: 23, numRuns: Number(process.env.REINS_RUNS ?? usual) });

const ODD = ['\n', '\r\n', ' ', '\t', '\0', '\u00a0', '\ufeff', '\u2028', '\ud800', 'é', '__proto__', 'constructor'];
const PUNCTUATION = [...'"\'`\\/*?()[]{}<>$#@:;,.-_=|&!~%+^'];

/** Text made of a format's own words, punctuation and odd characters. */
export const soup = (words: string[], maxLength = 12) =>
  fc
    .array(
      fc.oneof({ arbitrary: fc.constantFrom(...words), weight: 3 }, fc.constantFrom(...ODD, ...PUNCTUATION, 'a')),
      {
        maxLength,
        size: 'max',
      },
    )
    .map((pieces) => pieces.join(''));

/** A good text with a few stretches replaced. */
export const damaged = (text: string, words: string[]) =>
  fc
    .array(fc.tuple(fc.nat(text.length), fc.nat(6), soup(words, 3)), { minLength: 1, maxLength: 3 })
    .map((cuts) => cuts.reduce((now, [at, length, put]) => now.slice(0, at) + put + now.slice(at + length), text));

/** Undefined where the input was refused with an error that is meant for a person or the model. */
export async function unlessRefused<Result>(work: () => Result): Promise<Awaited<Result> | undefined> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof ReinsError || error instanceof ToolError) return undefined;
    throw error;
  }
}
