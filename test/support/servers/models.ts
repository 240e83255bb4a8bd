// Real llama.cpp and Ollama on loopback, serving the model of tiny-model.ts. `npm test -- --all` fetches both.
import { execFile, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { globSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { vi } from 'vitest';
import { root } from '../../../scripts/lib/paths.mjs';
import { fetchedProgram } from '../../../scripts/lib/test-programs.mjs';
import { makeScratch } from '../scratch';
import { freePort, serveOnLoopback } from './loopback';
import { GO_TEMPLATE, tinyModel } from './tiny-model';

/** The one command that the model asks for. */
const COMMAND = 'echo PONG >> pong.txt';

const SENTENCE = 'Some plain words, and then a few more of the same.\n';

/** Text that the model counts at about three bytes a token. */
export const prose = (bytes: number) => SENTENCE.repeat(bytes / SENTENCE.length);

/** The vocabulary comes from the sources that hold Reins's prompts. */
function modelFile(thought?: string[]): Buffer {
  const sources = globSync('src/core/{tools,context,agents,shell}/*.ts', { cwd: root }).sort();
  return tinyModel(
    COMMAND,
    [prose(200), ...sources.map((path) => readFileSync(join(root, path), 'utf8'))].join('\n'),
    thought,
  );
}

/** Starts a server in a process group of its own, and waits until `url` answers. */
export async function startServer(program: string, args: string[], options: SpawnOptions, url: string) {
  const child = spawn(program, args, { ...options, detached: true, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'exit');
  let log = '';
  child.stderr.on('data', (text) => {
    log = (log + text).slice(-4000);
  });
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  async function stop() {
    if (child.pid && isRunning()) process.kill(-child.pid, 'SIGKILL');
    await exited;
  }
  async function answers() {
    if (!isRunning()) throw new Error(`${program} ended:\n${log}`);
    const response = await fetch(url, { redirect: 'manual' }).catch(() => undefined);
    await response?.body?.cancel();
    return response !== undefined && response.status < 500;
  }
  await vi.waitUntil(answers, { timeout: 90_000, interval: 100 }).catch(async (error) => {
    await stop();
    throw error;
  });
  return stop;
}

export async function startLlamaCpp(window: number) {
  const scratch = makeScratch({ 'tiny.gguf': modelFile() });
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const model = ['--model', scratch.path('tiny.gguf'), '--alias', 'tiny', '--jinja', '--ctx-size', String(window)];
  const args = [...model, '--host', '127.0.0.1', '--port', String(port), '--threads', '1', '--parallel', '1'];
  const stop = await startServer(
    fetchedProgram('llama-cpp', 'llama-server'),
    args,
    { env: scratch.env },
    `${url}/health`,
  );
  return { url, close: () => stop().then(scratch.remove) };
}

/** With Ollama's default window, which is 4,096 tokens without a large GPU. "medium" has 8,192, "roomy" 32,768,
 * and "thinker" thinks before its call. */
export async function startOllama(port?: number) {
  const modelfile = `FROM ./tiny.gguf\nPARAMETER num_thread 1\nTEMPLATE """${GO_TEMPLATE}"""\n`;
  const scratch = makeScratch({
    'tiny.gguf': modelFile(),
    'thinker.gguf': modelFile(['<think>', 'My plan.', '</think>']),
    tiny: modelfile,
    thinker: modelfile.replace('tiny.gguf', 'thinker.gguf'),
    medium: `${modelfile}PARAMETER num_ctx 8192\n`,
    roomy: `${modelfile}PARAMETER num_ctx 32768\n`,
  });
  const url = `http://127.0.0.1:${await freePort()}`;
  const env = { ...scratch.env, OLLAMA_HOST: url, OLLAMA_NO_CLOUD: '1' };
  const program = fetchedProgram('ollama', 'ollama');
  const stop = await startServer(program, ['serve'], { env }, url);
  const ollama = (...args: string[]) => promisify(execFile)(program, args, { env, cwd: scratch.root });
  for (const name of ['tiny', 'medium', 'roomy', 'thinker']) await ollama('create', name, '--file', name);
  const loaded = async () => ((await (await fetch(`${url}/api/ps`)).json()) as { models: { name: string }[] }).models;
  const relay = await startRelay(url, port);
  return {
    url: relay.url,
    /** What the model really read of the last request, after Ollama had fitted that to the window. */
    async lastPrompt() {
      const body = JSON.stringify({ ...relay.lastChat(), stream: false, _debug_render_only: true });
      const answer = await (await fetch(`${url}/v1/chat/completions`, { method: 'POST', body })).json();
      return (answer as { _debug_info: { rendered_template: string } })._debug_info.rendered_template;
    },
    /** As after five idle minutes, when Ollama no longer says what window a model gets. */
    async unload() {
      for (const { name } of await loaded()) await ollama('stop', name);
      await vi.waitUntil(async () => (await loaded()).length === 0, { timeout: 30_000, interval: 100 });
    },
    close: () => stop().then(relay.close).then(scratch.remove),
  };
}

/** Passes requests on unchanged, and remembers the last one for a chat completion. */
async function startRelay(target: string, port?: number) {
  let lastChat = '{}';
  const server = await serveOnLoopback(async (incoming, response) => {
    const { url = '', method, headers } = incoming;
    const body = Buffer.concat(await incoming.toArray().catch(() => []));
    if (url === '/v1/chat/completions') lastChat = body.toString();
    const outgoing = request(target + url, { method, headers }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    outgoing.on('error', () => response.destroy()).end(body);
  }, port);
  return { ...server, lastChat: () => JSON.parse(lastChat) };
}
