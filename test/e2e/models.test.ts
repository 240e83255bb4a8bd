import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { openWindow } from '../support/editor/window';
import { NO_CLOUD_METADATA } from '../support/scratch';
import { httpError, say, startModel } from '../support/scripted-model';
import { AWS_SECRETS, startBedrock } from '../support/servers/clouds';
import { HOST, startProxy, startTls } from '../support/servers/network';

const KEY = 'pasted-key-0123456789';

/** Reads a file, then repeats what the result held. Like Copilot, it refuses a prompt that ends on a result. */
const EDITOR_MODEL = `
const vscode = require('vscode');
const isResult = (part) => part instanceof vscode.LanguageModelToolResultPart;
let refusals = 0;
exports.activate = () => vscode.lm.registerLanguageModelChatProvider('acme', {
  provideLanguageModelChatInformation: () => [
    { id: 'one', name: 'Acme One', family: 'one', version: '1', maxInputTokens: 64000, maxOutputTokens: 4000, capabilities: { toolCalling: true } },
  ],
  async provideLanguageModelChatResponse(_, messages, { tools = [] }, progress) {
    if (messages.at(-1).content.some(isResult)) throw new Error('The prompt ends on a tool result.');
    const last = messages.at(-1).content.map(({ value }) => value).join('');
    if (last.includes('Spend it')) throw Object.assign(new Error('No requests are left (' + ++refusals + ').'), { name: 'ChatQuotaExceeded' });
    const result = messages.flatMap(({ content }) => content).find(isResult);
    if (result) progress.report(new vscode.LanguageModelTextPart('It says ' + /[A-Z]{6}/.exec(result.content[0].value)));
    else if (tools.some(({ name }) => name === 'read')) progress.report(new vscode.LanguageModelToolCallPart('c1', 'read', { filePath: 'a.txt' }));
    else progress.report(new vscode.LanguageModelTextPart('OK'));
  },
  provideTokenCount: async () => 1,
});`;

const [local, company] = [await startModel(), await startModel()];
const tls = await startTls(Number(new URL(company.baseURL).port));
const proxy = await startProxy(tls.port);
afterAll(() => {
  for (const server of [local, company, tls, proxy]) server.close();
});

const bedrock = await startBedrock(afterAll);

const window = await openWindow({
  files: { 'a.txt': 'WALRUS' },
  homeFiles: {
    '.config/reins/reins.json': '{\n  // my own comment\n}\n',
    '.aws/credentials': `[work]\naws_access_key_id = AKIAFROMPROFILE\naws_secret_access_key = ${AWS_SECRETS.AKIAFROMPROFILE}\n`,
  },
  settings: { 'http.proxy': proxy.url, 'http.systemCertificatesNode': true },
  env: {
    OLLAMA_BASE_URL: local.baseURL,
    LMSTUDIO_BASE_URL: `http://127.0.0.1:${proxy.port}/v1`,
    REINS_MODELS_URL: 'off',
    ...NO_CLOUD_METADATA,
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: bedrock.url,
    SSL_CERT_FILE: tls.caFile,
  },
  extensions: [
    {
      manifest: {
        name: 'acme',
        contributes: { languageModelChatProviders: [{ vendor: 'acme', displayName: 'Acme' }] },
      },
      code: EDITOR_MODEL,
    },
  ],
});
const userConfig = () => readFileSync(join(window.home, '.config/reins/reins.json'), 'utf8');

async function answer(prompt: string, text: string): Promise<void> {
  await window.quickInput.getByText(prompt).waitFor();
  await window.enter(text);
}

async function pasteKeyForCompany(): Promise<void> {
  await window.pick('Another server');
  await answer('base URL', `https://${HOST}:${tls.port}`);
  await answer('The API key', KEY);
  await window.pick(/^main/);
}

test("with no model, the card speaks of the editor's way to one", async () => {
  await window.command('Reins: Open Chat');
  await window.ask('Anyone there?');
  const card = window.chat.getByText('No model is set').first();
  expect(await card.innerText()).toBe('No model is set. Run "Reins: Set Up Model".');
  await window.command('Reins: New Session');
});

test("one of the editor's models is set up from the chat, and calls tools", async () => {
  await window.command('Reins: Open Chat');
  await window.chat
    .getByRole('button', { name: /^Use an editor model/ })
    .first()
    .click();
  await window.pick('acme/one');
  await window.notification(/vscode\/acme\/one is ready.*one request/).waitFor();
  await window.ask('What is in a.txt?');
  await window.chat.getByText('It says WALRUS').waitFor();
  await window.screenshot('models-editor');
});

test("an editor model's spent quota is named as that, after one request", async () => {
  await window.ask('Spend it');
  await window.chat
    .getByText(/quota or credit is spent.*No requests are left \(1\).*Reins: Select Model/)
    .first()
    .waitFor();
  await window.screenshot('models-editor-quota');
});

test('a wrong key is named as the cause, and nothing is saved', async () => {
  company.script(httpError(401, { message: `Incorrect API key: ${KEY}` }));
  await window.command('Reins: Set Up Model');
  await window.pick('Paste an API key');
  await pasteKeyForCompany();
  await window.notification('refused the API key').waitFor();
  await window.screenshot('models-wrong-key');
  expect(await window.notification('refused the API key').innerText()).not.toContain(KEY);
  expect(userConfig()).not.toContain('provider');
});

test("a pasted key works through VS Code's proxy and certificates, and reaches no file of Reins", async () => {
  company.script(say('OK'), say('From the company.'));
  await window.notification('refused the API key').getByRole('button', { name: 'Try Again' }).click();
  await pasteKeyForCompany();
  await window.notification(`model-localhost-${tls.port}/main is ready`).waitFor();
  await window.ask('And now?');
  await window.chat.getByText('From the company.').waitFor();
  expect(company.requests.at(-1)?.headers.authorization).toBe(`Bearer ${KEY}`);
  expect(proxy.seen).toContainEqual({ target: `${HOST}:${tls.port}` });
  expect(userConfig()).toContain(`"baseURL": "https://${HOST}:${tls.port}/v1"`);
  expect(userConfig()).toContain('// my own comment');
  expect(execFileSync('find', [window.home, '-type', 'f', '-exec', 'cat', '{}', '+']).includes(KEY)).toBe(false);
});

test('a local server is found, and its model and the effort are picked for the session', async () => {
  await window.command('Reins: Set Up Model');
  await window.pick('Use a local server');
  await window.pick(/^main/);
  await window.notification('ollama/main is ready').waitFor();

  await window.command('Reins: Select Model');
  await window.quickPickRow('vscode/acme/one').waitFor();
  await window.quickPickRow('ollama/other').waitFor();
  await window.screenshot('models-select');
  await window.pick('ollama/other');
  await window.chat.getByRole('button', { name: /^Model: .*other/ }).click();
  await window.pick('Reasoning effort');
  await window.pick(/^high/);
  local.script(say('From this machine.'));
  await window.ask('And here?');
  await window.chat.getByText('From this machine.').waitFor();
  expect(local.requests.at(-1)?.body).toMatchObject({ model: 'other', reasoning_effort: 'high' });
  expect([...local.faults, ...company.faults]).toEqual([]);
});

test('a stored key can be forgotten', async () => {
  await window.command('Reins: Set Up Model');
  await window.pick('Paste an API key');
  await window.pick('Forget a stored key');
  await window.quickInput.getByPlaceholder(/should be removed/).waitFor();
  await window.pick('model-localhost');
  await window.command('Reins: Select Model');
  await window.pick(`model-localhost-${tls.port}/main`);
  company.script(say('Without a key.'));
  await window.ask('Once more?');
  await window.chat.getByText('Without a key.').waitFor();
  expect(company.requests.at(-1)?.headers.authorization).toBeUndefined();
});

test('a cloud is set up with its login, and what it lacks is named', async () => {
  await window.command('Reins: Set Up Model');
  await window.pick('Use a cloud account');
  await window.quickPickRow('Azure OpenAI').waitFor();
  await window.screenshot('models-clouds');
  await window.pick('Vertex AI');
  await answer('The id of the project', '');
  await answer('The location', '');
  await window.notification('Vertex AI needs a project').getByRole('button', { name: 'Try Again' }).click();
  await window.pick('Amazon Bedrock');
  await answer('The AWS profile', 'work');
  await answer('The region', 'eu-west-1');
  await answer("The model's name", 'acme.one');
  await window.notification('amazon-bedrock/acme.one is ready').waitFor();
  await window.ask('What is in a.txt?');
  await window.chat.getByText('I have read it.').waitFor();
  expect(new Set(bedrock.seen.map(({ signer }) => signer))).toEqual(new Set(['AKIAFROMPROFILE in eu-west-1']));
  expect(userConfig()).toMatch(/"profile": "work",\s+"region": "eu-west-1"/);
});
