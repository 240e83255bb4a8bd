import { afterAll, afterEach, expect, test } from 'vitest';
import { openWindow } from '../support/editor/window';
import { bash, call, say, startModel } from '../support/scripted-model';

const model = await startModel();
afterAll(() => model.close());
const window = await openWindow({
  files: {
    'a.txt': 'a\n',
    'reins.json': '{\n  "permission": { "bash": {\n    "git push *": "deny",\n    "git tag *": "ask"\n  } }\n}\n',
  },
  config: { ...model.config(), permission: { read: { 'secrets/*': 'deny', '*': 'ask' } } },
  settings: { 'reins.prompts': 'notification' },
});

const status = window.statusItem('reins.agent');
const statusText = () => status.innerText();
const inChat = (text: string) => window.chat.getByRole('log').getByText(text);
const button = (notification: string | RegExp, name: string | RegExp) =>
  window.notification(notification).getByRole('button', { name });
const question = (text: string, more = {}) => ({
  question: text,
  header: 'Choice',
  options: ['Red', 'Blue'].map((label) => ({ label, description: `${label} all over` })),
  ...more,
});

afterEach(() => window.command('Notifications: Clear All Notifications'));

test('the status bar item is there from the start, and switches the agent by hand', async () => {
  expect(await statusText()).toContain('Reins: code');
  await window.command('Reins: Switch Agent');
  await window.pick(/^debug/);
  await expect.poll(statusText).toContain('Reins: debug');
  await status.click();
  await window.pick(/^plan/);
  await expect.poll(statusText).toContain('Reins: plan');
});

test('an approved switch changes the status bar and the picker in mid-turn', async () => {
  const goOn = Promise.withResolvers();
  model.script(call('switch_agent', { agent: 'code', reason: 'The plan is ready.' }, { text: '1. Change a.txt' }), () =>
    goOn.promise.then(() => say('Built.')),
  );
  await window.ask('Plan it.');
  await button(/switch to code, which may/, 'Allow once').waitFor();
  await window.screenshot('prompts-switch');
  await window.chat.getByRole('button', { name: 'Allow once' }).click();

  await expect.poll(statusText).toContain('Reins: code');
  await window.chat.getByRole('button', { name: 'Agent: code' }).waitFor();
  await inChat('Switched from plan to code').waitFor();
  expect(await window.chat.getByRole('button', { name: 'Stop', exact: true }).isVisible()).toBe(true);
  goOn.resolve(undefined);
  await inChat('Built.').waitFor();
});

test('a notification answers an approval, with links in it left as text', async () => {
  model.script(bash("echo '[click](command:workbench.action.quit)' > linked.txt"), say('Written.'));
  await window.ask('Write it.');
  await button('linked.txt', 'Allow once').waitFor();
  expect(await window.notification('linked.txt').locator('.notification-list-item-message a').count()).toBe(0);
  await button('linked.txt', 'Allow once').click();
  await inChat('Written.').waitFor();
  expect(window.read('linked.txt')).toContain('[click](command:');
  expect(await window.chat.getByRole('region', { name: 'Approval' }).count()).toBe(0);
});

test('a late click on a stale notification does nothing', async () => {
  const [first, second] = [bash('echo first >> a.txt'), bash('echo second >> a.txt')];
  model.script(first, second, say('Left alone.'));
  await window.ask('Append.');
  await button('echo first', 'Allow once').waitFor();
  await window.chat.getByRole('button', { name: 'Reject' }).click();
  await button('echo second', 'Allow once').waitFor();
  await button('echo first', 'Allow once').click();
  await button('echo second', 'Reject').click();
  await inChat('Left alone.').waitFor();
  expect(window.read('a.txt')).toBe('a\n');
});

test('a closed notification leaves the request pending through a reload of the chat, and Always shows its rule', async () => {
  model.script(bash('mkdir one'), bash('mkdir two'), say('Both made.'));
  await window.ask('Make folders.');
  await button('mkdir one', 'Allow once').waitFor();
  await window.command('Notifications: Clear All Notifications');
  await expect.poll(statusText).toContain('1 waiting');
  await window.page.locator('.activitybar [aria-label*="1 waiting for you"]').first().waitFor();
  await window.command('Developer: Reload Webviews');
  await window.chat.getByRole('region', { name: 'Approval' }).waitFor();

  await status.click();
  await button('mkdir one', /^Always/).click();
  await window.quickPickRow('Allow bash "mkdir *"').waitFor();
  await window.screenshot('prompts-always');
  await window.pick('In this session');
  await inChat('Both made.').waitFor();
  expect(await statusText()).not.toContain('waiting');
});

test('questions are answered in quick picks, with several choices and free text', async () => {
  const step = call('question', { questions: [question('Which walls?', { multiple: true }), question('Which door?')] });
  model.script(step, say('Painted.'));
  await window.ask('Paint.');
  await button('Which walls?', 'Answer…').click();
  await window.pick(/^Red/);
  await window.pick(/^Blue/);
  await window.screenshot('prompts-question');
  await window.quickInput.getByRole('button', { name: 'OK' }).click();
  await window.quickInput.getByText('Which door?').waitFor();
  await window.pick('Type another answer');
  await window.quickInput.getByPlaceholder('Your answer').waitFor();
  await window.enter('Green');
  await inChat('Painted.').waitFor();
  expect(model.resultOf(step)).toBe('Which walls?\nAnswer: Red; Blue\n\nWhich door?\nAnswer: Green');
});

test('an answer in the chat settles the question, and Stop settles what is left', async () => {
  const step = call('question', { questions: [question('Which roof?')] });
  model.script(step, bash('touch never'));
  await window.ask('Roof.');
  await window.chat.getByRole('radio', { name: /Blue/ }).check();
  await window.chat.getByRole('button', { name: 'Submit' }).click();
  await button('touch never', 'Allow once').waitFor();
  expect(model.resultOf(step)).toContain('Answer: Blue');
  await window.command('Reins: Stop');
  await window.chat.locator('main[data-activity="idle"]').waitFor();
  expect(await statusText()).not.toContain('waiting');
});

test('auto-accept shows in the status bar, for this session alone', async () => {
  await window.command('Reins: Auto-Accept in This Session');
  await window.pick('Accept edits');
  await expect.poll(statusText).toContain('accepts edits');
  await window.command('Reins: New Session');
  await expect.poll(statusText).not.toContain('accepts');
});

test('an unattended task runs in a session of its own, and notifies at the end', async () => {
  model.script(bash('echo alone > alone.txt'), call('question', {}), say('Finished alone.'));
  await window.command('Reins: Run Task Unattended');
  await window.quickInput.getByPlaceholder('What should Reins do?').waitFor();
  await window.enter('Work alone');
  await button('"Work alone" is done. Finished alone.', 'Open Session').click();
  await inChat('Finished alone.').waitFor();
  expect(window.read('alone.txt')).toBe('alone\n');
});

const rowText = (text: string | RegExp) => window.quickPickRow(text).innerText();
const filter = (text: string) => window.quickInput.locator('.quick-input-box input').fill(text);
const title = () => window.quickInput.locator('.quick-input-title').innerText();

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
  await window.command('Reins: New Session');
  await window.chat.getByText('What shall we do').waitFor();
  model.script(bash('mkdir a'), bash('mkdir b'), say('Both made.'));
  await window.ask('Make two folders.');
  await button('run: mkdir a', 'Always').click();
  await window.pick('In this workspace');
  await inChat('Both made.').waitFor();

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
  await button('run: mkdir c', 'Reject').click();
  await inChat('Left out.').waitFor();
});

test('a notification names the folder that the command runs in', async () => {
  window.write({ 'pkg/out': '' });
  model.script(bash('rm out', { workdir: 'pkg' }), say('Kept.'));
  await window.ask('Clean up.');
  // Any sooner, this Reject and the one of the test before would count as one double click.
  await window.page.waitForTimeout(700);
  await button('wants to run in pkg: rm out', 'Reject').click();
  await inChat('Kept.').waitFor();
  expect(window.read('pkg/out')).toBe('');
});

test('Doctor shows the build, the root and ripgrep; Show Logs shows the turns', async () => {
  await window.command('Reins: Doctor');
  const editor = window.page.locator('.editor-instance .view-lines');
  await expect.poll(() => editor.innerText()).toMatch(/Build\s+[0-9a-f]{8}/);
  expect(await editor.innerText()).toContain(window.root);
  expect(await editor.innerText()).not.toMatch(/not\sfound/);
  await window.command('Reins: Show Logs');
  await expect.poll(() => window.page.locator('.output-view .view-lines').innerText()).toMatch(/turn\sdone/);
  await window.screenshot('doctor');
});
