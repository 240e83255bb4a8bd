import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { dailyTask } from '../support/daily-task';
import { openWindow } from '../support/editor/window';
import { loopbackServer } from '../support/sandbox';
import { bash, say, startModel } from '../support/scripted-model';

const model = await startModel();
afterAll(model.close);
const task = await dailyTask();
afterAll(task.registry.close);
const window = await openWindow({
  files: task.files,
  config: { ...model.config(), sandbox: { allowed_hosts: [task.registry.host] } },
  prepare: ({ root }) => task.prepare(root),
});
const picker = (mode = '') => window.chat.getByRole('button', { name: new RegExp(`^Approvals: ${mode}`) });
const status = () => window.statusItem('reins.agent').innerText();

async function choose(mode: string) {
  await picker().click();
  await window.screenshot('sandbox-picker');
  await window.chat.getByRole('menuitemradio', { name: new RegExp(`^\\W*${mode}`) }).click();
  await picker(mode).waitFor();
}

test('after one choice, a whole task needs no approval', { tags: ['bubblewrap'] }, async () => {
  const { chat, root } = window;
  await window.command('Reins: Open Chat');
  await choose('Work freely');
  await window.notification('The sandbox is on').getByRole('button', { name: 'Allow Package Registries' }).waitFor();
  model.script(...task.steps, say('Committed.'));
  await window.ask('Greet the world.');
  await chat.getByText('Committed.').waitFor({ timeout: 60_000 });
  expect(model.resultOf(task.tests)).toContain('PASSED');
  expect(model.resultOf(task.fetching)).toMatch(/^Hello, world/);
  expect(task.lastCommit(root)).toBe(task.expectedCommit);
  await window.screenshot('sandbox-whole-task');
  const opening = window.page.context().waitForEvent('page');
  await chat.getByRole('button', { name: /^Open localhost/ }).click();
  const opened = await opening;
  await opened.getByText('Hello, world').waitFor();
  await opened.close();
});

test('a new host asks while the command waits', { tags: ['bubblewrap'] }, async () => {
  const { host } = await loopbackServer('127.0.0.2');
  const step = bash(`curl -sS http://${host}/`);
  model.script(step, say('Fetched.'));
  await window.ask('Fetch it.');
  await window.chat.getByText(`Let this command connect to ${host}?`).waitFor();
  await window.screenshot('sandbox-host');
  await window.chat.getByRole('button', { name: /^Always allow/ }).click();
  await window.chat.getByText('Fetched.').waitFor();
  expect(model.resultOf(step)).toMatch(/^SERVED/);
});

test('the choice outlasts a reload and holds for a new session, until Ask is picked', {
  tags: ['bubblewrap'],
}, async () => {
  await window.reload();
  await window.command('Reins: New Session');
  await picker('Work freely').waitFor();
  await expect.poll(status).toMatch(/sandbox.*accepts edits/s);
  await choose('Ask');
  await expect.poll(status).not.toMatch(/sandbox|accepts/);
});

test('the sandbox is enabled from an approval, and left with one', { tags: ['bubblewrap'] }, async () => {
  const { chat, root, home } = window;
  const [first, stopped] = [bash('touch first'), bash('touch inside ~/outside')];
  model.script(first, stopped, bash('touch ~/outside', { unsandboxed: true }), say('All done.'));
  const allowOnce = chat.getByRole('button', { name: /^Allow once/ });

  await window.ask('Make some files.');
  await chat.getByRole('button', { name: 'Enable sandbox' }).click();
  await window.notification('The sandbox is on').last().waitFor();
  await expect.poll(status).toContain('sandbox');
  await window.screenshot('sandbox-enabled');

  await chat.getByText('would run outside the sandbox').waitFor();
  await chat.getByText('The sandbox stopped a write').first().waitFor();
  await window.screenshot('sandbox-leaving');
  expect([join(root, 'first'), join(root, 'inside'), join(home, 'outside')].map(existsSync)).toEqual([
    true,
    true,
    false,
  ]);
  await allowOnce.click();
  await chat.getByText('All done.').waitFor();
  expect(existsSync(join(home, 'outside'))).toBe(true);

  await window.command('Reins: Disable Sandbox');
  await expect.poll(status).not.toContain('sandbox');
});

test('the walkthrough offers to work freely', { tags: ['bubblewrap'] }, async () => {
  await window.command('Welcome: Open Walkthrough...');
  await window.pick('Get Started with Reins');
  await window.page.getByText('Work freely in the sandbox').click();
  expect(await window.page.getByText('Install the sandbox').count()).toBe(0);
  await window.screenshot('sandbox-walkthrough');
  await window.page.getByRole('button', { name: 'Work Freely in This Workspace' }).last().click();
  await expect.poll(status).toMatch(/sandbox.*accepts edits/s);
});
