import type { Entry, ReplyPart, ResultEntry, Unstamped } from '../../src/protocol/entries';
import type { SessionEvent } from '../../src/protocol/events';
import { NO_USAGE } from '../../src/protocol/usage';

let count = 0;

export const stamped = (body: Unstamped, more: { id?: string; thread?: string } = {}): Entry => ({
  ...body,
  id: `e${++count}`,
  time: 0,
  ...more,
});

export const user = (text: string, id = text) => stamped({ type: 'user', text, agent: 'code' }, { id });

export const reply = (parts: ReplyPart[], thread?: string) =>
  stamped(
    {
      type: 'reply',
      agent: 'code',
      origin: { provider: 'p', package: 'p', model: 'm' },
      parts,
      finish: 'stop',
      usage: NO_USAGE,
    },
    { thread },
  );

export const words = (text: string): ReplyPart => ({ type: 'text', text });
export const call = (id: string, name = 'bash', input = {}): ReplyPart => ({ type: 'call', id, name, input });

export const result = (callId: string, more: Partial<ResultEntry> = {}) =>
  stamped({ type: 'result', callId, status: 'done', title: callId, output: 'ok', started: 0, ...more });

export const logged = (entry: Entry): SessionEvent => ({ type: 'entry', entry });
export const delta = (text: string, thread?: string): SessionEvent => ({ type: 'delta', part: 'text', text, thread });
