import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { commandLine } from '../support/cli';
import type { Setting } from '../support/scenario';
import { mcpServerWith } from '../support/servers/mcp';
import { prose, startOllama } from '../support/servers/models';
import { ANSWER, PIXEL } from '../support/servers/tiny-model';

describe('reins run on Ollama', { tags: ['ollama'] }, () => {
  let ollama: Awaited<ReturnType<typeof startOllama>>;
  beforeAll(async () => {
    ollama = await startOllama();
  });
  afterAll(() => ollama?.close());

  async function onOllama(setting: Setting = {}) {
    const env = { OLLAMA_BASE_URL: ollama.url, ...setting.env };
    const c = await commandLine({ ...setting, env, userConfig: { model: 'ollama/tiny', ...setting.userConfig } });
    return { ...c, ask: (...args: string[]) => c.reins(['run', '--max-steps', '6', ...args]) };
  }

  /** The tokens that Reins's own prompt and tools leave of the default window. */
  async function room() {
    const { events } = await (await onOllama()).ask('--format', 'json', 'Hi');
    return 4096 - events().find(({ type }) => type === 'step_finish').part.tokens.input;
  }
  const DONE = { exit: 0, stdout: `${ANSWER}\n` };

  test('does a task from prompt to answer, and warns once of the default window', async () => {
    const { ask, text } = await onOllama();
    const run = await ask('Do the task.');
    expect(run).toMatchObject(DONE);
    expect(text('pong.txt')).toBe('PONG\n');
    expect(run.stderr.match(/only 4096 tokens.*OLLAMA_CONTEXT_LENGTH/g)).toHaveLength(1);
  });

  test('says nothing of a window that is large enough', async () => {
    const run = await (await onOllama()).ask('-m', 'ollama/roomy', 'Do the task.');
    expect(run).toMatchObject({ ...DONE, stderr: expect.not.stringContaining('window') });
  });

  test('names the setting that helps where the instructions fill the window, with the model not yet loaded', async () => {
    await ollama.unload();
    const { ask, exists } = await onOllama({ files: { 'AGENTS.md': prose(12_000) } });
    const run = await ask('Do the task.');
    expect(run).toMatchObject({ exit: 1, stderr: expect.stringMatching(/leaves no room.*OLLAMA_CONTEXT_LENGTH/) });
    expect(run.stderr).not.toContain('limit.context');
    expect(exists('pong.txt')).toBe(false);
  });

  test('keeps the task in the prompt of a continued session, although config claims a larger window', async () => {
    const provider = { ollama: { models: { tiny: { limit: { context: 32_768 } } } } };
    const { ask } = await onOllama({ files: { 'a.txt': prose((await room()) * 2) }, userConfig: { provider } });
    const first = await ask('-f', 'a.txt', 'Remember WALRUS.');
    expect(first).toMatchObject({
      ...DONE,
      stderr: expect.stringContaining('4096 tokens on its server, not the 32768'),
    });
    expect(await ask('--continue', '-f', 'a.txt', 'Go on.')).toMatchObject(DONE);
    expect(await ollama.lastPrompt()).toContain('Remember WALRUS.');
  });

  // The model takes a token for each of these bytes, so the prompt fits by Reins's estimate and not by Ollama's count.
  const dense = (bytes: number) => 'zq'.repeat(bytes / 2);

  test('runs no call from a prompt whose only message was cut', async () => {
    const { ask, exists } = await onOllama({ files: { 'a.txt': `${dense(1500)}\n`.repeat(3) } });
    const run = await ask('-f', 'a.txt', 'Do the task.');
    expect(run).toMatchObject({ exit: 1, stderr: expect.stringMatching(/cut the prompt.*OLLAMA_CONTEXT_LENGTH/) });
    expect(exists('pong.txt')).toBe(false);
  });

  test('notices that whole messages were dropped, and asks again with the task', async () => {
    const left = 4096 + (await room());
    const { ask } = await onOllama({ userConfig: { model: 'ollama/medium' } });
    const first = await ask(`Remember WALRUS.\n${prose(left * 1.7)}`);
    expect(first).toMatchObject({ ...DONE, stderr: expect.not.stringContaining('Summarising') });
    const run = await ask('--continue', `Go on. ${dense(left * 0.6)}`);
    expect(run).toMatchObject({ ...DONE, stderr: expect.stringContaining('cut the prompt') });
    expect(await ollama.lastPrompt()).toContain('Remember WALRUS.');
  });

  describe.each(['anthropic', 'openai'])('through the API of %s', (provider) => {
    const through = (model: string, files = {}) =>
      onOllama({
        files,
        userConfig: { model: `${provider}/${model}` },
        env: {
          ANTHROPIC_BASE_URL: ollama.url,
          ANTHROPIC_API_KEY: 'x',
          OPENAI_BASE_URL: `${ollama.url}/v1`,
          OPENAI_API_KEY: 'x',
        },
      });

    test('runs no call from a prompt that was cut', async () => {
      const { ask, exists } = await through('tiny', { 'a.txt': `${dense(1500)}\n`.repeat(3) });
      const run = await ask('-f', 'a.txt', 'Do the task.');
      expect(run).toMatchObject({ exit: 1, stderr: expect.stringMatching(/cut the prompt.*OLLAMA_CONTEXT_LENGTH/) });
      expect(exists('pong.txt')).toBe(false);
    });

    test('notices that whole messages were dropped', async () => {
      const left = 4096 + (await room());
      const { ask } = await through('medium');
      expect(await ask(`Remember WALRUS.\n${prose(left * 1.7)}`)).toMatchObject(DONE);
      const run = await ask('--continue', `Go on. ${dense(left * 0.6)}`);
      expect(run).toMatchObject({ ...DONE, stderr: expect.stringContaining('cut the prompt') });
    });
  });

  test.each([{}, { limit: { context: 32_768 } }])('is recognised under another name, with %j', async (tiny) => {
    const provider = { mine: { options: { baseURL: `${ollama.url}/v1` }, models: { tiny } } };
    const run = await (await onOllama({ userConfig: { provider } })).ask('-m', 'mine/tiny', 'Do the task.');
    expect(run).toMatchObject({ ...DONE, stderr: expect.stringContaining('OLLAMA_CONTEXT_LENGTH') });
  });

  test('says how to get an unknown model', async () => {
    const run = await (await onOllama()).ask('-m', 'ollama/absent', 'Do the task.');
    expect(run).toMatchObject({ exit: 1, stderr: expect.stringMatching(/did not find absent.*ollama pull absent/) });
  });

  test('says that a model without vision gets no image', async () => {
    const run = await (await onOllama({ files: { 'a.png': PIXEL } })).ask('-f', 'a.png', 'Do the task.');
    expect(run).toMatchObject({ ...DONE, stderr: expect.stringContaining('takes no images') });
  });

  test('gets its own thinking back', async () => {
    expect(await (await onOllama()).ask('-m', 'ollama/thinker', 'Do the task.')).toMatchObject(DONE);
    expect(await ollama.lastPrompt()).toContain('<think>My plan.</think>');
  });

  test('takes an MCP tool with `true` for a schema', async () => {
    const { ask } = await onOllama(
      mcpServerWith({ tools: [{ name: 'find', inputSchema: { properties: { a: true } } }] }),
    );
    expect(await ask('Do the task.')).toMatchObject({ ...DONE, stderr: expect.not.stringContaining('refused') });
    expect(await ollama.lastPrompt()).toContain('desk_find');
  });

  test("works through Anthropic's API, with the variables as Ollama's docs give them", async () => {
    const { ask } = await onOllama({ env: { ANTHROPIC_BASE_URL: ollama.url, ANTHROPIC_AUTH_TOKEN: 'ollama' } });
    expect(await ask('-m', 'anthropic/roomy', 'Do the task.')).toMatchObject(DONE);
  });

  test("works through OpenAI's Responses API", async () => {
    const { ask } = await onOllama({ env: { OPENAI_BASE_URL: `${ollama.url}/v1`, OPENAI_API_KEY: 'ollama' } });
    expect(await ask('-m', 'openai/roomy', 'Do the task.')).toMatchObject(DONE);
  });
});
