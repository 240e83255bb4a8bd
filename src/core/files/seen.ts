import { hash } from 'node:crypto';
import type { Entry } from '../../protocol/entries';

export type Knowledge = 'unread' | 'current' | 'stale';

/** Which version of each file the model of each conversation knows. Files go by their real path. */
export class SeenFiles {
  private readonly threads = new Map<string, Map<string, string>>();

  /** `history` carries what was seen before the session was continued. */
  constructor(private readonly history: () => readonly Entry[] = () => []) {}

  /** Returns the fingerprint, for the log. */
  note(thread: string, path: string, text: string): string {
    const fingerprint = fingerprintOf(text);
    this.of(thread).set(path, fingerprint);
    return fingerprint;
  }

  knowledge(thread: string, path: string, text: string): Knowledge {
    const known = this.of(thread).get(path);
    if (known === undefined) return 'unread';
    return known === fingerprintOf(text) ? 'current' : 'stale';
  }

  private of(thread: string): Map<string, string> {
    const seen = this.threads.get(thread) ?? new Map(this.history().flatMap((entry) => loggedIn(entry, thread)));
    this.threads.set(thread, seen);
    return seen;
  }
}

const fingerprintOf = (text: string) => hash('sha256', text, 'base64url').slice(0, 16);

function loggedIn(entry: Entry, thread: string): [string, string][] {
  return entry.type === 'result' && (entry.thread ?? '') === thread ? Object.entries(entry.seen ?? {}) : [];
}
