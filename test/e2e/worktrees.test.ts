import { execSync, spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { chatOf } from '../support/chat';
import { CLI_ARGS } from '../support/cli';
import { openWindow } from '../support/editor/window';
import { writeTree } from '../support/scratch';
import { bash, contentOf, type SeenRequest, say, startModel } from '../support/scripted-model';

const text = (...words: string[]) => `${words.join(`\n${'same\n'.repeat(3)}`)}\n`;
const bothAsked = Promise.withResolvers<void>();

/** Sessions run at once, so each reply follows from the request and not from a script. */
async function answer({ body: { messages, model } }: SeenRequest) {
  const last = messages.at(-1);
  if (last?.role === 'tool') return say('Finished.');
  const prompt = contentOf(last);
  if (prompt.includes('Raise the end')) bothAsked.resolve();
  await bothAsked.promise;
  if (prompt.includes('conflict markers')) return bash('echo resolved > b.txt');
  if (prompt.includes('Name it')) return bash(`echo ${model} > b.txt`);
  return bash(`sed -i '${prompt.includes('Raise the end') ? 's/end/END/' : 's/top/TOP/; s/upper/UPPER/'}' a.txt`);
}

const model = await startModel([], { otherwise: answer });
afterAll(model.close);
const window = await openWindow({
  files: { 'a.txt': text('top', 'upper', 'middle', 'end'), 'b.txt': 'nobody\n' },
  config: {
    ...model.config(),
    permission: { bash: { '*': 'allow', 'echo other*': 'ask' }, edit: 'allow' },
    checks: { test: 'true' },
  },
  settings: { 'files.autoSave': 'off', 'editor.quickSuggestions': { other: 'off' } },
  prepare: ({ root }) =>
    void execSync('git init -q && git add -A && git -c user.name=T -c user.email=t@example.com commit -qm First', {
      cwd: root,
    }),
});
const { page } = window;
const chat = chatOf(window);
const rows = page.getByRole('tree', { name: 'Sessions' }).getByRole('treeitem');
const row = (name: string) => rows.filter({ hasText: name });
const marks = () => page.locator('.codelens-decoration a:visible', { hasText: 'Keep' }).count();
const click = (notice: string, name: string) =>
  window.notification(notice).getByRole('button', { name, exact: true }).click();

async function act(name: string, action: string): Promise<void> {
  await row(name).hover();
  await row(name).getByRole('button', { name: action }).click();
}

test('two sessions change a file while the user types in it; both are applied, and it all outlasts a reload', async () => {
  await window.command('Reins: Open Chat');
  await chat.button('Work in a separate worktree').click();
  await window.chat.getByRole('heading', { name: /a worktree of project/ }).waitFor();
  await window
    .statusItem('reins.agent')
    .getByText(/reins-\w+/)
    .waitFor();
  await window.screenshot('worktree-new');
  await chat.send('Raise the top.');
  await row('Raise the top').getByText('working').waitFor();
  await window.command('Reins: New Session in Worktree');
  await window.chat.getByRole('heading', { name: /a worktree of project/ }).waitFor();
  await chat.send('Raise the end.');
  await window.selectLines('a.txt', 9, 0);
  await page.keyboard.type('typed ');
  await row('Raise the top').getByText('done · 1 file +2 −2 · checks passed').waitFor();
  await row('Raise the end').getByText('done · 1 file +1 −1').waitFor();
  expect(await chat.accessFaults()).toEqual([]);

  await act('Raise the top', 'Apply Worktree');
  await window.notification('Apply "Raise the top').waitFor();
  await page.locator('.multiDiffEntry').getByText('UPPER').first().waitFor();
  await window.screenshot('worktree-apply');
  await click('Apply "Raise the top', 'Apply');
  await row('Raise the top').getByText('nothing to apply').waitFor();
  await chat.button('Apply to the project').dblclick();
  await window.notification('Apply "Raise the end').waitFor();
  await page.locator('.multiDiffEntry').getByText('END').first().waitFor();
  await click('Apply "Raise the end', 'Apply');
  await row('Raise the end').getByText('nothing to apply').waitFor();
  await window.selectLines('a.txt', 5, 0);
  await expect.poll(marks).toBe(3);
  await window.command('Reins: Undo Change at Cursor');
  await expect.poll(marks).toBe(2);
  expect(window.read('a.txt')).toBe(text('top', 'upper', 'middle', 'end'));
  await window.command('File: Save');
  await expect.poll(() => window.read('a.txt')).toBe(text('TOP', 'upper', 'typed middle', 'END'));
  await window.command('Reins: New Session in Worktree');
  const facts = await row('New session')
    .getByText(/reins-\w+/)
    .innerText();
  const list = execSync('git worktree list', { cwd: window.root, encoding: 'utf8' });
  const [, folder] = new RegExp(`^(\\S+) .*\\[${/reins-\w+/.exec(facts)}\\]`, 'm').exec(list);
  writeTree(folder, { 'by-hand.txt': 'Written before any message.\n' });

  await window.reload();
  await expect.poll(marks).toBe(2);
  await window.page.getByRole('button', { name: /^Keep Changes in File/ }).waitFor();
  await expect.poll(() => row('done · nothing to apply').count()).toBe(2);
  await window
    .statusItem('reins.agent')
    .getByText(/reins-\w+/)
    .waitFor();
  await window.screenshot('worktree-reloaded');
  for (const name of ['Raise the top', 'Raise the end']) {
    await act(name, 'Discard Worktree');
    await row(name).waitFor({ state: 'detached' });
  }
  await expect.poll(marks).toBe(2);
});

test('a worktree that has had no message outlasts that reload too, and what the user wrote there is applied', async () => {
  await window.command('Notifications: Clear All Notifications');
  await row('New session').getByText('1 file +1 −0').waitFor();
  const env = { ...process.env, HOME: window.home, XDG_DATA_HOME: `${window.home}/.local/share`, XDG_CONFIG_HOME: '' };
  const discard = (id: string) =>
    spawnSync(process.execPath, [...CLI_ARGS, 'discard', '-s', id], { cwd: window.root, env, encoding: 'utf8' });
  const newest = readdirSync(`${env.XDG_DATA_HOME}/reins/sessions`)
    .filter((name) => name.endsWith('.jsonl'))
    .sort()
    .at(-1);
  expect(discard(newest.replace('.jsonl', '')).stderr).toContain('window that is using it');
  await act('New session', 'Apply Worktree');
  await click('Apply "New session', 'Apply');
  await row('New session').getByText('nothing to apply').waitFor();
  await window.openFile('by-hand.txt');
  await expect.poll(marks).toBe(1);
  await window.screenshot('worktree-by-hand');
  await act('New session', 'Discard Worktree');
  await row('New session').waitFor({ state: 'detached' });
  expect(window.read('by-hand.txt')).toBe('Written before any message.\n');
});

test('one prompt runs on two models, which are compared, and a conflict goes back to the agent', async () => {
  bothAsked.resolve();
  await window.command('Notifications: Clear All Notifications');
  await window.command('Reins: Run on Several Models');
  for (const name of ['scripted/main', 'scripted/other']) await window.pick(name);
  await window.quickInput.getByRole('button', { name: 'OK' }).click();
  await window.quickInput.getByPlaceholder('What should they do?').waitFor();
  await window.enter('Name it.');
  await row('other').getByText('waiting').waitFor();
  await page.locator('.activitybar .badge[aria-label*="1 waiting"]').waitFor();
  await row('other').click();
  await chat.button(/^Allow once/).click();
  await expect.poll(() => row('done · 1 file +1 −1 · checks passed').count()).toBe(2);
  await window.command('Reins: Compare Worktrees');
  await page.locator('.tab.active', { hasText: 'scripted/main ↔ scripted/other' }).waitFor();
  await window.screenshot('worktree-compare');

  window.write({ 'b.txt': 'mine\n' });
  await chat.button('Apply to the project').click();
  await click('b.txt was not applied', 'Ask Agent to Resolve');
  await window.chat.getByText('Resolve the conflict markers').waitFor();
  await expect.poll(() => window.chat.getByRole('log').getByText('Finished.').count()).toBe(2);
  expect(window.read('b.txt')).toBe('mine\n');
  await chat.button('Apply to the project').click();
  await click('Apply "scripted/other', 'Apply');
  await expect.poll(() => window.read('b.txt')).toBe('resolved\n');
  await window.notification('The work is in the project').getByRole('button', { name: 'Discard the Others' }).click();
  await window.dialog.getByRole('button', { name: 'Discard' }).click();
  await row('main').waitFor({ state: 'detached' });
  await window.screenshot('worktree-chosen');
});
