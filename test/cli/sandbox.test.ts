import { expect, onTestFinished, test } from 'vitest';
import { commandLine } from '../support/cli';
import { dailyTask } from '../support/daily-task';

test('a whole task runs in the sandbox with nothing approved', { tags: ['bubblewrap'], timeout: 90_000 }, async () => {
  const task = await dailyTask();
  onTestFinished(task.registry.close);
  const sandbox = { enabled: true, allowed_hosts: [task.registry.host] };
  const files = { ...task.files, '../home/.npmrc': 'loglevel=warn' };
  const s = await commandLine({ files, userConfig: { sandbox, permission: { edit: 'allow' } } });
  task.prepare(s.root);
  const { exit, stderr } = await s.run(task.steps, ['--no-auto-approve']);
  expect(stderr).not.toMatch(/sandbox|exit code/i);
  expect(exit).toBe(0);
  expect(s.model.resultOf(task.tests)).toContain('PASSED');
  expect(s.model.resultOf(task.fetching)).toMatch(/^Hello, world/);
  expect(task.lastCommit(s.root)).toBe(task.expectedCommit);
});
