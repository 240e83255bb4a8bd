import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { transcriptOf } from '../../../src/protocol/transcript';
import { TranscriptRows } from '../../../src/vscode/chat/rows';
import { writeLongLog } from '../../support/long-log';
import { scenario } from '../../support/scenario';

async function withLongLog() {
  const s = await scenario({ provider: { model: { limit: { context: 1_000_000 } } } });
  const file = join(s.workspace.store, 'sessions', 'long.jsonl');
  writeLongLog(file, s.root, 3);
  const lines = readFileSync(file, 'utf8').trim().split('\n');
  return { ...s, file, written: lines.slice(1).map((line) => JSON.parse(line)) };
}

/** The turns whose large results are held in memory. */
const turnsInMemory = ({ entries }) => [
  ...new Set(
    entries.flatMap((entry) => {
      const output = Object.getOwnPropertyDescriptor(entry, 'output')?.value ?? '';
      return output.length > 1000 ? Number(/\d+/.exec(output)) : [];
    }),
  ),
];

test('only what the model is sent is held in memory, also after a rewind past a compaction', async () => {
  const s = await withLongLog();
  const { session, run } = s.open('long');
  await run([]);
  expect(turnsInMemory(session)).toEqual([2]);
  expect(s.model.requests[0].raw).toMatch(/Summary 2.*Result 2\.39/);
  expect(s.model.requests[0].raw).not.toContain('Result 1.');

  await session.send({ type: 'rewind', to: 'message_1' });
  await run([]);
  expect(s.model.requests[1].raw).toContain('Summary 1');
  await session.send({ type: 'rewind', to: 'entry_1_0' });
  await run([]);
  expect(s.model.requests[2].raw).toMatch(/Summary 0.*Result 0\.39/);
  expect(turnsInMemory(session)).toEqual([0]);
});

test('old entries are whole for an export, the pages of the chat, a draft, a search and a fork', async () => {
  const s = await withLongLog();
  const { session } = s.open('long');
  const transcript = transcriptOf(s.written);
  expect(transcriptOf(session.entries)).toEqual(transcript);
  const rows = new TranscriptRows(session.entries);
  expect(rows.length).toBe(transcript.length);
  for (let from = 0; from < rows.length; from += 7)
    expect(rows.slice(from, from + 9)).toEqual(transcript.slice(from, from + 9));
  expect(session.draftOf('message_0').chips).toEqual(s.written[1].attachments);
  expect(await s.store.search(['long'], 'answer 1: a line')).toEqual(['long']);
  expect(JSON.stringify(s.store.open(s.store.fork('long')).entries.slice(0, -1))).toBe(JSON.stringify(s.written));
  expect(turnsInMemory(session)).toEqual([]);
});

test('a damaged line becomes a note and a torn one is dropped, however long they are', async () => {
  const s = await withLongLog();
  const half = `{"type":"result","id":"half","output":"${'x'.repeat(2_500_000)}`;
  appendFileSync(s.file, `${half}\n{"type":"title","id":"t","time":2,"title":"Kept"}\n${half}`);
  expect(s.store.list()).toMatchObject([{ title: 'Kept' }]);
  expect((await s.open('long').run([])).outcome).toBe('done');
  const added = s.store.open('long').entries.slice(s.written.length);
  expect(added.slice(0, 3)).toMatchObject([
    { text: expect.stringContaining('damaged') },
    { id: 't' },
    { type: 'user' },
  ]);
});

test('an old text of a log that was deleted elsewhere says so', async () => {
  const s = await withLongLog();
  const { session } = s.open('long');
  rmSync(s.file);
  expect(() => transcriptOf(session.entries)).toThrow('deleted or cut short elsewhere');
});
