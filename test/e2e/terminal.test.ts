import { afterAll, expect, onTestFinished, test } from 'vitest';
import { openWindow } from '../support/editor/window';
import { programPath } from '../support/programs';
import { bash, call, say, startModel } from '../support/scripted-model';
import { startSshd } from '../support/servers/sshd';

const model = await startModel();
afterAll(model.close);
const window = await openWindow({
  files: { 'app/readme.txt': 'hello\n' },
  homeFiles: { '.zshrc': "PS1='fancy> '\nalias tidy='touch tidied.txt'\n" },
  env: { SHELL: programPath('zsh') ?? '/bin/bash' },
  config: { ...model.config(), permission: { bash: { '*': 'allow', 'touch *': 'ask', y: 'ask' } } },
  settings: { 'reins.shell': 'terminal', 'terminal.integrated.scrollback': 200 },
});
const answered = (text: string) => window.chat.getByText(text).first().waitFor();
const screen = () => window.terminal.innerText().then((text) => text.replaceAll('\u00a0', ' '));

test('commands show in a terminal that does not take the focus, and outlast its scrollback', async () => {
  const long = bash('seq 1000');
  model.script(long, bash('cd app && ls'), bash('echo "ready!go"'), say('Looked around.'));
  await window.ask('look around');
  await answered('Looked around.');
  await expect.poll(screen).toMatch(/app [#$] echo "ready!go"\s+ready!go/);
  expect(await screen()).not.toContain('__reins');
  expect(await window.page.evaluate(() => document.activeElement?.tagName)).toBe('IFRAME');
  expect(model.resultOf(long).split('\n')).toHaveLength(1000);
});

test("Stop leaves no line of Reins's own in the terminal", async () => {
  model.script(bash('echo "under""way"; sleep 600'));
  await window.ask('take long');
  await expect.poll(screen).toContain('underway');
  await window.chat.getByRole('button', { name: /^Stop/ }).click();
  await answered('Stopped');
  model.script(bash('echo "go""ing on"'), say('Went on.'));
  await window.ask('go on');
  await answered('Went on.');
  await expect.poll(screen).toContain('going on');
  expect(await screen()).not.toContain('shopt');
  await window.screenshot('terminal-stopped');
});

test('the user answers a waiting program in the terminal', async () => {
  model.script(bash('read -r -p "Your name? " name; echo "Hello, $name"'), say('It waits for you.'));
  await window.ask('greet me');
  await answered('It waits for you.');
  await window.screenshot('terminal-waiting');
  await window.terminal.click({ force: true });
  await window.page.keyboard.type('Ada\n');
  await expect.poll(screen).toContain('Hello, Ada');
  await answered('job-1 has ended.');
});

test("an approval shows the question that the agent answers, and what the user's alias stands for", async () => {
  const answer = call('job', { id: 'job-2', input: 'y' });
  model.script(bash('read -r -p "Delete everything? [y/N] "'), answer, bash('tidy'), say('Tidied.'));
  await window.ask('tidy up');
  await answered('Send this to job-2?');
  const details = window.chat.getByLabel('Details');
  expect(await details.innerText()).toMatch(/Delete everything\? \[y\/N\][\s\S]*\by\b/);
  expect(await window.chat.getByRole('button', { name: /^Always/ }).count()).toBe(0);
  await window.screenshot('terminal-answer');
  await window.chat.getByRole('button', { name: 'Allow once' }).click();
  await answered('Run this command?');
  expect(await details.innerText()).toContain('touch tidied.txt');
  await window.screenshot('terminal-alias');
  await window.chat.getByRole('button', { name: 'Allow once' }).click();
  await answered('Tidied.');
});

test("a job's card links to its port and opens its terminal", async () => {
  model.script(bash('echo "Listening on port 4173"; sleep 600', { background: true }), say('It is serving.'));
  await window.ask('serve');
  await answered('It is serving.');
  const link = window.chat.getByRole('link', { name: 'localhost:4173' }).first();
  expect(await link.getAttribute('href')).toBe('http://localhost:4173');
  await window.chat.getByRole('button', { name: 'Show the terminal of job-3' }).first().click();
  await expect.poll(screen).toMatch(/sleep 600\s+Listening on port 4173/);
  await window.screenshot('terminal-job');
  await window.chat.getByRole('button', { name: 'Stop job-3' }).click();
  await answered('job-3 has ended.');
});

test('ssh asks for the host, shows it in the status bar, and a drop takes it away', { tags: ['openssh'] }, async () => {
  const server = await startSshd();
  onTestFinished(server.close);
  model.script(bash(`${server.ssh} testbox`), bash('cd /usr && ls -d bin'), say('I am on the host.'));
  await window.ask('log in');
  await window.chat
    .getByRole('button', { name: /^Always/ })
    .first()
    .click();
  await answered('I am on the host.');
  await expect.poll(() => window.statusItem('reins.agent').innerText()).toContain('testbox');
  await window.screenshot('terminal-ssh');

  server.cutLine();
  await expect.poll(() => window.statusItem('reins.agent').innerText()).not.toContain('testbox');
  const refused = bash('rm readme.txt');
  model.script(refused, say('The connection is gone.'));
  await window.ask('clean up');
  await answered('The connection is gone.');
  await window.screenshot('terminal-dropped');
  expect(model.resultOf(refused)).toContain('connection to testbox has ended');
  expect(window.read('app/readme.txt')).toBe('hello\n');
});
