import type { FileReference } from '../src/protocol/commands';
import type { Failure } from '../src/protocol/entries';
import type { SessionEvent } from '../src/protocol/events';
import { applyEvent } from '../src/protocol/transcript';
import { type ChatSnapshot, type HostMessage, type Offers, PAGE_SIZE, type Undone } from '../src/protocol/view';

export interface ViewState {
  session?: ChatSnapshot;
  unavailable?: { failure?: Failure };
  offers: Offers;
  undone: Undone;
  activeFile?: FileReference;
}

/** `trim` forgets all but the last page, which the extension can send again. */
export type ViewAction = HostMessage | { type: 'trim' };

export const initialView: ViewState = { offers: { agents: [], commands: [], recent: [] }, undone: {} };

export function reduceView(view: ViewState, action: ViewAction): ViewState {
  switch (action.type) {
    case 'snapshot':
      return { ...view, session: action.snapshot, unavailable: undefined };
    case 'unavailable':
      return { ...view, session: undefined, unavailable: { failure: action.failure } };
    case 'offers':
      return { ...view, offers: action.offers };
    case 'undone':
      return { ...view, undone: action.undone };
    case 'active-file':
      return { ...view, activeFile: action.file };
    default: {
      const session = view.session && reduceSession(view.session, action);
      return session === view.session ? view : { ...view, session };
    }
  }
}

function reduceSession(session: ChatSnapshot, action: ViewAction): ChatSnapshot {
  const { items, offset } = session;
  if (action.type === 'events') return withEvents(session, action.events);
  if (action.type === 'earlier' && action.before === offset) {
    return { ...session, items: [...action.items, ...items], offset: offset - action.items.length };
  }
  if (action.type === 'trim' && items.length > PAGE_SIZE) {
    return { ...session, items: items.slice(-PAGE_SIZE), offset: offset + items.length - PAGE_SIZE };
  }
  return session;
}

function withEvents(session: ChatSnapshot, events: SessionEvent[]): ChatSnapshot {
  const next = { ...session, items: [...session.items] };
  for (const event of events) {
    if (event.type === 'state') next.state = { ...next.state, ...event.changed };
    else if (event.type === 'request') next.requests = [...next.requests, event.request];
    else if (event.type === 'request-settled') next.requests = next.requests.filter(({ id }) => id !== event.requestId);
    else applyEvent(next.items, event);
  }
  return next;
}
