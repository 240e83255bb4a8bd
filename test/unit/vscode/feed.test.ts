import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import type { Entry } from '../../../src/protocol/entries';
import type { SessionEvent, SessionState } from '../../../src/protocol/events';
import type { PersonRequest } from '../../../src/protocol/requests';
import { applyEvent, transcriptOf } from '../../../src/protocol/transcript';
import { type HostMessage, PAGE_SIZE } from '../../../src/protocol/view';
import { Feed } from '../../../src/vscode/chat/feed';
import { initialView, reduceView } from '../../../webview/view-state';
import { call, delta, logged, reply, result, stamped, user, words } from '../../support/events';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const conversation = (length: number) => Array.from({ length }, (_, index) => user(`message ${index}`));

function feedOn(entries: Entry[], requests: PersonRequest[] = []) {
  let listener = (_: SessionEvent) => {};
  const subscribe = (given: typeof listener) => {
    listener = given;
    return () => {};
  };
  return {
    feed: new Feed({ state: { id: 's' } as SessionState, entries, requests, subscribe }, () => true),
    emit: (event: SessionEvent) => listener(event),
  };
}

function viewerOf(feed: Feed) {
  const viewer = {
    view: initialView,
    bytes: 0,
    receive(message: HostMessage) {
      const json = JSON.stringify(message);
      viewer.bytes += json.length;
      viewer.view = reduceView(viewer.view, JSON.parse(json));
    },
  };
  return Object.assign(viewer, { disconnect: feed.connect(viewer.receive) });
}

test('neither the snapshot nor a token costs more in a long session', () => {
  const [short, long] = [200, 5000].map((length) => {
    const { feed, emit } = feedOn(conversation(length));
    const viewer = viewerOf(feed);
    const snapshot = viewer.bytes;
    emit(delta('token'));
    vi.runAllTimers();
    return { snapshot, token: viewer.bytes - snapshot };
  });
  expect(long?.token).toBe(short?.token);
  expect(long?.snapshot).toBeLessThan(1.1 * (short?.snapshot ?? 0));
});

test.each([
  ['keeps up gets a batch for each token', () => Promise.resolve(), 50],
  ['has fallen behind gets few batches, and every token', () => new Promise(() => {}), 4],
])('a window that %s', async (_, taken, batches) => {
  const { feed, emit } = feedOn([user('go')]);
  const messages: HostMessage[] = [];
  feed.connect((message) => messages.push(message) && taken());
  for (let token = 0; token < 50; token++) {
    emit(delta('x'));
    await vi.advanceTimersByTimeAsync(30);
  }
  await vi.runAllTimersAsync();
  expect(messages.filter(({ type }) => type === 'events')).toHaveLength(batches);
  expect(messages.reduce(reduceView, initialView).session?.items.at(-1)).toMatchObject({ text: 'x'.repeat(50) });
});

test('a view built in mid-run has the reply in flight and the waiting requests', () => {
  const request: PersonRequest = { kind: 'question', id: 'r', agent: 'explore', task: 'Look', questions: [] };
  const { feed, emit } = feedOn([user('go')], [request]);
  emit(delta('half a'));
  const viewer = viewerOf(feed);
  emit(delta(' reply'));
  vi.runAllTimers();
  expect(viewer.view.session).toMatchObject({ requests: [request], items: [{ text: 'go' }, { text: 'half a reply' }] });
});

test('however events, batches, pages, trims and reloads interleave, the view is the end of the transcript', async () => {
  const moves = fc.constantFrom('delta', 'reply', 'result', 'drop', 'rewind', 'flush', 'earlier', 'trim', 'reload');
  const property = fc.property(fc.array(moves, { maxLength: 60, size: 'max' }), (chosen) => {
    const entries = conversation(3 * PAGE_SIZE);
    const truth = transcriptOf(entries);
    const { feed, emit } = feedOn(entries);
    const open: string[] = [];
    let viewer = viewerOf(feed);
    const happen = (event: SessionEvent) => {
      applyEvent(truth, event);
      emit(event);
    };
    chosen.forEach((move, index) => {
      const play = {
        delta: () => happen(delta(`${index} `)),
        reply: () => open.push(`c${index}`) && happen(logged(reply([words('said'), call(`c${index}`)]))),
        result: () => happen(logged(result(open.shift() ?? 'none'))),
        drop: () => happen({ type: 'reply-dropped' }),
        rewind: () => happen(logged(stamped({ type: 'rewind', to: `message ${100 - index}` }))),
        flush: () => vi.runAllTimers(),
        earlier: () => viewer.receive(feed.earlier(viewer.view.session?.offset ?? 0)),
        trim: () => Object.assign(viewer, { view: reduceView(viewer.view, { type: 'trim' }) }),
        reload: () => {
          viewer.disconnect();
          viewer = viewerOf(feed);
        },
      };
      play[move]();
    });
    vi.runAllTimers();
    expect(viewer.view.session?.items).toEqual(truth.slice(viewer.view.session?.offset));
  });
  await fc.assert(property, { seed: 8, numRuns: Number(process.env.REINS_RUNS ?? 200) });
});
