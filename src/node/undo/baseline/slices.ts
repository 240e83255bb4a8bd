import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 4;

/**
 * Runs synchronous work in short slices. That is several times faster than a trip to the thread pool for each file, and
 * still lets a reply stream. The work yields wherever it may be paused or stopped, and can yield a promise to wait for
 * it.
 */
export async function inSlices(work: Iterable<unknown>, stopped: () => boolean = () => false): Promise<void> {
  if (stopped()) return;
  let until = performance.now() + SLICE_MS;
  for (const pause of work) {
    if (!pause && performance.now() < until) continue;
    await (pause ?? setImmediate());
    if (stopped()) return;
    until = performance.now() + SLICE_MS;
  }
}
