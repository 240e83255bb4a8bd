import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 4;

/**
 * Runs synchronous work in short slices, which is several times faster than a trip to the thread pool for each
 * file and still lets a reply stream. The work yields wherever it may be paused, or stopped for good.
 */
export async function inSlices(work: Iterable<void>, stopped: () => boolean = () => false): Promise<void> {
  if (stopped()) return;
  let until = performance.now() + SLICE_MS;
  for (const _ of work) {
    if (performance.now() < until) continue;
    await setImmediate();
    if (stopped()) return;
    until = performance.now() + SLICE_MS;
  }
}
