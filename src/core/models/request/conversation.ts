import type { CompactionEntry, Entry, Image } from '../../../protocol/entries';
import { prunedForm } from './pruned';

export type ModelVisibleEntry = Extract<Entry, { type: 'user' | 'note' | 'reply' | 'result' }>;

/** An entry that is sent as a user message. */
export type InputEntry = Extract<Entry, { type: 'user' | 'note' }>;

/** The part of a thread that is sent to the model. */
export interface Conversation {
  compaction?: CompactionEntry;
  entries: ModelVisibleEntry[];
  /** How many of the thread's entries have been pruned. */
  prunedCount?: number;
  /** How many of an entry's images, counted from its first, are too old to be sent. */
  expiredImages?: ReadonlyMap<ModelVisibleEntry, number>;
}

/** Past either limit, the oldest images are dropped down to half of it, so that the prompt cache is seldom lost. */
const [MOST_IMAGES, MOST_IMAGE_BYTES] = [20, 16_000_000];

function isModelVisible(entry: Entry): entry is ModelVisibleEntry {
  if (entry.type === 'note') return entry.audience !== 'person';
  return entry.type === 'user' || entry.type === 'reply' || entry.type === 'result';
}

export function conversationOf(history: readonly Entry[]): Conversation {
  const { compaction, entries } = sinceCompaction(history);
  const pruned = prunedIn(history);
  if (pruned.size === 0) return { compaction, ...withImageLimit(entries) };
  const sent = entries.map((entry) => (pruned.has(entry.id) ? prunedForm(entry) : entry));
  return { compaction, prunedCount: pruned.size, ...withImageLimit(sent) };
}

const prunedIn = (history: readonly Entry[]) =>
  new Set(history.filter((entry) => entry.type === 'pruning').flatMap(({ ids }) => ids));

/** The entries that each request reads in full. */
export function entriesSentWhole(history: readonly Entry[]): Entry[] {
  const { compaction, entries } = sinceCompaction(history);
  const pruned = prunedIn(history);
  return [...(compaction ? [compaction] : []), ...entries.filter(({ id }) => !pruned.has(id))];
}

/** The entries as the log has them, none pruned. */
export function sinceCompaction(history: readonly Entry[]): Conversation {
  const at = history.findLastIndex((entry) => entry.type === 'compaction');
  const compaction = history[at];
  if (compaction?.type !== 'compaction') return { entries: history.filter(isModelVisible) };
  const kept = compaction.keptFrom ? history.findLastIndex((entry) => entry.id === compaction.keptFrom) : -1;
  return { compaction, entries: history.slice(kept < 0 ? at : kept).filter(isModelVisible) };
}

/** Only images that a reply has followed expire, so the model sees each at least once. */
function withImageLimit(entries: ModelVisibleEntry[]): Conversation {
  const expiredImages = new Map<ModelVisibleEntry, number>();
  const sent: { entry: ModelVisibleEntry; bytes: number }[] = [];
  const exceeds = (share: number) =>
    sent.length > MOST_IMAGES * share || sent.reduce((sum, { bytes }) => sum + bytes, 0) > MOST_IMAGE_BYTES * share;
  for (const entry of entries) {
    for (const { base64 } of imagesOf(entry)) sent.push({ entry, bytes: base64.length });
    if (entry.type !== 'reply' || !exceeds(1)) continue;
    while (exceeds(0.5)) {
      for (const oldest of sent.splice(0, 1))
        expiredImages.set(oldest.entry, (expiredImages.get(oldest.entry) ?? 0) + 1);
    }
  }
  return expiredImages.size > 0 ? { entries, expiredImages } : { entries };
}

export const expiredImageCount = ({ expiredImages }: Conversation) =>
  [...(expiredImages?.values() ?? [])].reduce((sum, count) => sum + count, 0);

export function imagesOf(entry: ModelVisibleEntry): readonly Image[] {
  if (entry.type === 'result') return entry.images ?? [];
  return (entry.type === 'user' && entry.attachments?.filter((attached) => attached.kind === 'image')) || [];
}

export const imageCount = (entry: ModelVisibleEntry) => imagesOf(entry).length;

/** A message's text with its text attachments. */
export function wordsOf(entry: InputEntry): string {
  const attachments = entry.type === 'user' ? (entry.attachments ?? []) : [];
  const texts = attachments.flatMap((attachment) =>
    attachment.kind === 'text'
      ? [`<attachment name=${JSON.stringify(attachment.label)}>\n${attachment.text}\n</attachment>`]
      : [],
  );
  const environment =
    entry.type === 'user' && entry.environment ? `<environment>\n${entry.environment}\n</environment>` : '';
  return [entry.text, ...texts, environment].filter((text) => text.trim()).join('\n\n');
}
