/** The longest delay that a timer takes; beyond it, Node fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const timerDelay = (seconds: number) => Math.min(seconds * 1000, LONGEST_TIMER_MS);

/** The work's result, or undefined once the time is up or the signal aborts. The work itself goes on. */
export function within<T>(milliseconds: number, work: PromiseLike<T>, signal?: AbortSignal): Promise<T | undefined> {
  const { promise, resolve, reject } = Promise.withResolvers<T | undefined>();
  const giveUp = () => resolve(undefined);
  const timer = setTimeout(giveUp, signal?.aborted ? 0 : milliseconds);
  signal?.addEventListener('abort', giveUp);
  work.then(resolve, reject);
  return promise.finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener('abort', giveUp);
  });
}
