import { expect, test } from 'vitest';
import { scenario } from '../../support/scenario';
import { call, together } from '../../support/scripted-model';

const read = (filePath: string) => call('read', { filePath });
const edit = (filePath: string, oldString: string, newString: string) =>
  call('edit', { filePath, oldString, newString });
const write = (filePath: string, content: string) => call('write', { filePath, content });

test('several edits of one file in one reply all land', async () => {
  const { run, text } = await scenario({ files: { f: 'a b c' } });
  await run([read('f'), together(edit('f', 'a', 'A'), edit('f', 'b', 'B'), edit('f', 'A B c', 'A B C'))]);
  expect(text('f')).toBe('A B C');
});

test('the approval shows the diff, and what the user saves meanwhile is kept', async () => {
  const stage = await scenario({ files: { f: 'a\r\nb\r\n' } });
  const step = edit('f', 'b', 'c');
  await stage.start([step]);
  const [request] = await stage.pending();
  expect(request).toMatchObject({ preview: { files: [{ before: 'a\nb\n', after: 'a\nc\n' }] } });
  stage.write({ f: 'user\r\nb\r\n' });
  if (request) await stage.answer(request, { kind: 'once' });
  await stage.session.idle();
  expect([stage.result(step).status, stage.text('f')]).toEqual(['failed', 'user\r\nb\r\n']);
});

test('nobody is asked about an edit that cannot apply', async () => {
  const { start, session, result } = await scenario({ files: { f: 'total = 1\n' } });
  const step = edit('f', 'totl = 1', 'x');
  await start([step]);
  await session.idle();
  expect(result(step).output).toContain('1|total = 1');
});

test('a denied edit tells the model nothing about the file', async () => {
  const permission = { read: { vault: 'deny' }, edit: { vault: 'deny' } };
  const { run, result } = await scenario({ files: { vault: 'code = 4711\n' }, config: { permission } });
  const [hit, miss] = [edit('vault', 'code = 4', 'x'), edit('vault', 'code = 5', 'x')];
  await run([hit, miss]);
  expect(result(hit).status).toBe('denied');
  expect(result(miss).output).toBe(result(hit).output);
});

test('a continued session knows which files its model has seen', async () => {
  const stage = await scenario({ files: { same: 'old', changed: 'old', half: 'a\nb' } });
  await stage.run([read('same'), read('changed'), call('read', { filePath: 'half', limit: 1 })]);
  await stage.session.close();
  stage.write({ changed: 'user' });
  const names = ['same', 'changed', 'half'];
  await stage.open(stage.session.id).run(names.map((name) => write(name, 'model')));
  expect(names.map(stage.text)).toEqual(['model', 'user', 'a\nb']);
});
