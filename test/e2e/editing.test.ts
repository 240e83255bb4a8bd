import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { openWindow } from '../support/editor/window';
import { bash, call, type ScriptStep, say, startModel } from '../support/scripted-model';
import { readAndEdit } from '../support/undo/undo';

const text = (top: string, middle: string, end: string) => [top, middle, end].join(`\n${'same\n'.repeat(3)}`);
const OLD = text('top', 'middle', 'end');
const NEW = text('TOP', 'MIDDLE', 'END');
const NAMES = ['a.txt', 'b.txt', 'c.txt'];

const model = await startModel();
afterAll(model.close);
const window = await openWindow({
  builtIns: ['typescript-language-features'],
  files: {
    ...Object.fromEntries(
      [...NAMES, 'reload.txt', 'typed.txt', 'revert.txt', 'g.txt', 'many.txt'].map((name) => [name, OLD]),
    ),
    'notes.txt': '',
    'price.ts': 'export const price: number = 1;\r\n',
  },
  config: { ...model.config(), permission: { edit: 'allow', bash: 'allow' } },
  settings: { 'files.autoSave': 'off', 'editor.quickSuggestions': { other: 'off' } },
});
const { page } = window;
const marks = () => page.locator('.codelens-decoration a:visible', { hasText: 'Keep' }).count();

test('the palette keeps and undoes a hunk at the cursor, a file and all the rest', async () => {
  model.script(
    ...NAMES.flatMap((filePath) => [call('read', { filePath }), call('write', { filePath, content: NEW })]),
    say('Raised.'),
  );
  await window.ask('Raise the words.');
  await window.chat.getByRole('button', { name: 'Review' }).waitFor();

  await window.selectLines('a.txt', 1, 0);
  await expect.poll(marks).toBe(3);
  await window.command('Reins: Keep Change at Cursor');
  await expect.poll(marks).toBe(2);
  await window.selectLines('a.txt', 5, 0);
  await window.command('Reins: Undo Change at Cursor');
  await expect.poll(() => window.read('a.txt')).toBe(text('TOP', 'middle', 'END'));
  await expect.poll(marks).toBe(1);

  await window.selectLines('b.txt', 1, 0);
  await expect.poll(marks).toBe(3);
  await window.command('Reins: Keep Changes in File');
  await expect.poll(marks).toBe(0);

  await window.command('Reins: Undo All Changes');
  await window.dialog.getByRole('button', { name: 'Undo' }).click();
  await expect.poll(() => NAMES.map((name) => window.read(name))).toEqual([text('TOP', 'middle', 'end'), NEW, OLD]);
  await window.chat.getByText('Undid the changes to a.txt, c.txt.').waitFor();
  await window.screenshot('review-undo-all');
});

const lens = (title: string) => page.locator('.codelens-decoration a:visible', { hasText: title });
const exists = (name: string) => existsSync(join(window.root, name));
const raise = (filePath: string) => [call('read', { filePath }), call('write', { filePath, content: NEW })];
const confirm = (name: string) => window.dialog.getByRole('button', { name, exact: true }).click();
const card = () => window.chat.getByRole('group', { name: 'Changed files' }).last();

/** One turn in a new session, with all earlier changes out of review. */
async function turn(...script: ScriptStep[]): Promise<void> {
  await window.command('Reins: New Session');
  await card().waitFor({ state: 'hidden' });
  model.script(...script, say('Done.'));
  await window.ask('Do it.');
  await card().waitFor();
}

test('marks and Keep survive a reload, and the card leaves what was kept', async () => {
  await turn(...raise('reload.txt'));
  await window.selectLines('reload.txt', 1, 0);
  await lens('Keep').first().click();
  await expect.poll(marks).toBe(2);
  await window.command('View: Show Explorer');
  await window.reload();
  await expect.poll(marks).toBe(2);
  await window.command('Reins: Open Chat');
  await card().getByRole('button', { name: 'Undo' }).click();
  await window.dialog.getByText('What you kept stays, in').waitFor();
  await window.screenshot('review-kept');
  await confirm('Undo');
  await expect.poll(() => window.read('reload.txt')).toBe(text('TOP', 'middle', 'end'));
  await card().getByText('partly undone').waitFor();

  // What was undone is settled, so the same words from the user get no mark.
  window.write({ 'reload.txt': NEW });
  await page.locator('.view-line', { hasText: /MIDDLE/ }).waitFor();
  await window.command('Reins: Undo All Changes');
  await window.notification('No changes by Reins wait for review').waitFor();
  expect([await marks(), window.read('reload.txt')]).toEqual([0, NEW]);
});

test('saved typing inside a hunk is a conflict for Undo All', async () => {
  await turn(...raise('typed.txt'));
  await window.selectLines('typed.txt', 5, 0);
  await lens('Keep').first().click();
  await expect.poll(marks).toBe(2);
  await window.selectLines('typed.txt', 5, 0);
  await page.keyboard.type('my ');
  await page.keyboard.press('Control+s');
  await expect.poll(() => window.read('typed.txt')).toContain('my MIDDLE');
  await lens('Undo, with your edits here').waitFor();
  await window.command('Reins: Undo All Changes');
  await window.dialog.getByText('typed.txt: the same lines have been edited since').waitFor();
  await window.screenshot('review-typed-conflict');
  await confirm('Undo');
  await window.notification('typed.txt was left untouched').getByRole('button', { name: 'Keep Mine' }).click();
  await expect.poll(marks).toBe(0);
  expect(window.read('typed.txt')).toBe(text('TOP', 'my MIDDLE', 'END'));
});

test('an undo in a buffer that is then reverted can be made again', async () => {
  await turn(...raise('revert.txt'));
  await window.selectLines('revert.txt', 3, 0);
  await page.keyboard.type('my ');
  await page.locator('.tab.active.dirty').waitFor();
  await window.command('Reins: Undo Last Turn');
  await confirm('Undo');
  await card().getByText('1 file undone').waitFor();
  await window.openFile('revert.txt');
  await window.command('File: Revert File');
  await card().getByText('1 file changed').waitFor();
  await window.chat.getByText('The undo in revert.txt was never saved').waitFor();
  await expect.poll(marks).toBe(3);
  await window.screenshot('review-reverted');
  await card().getByRole('button', { name: 'Undo' }).click();
  await confirm('Undo');
  await expect.poll(() => window.read('revert.txt')).toBe(OLD);
});

test('a rewind brings back a deleted file that has unsaved typing', async () => {
  await window.selectLines('g.txt', 1, 0);
  await page.keyboard.type('my ');
  await turn(bash('rm g.txt'));
  await window.chat.getByText('Do it.').last().hover();
  await window.chat.getByRole('button', { name: /^Rewind/ }).click();
  await confirm('Rewind');
  await expect.poll(() => exists('g.txt') && window.read('g.txt')).toBe(OLD);
  await window.openFile('g.txt');
  await page.keyboard.press('Control+s');
  await expect.poll(() => window.read('g.txt')).toBe(`my ${OLD}`);
});

test("Undo Last Turn and Undo All act on the window's latest changes, in one dialog", async () => {
  for (const [from, to] of [
    ['top', 'one'],
    ['one', 'two'],
    ['end', 'three'],
  ]) {
    await window.selectLines('many.txt', 1, 1);
    model.script(...readAndEdit('many.txt', from, to));
    await window.command('Reins: Edit Selection');
    await window.enter('Change it');
    await expect.poll(() => window.read('many.txt')).toContain(to);
    await window.notification('Editing many.txt').waitFor({ state: 'hidden' });
  }
  await expect.poll(marks).toBe(2);
  expect(await lens('with your edits').count()).toBe(0);
  model.script(say('It is a word.'));
  await window.selectLines('many.txt', 1, 1);
  await window.command('Reins: Explain Selection');
  await window.chat.getByText('It is a word.').waitFor();
  await window.command('Reins: Review Changes');
  await page.locator('.tab', { hasText: 'Changes: Change it' }).waitFor();
  for (const [command, button, result] of [
    ['Undo Last Turn', 'Undo', text('two', 'middle', 'end')],
    ['Undo All Changes', 'Undo', OLD],
    ['Redo Undone Turn', 'Redo', text('two', 'middle', 'end')],
  ]) {
    await window.command(`Reins: ${command}`);
    await confirm(button);
    await expect.poll(() => window.read('many.txt')).toBe(result);
  }
});

test('a new file is marked while its turn runs, and after a reload that cuts the turn short', async () => {
  await window.command('Reins: New Session');
  await window.chat.getByText('What shall we do').waitFor();
  model.script(call('write', { filePath: 'early.txt', content: 'new\n' }), say('Thinking', { end: 'stall' }));
  await window.ask('Begin a file.');
  await window.chat.getByText('Thinking', { exact: true }).waitFor();
  await window.openFile('early.txt');
  await expect.poll(marks).toBe(1);
  await window.reload();
  await expect.poll(marks).toBe(1);
});

test('the user types on while the agent searches, edits and hears of its type error', async () => {
  await window.command('Reins: New Session');
  await window.chat.getByText('What shall we do').waitFor();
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
  const { keyboard } = page;
  const editor = page.locator('.editor-instance .view-lines');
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
