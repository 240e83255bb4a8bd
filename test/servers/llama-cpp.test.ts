import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { commandLine } from '../support/cli';
import type { Setting } from '../support/scenario';
import { mcpServerWith } from '../support/servers/mcp';
import { prose, startLlamaCpp } from '../support/servers/models';
import { ANSWER, PIXEL } from '../support/servers/tiny-model';

const WINDOW = 4096;

describe('reins run on llama.cpp', { tags: ['llama-cpp'] }, () => {
  let server: Awaited<ReturnType<typeof startLlamaCpp>>;
  beforeAll(async () => {
    server = await startLlamaCpp(WINDOW);
  });
  afterAll(() => server?.close());

  async function onLlamaCpp(setting: Setting = {}, tiny = {}) {
    const provider = { local: { options: { baseURL: `${server.url}/v1` }, models: { tiny } } };
    const c = await commandLine({ ...setting, userConfig: { model: 'local/tiny', provider } });
    return { ...c, ask: (...args: string[]) => c.reins(['run', '--max-steps', '6', ...args]) };
  }

  /** The tokens that a request with this task leaves of the window. */
  async function roomBeside(task: string, { ask }: Awaited<ReturnType<typeof onLlamaCpp>>) {
    const { events } = await ask('--format', 'json', task);
    const { input, cache } = events().find(({ type }) => type === 'step_finish').part.tokens;
    return WINDOW - input - cache.read;
  }
  const DONE = { exit: 0, stdout: `${ANSWER}\n` };

  test('does a task from prompt to answer, and knows the window beforehand', async () => {
    const { ask, text } = await onLlamaCpp();
    const run = await ask('Do the task.');
    expect(run).toMatchObject({ ...DONE, stderr: expect.stringMatching(/^reins: .*only 4096 tokens.*--ctx-size/) });
    expect(text('pong.txt')).toBe('PONG\n');
  });

  test('answers under any name, as llama.cpp has only the one model', async () => {
    const run = await (await onLlamaCpp()).ask('-m', 'local/absent', 'Do the task.');
    expect(run).toMatchObject({ ...DONE, stderr: expect.stringContaining('only 4096 tokens') });
  });

  test('compacts after an overflow where config claims a larger window', async () => {
    // A little over half of the room: two copies overflow, and one fits beside a summary.
    const files = { 'a.txt': prose((await roomBeside('Hi', await onLlamaCpp())) * 1.55) };
    const { ask } = await onLlamaCpp({ files }, { limit: { context: 32_768 } });
    expect(await ask('-f', 'a.txt', 'Do the task.')).toMatchObject(DONE);
    expect(await ask('--continue', '-f', 'a.txt', 'Go on.')).toMatchObject({
      ...DONE,
      stderr: expect.stringContaining('Summarising'),
    });
  });

  test('blames the window where it fills during the reply, and runs nothing', async () => {
    // The model takes a token for each of these bytes, so the prompt can be sized to leave room for three more.
    const task = (bytes: number) => `Do ${'zq'.repeat(WINDOW).slice(0, bytes)}`;
    const c = await onLlamaCpp();
    const run = await c.ask(task(10 + (await roomBeside(task(10), c)) - 3));
    expect(run).toMatchObject({ exit: 1, stderr: expect.stringMatching(/filled up during the reply.*--ctx-size/) });
    expect(c.text('pong.txt'), 'from the run that measured the prompt').toBe('PONG\n');
  });

  test.each([
    ['`true` for a schema', { a: true, b: { type: 'array', items: true } }, /^(?!.*refused)/s],
    ['a pattern that is not anchored', { a: { type: 'string', pattern: '^https://' } }, /"desk" are sent with simpler/],
    ['a reference that leads nowhere', { a: { $ref: '#/$defs/none' } }, /"desk" are sent with simpler/],
  ])('goes on with an MCP tool that has %s', async (_, properties, said) => {
    const { ask } = await onLlamaCpp(mcpServerWith({ tools: [{ name: 'find', inputSchema: { properties } }] }));
    expect(await ask('Do the task.')).toMatchObject({ ...DONE, stderr: expect.stringMatching(said) });
  });

  test('goes on without an image that it refuses', async () => {
    const run = await (await onLlamaCpp({ files: { 'a.png': PIXEL } })).ask('-f', 'a.png', 'Do the task.');
    expect(run).toMatchObject({ ...DONE, stderr: expect.stringContaining('refused an image') });
  });

  test('names the package to use where OPENAI_BASE_URL leads to it', async () => {
    const { ask } = await onLlamaCpp({ env: { OPENAI_BASE_URL: `${server.url}/v1`, OPENAI_API_KEY: 'none' } });
    const run = await ask('-m', 'openai/tiny', 'Do the task.');
    expect(run).toMatchObject({ exit: 1, stderr: expect.stringContaining('"@ai-sdk/openai-compatible"') });
    expect(run.stderr.length).toBeLessThan(600);
  });

  test("works through Anthropic's API", async () => {
    const { ask } = await onLlamaCpp({ env: { ANTHROPIC_BASE_URL: server.url, ANTHROPIC_API_KEY: 'none' } });
    expect(await ask('-m', 'anthropic/tiny', 'Do the task.')).toMatchObject(DONE);
  });
});
