import { afterAll, expect, onTestFinished, test } from 'vitest';
import { openWindow } from '../support/editor/window';
import { programPath } from '../support/programs';
import { bash, say, startModel } from '../support/scripted-model';
import { startSshd } from '../support/servers/sshd';

const model = await startModel();
afterAll(model.close);
const window = await openWindow({
  files: { 'app/readme.txt': 'hello\n' },
  homeFiles: { '.zshrc': "PS1='fancy> '\n" },
  env: { SHELL: programPath('zsh') ?? '/bin/bash' },
  config: { ...model.config(), permission: { bash: 'allow' } },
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

test('the user answers a waiting program in the terminal', async () => {
  model.script(bash('read -r -p "Your name? " name; echo "Hello, $name"'), say('It waits for you.'));
  await window.ask('greet me');
  await answered('It waits for you.');
  await window.screenshot('terminal-waiting');
  await window.terminal.click({ force: true });
  await window.page.keyboard.type('Ada\n');
  await expect.poll(screen).toContain('Hello, Ada');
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
