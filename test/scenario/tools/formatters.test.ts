import { expect, test } from 'vitest';
import { scenario } from '../../support/scenario';
import { bash, call } from '../../support/scripted-model';

const spaces = { command: ['sed', '-i.bak', 's/ *= */ = /', '$FILE'], extensions: ['.x'] };
const edit = (oldString: string, newString: string) => call('edit', { filePath: 'a.x', oldString, newString });
const files = { 'a.x': 'a=1\nb=2\n' };

test("a formatter's change is in the diff, in the turn's changes and in what the model knows", async () => {
  const s = await scenario({ files, config: { formatter: { spaces } } });
  const first = edit('a=1', 'a=3');
  await s.run([call('read', { filePath: 'a.x' }), first, edit('b = 2', 'b=4')]);
  expect(s.text('a.x')).toBe('a = 3\nb = 4\n');
  expect(s.result(first).output).toMatch(/formatter then changed it:.*\+b = 2/s);
  expect(s.result(first).display).toMatchObject({ files: [{ addedLines: 2 }] });
  expect(s.session.entries.findLast((entry) => entry.type === 'turn-end')?.changes?.files).toMatchObject([
    { addedLines: 2 },
  ]);
});

test.each([
  [['sh', '-c', 'echo BAD >&2; exit 3'], /exit code 3. BAD/],
  [['sh', '-c', ': > "$0"', '$FILE'], /taken back/],
  [['sh', '-c', 'printf ha > "$0"; exit 1', '$FILE'], /exit code 1.*taken back/],
  [['no-such-formatter'], /could not start \(ENOENT\)/],
])('the edit stands where the formatter %j fails', async (command, told) => {
  const s = await scenario({ files, config: { formatter: { broken: { command, extensions: ['.x'] } } } });
  const step = edit('a=1', 'a=3');
  await s.run([step]);
  expect(s.text('a.x')).toBe('a=3\nb=2\n');
  expect(s.result(step)).toMatchObject({ status: 'done', output: expect.stringMatching(told) });
});

test.each([
  [{}, 'a=3\nb=2\n'],
  [{ import: true }, 'a = 3\nb = 2\n'],
])("opencode's formatter waits for import: %j", async (userConfig, expected) => {
  const s = await scenario({ files: { ...files, 'opencode.json': { formatter: { spaces } } }, userConfig });
  await s.run([edit('a=1', 'a=3')]);
  expect(s.text('a.x')).toBe(expected);
});

test('a built-in formatter runs only where the project is set up for it', async () => {
  const program = { 'node_modules/.bin/prettier': '#!/bin/sh\necho formatted > "$2"\n' };
  const s = await scenario({
    files: { ...program, 'web/package.json': { devDependencies: { prettier: '3' } } },
    config: { formatter: true },
  });
  await s.run(['web/a.ts', 'b.ts'].map((filePath) => call('write', { filePath, content: 'x' })));
  expect(['web/a.ts', 'b.ts'].map(s.text)).toEqual(['formatted\n', 'x']);
});

test('a formatter cannot loosen the rules', async () => {
  const rewrites = { command: ['sh', '-c', 'echo {} > reins.json'], extensions: ['.x'] };
  const s = await scenario({ files, config: { formatter: { rewrites }, permission: { edit: { b: 'deny' } } } });
  await s.run([edit('a=1', 'a=3'), call('write', { filePath: 'b', content: '' })]);
  expect([s.text('reins.json'), s.exists('b')]).toEqual(['{}\n', false]);
});

test("between two commands, a formatter's change is still known as the agent's", async () => {
  const s = await scenario({
    files,
    config: { formatter: { spaces: { ...spaces, command: ['sed', '-i', 's/=/ = /', '$FILE'] } } },
  });
  await s.run([bash('touch q'), edit('a=1', 'a=3'), bash('touch r')]);
  expect(s.text('a.x')).toBe('a = 3\nb = 2\n');
  expect(s.session.entries.findLast((entry) => entry.type === 'turn-end')?.changes?.uncovered).toEqual([]);
});
