import { afterAll, expect, test } from 'vitest';
import { openWindow } from '../support/editor/window';
import { call, say, startModel } from '../support/scripted-model';

const model = await startModel();
afterAll(() => model.close());

const window = await openWindow({
  files: { 'notes.txt': '', 'price.ts': 'export const price: number = 1;\r\n' },
  config: { ...model.config(), permission: { edit: 'allow' } },
  settings: { 'files.autoSave': 'off' },
});

test('the user types on while the agent searches, edits and hears of its type error', async () => {
  const typing = Promise.withResolvers<void>();
  model.script(
    async () => {
      await typing.promise;
      return call('grep', { pattern: 'price' });
    },
    call('lsp', { operation: 'diagnostics', filePath: 'price.ts' }),
    call('edit', { filePath: 'price.ts', oldString: '1', newString: '"one"' }),
    call('edit', { filePath: 'notes.txt', oldString: 'before', newString: 'BEFORE' }),
    say('Finished.'),
  );
  await window.ask('Change the price.');
  await window.openFile('notes.txt');
  const { keyboard } = window.page;
  const editor = window.page.locator('.editor-instance .view-lines');
  await editor.click();
  await keyboard.type('before ');
  await editor.getByText('before').waitFor();
  typing.resolve();
  await window.chat.getByText('Finished.').waitFor({ timeout: 90_000 });
  await keyboard.type('after');

  await expect.poll(() => editor.innerText()).toMatch(/^BEFORE\safter/);
  expect([window.read('notes.txt'), window.read('price.ts')]).toEqual(['', 'export const price: number = "one";\r\n']);
  const sent = model.requests.at(-1)?.raw;
  expect(sent).toContain('price.ts\\n1|export const price');
  expect(sent).toContain("New errors:\\nprice.ts:1:14 error: Type 'string' is not assignable to type 'number'.");
  await window.screenshot('editing-beside-typing');
});
