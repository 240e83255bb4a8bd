import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { openWindow } from '../support/editor/window';
import { bash, say, startModel } from '../support/scripted-model';

const model = await startModel();
afterAll(model.close);
const window = await openWindow({ files: { 'a.txt': '' }, config: model.config() });

test('the sandbox is enabled from an approval, and left with one', { tags: ['bubblewrap'] }, async () => {
  const { chat, root, home } = window;
  const [first, stopped] = [bash('touch first'), bash('touch inside ~/outside')];
  model.script(first, stopped, bash('touch ~/outside', { unsandboxed: true }), say('All done.'));
  const allowOnce = chat.getByRole('button', { name: /^Allow once/ });

  await window.ask('Make some files.');
  await chat.getByRole('button', { name: 'Enable sandbox' }).click();
  await window.notification('The sandbox is on').waitFor();
  await expect.poll(() => window.statusItem('reins.agent').innerText()).toContain('sandbox');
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
});
