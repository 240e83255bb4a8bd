import * as fc from 'fast-check';

export const LINES = 12;

const FEATURES = ['hooks', 'checks', 'worktree', 'sandbox', 'rival'] as const;
const ENDINGS = ['none', 'SIGINT', 'SIGTERM', 'SIGKILL', 'full disk'] as const;
const WORK = ['read', 'edit', 'edit', 'write', 'command', 'background', 'job', 'subagent', 'forbidden'] as const;
const STREAM_FAULTS = ['reset', 'eof', '429', '500', 'user saves'] as const;

const anyCourse = fc.record({
  steps: fc.array(
    fc.record({
      work: fc.constantFrom(...WORK),
      line: fc.nat(LINES - 1),
      fault: fc.option(fc.constantFrom(...STREAM_FAULTS), { freq: 2 }),
    }),
    { minLength: 2, maxLength: 7 },
  ),
  /** The signal comes `afterMs` after this reply. The last reply is the answer, which the checks and Stop hooks follow. */
  atStep: fc.nat(7),
  afterMs: fc.nat(60),
  diskKilobytes: fc.integer({ min: 2, max: 14 }),
});

export type Plan = Awaited<ReturnType<typeof planOf>>;

/** A session follows from its seed alone. Any 160 seeds in a row pair each set of features with each ending. */
export async function planOf(seed: number) {
  const [course] = await fc.sample(fc.noBias(anyCourse), { seed, numRuns: 1 });
  if (!course) throw new Error(`no plan for the seed ${seed}`);
  // The odd factor makes neighbouring seeds differ in several features.
  const features = FEATURES.filter((_, bit) => (seed * 13) & (1 << bit));
  return { ...course, seed, features, ending: ENDINGS[seed % ENDINGS.length] ?? 'none' };
}
