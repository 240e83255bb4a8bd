import { expect, test } from 'vitest';
import type { SessionEvent } from '../../../src/protocol/events';
import { applyEvent, type TranscriptItem, transcriptOf } from '../../../src/protocol/transcript';
import { describeCall } from '../../../src/protocol/transcript-calls';
import { sessionMarkdown } from '../../../src/vscode/chat/markdown-export';
import { diffLines } from '../../../webview/transcript/diff-lines';
import { call, delta, logged, reply, result, stamped, user, words } from '../../support/events';

function after(events: SessionEvent[], items: TranscriptItem[] = []): TranscriptItem[] {
  for (const event of events) applyEvent(items, event);
  return items;
}

const note = (text: string, audience: 'model' | 'person' = 'person') =>
  logged(stamped({ type: 'note', text, audience }));

test.each<[string, SessionEvent[], object[]]>([
  ['deltas join', [delta('a'), delta('b')], [{ kind: 'text', text: 'ab', streaming: true }]],
  [
    'reasoning and text stay apart',
    [{ type: 'delta', part: 'reasoning', text: 'hm' }, delta('a')],
    [
      { kind: 'reasoning', text: 'hm' },
      { kind: 'text', text: 'a' },
    ],
  ],
  ['a dropped reply leaves nothing', [delta('a'), { type: 'reply-dropped' }], []],
  [
    'a reply replaces its deltas, around a note',
    [delta('a'), note('slow'), delta('b'), logged(reply([words('ab')]))],
    [
      { kind: 'note', text: 'slow' },
      { kind: 'text', text: 'ab' },
    ],
  ],
  [
    'a failed turn drops the reply in flight',
    [delta('a'), logged(stamped({ type: 'turn-end', turn: 't', outcome: 'failed' }))],
    [{ kind: 'end', outcome: 'failed' }],
  ],
  ["the model's own notes and blank text are not shown", [note('x', 'model'), logged(reply([words(' \n')]))], []],
  [
    'a running call shows its latest output',
    [
      logged(reply([call('c')])),
      { type: 'call-start', callId: 'c', title: 'ls' },
      { type: 'call-output', callId: 'c', tail: '1' },
      { type: 'call-output', callId: 'c', tail: '2' },
    ],
    [{ status: 'running', output: '2' }],
  ],
  [
    'late output does not replace a result',
    [logged(reply([call('c')])), logged(result('c')), { type: 'call-output', callId: 'c', tail: 'late' }],
    [{ status: 'done', output: 'ok' }],
  ],
  ['events of a call that is not loaded are ignored', [logged(result('gone')), delta('a', 'gone')], []],
  [
    'a command shows as it was typed',
    [logged(stamped({ type: 'user', agent: 'code', text: 'expanded', typed: '/review' }))],
    [{ kind: 'user', text: '/review' }],
  ],
  [
    'a switch is a mark and no message',
    [logged(stamped({ type: 'user', agent: 'code', text: 'You are now…', switchedFrom: 'plan' }))],
    [{ kind: 'switch', from: 'plan', to: 'code' }],
  ],
  [
    'a rewind takes back its message and all after it',
    [user('one'), user('two'), reply([words('a')]), stamped({ type: 'rewind', to: 'two' })].map(logged),
    [{ kind: 'user', text: 'one' }],
  ],
  [
    'subagents, nested and side by side, fold under their own calls',
    [
      logged(reply([call('t1', 'task'), call('t2', 'task')])),
      logged(reply([call('t3', 'task')], 't1')),
      delta('second', 't2'),
      logged(reply([call('c')], 't3')),
      logged(result('c', { thread: 't3' })),
    ],
    [
      { id: 't1', steps: [{ id: 't3', steps: [{ id: 'c', status: 'done' }] }] },
      { id: 't2', steps: [{ text: 'second' }] },
    ],
  ],
])('%s', (_, events, items) => {
  expect(after(events)).toMatchObject(items);
});

test('an event replaces only the items that it changes, and alters none', () => {
  const before = transcriptOf([user('one'), reply([call('t', 'task')]), reply([call('c')], 't')]);
  const copy = structuredClone(before);
  const items = after([{ type: 'call-start', callId: 'c', title: 'ls' }], [...before]);
  expect(items[0]).toBe(before[0]);
  expect(items[1]).not.toEqual(before[1]);
  expect(before).toEqual(copy);
});

test('an export has the conversation, and output cannot close its fence', () => {
  const entries = [
    user('Why?'),
    reply([call('c', 'bash', { command: 'cat a.md' })]),
    result('c', { output: '```\n# x' }),
    reply([words('Because.')]),
  ];
  expect(sessionMarkdown('Title', entries, { root: '/work', home: '/home/me' })).toBe(
    '# Title\n\n## You\n\nWhy?\n\n## Reins\n\n**Run**\n\n````\ncat a.md\n\n```\n# x\n````\n\nBecause.\n',
  );
});

test('a compact diff keeps the lines near a change, and marks what it skips', () => {
  const hunks =
    '@@ -1,7 +1,7 @@\n a\n b\n-c\n+C\n d\n e\n f\n-g\n+G\n@@ -20,2 +20,1 @@\n t\n-u\n\\ No newline at end of file\n';
  const shown = diffLines(hunks, 1).map(({ kind, text, line }) => (kind === 'gap' ? text : `${line}${text}`));
  expect(shown).toEqual([
    '2b',
    '3c',
    '3C',
    '4d',
    '⋯',
    '6f',
    '7g',
    '7G',
    '⋯',
    '20t',
    '21u',
    '\\ No newline at end of file',
  ]);
});

test('an export names no folder of the machine', () => {
  const output = '/home/me/app/src/a.ts:1\n/home/me/app-old/b\ncd /home/me/app;\n/home/mel/c /srv/home/me/app/d';
  const entries = [reply([call('c', 'read', { filePath: '/home/me/app/a.ts' })]), result('c', { output })];
  expect(sessionMarkdown('Title', entries, { root: '/home/me/app', home: '/home/me' })).toContain(
    '\na.ts\n\nsrc/a.ts:1\n~/app-old/b\ncd .;\n/home/mel/c /srv/home/me/app/d\n',
  );
});

test("a rename's card says what it renames", () => {
  const input = { operation: 'rename', symbol: 'total', newName: 'sum' };
  expect(describeCall({ name: 'lsp', input })).toEqual({ verb: 'Rename', subject: 'total to sum' });
});

test.each([
  { command: 'rm -r out', workdir: 'pkg' },
  { cmd: ['rm', '-r', 'out'], cwd: 'pkg' },
])("a command's card and its export name its folder: %j", (input) => {
  expect(describeCall({ name: 'bash', input })).toEqual({ verb: 'Run', subject: 'rm -r out', folder: 'pkg' });
  const entries = [reply([call('c', 'bash', input)]), result('c')];
  expect(sessionMarkdown('Title', entries, { root: '/work', home: '/home/me' })).toContain('\n(in pkg) rm -r out\n');
});
