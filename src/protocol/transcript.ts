import type { CheckRun } from './checks';
import type { Display } from './display';
import type {
  Attachment,
  Entry,
  Image,
  JsonObject,
  ReplyEntry,
  ReplyPart,
  ResultEntry,
  ResultStatus,
  TurnEndEntry,
  UserEntry,
} from './entries';
import type { SessionEvent } from './events';
import type { Finding } from './permissions';

export interface UserItem {
  kind: 'user';
  id: string;
  text: string;
  attachments: { label: string; path?: string; image?: Image }[];
}

export interface WordsItem {
  kind: 'text' | 'reasoning';
  text: string;
  streaming?: boolean;
}

export interface CallItem {
  kind: 'call';
  id: string;
  name: string;
  input: JsonObject;
  status: 'pending' | 'running' | ResultStatus;
  title?: string;
  /** The end of the output while the call runs, then what the model was told. */
  output?: string;
  display?: Display;
  findings?: Finding[];
  steps?: TranscriptItem[];
}

export type EndItem = { kind: 'end' } & Pick<TurnEndEntry, 'turn' | 'outcome' | 'failure' | 'changes' | 'evidence'>;

export type TranscriptItem =
  | UserItem
  | WordsItem
  | CallItem
  | EndItem
  | { kind: 'switch'; id: string; from: string; to: string }
  | { kind: 'note'; text: string }
  | { kind: 'failed-checks'; checks: CheckRun[] }
  | { kind: 'compaction'; summary: string };

export const CUT_OFF = "The reply was cut off at the model's output limit.";

export function transcriptOf(entries: readonly Entry[]): TranscriptItem[] {
  const items: TranscriptItem[] = [];
  for (const entry of entries) applyEvent(items, { type: 'entry', entry });
  return items;
}

/**
 * Changes the list in place, so that an event costs the same however long the session is. An item is replaced and
 * never changed, so a view redraws only what differs. The list may be just the end of a transcript.
 */
export function applyEvent(items: TranscriptItem[], event: SessionEvent): void {
  switch (event.type) {
    case 'entry':
      inThread(items, event.entry.thread, (thread) => applyEntry(thread, event.entry));
      break;
    case 'delta':
      inThread(items, event.thread, (thread) => appendWords(thread, event.part, event.text));
      break;
    case 'step-start':
    case 'reply-dropped':
      inThread(items, event.thread, dropReplyInFlight);
      break;
    case 'call-start':
      updateCall(items, event.callId, (call) => ({ ...call, status: 'running', title: event.title }));
      break;
    case 'call-output':
      updateCall(items, event.callId, (call) => (isOpen(call) ? { ...call, output: event.tail } : call));
      break;
  }
}

export const isOpen = (call: CallItem) => call.status === 'pending' || call.status === 'running';

function applyEntry(items: TranscriptItem[], entry: Entry): void {
  switch (entry.type) {
    case 'user':
      items.push(userItem(entry));
      break;
    case 'reply':
      dropReplyInFlight(items);
      items.push(...replyItems(entry));
      break;
    case 'result':
      updateCall(items, entry.callId, (call) => withResult(call, entry));
      break;
    case 'note':
      if (entry.checks) items.push({ kind: 'failed-checks', checks: entry.checks });
      // A reply that was cut off already has that note under it.
      if (entry.audience !== 'model' && entry.text !== CUT_OFF) items.push({ kind: 'note', text: entry.text });
      break;
    case 'compaction':
      items.push({ kind: 'compaction', summary: entry.summary });
      break;
    case 'turn-end':
      dropReplyInFlight(items);
      items.push({
        kind: 'end',
        turn: entry.turn,
        outcome: entry.outcome,
        failure: entry.failure,
        changes: entry.changes,
        evidence: entry.evidence,
      });
      break;
    case 'rewind': {
      const index = items.findLastIndex((item) => 'id' in item && item.id === entry.to);
      if (index >= 0) items.length = index;
    }
  }
}

function userItem({ id, text, typed, agent, switchedFrom, attachments = [] }: UserEntry): TranscriptItem {
  if (switchedFrom) return { kind: 'switch', id, from: switchedFrom, to: agent };
  return { kind: 'user', id, text: typed ?? text, attachments: attachments.map(shownAttachment) };
}

function shownAttachment(attachment: Attachment): UserItem['attachments'][number] {
  if (attachment.kind === 'text') return { label: attachment.label, path: attachment.path };
  return { label: attachment.label, image: { mediaType: attachment.mediaType, base64: attachment.base64 } };
}

function replyItems({ parts, finish }: ReplyEntry): TranscriptItem[] {
  const items = parts.filter((part) => part.type === 'call' || part.text.trim()).map(partItem);
  return finish === 'length' ? [...items, { kind: 'note', text: CUT_OFF }] : items;
}

function partItem(part: ReplyPart): TranscriptItem {
  if (part.type !== 'call') return { kind: part.type, text: part.text };
  return { kind: 'call', id: part.id, name: part.name, input: part.input, status: 'pending' };
}

function withResult(call: CallItem, { status, title, output, display, findings }: ResultEntry): CallItem {
  const steps = call.steps?.filter((step) => !isStreaming(step));
  return { ...call, status, title, output, display, findings, steps };
}

const isStreaming = (item: TranscriptItem | undefined): item is WordsItem =>
  !!item && 'streaming' in item && !!item.streaming;

function appendWords(items: TranscriptItem[], kind: WordsItem['kind'], text: string): void {
  const last = items.at(-1);
  if (isStreaming(last) && last.kind === kind) items[items.length - 1] = { ...last, text: last.text + text };
  else items.push({ kind, text, streaming: true });
}

/** Notes can arrive in the middle of a reply, and they stay. */
function dropReplyInFlight(items: TranscriptItem[]): void {
  for (let index = items.length - 1; index >= 0; index--) {
    if (isStreaming(items[index])) items.splice(index, 1);
    else if (items[index]?.kind !== 'note') return;
  }
}

function inThread(
  items: TranscriptItem[],
  thread: string | undefined,
  change: (items: TranscriptItem[]) => void,
): void {
  if (thread === undefined) {
    change(items);
    return;
  }
  updateCall(items, thread, (call) => {
    const steps = [...(call.steps ?? [])];
    change(steps);
    return { ...call, steps };
  });
}

/** Searches from the end, where open calls are, and through the steps of subagents that still run. */
function updateCall(items: TranscriptItem[], id: string, change: (call: CallItem) => CallItem): boolean {
  for (let index = items.length - 1; index >= 0; index--) {
    const item = items[index];
    if (item?.kind !== 'call') continue;
    if (item.id === id) {
      items[index] = change(item);
      return true;
    }
    const steps = isOpen(item) && item.steps && [...item.steps];
    if (steps && updateCall(steps, id, change)) {
      items[index] = { ...item, steps };
      return true;
    }
  }
  return false;
}
