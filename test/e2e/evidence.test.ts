import { afterAll, expect, test } from 'vitest';
import { findProgram } from '../../scripts/lib/programs.mjs';
import { chatOf } from '../support/chat';
import { openWindow } from '../support/editor/window';
import { call, contentOf, say, startModel } from '../support/scripted-model';

const CART = `function total(items) {
  let sum = 0;
  for (const item of items) {
    sum += item.price;
  }
  return sum;
}
module.exports = { total };
`;
const TEST = `const assert = require('assert');
const { total } = require('./cart');
assert.strictEqual(total([{ price: '4', count: 1 }, { price: 3, count: 2 }]), 10);
`;
const helper = {
  manifest: {
    name: 'helper',
    contributes: {
      debuggers: [{ type: 'debugpy', label: 'debugpy' }],
      breakpoints: [{ language: 'python' }],
      languageModelTools: [
        {
          name: 'weather',
          displayName: 'Weather',
          modelDescription: 'Tells the weather.',
          inputSchema: { type: 'object', properties: { city: { type: 'string' } } },
        },
      ],
    },
  },
  code: `const vscode = require('vscode');
exports.activate = () => {
  vscode.debug.registerDebugAdapterDescriptorFactory('debugpy', {
    createDebugAdapterDescriptor: () => new vscode.DebugAdapterExecutable(${JSON.stringify(findProgram('debugpy-adapter'))}),
  });
  vscode.lm.registerTool('weather', {
    invoke: ({ input }) => new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart('Rain in ' + input.city)]),
  });
};`,
};

const model = await startModel();
afterAll(model.close);
const launch = { type: 'node', request: 'launch', name: 'Tests', program: `\${workspaceFolder}/cart.test.js` };
const window = await openWindow({
  builtIns: ['ms-vscode.js-debug'],
  files: {
    'cart.js': CART,
    'cart.test.js': TEST,
    'mean.py': 'def mean(values):\n    count = len(values)\n    return sum(values) / count\n\nprint(mean([]))\n',
    'package.json': { scripts: { test: 'node cart.test.js' } },
    '.vscode/launch.json': { configurations: [launch] },
  },
  config: { ...model.config(), permission: { edit: 'allow' } },
  extensions: [helper],
});
const { page } = window;
const chat = chatOf(window);
const evidence = window.chat.getByRole('group', { name: 'Checks', exact: true }).last();
const thread = page.locator('.review-widget:visible').last();
const lastMessage = () => contentOf(model.requests.at(-1)?.body.messages.at(-1));
const edit = (oldString: string, newString: string) => call('edit', { filePath: 'cart.js', oldString, newString });
const debug = (action: string, more = {}) => call('debugger', { action, ...more });

async function allow(text: string | RegExp): Promise<void> {
  await chat.approval.getByText(text).first().waitFor();
  await chat.button('Allow once').click();
}

async function comment(line: string, text: string): Promise<void> {
  await page.locator('.editor-instance .view-line', { hasText: line }).first().click();
  await window.command('Comments: Add Comment on Current Selection');
  await thread.locator('.comment-form .monaco-editor').click();
  await page.keyboard.type(text);
  await thread.getByRole('button', { name: 'Add Comment' }).click();
  await window.statusItem('reins.comments').waitFor();
}

test('the model finds a wrong value at a breakpoint, is sent back by a check, and ends on a green line', async () => {
  await window.command('Reins: Set Up Checks');
  await window.quickPickRow('npm test').waitFor();
  await window.quickInput.getByRole('button', { name: 'OK' }).click();
  await window.notification('1 check saved').waitFor();
  await window.command('Notifications: Clear All Notifications');

  const start = debug('start', { configuration: 'Tests', breakpoints: [{ filePath: 'cart.js', line: 6 }] });
  model.script(
    start,
    debug('evaluate', { expression: 'typeof sum' }),
    call('read', { filePath: 'cart.js' }),
    edit('item.price', 'Number(item.price)'),
    say('Fixed. All tests pass.'),
    edit('Number(item.price)', 'Number(item.price) * item.count'),
    say('The count was missing too.'),
  );
  await window.ask('The total is wrong.');
  await chat.approval.getByText('Pause at cart.js:6').waitFor();
  await window.screenshot('debugger-approval');
  await allow('cart.test.js');
  await window.notification('Evaluate typeof sum').waitFor();
  await window.screenshot('debugger-view');
  await window.command('Notifications: Clear All Notifications');
  await window.command('Reins: Open Chat');
  await chat.call('debugger', 'done').getByRole('button').first().click();
  await window.screenshot('debugger-paused');
  await allow('typeof sum');
  await chat.answered('1 check passed');
  expect(model.resultOf(start)).toContain("sum = '043'");
  expect(model.sent()).toContain('7 !== 10');
  await window.chat.getByRole('group', { name: 'Failed checks' }).getByRole('button', { name: 'test' }).click();
  await window.screenshot('checks-passed');
  expect(await evidence.getAttribute('data-status')).toBe('passed');
  expect(await page.locator('.debug-toolbar:visible, .codicon-debug-breakpoint').count()).toBe(0);
  expect(await chat.accessFaults()).toEqual([]);
});

test('a line comment survives a reload and an edit above it, and the model acts on it', async () => {
  await window.openFile('cart.js');
  await comment('let sum', 'Call it');
  await thread.locator('.review-comment').hover();
  await thread.getByRole('button', { name: 'Edit Comment' }).click();
  await thread.locator('.edit-textarea .monaco-editor').click();
  await page.keyboard.press('End');
  await page.keyboard.type(' amount.');
  await thread.getByRole('button', { name: 'Save' }).click();
  await thread.locator('.comment-body').getByText('Call it amount.').click();
  await window.screenshot('comment');
  await window.reload();
  await thread.getByText('Call it amount.').waitFor();
  await evidence.waitFor();
  expect(await evidence.getAttribute('data-status')).toBe('passed');
  window.write({ 'cart.js': `// Prices\n${window.read('cart.js')}` });
  await evidence.getByText('Stale').waitFor();
  await page.locator('.editor-instance .view-line', { hasText: 'Prices' }).waitFor();
  await window.screenshot('checks-stale');

  let message = '';
  model.script(() => {
    message = lastMessage();
    return call('edit', { filePath: 'cart.js', oldString: 'sum', newString: 'amount', replaceAll: true });
  }, say('Renamed.'));
  await window.statusItem('reins.comments').click();
  await chat.answered('Renamed.');
  expect(message).toMatch(/- cart.js:3: Call it amount.[\s\S]*let sum/);
  expect(await evidence.getAttribute('data-status')).toBe('passed');
  await window.statusItem('reins.comments').waitFor({ state: 'hidden' });
  await thread.getByText('Call it amount.').waitFor({ state: 'hidden' });
  await window.screenshot('comment-done');
});

test('/review puts its findings on their lines, and "Fix this" sends one', async () => {
  model.script(say('1. **cart.js:5**: a missing `count` gives NaN. Default it to 1.'), say('Defaulted.'));
  await chat.send('/review');
  await thread.getByText('gives NaN').waitFor();
  await window.screenshot('review-finding');
  await thread.locator('.review-thread-reply-button').click();
  await page.keyboard.type('Half a thought');
  await thread.getByRole('button', { name: 'Fix this' }).click();
  await chat.answered('Defaulted.');
  await window.command('Comments: Expand All Comments');
  await page.locator('.review-widget').getByText('Half a thought').waitFor();
  await window.screenshot('review-draft-kept');
  await window.command('Comments: Collapse All Comments');
  expect(lastMessage()).toMatch(/^Fix this finding.*\n- cart.js:5: .*gives NaN/);
});

test('a plan is commented on, revised and edited, and the building agent gets the edited text', async () => {
  await chat.newSession();
  await window.command('Reins: Switch Agent');
  await window.pick(/^plan/);
  const offer = (text: string) => call('switch_agent', { agent: 'code', reason: 'Build it.' }, { text });
  const first = offer('1. Add tax\n2. Round up');
  model.script(first, offer('1. Add tax\n2. Round down'), say('Built.'));
  await chat.send('Plan taxes.');
  await comment('Round up', 'Never up.');
  await window.screenshot('plan-comment');
  await window.statusItem('reins.comments').click();
  await page.locator('.editor-instance .view-line', { hasText: 'Round down' }).click();
  expect(model.resultOf(first)).toContain('Line 2 ("2. Round up"): Never up.');
  await page.keyboard.press('End');
  await page.keyboard.type(' to cents');
  await allow('Edit the plan');
  await chat.answered('Built.');
  expect(lastMessage()).toContain('<plan>\n1. Add tax\n2. Round down to cents\n</plan>');
});

test('"Ask Reins" joins the user\'s paused session, and leaves it running', async () => {
  await window.selectLines('cart.js', 7, 0);
  await page.keyboard.press('F9');
  await page.keyboard.press('F5');
  await page.locator('.debug-toolbar').getByRole('button', { name: 'Ask Reins' }).click();
  await chat.chips.getByText('Paused at cart.js:7').waitFor();
  const value = debug('evaluate', { expression: 'amount * 2' });
  model.script(value, debug('stop'), say('It is ten.'));
  await chat.send('Why?');
  await allow('amount * 2');
  await chat.answered('It is ten.');
  expect([model.resultOf(value), model.sent()]).toEqual(['20', expect.stringContaining('amount = 10')]);
  await window.screenshot('debugger-joined');
  await page
    .locator('.debug-toolbar')
    .getByRole('button', { name: /^Continue/ })
    .click();
  await page.locator('.debug-toolbar').waitFor({ state: 'hidden' });
});

test('debugpy pauses at a breakpoint and at an exception', { tags: ['debugpy'] }, async () => {
  await chat.newSession();
  const start = debug('start', { program: 'mean.py', breakpoints: [{ filePath: 'mean.py', line: 3 }] });
  const [thrown, ended] = [debug('continue'), debug('continue')];
  model.script(start, thrown, ended, say('The list is empty.'));
  await chat.send('Why does it crash?');
  await allow('Run mean.py');
  await window.statusItem('reins.agent').getByText('1 waiting').waitFor();
  await page.locator('.debug-top-stack-frame-line').waitFor();
  await window.command('Reins: Open Chat');
  await chat.button('Always allow').click();
  await chat.answered('The list is empty.');
  expect(model.resultOf(start)).toMatch(/at mean.py:3 in mean[\s\S]*count = 0\n {2}values = \[\]/);
  expect(model.resultOf(thrown)).toMatch(/Paused \(exception\)[\s\S]*ZeroDivisionError: division by zero/);
  expect(model.resultOf(ended)).toContain('The program ended with exit code 1.');
});

test("a reload during a pause leaves only the user's breakpoint", async () => {
  const start = debug('start', { program: 'cart.test.js', breakpoints: [{ filePath: 'cart.js', line: 3 }] });
  model.script(start, debug('next'));
  await chat.send('Look again.');
  await allow('Run cart.test.js');
  await page.locator('.debug-top-stack-frame-line').waitFor();
  await window.reload();
  await window.command('Run and Debug: Focus on Breakpoints View');
  const lines = page.locator('.debug-breakpoints .line-number', { hasText: /\d/ });
  await expect.poll(() => lines.allInnerTexts(), { timeout: 30_000 }).toEqual(['7']);
});

test("another extension's tool is offered once it is ticked, and asks", async () => {
  expect(model.requests.at(-1)?.tools).not.toContain('vscode_weather');
  await window.command("Reins: Choose Other Extensions' Tools");
  await window.quickInput.locator('.quick-input-box input').fill('weather');
  await window.pick('Tells the weather');
  await window.quickInput.getByRole('button', { name: 'OK' }).click();
  const weather = call('vscode_weather', { city: 'Oslo' });
  model.script(weather, say('Wet.'));
  await window.ask('Weather?');
  await allow('Oslo');
  await chat.answered('Wet.');
  expect(model.resultOf(weather)).toBe('Rain in Oslo');
});
