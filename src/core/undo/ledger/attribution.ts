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
  /** The hash of what a save is about to overwrite. */
  replaces?: string;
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
  /** The same for the content at the last scan. Undefined where there is no copy of it. */
  formerHash(): string | undefined;
}

export type Attribution = { to: 'agent' | 'others' } | { to: 'unknown'; doubt: string };

/** File times come from a clock that ticks as seldom as every 16 ms, and so can lie that far in the past. */
export const CLOCK_TICK_MS = 20;

export function ranAt({ start, end = Number.POSITIVE_INFINITY }: Run, time: number): boolean {
  // The times of a run are whole milliseconds, rounded down.
  return time >= start - CLOCK_TICK_MS && time < end + 1;
}

export function attribute(input: AttributionInput): Attribution {
  const { session, time, runs, writes, hash } = input;
  const running = runs.filter((run) => ranAt(run, time));
  const ours = running.filter((run) => run.session === session);
  const othersRan = running.some((run) => run.session !== session && !run.background);
  const lastWrite = writes.at(-1);
  if (lastWrite && lastWrite.hash === hash()) return wasSavedOverCommand(input) ? unknown(SHARED) : { to: 'others' };
  if (ours.length === 0) return othersRan ? { to: 'others' } : unknown('it changed while no command of the agent ran');
  if (lastWrite && ours.some((run) => run.start <= lastWrite.time)) return unknown(SHARED);
  if (othersRan) return unknown('another session ran a command at the same time');
  if (ours.every((run) => run.background)) return unknown('it changed while only a background job ran');
  return { to: 'agent' };
}

/** Whether a save found a content that no known author wrote. It may have kept a command's change. */
function wasSavedOverCommand({ session, runs, writes, formerHash }: AttributionInput): boolean {
  return writes.some(({ time, replaces }, index) => {
    if (replaces === undefined || !runs.some((run) => run.session === session && run.start <= time)) return false;
    const previous = writes.slice(0, index).findLast((write) => write.replaces === undefined);
    const expected = previous ? previous.hash : formerHash();
    return expected !== undefined && replaces !== expected;
  });
}

const SHARED = 'an editor or another session also wrote it while the command ran';

const unknown = (doubt: string): Attribution => ({ to: 'unknown', doubt });
