import { resolve } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { chatOf } from '../support/chat';
import { openWindow } from '../support/editor/window';
import { NO_CLOUD_METADATA } from '../support/scratch';
import { bash, call, say, startModel } from '../support/scripted-model';
import { AWS_SECRETS, startBedrock, startVertex } from '../support/servers/clouds';

const EVERYTHING = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
const [model, bedrock, vertex] = await Promise.all([startModel(), startBedrock(afterAll), startVertex(afterAll)]);
afterAll(model.close);

const { provider, ...rest } = model.config();
const login = { type: 'external_account_authorized_user', client_id: 'a', client_secret: 'b', refresh_token: 'fresh' };
const guard = { type: 'command', command: 'if grep -q forbidden; then echo "Use the script." >&2; exit 2; fi' };
const window = await openWindow({
  builtIns: ['json-language-features'],
  settings: { '[json]': { 'editor.formatOnSave': true } },
  files: {
    'a.txt': 'the words in the file',
    '.claude/settings.json': {
      permissions: { deny: ['Bash(git push:*)'], allow: ['Bash(touch:*)'] },
      hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [guard] }] },
      model: 'opus',
    },
    '.cursor/rules/style.mdc': '---\nalwaysApply: true\n---\nWrite short functions.',
    'CLAUDE.md': 'Run the tests before you answer.',
    'data.json': '{\n  "untidy":[1,2],\n  "kept": 0,\n  "b": 1\n}\n',
  },
  env: { ...NO_CLOUD_METADATA, GCE_METADATA_HOST: vertex.url, AWS_ENDPOINT_URL: bedrock.url },
  homeFiles: {
    '.aws/credentials': `[work]\naws_access_key_id = AKIAFROMPROFILE\naws_secret_access_key = ${AWS_SECRETS.AKIAFROMPROFILE}\n`,
    '.config/gcloud/application_default_credentials.json': { ...login, token_url: `${vertex.url}/token` },
  },
  config: {
    ...rest,
    provider: {
      ...provider,
      'amazon-bedrock': {
        options: { baseURL: bedrock.url, profile: 'work' },
        models: { 'anthropic.claude-opus-4-5': {} },
      },
      'google-vertex': { options: { baseURL: vertex.url, project: 'acme' }, models: { 'gemini-2.5-pro': {} } },
    },
    mcp: { ref: { command: [process.execPath, EVERYTHING, 'stdio'], timeout: 60_000 } },
    permission: { 'ref_*': 'allow', edit: 'allow' },
  },
});
const { box, question, answered, send, newSession, button } = chatOf(window);
const option = (name: RegExp) => window.chat.getByRole('option', { name });

describe('MCP', () => {
  test("a server's prompts and resources are completed before the first message", async () => {
    await window.command('Reins: Open Chat');
    await box.pressSequentially('/ref');
    await option(/ref:args-prompt/).waitFor();
    await window.screenshot('mcp-prompts');
    await option(/ref:args-prompt/).click();
    model.script(say('Sunny.'), say('It has many.'));
    await box.pressSequentially('Oslo');
    await box.press('Enter');
    await answered('Sunny.');
    expect(model.requests[0]?.raw).toContain("What's weather in Oslo?");

    await box.pressSequentially('Sum up @feat');
    await option(/features\.md/).waitFor();
    await window.screenshot('mcp-resources');
    await option(/features\.md/).click();
    await box.press('Enter');
    await answered('It has many.');
    expect(model.requests[1]?.raw).toContain('# Everything Server');
  });

  test("a server's form is a question that names the server, and needs only its required fields", async () => {
    const step = call('ref_trigger-elicitation-request', {});
    model.script(step, say('As you wish.'));
    await send('Ask me.');
    await question.getByText('The MCP server "ref" asks').waitFor();
    await window.screenshot('mcp-question');
    await question.getByRole('textbox').first().fill('Ada');
    await button('Submit').click();
    await answered('As you wish.');
    expect(model.resultOf(step)).toContain('Name: Ada');
  });
});

describe("other agents' config", () => {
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
});

test.each([
  ['amazon-bedrock/anthropic.claude-opus-4-5', bedrock],
  ['google-vertex/gemini-2.5-pro', vertex],
])('%s is picked, and does a task with the login in the home folder', async (name, { seen }) => {
  await newSession();
  await window.command('Reins: Select Model');
  await window.pick(name);
  await send('Read a.txt.');
  await answered('I have read it.');
  expect(seen).toHaveLength(2);
});
