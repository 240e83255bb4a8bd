import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { defineTool } from '../../../src/engine';
import { transcriptOf } from '../../../src/protocol/transcript';
import { scenario } from '../../support/scenario';
import { call, say } from '../../support/scripted-model';

test("a host's own tool passes the gate", async () => {
  const ran: string[] = [];
  const launch = defineTool({
    name: 'debug_launch',
    permission: 'debug_launch',
    describe: () => 'Starts a debug configuration.',
    schema: z.object({ name: z.string() }),
    prepare: ({ name }) => ({
      title: name,
      needs: [{ kind: 'subject', name: 'debug_launch', subject: name }],
      run: async () => ({ output: `${ran.push(name)} started` }),
    }),
  });
  const permission = { debug_launch: { '*': 'allow', production: 'deny' } };
  const s = await scenario({ hostTools: [launch], config: { permission } });
  const [allowed, denied] = [call('debug_launch', { name: 'tests' }), call('debug_launch', { name: 'production' })];
  await s.run([allowed, denied]);
  expect([s.result(allowed).output, s.result(denied).status, ran]).toEqual(['1 started', 'denied', ['tests']]);
});

test('an entry of an unknown kind is no damage, never reaches the model, and is copied by a fork', async () => {
  const s = await scenario();
  await s.run([say('First answer')]);
  const line = '{"type":"check-result","id":"ent_later","time":1,"text":"from a later version"}\n';
  const fileOf = (id: string) => join(s.workspace.store, 'sessions', `${id}.jsonl`);
  appendFileSync(fileOf(s.session.id), line);

  const again = s.open(s.session.id);
  expect(transcriptOf(again.session.entries)).toEqual(transcriptOf(s.session.entries));
  expect((await again.run([say('Second answer')])).text).toBe('Second answer');
  expect(JSON.stringify(s.model.requests)).not.toContain('later version');
  expect(readFileSync(fileOf(s.store.fork(s.session.id)), 'utf8')).toContain(line);
});

test('an undo is previewed and reported in plain data', async () => {
  const s = await scenario({ files: { 'a.txt': 'one\n' } });
  const write = call('write', { filePath: 'b.txt', content: 'new\n' });
  await s.run([
    call('read', { filePath: 'a.txt' }),
    call('edit', { filePath: 'a.txt', oldString: 'one', newString: 'two' }),
    write,
  ]);
  const undo = await s.session.undo();
  const preview = await undo.preview({ kind: 'turn' });
  expect(JSON.parse(JSON.stringify(preview))).toEqual(preview);
  expect(preview).toMatchObject({
    amount: '2 files',
    steps: [
      { name: 'a.txt', kind: 'revert' },
      { name: 'b.txt', kind: 'remove' },
    ],
  });
  expect(await undo.compare(preview, 'steps')).toContainEqual({
    path: s.path('a.txt'),
    left: { text: 'two\n' },
    right: { text: 'one\n' },
  });
  expect((await undo.apply(preview)).steps).toEqual(preview.steps);
  expect(readFileSync(s.path('a.txt'), 'utf8')).toBe('one\n');
});
