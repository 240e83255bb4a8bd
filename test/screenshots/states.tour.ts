import { afterAll, describe, expect, test } from 'vitest';
import { sampleProject } from '../../scripts/demo/sample';
import { chatOf } from '../support/chat';
import { openWindow } from '../support/editor/window';
import { writeTree } from '../support/scratch';
import { bash, call, httpError, say, startModel, together } from '../support/scripted-model';

const model = await startModel();
afterAll(model.close);
const window = await openWindow({ stock: true, files: sampleProject, settings: { 'reins.prompts': 'panel' } });
const chat = chatOf(window);
const configure = (config: unknown) => writeTree(window.home, { '.config/reins/reins.json': config });
const config = {
  ...model.config({ model: { limit: { context: 32_000, output: 4000 } } }),
  permission: { bash: { 'git push *': 'deny', 'sleep *': 'allow' } },
};

const ANSWER = `## What was wrong
\`total\` ignored the **quantity**; see \`cart.js:3\` and [the docs](https://example.com).

\`\`\`js
// Every piece counts.
export function total(items, discount = 0) {
  return items.reduce((sum, item) => sum + item.price * item.quantity, 0) ?? 'none';
}
\`\`\`

| Test | Result |
|---|--:|
| counts every piece | passes |

- [x] Fix the sum
- [ ] Round once

> A discount over 100 is still possible.`;

const TODOS = [
  { content: 'Find the failing test', status: 'completed' },
  { content: 'Fix the total', status: 'in_progress' },
  { content: 'Run the tests', status: 'pending' },
];

const QUESTIONS = [
  {
    header: 'Rounding',
    question: 'When should cents be rounded?',
    options: [
      { label: 'Once', description: 'On the total' },
      { label: 'Per item', description: 'As the till does' },
    ],
  },
  {
    header: 'Checks',
    question: 'What else should be checked?',
    multiple: true,
    options: [
      { label: 'Negative prices', description: '' },
      { label: 'Empty carts', description: '' },
    ],
  },
];

describe.each([
  ['dark', 400],
  ['light', 400],
  ['high-contrast', 280],
] as const)('%s', (theme, width) => {
  async function shoot(name: string): Promise<void> {
    expect.soft(await chat.accessFaults(), name).toEqual([]);
    await window.page.locator('.part.sidebar').screenshot({ path: `test-results/states/${theme}-${name}.png` });
  }

  test('before the first message', async () => {
    configure({});
    window.write(sampleProject);
    await window.setTheme(theme);
    await window.command('Reins: New Session');
    await chat.setWidth(width);
    await chat.button(/^Use an editor model/).waitFor();
    await shoot('no-model');
    configure('{ "permission": ');
    await window.command('Reins: New Session');
    await window.chat.getByRole('alert').waitFor();
    await shoot('broken-config');
    configure(config);
    await window.openFile('cart.js');
    await chat.newSession();
    // The last theme's "Accept edits" also holds for new sessions.
    await chat.button(/^Approvals/).click();
    await window.chat.getByRole('menuitemradio', { name: /^\W*Ask/ }).click();
    await shoot('welcome');
    await chat.box.pressSequentially('@');
    await window.chat.getByRole('option', { name: /README/ }).waitFor();
    await shoot('mentions');
    await chat.box.fill('/');
    await shoot('commands');
    await chat.button('Agent: code').click();
    await shoot('agents');
  });

  test('a turn', async () => {
    model.script(
      {
        ...together(
          call('todowrite', { todos: TODOS }),
          call('grep', { pattern: 'total' }),
          call('read', { filePath: 'cart.js' }),
        ),
        text: 'I will look at the test first.',
        reasoning: 'The sum may be wrong.',
      },
      bash('git push origin main'),
      bash('npm test && echo "done\u202e"'),
      call('edit', { filePath: 'cart.js', oldString: 'item.price;', newString: 'item.price * item.quantity;' }),
      say(ANSWER),
    );
    await chat.send('the tests fail, fix them');
    await chat.approval.waitFor();
    await shoot('approve-command');
    await chat.button(/^Rule/).click();
    await shoot('rule');
    await window.page.keyboard.press('Escape');
    await chat.button('Allow once').click();
    await chat.button('Open diff').waitFor();
    await shoot('approve-edit');
    await chat.button('Allow once').click();
    await chat.answered('still possible');
    await shoot('answer');
    await chat.button(/^Usage/).click();
    await shoot('usage');
    await window.page.keyboard.press('Escape');
    await chat.call('bash', 'failed').or(chat.call('bash', 'done')).getByRole('button').first().click();
    await chat.button('Edit and rerun').click();
    await shoot('edit-message');
  });

  test('questions, switches and subagents', async () => {
    await chat.newSession();
    model.script(
      call('question', { questions: QUESTIONS }),
      call('switch_agent', { agent: 'code', reason: 'The plan is agreed, and I can build it now.' }),
      call('task', { description: 'Check the callers', prompt: 'Find who calls total.', subagent_type: 'general' }),
      call('grep', { pattern: 'total' }),
      together(bash('node cart.js')),
      say('Only the test calls it.'),
      bash('sleep 600', { background: true }),
      bash('ls; sleep 600'),
    );
    await chat.button('Agent: code').click();
    await window.chat.getByRole('menuitemradio', { name: /^plan/ }).click();
    await chat.send('plan the rounding');
    await chat.question.getByRole('radio').first().check();
    await chat.question.getByRole('checkbox').last().check();
    await shoot('question');
    await chat.button('Submit').click();
    await chat.approval.waitFor();
    await shoot('switch');
    await chat.button('Allow once').click();
    await chat.approval.getByText('From the subagent').waitFor();
    await chat.call('task', 'running').getByRole('button').first().click();
    await shoot('subagent');
    await chat.button('Allow once').click();
    await chat.log.getByText('package.json').waitFor();
    await chat.send('and mention it in the README');
    await chat.button('Edit queued message').waitFor();
    await shoot('running');
    await chat.button('Withdraw queued message').click();
    await chat.button('Stop job-1').click();
    await chat.button('Stop').click();
    await chat.answered('Stopped');
    await shoot('stopped');
  });

  test('trouble', async () => {
    await chat.newSession();
    model.script(
      say(`${'A long greeting. '.repeat(2000)}Hello.`),
      httpError(429, { message: 'Too many requests' }, { 'retry-after': '8' }),
      httpError(401, { message: 'Incorrect API key' }),
    );
    await chat.send('hello');
    await chat.answered('Hello.');
    await chat.send('/compact');
    await chat.answered('Compacted the conversation');
    await chat.button('Compacted the conversation').click();
    await chat.send('go on');
    await window.chat.getByRole('timer').waitFor();
    await shoot('retrying');
    await chat.button('Retry').waitFor();
    await chat.button(/^Approvals/).click();
    await window.chat.getByRole('menuitemradio', { name: /^Accept edits/ }).click();
    await chat.send('/compact now');
    await chat.button('Close notice').waitFor();
    await shoot('failure');
    await chat.button('Close notice').click();
    await chat.box.fill('');
  });

  test('the sandbox, MCP servers, an unknown price and what undo cannot cover', async () => {
    const unpriced = model.config({ model: { cost: undefined, limit: undefined } });
    const mcp = { absent: { type: 'local', command: ['./no-such-server'] } };
    configure({ ...unpriced, mcp, sandbox: { enabled: true }, permission: { bash: 'allow' } });
    window.write({ 'large.bin': 'x'.repeat(30_000_000) });
    await chat.newSession();
    await shoot('recent');
    model.script(
      call('todowrite', { todos: TODOS }),
      bash('rm large.bin README.md; touch notes.txt'),
      say('Cleaned up.'),
    );
    await chat.send('clean up');
    await chat.answered('Cleaned up.');
    await chat.button(/not covered by undo/).click();
    await chat.button(/^Todos/).click();
    await shoot('uncovered');
    await chat.button(/^Shell/).click();
    await window.chat.getByRole('menuitemradio', { name: /^Terminal/ }).click();
    await chat.button('No sandbox').click();
    await shoot('no-sandbox');
    await window.command('Reins: Open Session in Editor Tab');
    await window.webview(1).getByText('Cleaned up.').waitFor();
    await window.command('Reins: Show History');
    await window.quickPickRow('clean up').waitFor();
    await window.page.screenshot({ path: `test-results/states/${theme}-tab-and-history.png` });
    await window.command('View: Close All Editors');
  });
});
