import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, describe, expect, test } from 'vitest';
import manifest from '../../package.json';
import { openWindow } from '../support/editor/window';
import { bash, call, contentOf, type SeenRequest, say, startModel } from '../support/scripted-model';
import { readAndEdit } from '../support/undo/undo';

const CART = `export function total(items) {
  let sum = 0;
  for (const item of items) sum += item.price;
  return sum;
}

export function format(amount) {
  console.log(amount);
  return '$' + amount;
}
`;

const LINTER = `const vscode = require('vscode');
exports.activate = () => {
  const problem = new vscode.Diagnostic(new vscode.Range(0, 0, 0, 6), 'Nobody spells it so', 0);
  problem.source = 'speller';
  const file = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, 'notes.txt');
  vscode.languages.createDiagnosticCollection().set(file, [problem]);
};`;

const model = await startModel([], { aside: say('```\nRound the total\n```') });
afterAll(model.close);
const git = (root: string, line: string) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...line.split(' ')], { cwd: root });
const window = await openWindow({
  files: {
    'cart.js': CART,
    'notes.txt': 'recieve\n',
    'old.txt': 'old\n',
    'small.txt': 'one\ntwo\n',
    'secret.txt': 'first\n',
  },
  config: {
    ...model.config(),
    small_model: 'scripted/other',
    permission: { bash: 'allow', read: { 'secret.txt': 'deny' } },
  },
  settings: { 'editor.minimap.enabled': false, 'editor.quickSuggestions': { other: 'off' } },
  extensions: [{ manifest: { name: 'speller' }, code: LINTER }],
  stock: true,
  prepare({ root }) {
    for (const line of ['init -q', 'add -A', 'commit -qm Begin']) git(root, line);
  },
});
const { page } = window;
afterEach(() => page.keyboard.press('Escape'));

const lens = (title: string) => page.locator('.codelens-decoration a:visible', { hasText: title });
const menuItem = (name: string) => page.locator('.monaco-menu').getByRole('menuitem', { name });
const lastMessage = (request: SeenRequest) => contentOf(request.body.messages.findLast(({ role }) => role === 'user'));

/** The first request that an action makes. */
async function requestAfter(act: () => Promise<unknown>): Promise<SeenRequest> {
  const { promise, resolve } = Promise.withResolvers<SeenRequest>();
  model.script((request) => {
    resolve(request);
    return say('Done.');
  });
  await act();
  return promise;
}

/** A menu takes no click in its first moments, so this goes by the keyboard. */
async function chooseInMenu(name: string): Promise<void> {
  await menuItem(name).hover();
  await page.keyboard.press('Enter');
}

describe('actions', () => {
  test('the quick fix is there before anything else of Reins was used', async () => {
    await window.openFile('notes.txt');
    await page.locator('.squiggly-error').waitFor();
    const request = await requestAfter(async () => {
      await page.keyboard.press('Control+.');
      await page.locator('.action-widget').getByText('Fix with Reins').waitFor();
      await window.screenshot('action-quick-fix');
      await page.keyboard.press('Enter');
    });
    expect(lastMessage(request)).toMatch(/notes.txt:1:1 error \(speller\): Nobody spells it so[\s\S]*recieve/);
    expect(request.tools).toContain('edit');
  });

  test('Fix Problem finds the problem from anywhere in the file', async () => {
    await window.selectLines('notes.txt', 2, 0);
    expect(lastMessage(await requestAfter(() => window.command('Reins: Fix Problem')))).toContain(
      'Nobody spells it so',
    );
  });

  test('Explain Selection asks the read-only agent about the selected lines', async () => {
    await window.selectLines('cart.js', 7, 4);
    const request = await requestAfter(() => window.command('Reins: Explain Selection'));
    expect(lastMessage(request)).toContain('function format');
    expect(request.raw).not.toContain('function total');
    expect(request.tools).not.toContain('edit');
  });

  test('Write Tests gives the coding agent the file', async () => {
    await window.selectLines('cart.js', 1, 0);
    const request = await requestAfter(() => window.command('Reins: Write Tests'));
    expect(lastMessage(request)).toMatch(/function total[\s\S]*function format/);
    expect([lastMessage(request).includes('Write tests'), request.tools.includes('write')]).toEqual([true, true]);
  });

  test('Fix Last Terminal Command gives the debugging agent its output', async () => {
    // With no text there, Reins would ask before it fetches a quick command's output through the clipboard.
    await page.evaluate(() => navigator.clipboard.writeText('copied earlier'));
    await window.command('Terminal: Create New Terminal');
    await page.locator('.terminal-command-decoration').first().waitFor();
    await page.keyboard.type('echo wrong$((6*7)); (exit 3)\n');
    await page.locator('.terminal-command-decoration.error').first().waitFor();
    const request = await requestAfter(() => window.command('Reins: Fix Last Terminal Command'));
    expect(lastMessage(request)).toMatch(/wrong42[\s\S]*Exit code: 3/);
    expect(request.raw).toContain('Reproduce the fault');
  });

  test('Add to Chat takes a terminal selection, a file of the explorer and selected lines', async () => {
    await window.command('Reins: New Session');
    await window.command('Terminal: Select All');
    await window.command('Reins: Add Terminal Selection to Chat');
    await window.chat.getByText('Terminal selection').waitFor();
    await window.command('Terminal: Kill All Terminals');
    await window.command('File: Focus on Files Explorer');
    await page.getByRole('treeitem', { name: 'small.txt' }).click({ button: 'right' });
    await chooseInMenu('Add to Chat');
    await window.chat.getByText('small.txt').waitFor();
    await window.selectLines('cart.js', 1, 2);
    await page.keyboard.press('Control+k');
    await page.keyboard.press('a');
    await window.chat.getByText('cart.js:1-2').first().waitFor();
    await window.screenshot('action-add-to-chat');
    const sent = lastMessage(await requestAfter(() => window.ask('Look at these.')));
    for (const part of ['wrong42', 'two', 'let sum']) expect(sent).toContain(part);
  });

  test('Edit Selection changes the file unasked, for review in place', async () => {
    await window.selectLines('small.txt', 2, 1);
    model.script(...readAndEdit('small.txt', 'two', 'TWO'));
    await window.command('Reins: Edit Selection');
    await window.enter('Shout it');
    await lens('Keep').click();
    await lens('Keep').waitFor({ state: 'hidden' });
    expect(window.read('small.txt')).toBe('one\nTWO\n');
    expect(model.requests.at(-1)?.raw).toContain('Make the change in line 2 of small.txt');
  });

  test('Generate Commit Message asks the small model about what is staged and may be read', async () => {
    window.write({ 'secret.txt': 'hidden words\n', 'notes.txt': 'not staged\n' });
    git(window.root, 'add small.txt secret.txt');
    await page
      .locator('.activitybar')
      .getByRole('tab', { name: /^Source Control/ })
      .click();
    await page.locator('.scm-view').first().hover();
    await page.getByRole('button', { name: 'Generate Commit Message', exact: true }).first().click();
    await page.locator('.scm-editor .view-lines', { hasText: /^Round.the.total$/ }).waitFor();
    await window.screenshot('action-commit-message');
    const [request] = model.asides;
    expect([request?.body.model, request?.tools]).toEqual(['other', []]);
    expect(request?.raw).toMatch(/Begin[\s\S]*\+TWO/);
    expect(request?.raw).not.toMatch(/hidden words|not staged/);
  });

  test("the key bindings are none of VS Code's own", async () => {
    await window.command('Preferences: Open Keyboard Shortcuts');
    const editor = page.locator('.keybindings-editor');
    for (const { command, key } of manifest.contributes.keybindings) {
      await editor.locator('.search-container input').fill(`"${key}"`);
      const rows = editor.locator('.monaco-list-row .monaco-table-td .command');
      const title = manifest.contributes.commands.find((each) => each.command === command)?.title;
      await expect.poll(() => rows.allInnerTexts()).toEqual([expect.stringContaining(`Reins: ${title}`)]);
    }
    await window.command('View: Close All Editors');
  });
});

describe('review', () => {
  test('an approval opens a read-only diff, which closes with the answer', async () => {
    const patch = CART.replace(
      '  return sum;',
      '  const cents = Math.round(sum * 100);\n  return cents / 100;',
    ).replace('  console.log(amount);\n', '');
    model.script(
      call('read', { filePath: 'cart.js' }),
      call('write', { filePath: 'cart.js', content: patch }),
      bash('rm old.txt; cp small.txt new.txt'),
    );
    await window.command('Reins: New Session');
    await window.ask('Round the total.');
    await window.chat.getByRole('button', { name: 'Open diff' }).click();
    const tab = page.locator('.tab', { hasText: 'cart.js (proposed)' });
    await page.locator('.monaco-diff-editor .line-insert').first().waitFor();
    await window.screenshot('review-approval');
    await window.chat.getByRole('button', { name: /^Allow once/ }).click();
    await tab.waitFor({ state: 'hidden' });
    await window.chat.getByRole('button', { name: 'Review' }).waitFor();
  });

  test('Review Changes opens the multi-file diff', async () => {
    await window.command('Reins: Review Changes');
    await page.locator('.tab', { hasText: 'Changes: Round the total. (3 files)' }).waitFor();
    await page.locator('.multiDiffEntry .line-insert').first().waitFor();
    await window.screenshot('review-changes');
    await window.command('View: Close All Editors');
  });

  test('marks follow typing, and a hunk is undone by its button', async () => {
    await window.selectLines('cart.js', 1, 0);
    await expect.poll(() => lens('Keep').count()).toBe(2);
    await page.keyboard.type('mine();\n');
    await page.keyboard.press('Control+s');
    await expect.poll(() => window.read('cart.js')).toContain('mine();');
    await page.locator('.tab.active:not(.dirty)').waitFor();
    await window.screenshot('review-marks');
    await lens('Undo').last().click();
    await expect.poll(() => window.read('cart.js')).toMatch(/mine[\s\S]*cents[\s\S]*console.log/);
    await expect.poll(() => lens('Keep').count()).toBe(1);
  });

  test('Undo Last Turn shows what it will do and what conflicts, and Redo brings it back', async () => {
    window.write({ 'new.txt': 'new\nand mine\n' });
    await window.command('Reins: Undo Last Turn');
    await window.dialog.getByText('Restore old.txt').waitFor();
    await window.screenshot('review-undo');
    await window.dialog.getByRole('button', { name: 'Undo' }).click();
    await window.notification('new.txt was left untouched').getByRole('button', { name: 'Show Conflicts' }).click();
    await page.locator('.tab', { hasText: 'Conflicts' }).waitFor();
    expect(['cart.js', 'old.txt', 'new.txt'].map((name) => window.read(name))).toEqual([
      `mine();\n${CART}`,
      'old\n',
      'new\nand mine\n',
    ]);

    await window.command('Reins: Redo Undone Turn');
    await window.dialog.getByRole('button', { name: 'Show Diff' }).click();
    await page.locator('.multiDiffEntry .line-insert').first().waitFor();
    await window.screenshot('review-redo-preview');
    await window.notification("Redo the agent's changes?").getByRole('button', { name: 'Redo' }).click();
    await expect.poll(() => existsSync(join(window.root, 'old.txt'))).toBe(false);
  });

  test('a rewind brings back a file that a command deleted', async () => {
    model.script(bash('rm small.txt'), say('It is gone.'));
    await window.ask('Delete the small file.');
    await window.chat.getByText('It is gone.').waitFor();
    await expect.poll(() => window.chat.getByRole('button', { name: 'Review' }).count()).toBe(2);
    await window.chat.getByText('Delete the small file.').hover();
    await window.chat
      .getByRole('button', { name: /^Rewind/ })
      .last()
      .click();
    await window.dialog.getByRole('button', { name: 'Rewind' }).click();
    await window.chat.getByText('It is gone.').waitFor({ state: 'hidden' });
    expect(window.read('small.txt')).toBe('one\nTWO\n');
  });
});
