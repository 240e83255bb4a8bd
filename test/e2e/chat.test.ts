import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { sampleProject } from '../../scripts/demo/sample';
import { dist } from '../../scripts/lib/paths.mjs';
import { openSessionStore } from '../../src/node/store/session-store';
import { PAGE_SIZE } from '../../src/protocol/view';
import { chatOf } from '../support/chat';
import { openWindow } from '../support/editor/window';
import { bash, call, contentOf, httpError, say, startModel } from '../support/scripted-model';

const model = await startModel();
afterAll(model.close);
const window = await openWindow({
  builtIns: ['json-language-features', 'typescript-language-features'],
  files: { ...sampleProject, 'secret.txt': 'old', 'broken.json': '{"a": }' },
  config: {
    ...model.config({ model: { attachment: true, modalities: { input: ['text', 'image'] } } }),
    permission: { bash: { 'git push *': 'deny', 'sleep *': 'allow' }, read: { 'secret.txt': 'deny' } },
    command: { greet: { template: 'Say hello to $ARGUMENTS', description: 'Greets' } },
  },
  settings: { 'reins.prompts': 'panel' },
  prepare: ({ root }) =>
    void execSync('git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm first', {
      cwd: root,
    }),
});
const chat = chatOf(window);
const { keyboard } = window.page;
const lastRequest = () => model.requests.at(-1)?.raw ?? '';
const lastMessage = () => contentOf(model.requests.at(-1)?.body.messages.at(-1));
const option = (name: RegExp) => window.chat.getByRole('option', { name });
const activeTab = (name: string) => window.page.locator('.tab.active', { hasText: name });
const stalls = (text: string) => say(text, { end: 'stall' });

async function exchange(text: string | undefined, answer: string): Promise<void> {
  model.script(say(answer));
  await (text === undefined ? chat.box.press('Enter') : chat.send(text));
  await chat.answered(answer);
}

/** A step of the script that the model takes only once the test lets it. */
function held(reply: ReturnType<typeof say>) {
  const { promise, resolve: release } = Promise.withResolvers<void>();
  return { step: () => promise.then(() => reply), release };
}

beforeAll(async () => {
  await window.command('Reins: Open Chat');
  await chat.box.waitFor();
  await chat.setWidth(280);
});

describe('the main job', () => {
  test('searches, reads, asks, edits, runs and answers', async () => {
    const tests = bash('npm test');
    model.script(
      call('grep', { pattern: 'total' }),
      call('read', { filePath: 'cart.js' }),
      call('edit', { filePath: 'cart.js', oldString: 'item.price;', newString: 'item.price * item.quantity;' }),
      tests,
      say(['The total ', 'ignored the **quantity**.']),
    );
    await window.command('Reins: Open Chat');
    await chat.box.and(window.chat.locator(':focus')).waitFor();
    await keyboard.type('the tests fail, fix them');
    await keyboard.press('Enter');

    await chat.approval.getByText('item.price * item.quantity').waitFor();
    expect(window.read('cart.js')).not.toContain('quantity');
    expect(await chat.accessFaults()).toEqual([]);
    await chat.button('Allow once').click();
    await chat.approval.getByText('Run this command?').waitFor();
    await chat.button('Allow once').click();
    await chat.answered('The total ignored the quantity.');

    expect(model.resultOf(tests)).toMatch(/pass 2/);
    expect(await window.chat.getByRole('group', { name: 'Changed files' }).innerText()).toMatch(/cart\.js\s+\+1 −1/);
    expect(await chat.accessFaults()).toEqual([]);
  });

  test('Stop ends a reply and keeps what was said', async () => {
    model.script(stalls('Thinking it over'));
    await chat.send('anything else?');
    await chat.log.getByText('Thinking it over').waitFor();
    await chat.button('Stop').click();
    await chat.answered('Stopped');
    expect(await chat.log.innerText()).toContain('Thinking it over');
  });

  test('after a reload the conversation and the draft are there, and it goes on', async () => {
    await chat.box.fill('and the discount?');
    await window.reload();
    await chat.answered('The total ignored the quantity.');
    await expect.poll(() => chat.box.inputValue()).toBe('and the discount?');
    await exchange(undefined, 'It was right.');
    expect(lastRequest()).toMatch(/the tests fail, fix them.*and the discount\?/);
  });

  test('a failure names its cause and can be retried', async () => {
    model.script(httpError(401, { message: 'Incorrect API key' }), say('Back again.'));
    await chat.send('once more');
    await window.chat.getByRole('alert').getByText(/key/).waitFor();
    await chat.button('Retry').click();
    await chat.answered('Back again.');
  });
});

describe('requests', () => {
  test('an approval never catches Enter, and is rejected with a note from the keyboard', async () => {
    await chat.newSession();
    const touch = bash('touch "a\u202eb"');
    const asking = held(touch);
    model.script(asking.step, say('Understood.'));
    await chat.send('make a file');
    await keyboard.type('no, wait');
    asking.release();
    await chat.approval.locator('pre', { hasText: 'touch "a⟨U+202E⟩b"' }).waitFor();
    await keyboard.press('Enter');
    await chat.button('Withdraw queued message').click();
    await chat.button('Withdraw queued message').waitFor({ state: 'detached' });
    await keyboard.press('Shift+Tab');
    await keyboard.type('use a plain name');
    await keyboard.press('Enter');
    await chat.answered('Understood.');
    expect(model.resultOf(touch)).toContain('use a plain name');
    expect(lastRequest()).not.toContain('no, wait');
  });

  test('"Always" saves the rule that the card shows, as narrowed', async () => {
    model.script(bash('git commit --short'), bash('git commit --short'), bash('git commit --dry-run'), say('Tried.'));
    await chat.send('try it');
    await chat.button('Rule: bash: git commit *').click();
    await window.chat.getByRole('menuitemradio', { name: 'bash: git commit --short', exact: true }).click();
    await chat.button('Always allow').click();
    await chat.approval.locator('pre', { hasText: 'git commit --dry-run' }).waitFor();
    await chat.button('Reject').click();
    await chat.answered('Tried.');
  });

  test("a subagent's request is labelled, and outlives the webview with the note begun in it", async () => {
    model.script(
      call('task', { description: 'Tidy up', prompt: 'Tidy.', subagent_type: 'general' }),
      bash('touch tidy'),
      say('Tidied.'),
      say('All tidy.'),
    );
    await chat.send('delegate');
    const note = chat.approval.getByRole('textbox');
    await note.fill('half a note');
    await chat.box.evaluate(() => void Object.assign(globalThis, { isOld: true }));
    await window.command('Developer: Reload Webviews');
    await expect.poll(() => chat.box.evaluate(() => 'isOld' in globalThis).catch(() => true)).toBe(false);
    await chat.approval.getByText('From the subagent general: Tidy up').waitFor();
    expect(await note.inputValue()).toBe('half a note');
    await chat.button('Allow once').click();
    await chat.answered('All tidy.');
    expect(await chat.log.innerText()).not.toContain('Tidied.');
    await chat.call('task', 'done').getByRole('button').click();
    await chat.log.getByText('Tidied.').waitFor();
  });

  test('a question is answered, and a switch changes the picker in mid-turn', async () => {
    const options = ['Red', 'Blue'].map((label) => ({ label, description: '' }));
    const asked = call('question', { questions: [{ header: 'Colour', question: 'Which?', options, multiple: true }] });
    model.script(asked, call('switch_agent', { agent: 'debug', reason: 'To reproduce it' }), stalls('Reproducing'));
    await chat.send('ask me');
    await chat.question.getByRole('checkbox', { name: 'Blue' }).check();
    await chat.question.getByRole('textbox').fill('Teal');
    expect(await chat.accessFaults()).toEqual([]);
    await chat.button('Submit').click();
    await chat.approval.getByText('To reproduce it').waitFor();
    await chat.button('Allow once').click();
    await chat.log.getByText('Reproducing').waitFor();
    await chat.button('Agent: debug').waitFor();
    expect(await chat.log.innerText()).toContain('Switched from code to debug');
    expect(model.resultOf(asked)).toMatch(/Blue.*Teal/s);
    await chat.button('Stop').click();
    await chat.answered('Stopped');
  });

  test('a job is listed until it is stopped', async () => {
    model.script(bash('sleep 600', { background: true }), say('Started.'));
    await chat.send('serve');
    await chat.answered('Started.');
    await chat.button('Stop job-1').click();
    await window.chat.getByRole('list', { name: 'Running jobs' }).waitFor({ state: 'detached' });
  });

  test('a denial names the part that was judged and links to its rule', async () => {
    model.script(bash('ls && env git push'), say('I may not push.'));
    await chat.send('push');
    await chat.answered('I may not push.');
    const reasons = chat.call('bash', 'denied').getByRole('list', { name: 'Reasons' });
    expect(await reasons.innerText()).toMatch(/git push is denied by bash "git push \*": deny in reins\.json:\d+/);
    await reasons.getByRole('link').click();
    await activeTab('reins.json').waitFor();
  });
});

describe('the transcript', () => {
  test('markup stays text, and only web and file links are links', async () => {
    await chat.newSession();
    expect(await chat.chips.count(), 'the open file is outside the workspace').toBe(0);
    const markup = '<img src="x" onerror="document.title=1"> <script>document.title=1</script>';
    const links =
      '[run](command:workbench.action.terminal.new) [js](javascript:void(0)) ![pic](http://127.0.0.1:1/a.png)';
    model.script(say(`${markup}\n\n${links} &amp; see cart.js:3\n\n\`\`\`html\n${markup}\n\`\`\``));
    await chat.send(markup);
    await chat.answered('& see');
    await chat.log.locator('.hljs-tag').first().waitFor();
    expect((await chat.log.innerText()).split(markup)).toHaveLength(4);
    expect(await chat.log.locator('img, script').count()).toBe(0);
    expect(await chat.log.getByRole('link').allInnerTexts()).toEqual(['Image: pic', 'cart.js:3']);
  });

  test('a place opens its line, and code is copied and inserted', async () => {
    await chat.log.getByRole('link', { name: 'cart.js:3' }).click();
    await activeTab('cart.js').waitFor();
    await window.page.getByText('Ln 3, Col 1').waitFor();
    await chat.button('Copy').click();
    await expect.poll(() => window.page.evaluate(() => navigator.clipboard.readText())).toMatch(/^<img.*script>$/);
    await chat.button('Insert at cursor').click();
    const inserted = window.page.locator('.view-line', { hasText: 'onerror' });
    await inserted.click({ position: { x: 2, y: 5 } });
    await keyboard.press('ControlOrMeta+z');
    await inserted.waitFor({ state: 'detached' });
  });

  test('it follows the stream unless one has scrolled up', async () => {
    const gap = () => chat.log.evaluate((log) => log.scrollHeight - log.scrollTop - log.clientHeight);
    const more = held(say(`${'More.\n\n'.repeat(20)}The end.`));
    model.script(call('glob', { pattern: '*.js' }, { text: `${'A line.\n\n'.repeat(60)}Halfway.` }), more.step);
    await chat.send('at length');
    await chat.call('glob', 'done').waitFor();
    await expect.poll(gap).toBeLessThan(2);
    await chat.log.evaluate((log) => log.scrollTo({ top: 100 }));
    await chat.button('Scroll to the end').waitFor();
    more.release();
    await chat.answered('The end.');
    expect(await chat.log.evaluate((log) => log.scrollTop)).toBe(100);
    await chat.button('Scroll to the end').click();
    await expect.poll(gap).toBeLessThan(2);
  });

  test('an earlier message is edited and rerun', async () => {
    model.script(say('In brief.'));
    await chat.button('Edit and rerun').click();
    await window.chat.getByRole('textbox', { name: 'Edited message' }).fill('briefly');
    await keyboard.press('Enter');
    await chat.answered('In brief.');
    expect(lastRequest()).not.toContain('at length');
    expect(await chat.log.innerText()).not.toContain('Halfway.');
  });
});

describe('taking back', () => {
  const changes = window.chat.getByRole('group', { name: 'Changed files' });
  const offered = () =>
    changes
      .locator('.head')
      .getByRole('button')
      .evaluateAll((all) => all.map((one) => one.ariaLabel));
  const confirm = (name: string) => window.dialog.getByRole('button', { name, exact: true }).click();

  test('changes are reviewed, undone and redone, and only the button that applies shows', async () => {
    window.write({ 'notes.txt': 'old\n' });
    await chat.newSession();
    await exchange('first', 'Noted.');
    model.script(bash('echo new > notes.txt'), say('Rewritten.'));
    await chat.send('rewrite it');
    await chat.button('Allow once').click();
    await chat.answered('Rewritten.');
    expect(await offered()).toEqual(['Review', 'Undo']);
    await chat.button('Review').click();
    await activeTab('Changes: rewrite it').waitFor();
    await chat.button('Undo').click();
    await confirm('Undo');
    await expect.poll(offered).toEqual(['Review', 'Redo']);
    expect(window.read('notes.txt')).toBe('old\n');
    await window.screenshot('chat-undone');

    await chat.newSession();
    await chat.button(/^first/).click();
    await changes.getByText('1 file undone').waitFor();
    await chat.button('Redo').click();
    await confirm('Redo');
    await expect.poll(offered).toEqual(['Review', 'Undo']);
    expect(window.read('notes.txt')).toBe('new\n');
  });

  test('a fork leaves the files and the first session, and a rewind takes both back', async () => {
    await chat.button('Fork from here').click();
    await expect.poll(() => chat.box.inputValue()).toBe('rewrite it');
    expect(await chat.log.innerText()).toMatch(/Noted\.\s*$/);
    expect(window.read('notes.txt')).toBe('new\n');
    await chat.box.fill('');

    await chat.newSession();
    await chat.button(/^first(?! \(fork)/).click();
    await chat.answered('Rewritten.');
    await chat.button('Rewind to here').click();
    await confirm('Rewind');
    await expect.poll(() => chat.box.inputValue()).toBe('rewrite it');
    expect(await chat.log.innerText()).toMatch(/Noted\.\s+Copies of what commands had written are in \S+\s*$/);
    expect(window.read('notes.txt')).toBe('old\n');
    await chat.box.fill('');
  });
});

describe('the message box', () => {
  test('the selection is attached once, and a removed chip is not', async () => {
    await chat.newSession();
    await window.openFile('cart.test.js');
    await chat.button('Remove cart.test.js').click();
    await exchange('without', 'First.');
    expect(lastMessage()).toBe('without');
    await window.page.locator('.view-line', { hasText: 'counts every piece' }).click({ clickCount: 3 });
    await chat.chips.getByText('cart.test.js:5').waitFor();
    await exchange('with', 'Second.');
    expect(lastMessage()).toContain('counts every piece');
    expect(lastMessage()).not.toContain('takes off');
    expect(await chat.chips.count()).toBe(0);
  });

  test('@ attaches files, symbols, problems and git changes, within the read rules', async () => {
    window.write({ 'secret.txt': 'hunter2', 'README.md': `${window.read('README.md')}\nNot yet committed.\n` });
    // The editor finds symbols only in the projects of open files, and only once its server has loaded them.
    await window.openFile('cart.test.js');
    await vi.waitFor(
      async () => {
        await chat.box.fill('');
        await chat.box.pressSequentially('@total');
        await option(/^total.*cart\.js:2/).click({ timeout: 3000 });
      },
      { timeout: 60_000 },
    );
    await window.openFile('broken.json');
    await window.page.locator('.squiggly-error').first().waitFor({ state: 'attached' });
    await chat.box.pressSequentially('@e');
    await option(/^README/).waitFor();
    expect(await option(/secret/).count()).toBe(0);
    await keyboard.press('Backspace');
    for (const word of ['readm', '@problems', '@changes']) {
      await keyboard.type(word);
      await keyboard.press('Enter');
      await chat.chips.getByText(word.replace('@', '')).waitFor();
    }
    await exchange(undefined, 'Seen.');
    for (const part of ['export function total', 'Reins demo', 'broken.json:1: error', '+Not yet committed.'])
      expect(lastMessage()).toContain(part);
    expect(model.sent()).not.toContain('hunter2');
  });

  test('@terminal attaches the last command, and a message that cannot go comes back', async () => {
    await chat.box.pressSequentially('@terminal');
    await option(/^terminal/).click();
    await keyboard.press('Enter');
    await window.chat.getByRole('alert').getByText('No terminal command').waitFor();
    expect(await chat.box.inputValue()).toBe('@terminal ');
    await window.command('Terminal: Create New Terminal');
    await window.page.locator('.terminal-command-decoration').first().waitFor();
    await keyboard.type('echo out-$((6*7))\n');
    await window.terminal.getByText('out-42').waitFor();
    await window.page.locator('.terminal-command-decoration.codicon-terminal-decoration-success').waitFor();
    await exchange(undefined, 'Read it.');
    expect(lastMessage()).toContain('out-42');
  });

  test('/ completes a command, and the up arrow brings it back', async () => {
    await chat.box.pressSequentially('/gre');
    await keyboard.press('Tab');
    await keyboard.type('Ada');
    await exchange(undefined, 'Hello, Ada.');
    expect(lastMessage()).toBe('Say hello to Ada');
    await keyboard.press('ArrowUp');
    expect(await chat.box.inputValue()).toBe('/greet Ada');
    await keyboard.press('ArrowDown');
    expect(await chat.box.inputValue()).toBe('');
  });

  test('an image is pasted, and Enter does not send while composing', async () => {
    const png = readFileSync('media/icon.png');
    await chat.box.fill('日本');
    await chat.box.evaluate(
      (box, bytes) => {
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File([new Uint8Array(bytes)], 'shot.png', { type: 'image/png' }));
        box.dispatchEvent(new KeyboardEvent('keydown', { key: 'Enter', isComposing: true }));
        box.dispatchEvent(new ClipboardEvent('paste', { clipboardData }));
      },
      [...png],
    );
    await chat.chips.getByText('shot.png').waitFor();
    expect(await chat.box.inputValue()).toBe('日本');
    await exchange(undefined, 'A bridle.');
    expect(lastRequest()).toContain(png.toString('base64'));
  });

  test('an image is dropped anywhere on the chat, and with Shift after crossing the editor', async () => {
    const browser = await window.page.context().newCDPSession(window.page);
    const data = { items: [], files: [resolve('media/icon.png')], dragOperationsMask: 1 };
    const [overChat, overEditor, shift] = [150, 800, 8];
    async function dragAlong(places: number[], modifiers: number): Promise<void> {
      const drag = (type: 'dragEnter' | 'dragOver' | 'drop', x = overChat) =>
        browser.send('Input.dispatchDragEvent', { type, x, y: 200, data, modifiers });
      await drag('dragEnter', places[0]);
      for (const x of places) await drag('dragOver', x);
      await drag('drop');
      await chat.button('Remove icon.png').click();
    }
    await dragAlong([overChat, overChat], 0);
    await dragAlong([overEditor, overChat, overChat], shift);
    expect(await chat.chips.getByText('icon.png').count()).toBe(0);
  });

  test('a message sent during a turn is edited in the queue and arrives at the next step', async () => {
    const searching = held(call('glob', { pattern: '*' }));
    model.script(searching.step, say('Both done.'));
    await chat.send('start');
    await chat.button('Stop').waitFor();
    await chat.send('also this');
    await chat.button('Edit queued message').click();
    await window.chat.getByRole('textbox', { name: 'Queued text' }).fill('rather that');
    await keyboard.press('Enter');
    await window.chat.getByRole('list', { name: 'Queued messages' }).getByTitle('rather that').waitFor();
    searching.release();
    await chat.answered('Both done.');
    expect(lastMessage()).toBe('rather that');
    expect(await chat.box.inputValue()).toBe('');
  });
});

describe('sessions', () => {
  async function inHistory(search: string, title: string, action: string): Promise<void> {
    await window.quickInput.getByPlaceholder('Search titles and messages').fill(search);
    await window.quickPickRow(title).hover();
    await window.quickPickRow(title).getByRole('button', { name: action }).click();
  }

  test("the command line's are found by their messages, renamed, forked, exported and deleted", async () => {
    model.script(say('A rare pangolin.'));
    const env = { HOME: window.home, PATH: process.env.PATH, REINS_MODELS_URL: 'off' };
    await execa(process.execPath, [join(dist, 'cli.js'), 'run', 'from the shell'], {
      cwd: window.root,
      env,
      extendEnv: false,
      stdin: 'ignore',
    });
    await window.command('Reins: Show History');
    await inHistory('pangolin', 'from the shell', 'Rename');
    await window.quickInput.getByText('The new title').waitFor();
    await window.enter('Wildlife');
    await inHistory('wild', 'Wildlife', 'Fork');
    await chat.answered('A rare pangolin.');
    await window.command('Reins: Export Session');
    await window.page.locator('.view-line', { hasText: 'A rare pangolin.' }).waitFor();

    await window.command('Reins: Show History');
    await inHistory('(fork)', 'Wildlife (fork)', 'Delete');
    await window.dialog.getByRole('button', { name: 'Delete' }).click();
    await window.quickPickRow('Wildlife').waitFor();
    expect(await window.quickInput.locator('.monaco-list-row', { hasText: 'Wildlife' }).count()).toBe(1);
    await window.pick('Wildlife');
    await chat.answered('A rare pangolin.');
  });

  test('a long one opens on its last page, and scrolling up loads more without losing the place', async () => {
    const log = openSessionStore(join(window.home, '.local/share/reins')).create(window.root);
    log.acquire();
    log.append({ type: 'title', id: 'title', time: 0, title: 'A long one' });
    for (let count = 1; count <= 5000; count++)
      log.append({ type: 'user', id: `m${count}`, time: 0, agent: 'code', text: `Number ${count}` });
    log.append({ type: 'turn-end', id: 'end', time: 0, turn: 'm1', outcome: 'done' });
    log.release();
    await chat.newSession();
    await chat.button(/^A long one/).click();
    await chat.log.getByText('Number 5000').waitFor();
    const rows = chat.log.getByRole('article');
    // The turn's end is a row too.
    expect(await rows.count()).toBe(PAGE_SIZE - 1);

    const row = chat.log.getByText(`Number ${5002 - PAGE_SIZE}`);
    const place = await row.evaluate((element) => {
      element.closest('[role="log"]')?.scrollTo({ top: 0 });
      return element.getBoundingClientRect().top;
    });
    await expect.poll(() => rows.count()).toBe(2 * PAGE_SIZE - 1);
    expect(await row.evaluate((element) => element.getBoundingClientRect().top)).toBeCloseTo(place, -1);
    await chat.newSession();
  });

  test('one runs in an editor tab beside another, each with its own agent, and the status bar follows the focus', async () => {
    model.script(stalls('Still going'), say('Meanwhile.'));
    await chat.button('Agent: code').click();
    await window.chat.getByRole('menuitemradio', { name: /^plan/ }).click();
    await chat.send('keep going');
    await chat.log.getByText('Still going').waitFor();
    await window.command('Reins: Open Session in Editor Tab');
    const tab = window.webview(1);
    await tab.getByText('Still going').waitFor();
    await chat.box.click();
    await window.statusItem('reins.agent').getByText('code').waitFor();
    await chat.send('and here');
    await chat.answered('Meanwhile.');
    await tab.getByRole('button', { name: 'Stop', exact: true }).click();
    await window.statusItem('reins.agent').getByText('plan').waitFor();

    await tab.getByRole('textbox', { name: 'Message' }).fill('half written');
    await window.command('View: Close Editor');
    await expect.poll(() => chat.box.inputValue()).toBe('half written');
    expect(model.faults).toEqual([]);
  });
});
