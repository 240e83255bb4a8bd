import { quietly, ReinsError } from '../../core/base/errors';
import { objectOf, parsedOrNothing } from '../../core/base/json';
import type { Entry } from '../../protocol/entries';
import { bytesAt, type LogLine } from './log-lines';

/** A shorter text takes hardly more memory than the getter that would replace it. */
const LONG_TEXT = 1000;
/** The other kinds are few, and some are read at every step. */
const BULKY_KINDS: ReadonlySet<Entry['type']> = new Set(['user', 'reply', 'result', 'compaction']);

interface Location {
  id: string;
  start: number;
  length: number;
}

export const logIsGone = () =>
  new ReinsError('store', 'This session was deleted or cut short elsewhere. Open it again, or start a new session.');

/**
 * Leaves the long texts and images of a log's entries on disk. Each becomes a getter that reads its line again, which
 * never changes, so the entry looks whole to whatever uses it.
 */
export class LazyTexts {
  private readonly locations = new WeakMap<Entry, Location>();
  /** The texts of one entry are usually read together. */
  private latest?: { location: Location; entry: object };

  constructor(private readonly file: string) {}

  unload(entry: Entry, { bytes: { length }, start }: LogLine): void {
    if (length < LONG_TEXT || !BULKY_KINDS.has(entry.type)) return;
    const location = { id: entry.id, start, length };
    if (this.replaceTexts(entry, location, [])) this.locations.set(entry, location);
  }

  load(entry: Entry): void {
    const location = this.locations.get(entry);
    if (!location) return;
    Object.defineProperties(entry, Object.getOwnPropertyDescriptors(this.read(location)));
    this.locations.delete(entry);
  }

  /** True if there were any. */
  private replaceTexts(holder: object, location: Location, path: readonly string[]): boolean {
    let found = false;
    for (const [key, value] of Object.entries(holder)) {
      if (typeof value === 'string' && value.length >= LONG_TEXT) {
        Object.defineProperty(holder, key, { get: this.getter(location, [...path, key]) });
        found = true;
      } else if (typeof value === 'object' && value !== null) {
        found = this.replaceTexts(value, location, [...path, key]) || found;
      }
    }
    return found;
  }

  /** Made apart from `replaceTexts`, so that the closure cannot hold on to the text. */
  private getter(location: Location, path: readonly string[]): () => unknown {
    return () => path.reduce<unknown>((holder, key) => Object(holder)[key], this.read(location));
  }

  private read(location: Location): object {
    if (this.latest?.location === location) return this.latest.entry;
    const line = quietly(() => bytesAt(this.file, location.start, location.length).toString());
    const entry = objectOf(parsedOrNothing(line ?? ''));
    if (entry.id !== location.id) throw logIsGone();
    this.latest = { location, entry };
    return entry;
  }
}
