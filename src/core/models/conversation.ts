import type { CompactionEntry, Entry, NoteEntry, ReplyEntry, ResultEntry, UserEntry } from '../../protocol/entries';

export type Spoken = UserEntry | ReplyEntry | ResultEntry | NoteEntry;

/** What the model is to read of a thread. */
export interface Conversation {
  compaction?: CompactionEntry;
  entries: Spoken[];
}

function isSpoken(entry: Entry): entry is Spoken {
  if (entry.type === 'note') return entry.audience !== 'person';
  return entry.type === 'user' || entry.type === 'reply' || entry.type === 'result';
}

export function conversationOf(history: readonly Entry[]): Conversation {
  const at = history.findLastIndex((entry) => entry.type === 'compaction');
  const compaction = history[at];
  if (compaction?.type !== 'compaction') return { entries: history.filter(isSpoken) };
  const kept = compaction.keptFrom ? history.findLastIndex((entry) => entry.id === compaction.keptFrom) : -1;
  return { compaction, entries: history.slice(kept < 0 ? at : kept).filter(isSpoken) };
}

export function imageCount(entry: Spoken): number {
  if (entry.type === 'result') return entry.images?.length ?? 0;
  return entry.type === 'user' ? (entry.attachments?.filter(({ kind }) => kind === 'image').length ?? 0) : 0;
}

/** A message's words and the texts attached to it. */
export function wordsOf(entry: UserEntry | NoteEntry): string {
  const attachments = entry.type === 'user' ? (entry.attachments ?? []) : [];
  const texts = attachments.flatMap((attachment) =>
    attachment.kind === 'text'
      ? [`<attachment name=${JSON.stringify(attachment.label)}>\n${attachment.text}\n</attachment>`]
      : [],
  );
  return [entry.text, ...texts].filter((text) => text.trim()).join('\n\n');
}
