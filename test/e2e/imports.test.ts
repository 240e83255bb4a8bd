import { afterAll, expect, test } from 'vitest';
import { openWindow } from '../support/editor/window';
import { bash, call, say, startModel } from '../support/scripted-model';

const model = await startModel();
afterAll(() => model.close());

const guard = { type: 'command', command: 'if grep -q forbidden; then echo "Use the script." >&2; exit 2; fi' };
const window = await openWindow({
  builtIns: ['json-language-features'],
  config: { ...model.config(), permission: { edit: 'allow' } },
  settings: { '[json]': { 'editor.formatOnSave': true } },
  files: {
    '.claude/settings.json': {
      permissions: { deny: ['Bash(git push:*)'], allow: ['Bash(touch:*)'] },
      hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [guard] }] },
      model: 'opus',
    },
    '.cursor/rules/style.mdc': '---\nalwaysApply: true\n---\nWrite short functions.',
    'CLAUDE.md': 'Run the tests before you answer.',
    'data.json': '{\n  "untidy":[1,2],\n  "kept": 0,\n  "b": 1\n}\n',
  },
});

const said = (text: string) => window.chat.getByRole('log').getByText(text).first().waitFor();

test('the first chat says what was found, and the meter what each file costs', async () => {
  model.script(bash('git push'), say('The push is denied.'));
  await window.ask('Push.');
  await said('The push is denied.');
  await said('1 deny rule in force; 1 allow rule, 1 hook waiting for you');
  await window.screenshot('imports-first-chat');
  await window.command('Notifications: Clear All Notifications');
  await window.chat.getByRole('button', { name: /Usage of context/ }).click();
  await window.chat.getByText('rules/style.mdc').waitFor();
  await window.screenshot('imports-meter');
  await window.chat.getByRole('button', { name: /Usage of context/ }).click();
});

test('once confirmed, the allow counts and the hook blocks', async () => {
  await window.command('Reins: Review Project Config');
  await window.quickPickRow('PreToolUse hook on Bash').waitFor();
  await window.screenshot('imports-review');
  await window.quickInput.getByRole('button', { name: 'OK' }).click();
  const [blocked, allowed] = [bash('touch forbidden'), bash('touch fine')];
  model.script(blocked, allowed, say('One file is made.'));
  await window.ask('Make both.');
  await said('One file is made.');
  await window.screenshot('imports-hook');
  expect([model.resultOf(blocked), window.read('fine')]).toEqual([expect.stringContaining('Use the script.'), '']);
});

test('format-on-save tidies the changed line alone', async () => {
  // The JSON server starts with the first JSON file, and offers its formatter a moment later.
  for (let round = 1; round < 10 && !window.read('data.json').includes('"c": '); round++) {
    window.write({ 'data.json': '{\n  "untidy":[1,2],\n  "kept": 0,\n  "b": 1\n}\n' });
    const edit = call('edit', { filePath: 'data.json', oldString: '"b": 1', newString: '"c":2' });
    model.script(call('read', { filePath: 'data.json' }), edit, say(`Edited ${round}.`));
    await window.ask('Edit.');
    await said(`Edited ${round}.`);
  }
  await window.screenshot('imports-format');
  expect(window.read('data.json')).toBe('{\n  "untidy":[1,2],\n  "kept": 0,\n  "c": 2\n}\n');
});
