import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { replyWithinWindow } from '../../../../src/core/context/compaction/compaction';
import type { Model, ModelRequest } from '../../../../src/core/models/model';
import { conversationOf } from '../../../../src/core/models/request/conversation';
import { sizeOf } from '../../../../src/core/models/request/size';
import type { Entry } from '../../../../src/protocol/entries';
import { called, note, replied, requestFor, result, user, words } from '../../../support/conversation';

const text = fc
  .tuple(fc.constantFrom('word ', '漢字', '😀', '"\n'), fc.oneof(fc.nat(40), fc.nat(3000)))
  .map(([piece, times]) => `.${piece.repeat(times)}`);

/** What can happen between two requests. */
const happening = fc.oneof(
  text.map((typed) => (): Entry[] => [user(typed)]),
  fc.tuple(fc.array(text, { minLength: 1, maxLength: 4 }), fc.boolean()).map(([outputs, noted]) => (step: number) => [
    replied(outputs.map((_, at) => called(`${step}-${at}`, 'read', { filePath: `file-${step}-${at}` }))),
    ...(noted ? [note('Meanwhile')] : []),
    ...outputs.map((output, at) => result(`${step}-${at}`, output)),
  ]),
);

async function session(happenings: ((step: number) => Entry[])[], contextLimit: number, summary: string) {
  const history: Entry[] = [user('The task')];
  const request = requestFor(history);
  const model: Model = {
    info: { name: 'a/b', contextLimit, hasPrice: false, takesImages: true, prefersPatches: false },
    async prepare() {},
    async reply(asked: ModelRequest) {
      expect(sizeOf(asked).estimated).toBeLessThan(contextLimit);
      return replied([words(summary)]);
    },
  };
  const listener = { delta() {}, retrying() {}, warn() {} };
  for (const [step, happen] of happenings.entries()) {
    history.push(...happen(step));
    const before = sizeOf(request).estimated;
    const task = history.findLast((entry) => entry.type === 'user')?.text ?? '';
    const stopped = await replyWithinWindow({
      model,
      request,
      listener,
      hooks: {
        pruned(entry) {
          history.push({ ...entry, id: `pruning-${step}`, time: 0 });
          expect(sizeOf(request).estimated).toBeLessThan(before);
        },
        compacting() {},
        compacted(entry) {
          history.push({ ...entry, id: `compaction-${step}`, time: 0 });
          expect(sizeOf(request).estimated).toBeLessThan(before);
        },
      },
    }).then(
      () => undefined,
      (error: Error) => error,
    );
    if (stopped) {
      expect(stopped.message).toContain('does not fit');
      expect(sizeOf(requestFor([user(task)])).estimated).toBeGreaterThan(contextLimit / 2);
      return;
    }
    const { compaction, entries } = conversationOf(history);
    expect(
      compaction?.summary.includes(task) || entries.some((entry) => entry.type === 'user' && entry.text === task),
    ).toBe(true);
    const calls = entries.flatMap((entry) => (entry.type === 'reply' ? entry.parts : [])).length;
    expect(entries.filter(({ type }) => type === 'result')).toHaveLength(calls);
  }
}

test('every request fits and holds the task, and only a message near the size of the window stops a turn', async () => {
  const happenings = fc.array(happening, { maxLength: 25, size: 'max' });
  await fc.assert(fc.asyncProperty(happenings, fc.integer({ min: 2000, max: 20_000 }), text, session), {
    seed: 7,
    numRuns: Number(process.env.REINS_RUNS ?? 100),
    endOnFailure: true,
  });
});
