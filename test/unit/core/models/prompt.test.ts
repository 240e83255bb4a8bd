import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { conversationOf } from '../../../../src/core/models/request/conversation';
import type { Message } from '../../../../src/core/models/request/messages';
import { type PromptStyle, PromptWriter } from '../../../../src/core/models/request/prompt';
import type { Entry } from '../../../../src/protocol/entries';
import { called, note, ORIGIN, replied, result, user, words } from '../../../support/conversation';

const STYLE: PromptStyle = {
  origin: ORIGIN,
  dialect: { namespace: 'compatible', validId: /^[\w-]{1,40}$/, keepsOwnIds: true },
  shortIds: false,
  alternates: false,
  getsImages: () => true,
  getsReasoning: () => true,
  variant: '',
};
const ELSEWHERE = { origin: { ...ORIGIN, provider: 'elsewhere' } };
const IMAGE = { mediaType: 'image/png', base64: 'AAAA' };

const write = (history: Entry[], style: Partial<PromptStyle> = {}, writer = new PromptWriter()) =>
  writer.write('System.', conversationOf(history), { ...STYLE, ...style });
const partsOf = (message: Message) => (message.role === 'system' ? [] : [...message.content]);
const idsIn = (message: Message) => partsOf(message).flatMap((part) => ('toolCallId' in part ? [part.toolCallId] : []));
const roles = (prompt: Message[]) =>
  prompt
    .slice(1)
    .map(({ role }) => role)
    .join(' ');

test.each<[string, Entry[], string, Partial<PromptStyle>?]>([
  ['a call without a result gets one', [user('a'), replied([called('1')]), user('b')], 'user assistant tool user'],
  ['a result without a call is left out', [user('a'), result('1')], 'user'],
  [
    'a note between a call and its result follows it',
    [user('a'), replied([called('1')]), note('n'), result('1')],
    'user assistant tool user',
  ],
  ['a note for the person is left out', [user('a'), note('n', 'person')], 'user'],
  [
    'an empty reply is left out',
    [user('a'), replied([]), user('b'), replied([words(' \n')]), user('c')],
    'user user user',
  ],
  ['a reply of reasoning alone is left out', [user('a'), replied([{ type: 'reasoning', text: 'Hm' }])], 'user'],
  [
    'a prompt never ends on a reply',
    [user('a'), replied([words('Half')], { finish: 'interrupted' })],
    'user assistant user',
  ],
  [
    'a switch ends on a user message',
    [user('a'), replied([called('1')]), result('1'), user('b')],
    'user assistant tool user',
  ],
  [
    'roles alternate where the server demands it',
    [user('a'), note('n'), replied([called('1')]), result('1'), user('b')],
    'user assistant tool assistant user',
    { alternates: true },
  ],
  [
    "a result's image follows it",
    [user('a'), replied([called('1')]), result('1', 'x', { images: [IMAGE] })],
    'user assistant tool user',
  ],
])('%s', (_, history, expected, style) => {
  expect(roles(write(history, style))).toBe(expected);
});

test('a model without vision is told that an image is missing', () => {
  const history = [
    user('', { attachments: [{ kind: 'image', label: 'a.png', ...IMAGE }] }),
    replied([called('1')]),
    result('1', 'x', { images: [IMAGE] }),
  ];
  const sent = JSON.stringify(write(history, { getsImages: () => false }));
  expect(sent).not.toContain('AAAA');
  expect(sent.match(/image is left out/g)).toHaveLength(2);
});

test('an odd id goes back to the server that made it, and is replaced for any other', () => {
  const idFrom = (more: object) =>
    write([user('a'), replied([called('functions.read:0'), called('fine_1')], more)]).flatMap(idsIn);
  expect(idFrom({})).toEqual(['functions.read:0', 'fine_1', 'functions.read:0', 'fine_1']);
  expect(idFrom(ELSEWHERE).join()).toMatch(/^(\w{9}),fine_1,\1,fine_1$/);
});

const text = fc.oneof(fc.constantFrom('', ' ', '\ud83d', 'a\udc00b'), fc.string());
const id = fc.constantFrom('', 'a', 'b', 'c', 't.x:1', 'x'.repeat(70));
const part = fc.oneof(
  text.map(words),
  text.map((thought) => ({ type: 'reasoning' as const, text: thought })),
  fc.tuple(id, text, text).map(([callId, name, value]) => called(callId, name, { [value]: [value] })),
);
const histories = fc.array(
  fc.oneof(
    text.map((typed): Entry => user(typed)),
    text.map((noted) => note(noted)),
    fc.array(part, { maxLength: 4 }).map((parts) => replied(parts, ELSEWHERE)),
    fc.tuple(id, text).map(([callId, output]) => result(callId, output)),
  ),
  { maxLength: 14, size: 'max' },
);
const RUNS = { seed: 7, numRuns: Number(process.env.REINS_RUNS ?? 500) };

test('any history becomes a prompt that a strict server takes', async () => {
  const sendable = (history: Entry[], strict: boolean) => {
    const prompt = write(history, { alternates: strict, shortIds: strict });
    expect(roles(prompt)).toMatch(/^user\b.*(?<!assistant)$/);
    expect(roles(prompt)).not.toMatch(strict ? /system|(user|tool) user|assistant assistant/ : /system/);
    expect(JSON.stringify(prompt)).not.toMatch(
      /(?<!\\)\\ud[89a-f]|"(text|value)":"\s*"(?<!"reasoning".*)|"content":\[\]/,
    );
    const ids = prompt.filter(({ role }) => role === 'assistant').flatMap(idsIn);
    expect(new Set(ids).size).toBe(ids.length);
    for (const each of ids) expect(each).toMatch(strict ? /^[a-z\d]{9}$/i : /^[\w-]{1,40}$/);
    for (const [index, message] of prompt.entries()) {
      const next = prompt[index + 1];
      if (message.role !== 'tool') expect(next?.role === 'tool' ? idsIn(next) : []).toEqual(idsIn(message));
    }
  };
  await fc.assert(fc.property(histories, fc.boolean(), sendable), RUNS);
});

test('what was written before never changes what is written next', async () => {
  const same = (history: Entry[]) => {
    const writer = new PromptWriter();
    for (let length = 0; length < history.length; length++) write(history.slice(0, length), {}, writer);
    expect(write(history, {}, writer)).toEqual(write(history));
  };
  await fc.assert(fc.property(histories, same), RUNS);
});
