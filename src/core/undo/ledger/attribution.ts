/** The time for which one command ran. */
export interface Run {
  session: string;
  background: boolean;
  start: number;
  /** Absent while it runs. */
  end?: number;
}

/** A write whose author is known: a save in the editor, or a tool of another session. */
export interface ForeignWrite {
  time: number;
  /** The hash of the new content; empty for a removal. Absent in the record that is posted before the write. */
  hash?: string;
}

export interface AttributionInput {
  session: string;
  /** When the file system says the change was made. */
  time: number;
  runs: readonly Run[];
  /** The writes to this path since it was last scanned. */
  writes: readonly ForeignWrite[];
  /** The hash of the current content; empty if there is no file. */
  hash(): string;
}

export type Attribution = { to: 'agent' | 'others' } | { to: 'unknown'; doubt: string };

/** File times come from a clock that ticks as seldom as every 16 ms, and so can lie that far in the past. */
export const CLOCK_TICK_MS = 20;

export function ranAt({ start, end = Number.POSITIVE_INFINITY }: Run, time: number): boolean {
  // The times of a run are whole milliseconds, rounded down.
  return time >= start - CLOCK_TICK_MS && time < end + 1;
}

export function attribute({ session, time, runs, writes, hash }: AttributionInput): Attribution {
  const running = runs.filter((run) => ranAt(run, time));
  const ours = running.filter((run) => run.session === session);
  const othersRan = running.some((run) => run.session !== session && !run.background);
  const lastWrite = writes.at(-1);
  if (lastWrite && lastWrite.hash === hash()) return { to: 'others' };
  if (ours.length === 0) return othersRan ? { to: 'others' } : unknown('it changed while no command of the agent ran');
  if (lastWrite && ours.some((run) => run.start <= lastWrite.time))
    return unknown('an editor or another session also wrote it while the command ran');
  if (othersRan) return unknown('another session ran a command at the same time');
  if (ours.every((run) => run.background)) return unknown('it changed while only a background job ran');
  return { to: 'agent' };
}

const unknown = (doubt: string): Attribution => ({ to: 'unknown', doubt });
