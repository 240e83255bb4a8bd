import { afterAll, expect, test } from 'vitest';
import { openWindow } from '../support/editor/window';
import { bash, say, startModel } from '../support/scripted-model';

const model = await startModel();
afterAll(() => model.close());
const window = await openWindow({
  files: {
    'reins.json': '{\n  "permission": { "bash": {\n    "git push *": "deny",\n    "git tag *": "ask"\n  } }\n}\n',
  },
  config: { ...model.config(), permission: { read: { 'secrets/*': 'deny', '*': 'ask' } } },
  settings: { 'reins.prompts': 'notification' },
});

const rowText = (text: string | RegExp) => window.quickPickRow(text).innerText();
const filter = (text: string) => window.quickInput.locator('.quick-input-box input').fill(text);
const title = () => window.quickInput.locator('.quick-input-title').innerText();
const approval = (command: string, name: string) =>
  window.notification(`run: ${command}`).getByRole('button', { name });

async function manage(): Promise<void> {
  await window.command('Reins: Manage Permissions');
  // Left over the input box, the pointer raises a tooltip that covers the first rows.
  await window.page.mouse.move(200, 600);
}

test('rules are listed with their source and warnings, and open at their line', async () => {
  await manage();
  expect(await rowText('git push')).toMatch(/deny.*reins\.json:3/s);
  expect(await rowText('secrets/*')).toMatch(/~\/\.config\/reins\/reins\.json:\d+.*can never win/s);
  await window.screenshot('manage-permissions');
  await window.pick('git tag');
  await window.page.locator('.tab.active', { hasText: 'reins.json' }).waitFor();
  await expect.poll(() => window.page.locator('[id="status.editor.selection"]').innerText()).toContain('Ln 4');
});

test('a command or a path can be tried without running it', async () => {
  await manage();
  await window.pick('Try a command');
  await window.quickInput.getByPlaceholder(/Nothing runs/).waitFor();
  await filter('ls && mkdir tried && env git -C . push');
  await expect.poll(title).toBe('Try a command: deny');
  expect(await rowText('bash: deny')).toMatch(/git push.*reins\.json:3/s);
  await window.screenshot('try-a-command');
  await filter('edit: .git/config');
  await expect.poll(title).toBe('Try a command: ask (needs a person)');
  await window.page.keyboard.press('Escape');
});

test('an "Always" answer is listed, and once revoked the command asks again', async () => {
  model.script(bash('mkdir a'), bash('mkdir b'), say('Both made.'));
  await window.ask('Make two folders.');
  await approval('mkdir a', 'Always').click();
  await window.pick('In this workspace');
  await window.chat.getByRole('log').getByText('Both made.').waitFor();

  await manage();
  expect(await rowText('mkdir *')).toContain('this workspace');
  await window.pick('mkdir *');
  await window.dialog.getByText(/Revoke bash "mkdir \*" for this workspace, in project/).waitFor();
  await window.screenshot('revoke-a-grant');
  await window.dialog.getByRole('button', { name: 'Revoke' }).click();
  await window.quickInput.getByRole('option', { name: /mkdir/ }).waitFor({ state: 'detached' });
  await window.page.keyboard.press('Escape');

  model.script(bash('mkdir c'), say('Left out.'));
  await window.ask('One more.');
  await approval('mkdir c', 'Reject').click();
  await window.chat.getByRole('log').getByText('Left out.').waitFor();
});

test('a notification names the folder that the command runs in', async () => {
  window.write({ 'pkg/out': '' });
  model.script(bash('rm out', { workdir: 'pkg' }), say('Kept.'));
  await window.ask('Clean up.');
  // Any sooner, this Reject and the one of the test before would count as one double click.
  await window.page.waitForTimeout(700);
  await window.notification('wants to run in pkg: rm out').getByRole('button', { name: 'Reject' }).click();
  await window.chat.getByRole('log').getByText('Kept.').waitFor();
  expect(window.read('pkg/out')).toBe('');
});
