import type { Session } from '../../engine';
import type { SessionEvent } from '../../protocol/events';
import type { PersonRequest } from '../../protocol/requests';
import { type HostMessage, PAGE_SIZE } from '../../protocol/view';
import { TranscriptRows } from './rows';

const BATCH_MS = 30;
const MOST_UNDER_WAY = 2;
const LONGEST_HOLD_MS = 1000;

type Source = Pick<Session, 'state' | 'entries' | 'requests' | 'subscribe'>;
/** May give a promise, which settles once the window has taken the message. */
type Post = (message: HostMessage) => unknown;

/**
 * A session's transcript, the reply in flight included, from which a webview can be built at any moment:
 * it gets one snapshot of the last page, then the events in order and in batches.
 */
export class Feed {
  private readonly items: TranscriptRows;
  private readonly viewers = new Set<Post>();
  private batch: SessionEvent[] = [];
  private timer?: NodeJS.Timeout;
  private underWay = 0;

  constructor(
    private readonly session: Source,
    private readonly mayOfferSandbox: (requestId: string) => boolean,
  ) {
    this.items = new TranscriptRows(session.entries);
    session.subscribe((event) => this.take(event));
  }

  connect(post: Post): () => void {
    this.flush();
    this.viewers.add(post);
    post(this.snapshot());
    return () => this.viewers.delete(post);
  }

  /** The page before a row. Waiting events go out first, since the page already reflects them. */
  earlier(before: number): HostMessage {
    this.flush();
    return { type: 'earlier', before, items: this.items.slice(Math.max(0, before - PAGE_SIZE), before) };
  }

  private snapshot(): HostMessage {
    const offset = Math.max(0, this.items.length - PAGE_SIZE);
    const { state, requests } = this.session;
    return {
      type: 'snapshot',
      snapshot: {
        state,
        requests: requests.map((request) => this.shown(request)),
        items: this.items.slice(offset),
        offset,
      },
    };
  }

  /** Leaves whole files out of a diff, since a card shows only hunks, and offers the sandbox on one card only. */
  private shown(request: PersonRequest): PersonRequest {
    if (request.kind !== 'approval') return request;
    const { id, preview } = request;
    if (preview?.kind === 'command' && preview.offersSandbox) {
      return { ...request, preview: { ...preview, offersSandbox: this.mayOfferSandbox(id) } };
    }
    if (preview?.kind !== 'diff') return request;
    return {
      ...request,
      preview: { ...preview, files: preview.files.map((file) => ({ ...file, before: '', after: '' })) },
    };
  }

  private take(event: SessionEvent): void {
    this.items.apply(event);
    if (this.viewers.size === 0 || event.type === 'judged' || event.type === 'ledger-changed') return;
    if (needsSnapshot(event)) {
      this.batch = [];
      for (const post of this.viewers) post(this.snapshot());
      return;
    }
    const joined = join(this.batch.at(-1), event);
    if (joined) this.batch[this.batch.length - 1] = joined;
    else this.batch.push(event.type === 'request' ? { ...event, request: this.shown(event.request) } : event);
    if (!this.timer) this.flushSoon(BATCH_MS);
  }

  /** A window that falls behind gets fewer and larger batches, so that it shows the present and not a backlog. */
  private flushSoon(held: number): void {
    this.timer = setTimeout(() => {
      if (this.underWay >= MOST_UNDER_WAY && held < LONGEST_HOLD_MS) this.flushSoon(held + BATCH_MS);
      else this.flush();
    }, BATCH_MS);
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const events = this.batch.splice(0);
    if (events.length === 0) return;
    this.underWay++;
    const posts = [...this.viewers].map((post) => post({ type: 'events', events }));
    void Promise.allSettled(posts).then(() => this.underWay--);
  }
}

/** A delta cannot express a rewind beyond the loaded rows, nor a cleared field, since JSON drops `undefined`. */
function needsSnapshot(event: SessionEvent): boolean {
  if (event.type === 'state') return Object.values(event.changed).some((value) => value === undefined);
  return event.type === 'entry' && event.entry.type === 'rewind';
}

function join(last: SessionEvent | undefined, next: SessionEvent): SessionEvent | undefined {
  if (last?.type === 'call-output' && next.type === 'call-output' && last.callId === next.callId) return next;
  if (last?.type !== 'delta' || next.type !== 'delta') return undefined;
  return last.thread === next.thread && last.part === next.part ? { ...last, text: last.text + next.text } : undefined;
}
