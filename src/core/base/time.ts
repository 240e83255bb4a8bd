import pTimeout from 'p-timeout';

/** The longest delay that a timer takes; beyond it, Node fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const timerDelay = (seconds: number) => Math.min(seconds * 1000, LONGEST_TIMER_MS);

/** The work's result, or undefined once the time is up or the signal aborts. The work itself goes on. */
export function within<T>(milliseconds: number, work: PromiseLike<T>, signal?: AbortSignal): Promise<T | undefined> {
  return pTimeout(work, { milliseconds: Math.max(1, milliseconds), signal, message: false }).catch((error) => {
    if (signal?.aborted) return undefined;
    throw error;
  });
}
