import type { Entry } from '../../protocol/entries';
import type { SessionEvent } from '../../protocol/events';
import { applyEvent, type TranscriptItem, transcriptOf } from '../../protocol/transcript';

/** A message or a reply of the main conversation, with all that belongs to it. */
interface Section {
  entries: Entry[];
  /** The index of its first row. */
  start: number;
}

/**
 * The rows of a transcript. Those from before the session was opened are made only for the page that shows them,
 * since a row holds its texts and images, and a long log leaves those on disk.
 */
export class TranscriptRows {
  private readonly sections: Section[] = [];
  private readonly sectionOfCall = new Map<string, Section>();
  private latest: TranscriptItem[] = [];
  private latestStart = 0;

  constructor(entries: readonly Entry[]) {
    for (const entry of entries) {
      if (this.addToItsCall(entry)) continue;
      let section = this.sections.at(-1);
      if (!section || (!entry.thread && (entry.type === 'user' || entry.type === 'reply'))) {
        section = { entries: [], start: this.latestStart };
        this.sections.push(section);
      }
      this.add(entry, section);
      this.latestStart += transcriptOf([entry]).length;
    }
    // The last reply's calls may still run.
    const lastReply = this.sections.findLastIndex(({ entries: [first] }) => first?.type === 'reply');
    this.keepRowsFrom(lastReply < 0 ? this.sections.length : lastReply);
  }

  get length(): number {
    return this.latestStart + this.latest.length;
  }

  slice(from: number, to = this.length): TranscriptItem[] {
    const { sections, latestStart } = this;
    const shown = sections.filter(({ start }, at) => start < to && (sections[at + 1]?.start ?? latestStart) > from);
    const rows = shown.flatMap(({ entries }) => transcriptOf(entries)).concat(this.latest);
    const first = shown[0]?.start ?? latestStart;
    return rows.slice(Math.max(0, from - first), Math.max(0, to - first));
  }

  apply(event: SessionEvent): void {
    const entry = event.type === 'entry' ? event.entry : undefined;
    if (entry && this.addToItsCall(entry)) return;
    if (entry?.type === 'rewind') {
      const at = this.sections.findIndex(({ entries }) => entries[0]?.id === entry.to);
      if (at >= 0) this.keepRowsFrom(at, 1);
    }
    applyEvent(this.latest, event);
  }

  /** Makes the rows of so many sections the latest ones, and drops whatever follows them. */
  private keepRowsFrom(at: number, count = Number.POSITIVE_INFINITY): void {
    const taken = this.sections.splice(at);
    const start = taken[0]?.start ?? this.latestStart;
    for (const [id, section] of this.sectionOfCall) if (section.start >= start) this.sectionOfCall.delete(id);
    this.latestStart = start;
    this.latest = transcriptOf(taken.slice(0, count).flatMap(({ entries }) => entries));
  }

  /** A result or a subagent's entry changes the row of its call, and adds none. */
  private addToItsCall(entry: Entry): boolean {
    const section = this.sectionOfCall.get(entry.thread ?? (entry.type === 'result' ? entry.callId : ''));
    if (section) this.add(entry, section);
    return section !== undefined;
  }

  private add(entry: Entry, section: Section): void {
    section.entries.push(entry);
    for (const part of entry.type === 'reply' ? entry.parts : [])
      if (part.type === 'call') this.sectionOfCall.set(part.id, section);
  }
}
