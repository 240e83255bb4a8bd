import { hash } from 'node:crypto';
import type { Entry } from '../../protocol/entries';

export type Freshness = 'unread' | 'current' | 'stale';

/** Lines that were shown in full, from 1. `last` is infinite where they reach the end of the file. */
export interface ShownLines {
  first: number;
  last: number;
}

/**
 * Which version of each file the model of each conversation knows. Files go by their real path.
 * A mark is the text's fingerprint, followed by `:N` where only its first N lines were shown.
 */
export class SeenFiles {
  private readonly threads = new Map<string, Map<string, string>>();

  private entries?: readonly Entry[];

  /** `history` carries what was seen before the session was continued. After a rewind it gives a new array. */
  constructor(private readonly history?: () => readonly Entry[]) {}

  /** Returns a record of what was seen, for the log. */
  note(thread: string, path: string, text: string, { first, last }: ShownLines): string {
    const fingerprint = fingerprintOf(text);
    const before = this.of(thread).get(path)?.startsWith(fingerprint) ? this.linesSeen(thread, path) : 0;
    const lines = first <= before + 1 ? Math.max(before, last) : before;
    const mark = lines === Infinity ? fingerprint : `${fingerprint}:${lines}`;
    this.of(thread).set(path, mark);
    return mark;
  }

  knowledge(thread: string, path: string, text: string): Freshness {
    const mark = this.of(thread).get(path);
    if (mark === undefined) return 'unread';
    return mark.startsWith(fingerprintOf(text)) ? 'current' : 'stale';
  }

  /** How many lines from the top were shown with no gap. Infinite for the whole file. */
  linesSeen(thread: string, path: string): number {
    const mark = this.of(thread).get(path);
    return mark === undefined ? 0 : Number(mark.split(':')[1] ?? Infinity);
  }

  paths(thread: string): string[] {
    return [...this.of(thread).keys()];
  }

  private of(thread: string): Map<string, string> {
    const entries = this.history?.();
    if (entries !== this.entries) this.threads.clear();
    this.entries = entries;
    const seen = this.threads.get(thread) ?? new Map(entries?.flatMap((entry) => loggedIn(entry, thread)));
    this.threads.set(thread, seen);
    return seen;
  }
}

const fingerprintOf = (text: string) => hash('sha256', text, 'base64url').slice(0, 16);

function loggedIn(entry: Entry, thread: string): [string, string][] {
  return entry.type === 'result' && (entry.thread ?? '') === thread ? Object.entries(entry.seen ?? {}) : [];
}
