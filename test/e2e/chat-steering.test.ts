import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { REDACTED } from '../../src/core/base/secrets';
import { chatOf } from '../support/chat';
import { openWindow } from '../support/editor/window';
import { writeTree } from '../support/scratch';
import { bash, call, contentOf, httpError, say, startModel, together } from '../support/scripted-model';
import { serveOnLoopback } from '../support/servers/loopback';

const asides = [];
const model = await startModel([], { aside: () => asides.shift() ?? say('A summary.') });
afterAll(model.close);

/** Another extension, whose commands bring about what no click can time. */
const meddler = {
  manifest: {
    name: 'meddler',
    contributes: {
      commands: ['Stop at Turn End', 'Throw in Listener', 'Prompt after Close'].map((title) => ({
        command: title,
        title,
      })),
    },
  },
  code: `const vscode = require('vscode');
    const tell = (text) => void vscode.window.showInformationMessage(text);
    const command = (name, act) => vscode.commands.registerCommand(name, async () => {
      const { sessions } = await vscode.extensions.getExtension('reins.reins').exports.app();
      await act(await sessions.current(), sessions);
      tell(name + ' is done');
    });
    exports.activate = () => {
      vscode.languages.registerRenameProvider('plaintext', { provideRenameEdits: () => new Promise(() => tell('Renaming for ever')) });
      command('Stop at Turn End', (session) => {
        const leave = session.subscribe(({ entry }) => {
          if (entry?.type !== 'turn-end') return;
          leave();
          session.send({ type: 'prompt', text: 'too late' });
          session.send({ type: 'stop' });
        });
      });
      command('Throw in Listener', (session) => session.subscribe(() => { throw new Error('broken listener'); }));
      command('Prompt after Close', async (session, sessions) => {
        await sessions.close(session.id);
        await session.send({ type: 'prompt', text: 'more' }).catch((error) => tell(error.message));
      });
    };`,
};
const apiKey = 'sk-"quoted"\\slashed-0123';
const config = model.config({
  options: { apiKey },
  model: { attachment: true, modalities: { input: ['text', 'image'] } },
});
const window = await openWindow({
  extensions: [meddler],
  files: { 'lib/b.txt': 'first bee\n', 'b.txt': 'the other one\n', '.vscode/settings.json': {} },
  config,
  prepare: ({ root }) => void execSync('git init -q', { cwd: root }),
});
const { page } = window;
const chat = chatOf(window);
const png = readFileSync('media/icon.png');
const queue = window.chat.getByRole('list', { name: 'Queued messages' });
const status = window.statusItem('reins.agent');
const lastRequest = () => model.requests.at(-1)?.raw ?? '';
const lastMessage = () => contentOf(model.requests.at(-1)?.body.messages.at(-1));
const exists = (name: string) => existsSync(join(window.root, name));
const toast = (text: string | RegExp, name: string) => window.notification(text).getByRole('button', { name });
const stalls = (text: string) => say(text, { end: 'stall' });
const colours = (question: string, more = {}) => ({
  question,
  header: 'Colour',
  options: ['Red', 'Blue'].map((label) => ({ label, description: '' })),
  ...more,
});

async function exchange(text: string | undefined, answer: string): Promise<void> {
  model.script(say(answer));
  await (text === undefined ? chat.box.press('Enter') : chat.send(text));
  await chat.answered(answer.slice(-40));
}

function held(reply: ReturnType<typeof say>) {
  const { promise, resolve: release } = Promise.withResolvers<void>();
  return { step: () => promise.then(() => reply), release };
}

/** Two clicks on one spot, with time between them for the page to change. */
async function doubleClick(target, pauseMs = 150): Promise<void> {
  await target.hover();
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await page.waitForTimeout(pauseMs);
  }
}

async function pasteImage(text = ''): Promise<void> {
  await chat.box.click();
  await page.evaluate(
    async ([bytes, words]) => {
      const image = new Blob([new Uint8Array(bytes)], { type: 'image/png' });
      const parts = { 'image/png': image, ...(words && { 'text/plain': new Blob([words], { type: 'text/plain' }) }) };
      await navigator.clipboard.write([new ClipboardItem(parts)]);
    },
    [[...png], text],
  );
  await page.keyboard.press('ControlOrMeta+v');
  await chat.chips.getByText('image.png').waitFor();
}

async function stop(): Promise<void> {
  await chat.button('Stop').click();
  await chat.answered('Stopped');
}

async function rerunWith(text: string, answer: string): Promise<void> {
  model.script(say(answer));
  await chat.button('Edit and rerun').click();
  await window.chat.getByRole('textbox', { name: 'Edited message' }).fill(text);
  await page.keyboard.press('Enter');
  await chat.answered(answer);
}

/** Sends a message, and turns to a new session before the reply comes. */
async function leaveRunning(title: string, reply, ...later): Promise<void> {
  await window.command('Notifications: Clear All Notifications');
  await chat.newSession();
  const first = held(reply);
  model.script(first.step, ...later);
  await chat.send(title);
  await chat.button('Stop').waitFor();
  await chat.newSession();
  first.release();
}

async function inHistory(title: string, action: string): Promise<void> {
  await window.command('Reins: Show History');
  await window.quickPickRow(title).hover();
  await window.quickPickRow(title).getByRole('button', { name: action }).click();
}

async function chooseInMenu(name: string): Promise<void> {
  const item = page.getByRole('menuitem', { name });
  await item.hover();
  await page.keyboard.press('Enter');
}

beforeAll(async () => {
  await window.command('Reins: Open Chat');
  await chat.box.waitFor();
});

describe('what is sent', () => {
  test('a notice goes with its session, and Retry after a failed /compact compacts', async () => {
    await chat.send('/compact');
    await window.chat.getByRole('alert').getByText('nothing to compact').waitFor();
    await chat.newSession();
    await window.chat.getByRole('alert').waitFor({ state: 'detached' });
    for (const number of [1, 2]) await exchange('go', `${'Words. '.repeat(2000)}Shall I delete it, ${number}?`);
    const asked = model.requests.length;
    asides.push(httpError(401, { message: 'Incorrect API key' }));
    await chat.send('/compact ');
    await chat.button('Retry').click();
    await chat.answered('Compacted the conversation');
    expect(model.requests).toHaveLength(asked);
  });

  test('a typed or recalled mention is attached, and a rerun or a fork reads the file anew', async () => {
    await chat.newSession();
    await exchange('read @lib/b.txt please', 'Read once.');
    expect(lastMessage()).toContain('first bee');
    window.write({ 'lib/b.txt': 'second bee\n' });
    await rerunWith('read @lib/b.txt again', 'Read twice.');
    expect(lastRequest().match(/\w+ bee\b/g)).toEqual(['second bee']);
    window.write({ 'lib/b.txt': 'third bee\n' });
    await chat.button('Fork from here').click();
    await chat.chips.getByText('b.txt').waitFor();
    await exchange(undefined, 'Read in the fork.');
    expect(lastRequest().match(/\w+ bee\b/g)).toEqual(['third bee']);

    await chat.box.pressSequentially('@lib/b');
    await window.chat.getByRole('option', { name: /^b\.txt/ }).click();
    await exchange(undefined, 'Picked.');
    await page.keyboard.press('ArrowUp');
    await exchange(undefined, 'Recalled.');
    expect(lastMessage().match(/third bee|the other one/g)).toEqual(['third bee']);

    await chat.box.pressSequentially('not @lib/b');
    await window.chat.getByRole('option', { name: /^b\.txt/ }).click();
    await chat.button('Remove b.txt').click();
    await exchange(undefined, 'Left out.');
    expect(lastMessage().trim()).toBe('not');
  });

  test('a mention that is deleted before a rerun is not sent', async () => {
    await chat.newSession();
    await exchange('about @lib/b.txt and @problems please', 'Seen.');
    expect(lastMessage()).toMatch(/ bee\b/);
    await rerunWith('no file now', 'Nothing seen.');
    expect(lastMessage()).toBe('no file now');
  });

  test('text that is pasted with an image arrives, and an image can go alone', async () => {
    await chat.newSession();
    await pasteImage();
    await exchange(undefined, 'Only a picture.');
    expect(lastRequest()).toContain('data:image/png');
    await pasteImage('a caption');
    await exchange(undefined, 'Both.');
    expect(model.requests.at(-1).body.messages.at(-1).content).toMatchObject([
      { text: 'a caption' },
      { type: 'image_url' },
    ]);
  });

  test('a question gets the typed words beside the option, and Stop gives unsent words back', async () => {
    const asked = call('question', { questions: [colours('Which?')] });
    model.script(asked, bash('tee never'));
    await chat.send('ask me');
    await chat.question.getByRole('textbox').fill('but darker');
    await chat.question.getByRole('radio', { name: 'Blue' }).check();
    await chat.button('Submit').click();
    await chat.approval.getByRole('textbox').fill('half a note');
    await stop();
    expect(model.resultOf(asked)).toContain('Answer: Blue; but darker');
    await expect.poll(() => chat.box.inputValue()).toBe('half a note');
  });

  test('picking plan withdraws a waiting write', async () => {
    model.script(call('write', { filePath: 'planned', content: 'x' }), say('Only planning.'));
    await chat.send('write it');
    await chat.approval.waitFor();
    await chat.button('Agent: code').click();
    await window.chat.getByRole('menuitemradio', { name: /^plan/ }).click();
    await chat.answered('Only planning.');
    expect([exists('planned'), await chat.approval.count()]).toEqual([false, 0]);
  });
});

describe('the queue', () => {
  test('a double click on Send or Withdraw counts once, and a silent provider is named with the time', async () => {
    await chat.newSession();
    const first = held(say('Done with the first.'));
    model.script(first.step, say('Done with the rest.'));
    await chat.box.fill('begin');
    await doubleClick(chat.button('Send'), 400);
    for (const text of ['one', 'two']) await chat.send(text);
    await queue.getByTitle('two').waitFor();
    await doubleClick(chat.button('Withdraw queued message'), 400);
    await chat.log.getByText(/Waiting for scripted\/main… \d+ s/).waitFor();
    expect(await queue.getByRole('listitem').allInnerTexts()).toEqual([expect.stringMatching(/^one/)]);

    await chat.button('Edit queued message').click();
    await window.chat.getByRole('textbox', { name: 'Queued text' }).fill('one, reworded');
    await window.screenshot('chat-waiting-and-held');
    first.release();
    await chat.answered('Done with the first.');
    expect(lastMessage()).toBe('begin');
    await chat.button('Save').click();
    await chat.answered('Done with the rest.');
    expect([lastMessage(), await chat.box.inputValue()]).toEqual(['one, reworded', '']);
  });

  test('survives a reload with its image, and a rerun returns it to the box', async () => {
    model.script(stalls('Thinking'));
    await chat.send('think');
    await chat.log.getByText('Thinking').waitFor();
    await pasteImage('stale words');
    await chat.box.press('Enter');
    await queue.waitFor();
    await window.reload();
    await queue.getByText('stale words (1 attachment)').waitFor();
    await window.screenshot('chat-queue-restored');
    await rerunWith('think again', 'Thought.');
    expect(lastRequest()).not.toContain('stale words');
    expect([await chat.box.inputValue(), await queue.count()]).toEqual(['stale words', 0]);
    await chat.button('Remove image.png').click();
  });
});

describe('the end of a turn', () => {
  async function meddle(title: string): Promise<void> {
    await window.command(title);
    await window.notification(`${title} is done`).waitFor();
  }

  beforeEach(() => chat.newSession());
  afterEach(() => window.command('Notifications: Clear All Notifications'));

  test('Stop while a turn closes leaves the queued message waiting', async () => {
    await meddle('Stop at Turn End');
    await exchange('in time', 'Closing.');
    await queue.getByText('too late').waitFor();
    expect(lastMessage()).toBe('in time');
    await chat.button('Withdraw queued message').click();
  });

  test('Stop does not wait for instructions that are slow to come', async () => {
    const downloads = [];
    const server = await serveOnLoopback((_, response) => downloads.push(response));
    const configure = (more = {}) => writeTree(window.home, { '.config/reins/reins.json': { ...config, ...more } });
    onTestFinished(() => {
      configure();
      server.close();
    });
    configure({ instructions: [`${server.url}/rules.md`] });
    await chat.send('by the rules');
    await expect.poll(() => downloads).toHaveLength(1);
    await stop();
    expect(downloads.map(({ closed }) => closed)).toEqual([false]);
    expect(model.sent()).not.toContain('by the rules');
  });

  test('Stop does not wait for a rename that a language server never works out', async () => {
    model.script(call('lsp', { operation: 'rename', filePath: 'b.txt', symbol: 'other', newName: 'same' }));
    await chat.send('rename it');
    await window.notification('Renaming for ever').waitFor();
    await stop();
    expect([lastMessage(), window.read('b.txt')]).toEqual(['rename it', 'the other one\n']);
  });

  test('a listener that throws harms no turn, and a closed session takes no prompt', async () => {
    await meddle('Throw in Listener');
    await exchange('first', 'Unharmed.');
    await exchange('second', 'Still unharmed.');
    await meddle('Prompt after Close');
    await window.notification('This session has been closed').waitFor();
    expect(lastMessage()).toBe('second');
  });
});

test('a printed key with quotes and a backslash reaches neither the model, the chat nor the stored session', async () => {
  await chat.newSession();
  window.write({ plain: apiKey, 'keys.json': { apiKey } });
  const print = bash('cat plain keys.json');
  model.script(print, say(`It is ${apiKey}, then.`));
  await chat.send('print the key');
  await chat.answered(`It is ${REDACTED}, then.`);
  expect(model.resultOf(print).split(REDACTED)).toHaveLength(3);
  const stored = execSync('grep -rhF -e "hidden by Reins" -e slashed .local/share/reins --include="*.jsonl"', {
    cwd: window.home,
  }).toString();
  expect(stored).toContain(REDACTED);
  expect([model.sent(), stored, await chat.log.textContent()].join()).not.toContain('slashed');
});

test('in a low window, a long command and the buttons are both within reach', async () => {
  const size = page.viewportSize();
  await page.setViewportSize({ width: 900, height: 520 });
  const parts = [
    'npm ci',
    'npm run build',
    'docker build .',
    'docker push shop',
    'kubectl apply -f k8s',
    'make notify',
  ];
  model.script(bash(parts.join(' && ')), say('Not deployed.'));
  await chat.send('deploy');
  await chat.approval.waitFor();
  await chat.box.fill('a draft\n'.repeat(12));
  await window.screenshot('chat-low-window');
  const isOnTop = (element: Element) => {
    const { x, y } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + 12, y + 16));
  };
  for (const part of [chat.approval.locator('pre'), ...['Allow once', 'Always allow', 'Reject'].map(chat.button)])
    expect(await part.evaluate(isOnTop)).toBe(true);
  await chat.approval.getByText('saves these 6 rules').waitFor();
  expect(await chat.accessFaults()).toEqual([]);

  await chat.box.fill('');
  await page.setViewportSize({ width: 800, height: 450 });
  const more = chat.approval.getByText('Scroll for more');
  await expect.poll(() => more.count()).toBe(2);
  await window.screenshot('chat-lowest-window');
  const rule = await chat.approval.locator('.rule').first().boundingBox();
  expect(rule.y + rule.height).toBeLessThanOrEqual((await more.last().boundingBox()).y + 2);
  for (const name of ['Details', 'Rules to save'])
    await chat.approval.getByRole('group', { name }).evaluate((area) => area.scrollTo(0, area.scrollHeight));
  await expect.poll(() => more.count()).toBe(0);
  await chat.button('Reject').click();
  await chat.answered('Not deployed.');
  await page.setViewportSize(size);
});

describe('out of sight', () => {
  test('a failure and an end are announced, and History shows them', async () => {
    await leaveRunning('Doomed', httpError(401, { message: 'Incorrect API key' }));
    await window.notification('"Doomed" failed').waitFor();
    await leaveRunning('Lucky', say('All well.'));
    await window.notification('"Lucky" is done. All well.').waitFor();
    await window.command('Reins: Show History');
    await window.quickPickRow(/Doomed.*failed/).waitFor();
    await window.quickPickRow(/Lucky.*not yet read/).waitFor();
    await window.screenshot('chat-history-states');
    await page.keyboard.press('Escape');
    await toast('Lucky', 'Open Session').click();
    await chat.answered('All well.');
  });

  test('a double click on a notification approves one of two requests', async () => {
    const task = (description: string) => call('task', { description, prompt: 'Go.', subagent_type: 'general' });
    await leaveRunning('Twins', together(task('Twin A'), task('Twin B')), bash('tee twin-1'), bash('tee twin-2'));
    const allow = toast('tee twin', 'Allow once');
    await expect.poll(() => allow.count()).toBe(2);
    const heights = await Promise.all([0, 1].map(async (index) => (await allow.nth(index).boundingBox()).y));
    await doubleClick(allow.nth(heights[0] > heights[1] ? 0 : 1), 100);
    await expect.poll(() => ['twin-1', 'twin-2'].filter(exists)).toHaveLength(1);
    await page.waitForTimeout(1000);
    expect(await status.innerText()).toContain('1 waiting');
    await toast('tee twin', 'Reject').click();
    await window.notification('"Twins" is done').waitFor();
    expect(['twin-1', 'twin-2'].filter(exists)).toHaveLength(1);
  });

  test('a quick pick takes typed text, and the highlighted row where none is ticked', async () => {
    const many = { multiple: true };
    const questions = [colours('First?'), colours('Second?'), colours('Third?', many), colours('Fourth?', many)];
    const asked = call('question', { questions });
    await leaveRunning('Painter', asked);
    await toast('First?', 'Answer…').click();
    await window.quickInput.getByText('First?').waitFor();
    await window.enter('Green');
    await window.quickInput.getByText('Second?').waitFor();
    await page.keyboard.type('Bl');
    await window.quickInput.locator('.monaco-list-row.focused', { hasText: 'your own answer' }).waitFor();
    await window.screenshot('prompts-own-answer');
    await page.keyboard.press('Enter');
    await window.quickInput.getByText('Third?').waitFor();
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    await window.quickInput.getByText('Fourth?').waitFor();
    await window.pick(/^Blue/);
    await window.enter('Teal');
    await window.notification('"Painter" is done').waitFor();
    expect(model.resultOf(asked).match(/(?<=Answer: ).*/g)).toEqual(['Green', 'Bl', 'Red', 'Blue; Teal']);
  });
});

describe('several sessions', () => {
  const box = { name: 'Message', exact: true };

  test('Recent follows a new title', async () => {
    await window.command('Notifications: Clear All Notifications');
    await inHistory('Painter', 'Rename');
    await window.quickInput.getByText('The new title').waitFor();
    await window.enter('Decorator');
    await window.quickPickRow('Decorator').waitFor();
    await page.keyboard.press('Escape');
    await chat.button(/^Decorator/).waitFor();
  });

  test("the draft follows a session to its tab, and the side bar's menu means the side bar's session", async () => {
    await exchange('For the tab', 'In the tab.');
    await chat.box.fill('half written');
    await window.command('Reins: Open Session in Editor Tab');
    const tab = window.webview(1);
    await expect.poll(() => tab.getByRole('textbox', box).inputValue()).toBe('half written');
    expect(await chat.box.inputValue()).toBe('');
    await exchange('For the side', 'In the side bar.');
    await tab.getByRole('textbox', box).click();
    await page
      .locator('.part.sidebar')
      .getByRole('button', { name: /More Actions/ })
      .click();
    await chooseInMenu('Export Session');
    await page.locator('.view-line', { hasText: /In.the.side.bar/ }).waitFor();
    await window.command('View: Revert and Close Editor');
  });

  test('after a reload the side bar has its own session, though the tab had the focus', async () => {
    await window.webview(1).getByRole('textbox', box).click();
    await window.reload();
    const texts = () => Promise.all([0, 1].map((index) => window.webview(index).getByRole('main').innerText()));
    await expect
      .poll(async () =>
        (await texts())
          .join()
          .match(/In the (tab|side bar)/g)
          ?.sort(),
      )
      .toEqual(['In the side bar', 'In the tab']);
    await window.command('View: Close All Editors');
    await expect.poll(() => page.locator('iframe.webview:visible').count()).toBe(1);
  });

  test("the status bar drops a deleted session's agent and auto-accept", async () => {
    await window.command('Reins: Switch Agent');
    await window.pick(/^debug/);
    await window.command('Reins: Auto-Accept in This Session');
    await window.pick('Accept edits');
    await expect.poll(() => status.innerText()).toMatch(/debug.*accepts edits/s);
    await inHistory('For the side', 'Delete');
    await window.dialog.getByRole('button', { name: 'Delete' }).click();
    await expect.poll(() => status.innerText()).toMatch(/Reins: code\s*$/);
    await window.quickPickRow('For the tab').waitFor();
    await page.keyboard.press('Escape');
  });
});

describe('actions', () => {
  test('a setting keeps the open file out of the message', async () => {
    await window.openFile('lib/b.txt');
    await chat.chips.getByText('b.txt').waitFor();
    window.write({ '.vscode/settings.json': { 'reins.attachOpenFile': false } });
    await chat.chips.waitFor({ state: 'detached' });
  });

  test('a cancelled Edit Selection leaves no notification, not even that of its request', async () => {
    await window.command('View: Toggle Primary Side Bar Visibility');
    model.script(bash('tee shouted'));
    await window.selectLines('lib/b.txt', 1, 1);
    await window.command('Reins: Edit Selection');
    await window.quickInput.getByPlaceholder('What should change?').waitFor();
    await window.enter('Shout it');
    await toast('tee shouted', 'Allow once').waitFor();
    await toast('Editing', 'Cancel').click();
    await expect.poll(() => window.notification(/./).allInnerTexts()).toEqual([]);
    await window.command('Reins: Open Chat');
    await chat.answered('Stopped');
  });

  test('where requests belong in the chat alone, a session in the background still says that it waits', async () => {
    await window.command('Reins: New Session');
    window.write({ '.vscode/settings.json': { 'reins.prompts': 'panel' } });
    // The open file's chip returns once the editor has read the settings.
    await chat.chips.waitFor();
    await leaveRunning('Patient', bash('tee later'), say('Not run.'));
    await toast('"Patient" is waiting for you', 'Open Session').click();
    await chat.button('Reject').click();
    await chat.answered('Not run.');
  });

  test('a commit message that was cut off is refused', async () => {
    asides.push(say('Add the fi', { finish: 'length' }));
    await window.command('Reins: Generate Commit Message');
    await window.notification('before the message was whole').waitFor();
  });

  test('adding the last command leaves an image on the clipboard', async () => {
    await pasteImage();
    await window.command('Terminal: Create New Terminal');
    await page.locator('.terminal-command-decoration').first().waitFor();
    await page.keyboard.type('sleep 1; echo slow\n');
    await page.locator('.terminal-command-decoration.codicon-terminal-decoration-success').waitFor();
    await window.command('Reins: Add Terminal Selection to Chat');
    await chat.chips.getByText('Last terminal command').waitFor();
    const types = await page.evaluate(async () => (await navigator.clipboard.read()).flatMap((item) => item.types));
    expect([types, model.faults]).toEqual([['image/png'], []]);
  });
});
