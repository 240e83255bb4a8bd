// What a session of 60 steps sends, and how much of that a provider's prompt cache could serve.
import { createEngine } from '../src/engine';
import { cacheBreaks, cachedForm } from '../test/support/request-prefix';
import { makeScratch } from '../test/support/scratch';
import { startModel } from '../test/support/scripted-model';
import { runSixtySteps } from '../test/support/sixty-steps';
import { rounded } from './support/measure';

const BYTES_A_TOKEN = 4;
/** Assumed prices for writing and reading the cache, as multiples of plain input. */
const [WRITE, READ] = [1.25, 0.1];

const scratch = makeScratch({});
const model = await startModel();
const { root, env } = scratch;
const events = await runSixtySteps({ ...scratch, model }, (id) => {
  const engine = createEngine({ env, roots: () => [root], trustsProject: () => true, reportError: console.error });
  return id ? engine.open(id, { root, choose: () => root }) : engine.create({ root });
}).finally(() => {
  model.close();
  scratch.remove();
});

const tokensOf = (text: string) => Math.round(Buffer.byteLength(text) / BYTES_A_TOKEN);
const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
const sizes = model.requests.map((request) => tokensOf(cachedForm(request)));
const breaks = cacheBreaks(model.requests);
// A request that does not extend the one before counts as wholly new.
const cached = sizes.map((_, at) => (breaks.includes(at) ? 0 : (sizes[at - 1] ?? 0)));
const summaries = sum(model.asides.map((request) => tokensOf(cachedForm(request))));
const [sent, read] = [sum(sizes) + summaries, sum(cached)];

console.table(
  Object.entries(events).map(([event, at]) => ({
    event,
    step: at + 1,
    'extends the last request': !breaks.includes(at),
    tokens: sizes[at],
    'new tokens': (sizes[at] ?? 0) - (cached[at] ?? 0),
  })),
);
console.table({
  steps: sizes.length,
  'steps that start the cache anew': breaks.length,
  'tokens of the first request': sizes[0],
  'tokens sent': sent,
  'of those, for summaries': summaries,
  'share that a cache can serve': rounded(read / sent, 2),
  'cost of input beside no cache': rounded((read * READ + (sent - read) * WRITE) / sent, 2),
});
