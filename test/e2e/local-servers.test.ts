import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { programTags } from '../../scripts/lib/test-programs.mjs';
import { openWindow } from '../support/editor/window';
import { freePort } from '../support/servers/loopback';
import { startLlamaCpp, startOllama } from '../support/servers/models';
import { ANSWER } from '../support/servers/tiny-model';

const hasOllama = !programTags().find(({ name }) => name === 'ollama')?.skip;
const [ollamaPort, deadPort] = [await freePort(), await freePort()];
// No config. The variables only keep the search away from any server of the developer's own.
const env = { OLLAMA_BASE_URL: `http://127.0.0.1:${ollamaPort}`, LMSTUDIO_BASE_URL: `http://127.0.0.1:${deadPort}` };
const window = hasOllama ? await openWindow({ files: { 'README.md': '# A project\n' }, env }) : (undefined as never);

async function doTask(expected: string): Promise<void> {
  await window.ask('Do the task.');
  await window.chat.getByRole('button', { name: /^Allow once/ }).click();
  await window.chat.getByText(ANSWER).waitFor();
  expect(window.read('pong.txt')).toBe(expected);
}

describe('with no config', { tags: ['ollama'] }, () => {
  test('the welcome view finds Ollama and its models, and a task is done on one', async () => {
    onTestFinished((await startOllama(ollamaPort)).close);
    await window.command('Reins: Open Chat');
    await window.chat.getByRole('button', { name: /local server/i }).click();
    await window.quickPickRow('roomy:latest').waitFor();
    await window.screenshot('ollama-models');
    await window.pick('tiny:latest');
    await window.notification(/only 4096 tokens.*OLLAMA_CONTEXT_LENGTH/).waitFor();
    await doTask('PONG\n');
    await window.screenshot('ollama-task');
  });

  test('a dead URL is asked for again as typed, and then leads to llama.cpp', { tags: ['llama-cpp'] }, async () => {
    const server = await startLlamaCpp(32_768);
    onTestFinished(server.close);
    await window.command('Reins: New Session');
    await window.command('Reins: Set Up Model');
    await window.pick('Use a local server');
    await window.pick('Another server');
    await window.quickInput.getByText('base URL').waitFor();
    await window.enter(`http://127.0.0.1:${deadPort}`);
    await window.quickInput.getByText('cannot be reached').waitFor();
    await window.screenshot('set-up-dead-url');
    expect(await window.quickInput.locator('.quick-input-box input').inputValue()).toBe(`http://127.0.0.1:${deadPort}`);

    await window.enter(server.url);
    await window.quickInput.getByText('The API key').waitFor();
    await window.enter('');
    await window.pick(/^tiny/);
    await window.notification('/tiny is ready.').waitFor();
    await doTask('PONG\nPONG\n');
    await window.screenshot('llama-cpp-task');
    expect(readFileSync(join(window.home, '.config/reins/reins.json'), 'utf8')).not.toContain('limit');
  });
});
