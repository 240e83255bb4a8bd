/** The longest delay that a timer takes; beyond it, Node fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const timerDelay = (seconds: number) => Math.min(seconds * 1000, LONGEST_TIMER_MS);
