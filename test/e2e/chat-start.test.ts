import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { chatOf } from '../support/chat';
import { openWindow } from '../support/editor/window';
import { writeTree } from '../support/scratch';
import { httpError, say, startModel } from '../support/scripted-model';

/** An MCP server with no tools, which keeps a file in the given folder for as long as it runs. */
const SERVER = `
const fs = require('fs');
const mark = process.argv[2] + '/' + process.pid;
fs.writeFileSync(mark, '');
process.on('exit', () => fs.rmSync(mark)).on('SIGTERM', () => process.exit());
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const hello = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'marks', version: '1' } };
  const result = { initialize: hello, 'tools/list': { tools: [] } }[method];
  const answer = result ? { result } : { error: { code: -32601, message: 'Unknown method' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});`;

const [model, gone] = [await startModel(), await startModel()];
gone.close();
afterAll(model.close);
const window = await openWindow({
  folders: [],
  files: {
    'web/page.js': '',
    'api/server.js': '',
    'both.code-workspace': { folders: [{ path: 'web' }, { path: 'api' }] },
  },
  homeFiles: { 'server.cjs': SERVER, 'running/.keep': '' },
  env: { OLLAMA_BASE_URL: model.baseURL, LMSTUDIO_BASE_URL: gone.baseURL },
});
const chat = chatOf(window);
const configure = (config: object) => writeTree(window.home, { '.config/reins/reins.json': config });

async function exchange(text: string, answer: string): Promise<void> {
  model.script(say(answer));
  await chat.send(text);
  await chat.answered(answer);
}

async function newSessionIn(folder: string): Promise<void> {
  await window.page.locator('.part.sidebar').getByRole('button', { name: 'New Session' }).click();
  await window.pick(new RegExp(`^${folder}`));
  await window.chat.getByText(`What shall we do in ${folder}?`).waitFor();
}

test('with no folder, the chat leads to one', async () => {
  await window.command('Reins: Open Chat');
  await chat.button('Open Folder').waitFor();
  expect(await chat.accessFaults()).toEqual([]);
  await window.screenshot('chat-no-folder');
  await chat.button('Open Folder').click();
  await window.quickInput.getByText('Open Folder').waitFor();
  await window.page.keyboard.press('Escape');
});

test('the walkthrough leads to a model, even with no folder', async () => {
  await window.command('Welcome: Open Walkthrough...');
  await window.pick('Get Started with Reins');
  await window.webview(0).getByText('Four ways to a model').waitFor();
  await window.page.getByRole('button', { name: 'Set Up Model', exact: true }).click();
  await window.quickPickRow('Paste an API key').waitFor();
  await window.screenshot('chat-walkthrough');
  await window.page.keyboard.press('Escape');
});

test('after a wrong key, Try Again goes straight back to the keys', async () => {
  model.script(httpError(401, { message: 'Incorrect API key' }));
  await window.command('Reins: Set Up Model');
  await window.pick('Paste an API key');
  await window.pick('Another server');
  await window.quickInput.getByText('base URL').waitFor();
  await window.enter(model.baseURL);
  await window.quickInput.getByText('The API key').waitFor();
  await window.enter('mistyped-key-0123456789');
  await window.pick(/^main/);
  await window.notification('refused the API key').getByRole('button', { name: 'Try Again' }).click();
  await window.quickInput.getByPlaceholder('Whose key do you have?').waitFor();
  await window.page.keyboard.press('Escape');
});

test('from no model to the first answer takes three clicks, and what was typed before is kept', async () => {
  const workspace = encodeURIComponent(join(window.root, 'both.code-workspace'));
  await window.openWorkspace(new URL(`/?workspace=${workspace}`, window.page.url()).href);
  await window.command('Reins: Open Chat');
  await chat.box.fill('hello');
  model.script(say('OK'), say('Hello there.'));
  await chat.button(/^Choose a local server/).click();
  await window.pick(/^main/);
  await window.chat.getByText('What shall we do in web?').waitFor();
  await chat.button('Send').click();
  await chat.answered('Hello there.');
});

test('in a multi-root workspace a session works in the folder picked for it, and says which', async () => {
  await newSessionIn('api');
  await exchange('where are you', 'In the API.');
  expect(model.requests.at(-1)?.raw).toContain(join(window.root, 'api'));
  await window.page.locator('.part.sidebar').getByText('api · where are you').first().waitFor();
});

test('an editor tab comes back after a reload with its draft, and the status bar follows the focus', async () => {
  await chat.button('Agent: code').click();
  await window.chat.getByRole('menuitemradio', { name: /^plan/ }).click();
  await window.command('Reins: Open Session in Editor Tab');
  await window.webview(1).getByRole('textbox', { name: 'Message' }).fill('half written');
  await window.reload();
  await expect.poll(() => window.page.locator('iframe.webview:visible').count()).toBe(2);
  // The two load in either order.
  const kinds = await Promise.all([0, 1].map((index) => window.webview(index).getByRole('main').innerText()));
  const at = kinds.findIndex((text) => text.includes('In the API.'));
  const [tab, side] = [window.webview(at), window.webview(1 - at)];
  const box = { name: 'Message', exact: true };
  await expect.poll(() => tab.getByRole('textbox', box).inputValue()).toBe('half written');
  await side.getByText('What shall we do').waitFor();
  await side.getByRole('textbox', box).click();
  await window.statusItem('reins.agent').getByText('code').waitFor();
  await tab.getByRole('textbox', box).click();
  await window.statusItem('reins.agent').getByText('plan').waitFor();
  await window.screenshot('chat-tab-restored');
  await window.command('View: Close All Editors');
  await expect.poll(() => window.page.locator('iframe.webview:visible').count()).toBe(1);
});

test('a server that cannot be reached is named, and Retry goes on once it can', async () => {
  const ollamaAt = (baseURL: string) => configure({ provider: { ollama: { options: { baseURL } } } });
  ollamaAt(gone.baseURL);
  await newSessionIn('web');
  await chat.send('anyone there?');
  await window.chat.getByRole('alert').getByText(new URL(gone.baseURL).host).waitFor();
  await window.screenshot('chat-unreachable');
  ollamaAt(model.baseURL);
  model.script(say('Here now.'));
  await chat.button('Retry').click();
  await chat.answered('Here now.');
});

test('of the idle sessions out of sight only three keep their MCP servers, and the others open again', async () => {
  const folder = join(window.home, 'running');
  const running = () => readdirSync(folder).filter((name) => name !== '.keep');
  configure({
    mcp: {
      marks: { type: 'local', command: [process.execPath, join(window.home, 'server.cjs'), folder], shared: false },
    },
  });
  const started = new Set<string>();
  for (const number of [1, 2, 3, 4, 5]) {
    await newSessionIn('web');
    await exchange(`question ${number}`, `Answer ${number}.`);
    await chat.button('MCP 1/1').waitFor();
    for (const pid of running()) started.add(pid);
  }
  expect(started.size).toBe(5);
  await expect.poll(running).toEqual(expect.not.arrayContaining([...started].slice(0, 1)));
  expect(running()).toHaveLength(4);
  await window.command('Reins: Show History');
  await window.pick('question 1');
  await chat.answered('Answer 1.');
  await exchange('once more', 'Still here.');
});
