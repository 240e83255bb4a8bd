import type { ContextEntry, Entry } from '../../protocol/entries';
import type { Thread } from '../thread/thread';

const CHANGED = 'Reins: the following has changed. It replaces what the system prompt and earlier notes say of it.';
const RENEWED =
  'Reins: the system prompt is up to date again. It replaces earlier notes on the workspace and instructions.';

const sectionsIn = (entry: Entry) => (entry.type === 'context' || entry.type === 'note' ? entry.sections : undefined);
const headingOf = (section: string) => section.split('\n', 1)[0] ?? '';
const areSame = (a: readonly string[] = [], b: readonly string[] = []) =>
  a.length === b.length && a.every((section, index) => section === b[index]);

/**
 * The sections on the workspace and the instructions that the system prompt is to hold. Rewriting them would empty the
 * provider's cache, so they stay as the log has them, and a change is appended as a note. They are brought up to date
 * when `cacheKey` changes, since the cache is lost then anyway.
 */
export function standingSections(
  thread: Thread,
  { sections: current, cacheKey, lateServers }: Pick<ContextEntry, 'sections' | 'cacheKey' | 'lateServers'>,
): string[] {
  const { entries, session, turn } = thread;
  // After Stop the log's lock may be released, so leftover work must not write to it.
  turn.signal.throwIfAborted();
  const at = entries.findLastIndex((entry) => entry.type === 'context');
  const standing = entries[at];
  const latest = entries.findLast(sectionsIn);
  const told = latest && sectionsIn(latest);
  // The log holds no keys, so text that has one differs from its logged form.
  const now = told && areSame(told, current) ? told : session.services.secrets.redactAll(current);
  const isKnown = areSame(told, now);

  if (standing?.type === 'context' && standing.cacheKey === cacheKey) {
    if (isKnown) return standing.sections;
    if (entries.findLastIndex((entry) => entry.type === 'reply') > at) {
      thread.append({ type: 'note', audience: 'model', text: describeChange(told ?? [], now), sections: now });
      return standing.sections;
    }
  }
  if (!isKnown && entries.some((entry) => entry.type === 'note' && entry.sections))
    thread.append({ type: 'note', audience: 'model', text: RENEWED });
  thread.append({ type: 'context', cacheKey, sections: now, lateServers });
  return now;
}

/** Appends a note, unless it is the latest of its kind since the system prompt was last written. */
export function announce(thread: Thread, announcement: string): void {
  const text = thread.session.services.secrets.redact(announcement);
  const heading = headingOf(text);
  const last = thread.entries.findLast(
    (entry) => entry.type === 'context' || (entry.type === 'note' && entry.text.startsWith(heading)),
  );
  if (last?.type !== 'note' || last.text !== text) thread.append({ type: 'note', audience: 'model', text });
}

function describeChange(told: readonly string[], now: readonly string[]): string {
  const [before, after] = [Map.groupBy(told, headingOf), Map.groupBy(now, headingOf)];
  const changed = [...after].flatMap(([heading, sections]) => (areSame(before.get(heading), sections) ? [] : sections));
  const gone = [...before.keys()].filter((heading) => !after.has(heading));
  return [CHANGED, ...changed, ...gone.map((heading) => `${heading}\n(These no longer apply.)`)].join('\n\n');
}
