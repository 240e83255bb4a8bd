import { expect, test } from 'vitest';
import { commandLine } from '../support/cli';
import { call, say } from '../support/scripted-model';

test('a check that still fails exits with 5, and its output is shown', async () => {
  const { run } = await commandLine({ config: { checks: { test: 'echo "2 failing"; exit 7' } } });
  const { exit, stderr } = await run([call('write', { filePath: 'a.txt', content: '' })]);
  expect(exit).toBe(5);
  expect(stderr).toMatch(/> check echo[\s\S]*2 failing\n\[Exit code 7\]\n1 check failed\n {2}test: failed, exit 7\n/);
});

test('--check runs although nothing changed, and the result lists it', async () => {
  const { run } = await commandLine();
  const script = [say('Nothing to do.'), call('write', { filePath: 'a.txt', content: '' })];
  const { events } = await run(script, ['--format', 'json', '--check', 'test -e a.txt']);
  const checks = [{ name: 'test -e a.txt', status: 'passed', exitCode: 0 }];
  expect(events().at(-1)).toMatchObject({ exitCode: 0, checks });
  expect((await run([], ['--check', ' '])).exit).toBe(2);
});
