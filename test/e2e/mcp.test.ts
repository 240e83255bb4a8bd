import { resolve } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { chatOf } from '../support/chat';
import { openWindow } from '../support/editor/window';
import { NO_CLOUD_METADATA } from '../support/scratch';
import { call, say, startModel } from '../support/scripted-model';
import { AWS_SECRETS, startBedrock, startVertex } from '../support/servers/clouds';

const EVERYTHING = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
const [model, bedrock, vertex] = await Promise.all([startModel(), startBedrock(afterAll), startVertex(afterAll)]);
afterAll(model.close);

const { provider, ...rest } = model.config();
const login = { type: 'external_account_authorized_user', client_id: 'a', client_secret: 'b', refresh_token: 'fresh' };
const window = await openWindow({
  files: { 'a.txt': 'the words in the file' },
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
    permission: { 'ref_*': 'allow' },
  },
});
const { box, question, answered, send, newSession, button } = chatOf(window);
const option = (name: RegExp) => window.chat.getByRole('option', { name });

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
