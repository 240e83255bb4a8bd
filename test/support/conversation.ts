// Builders for log entries, and a model resolved as a session would resolve it.
import { onTestFinished } from 'vitest';
import { Secrets } from '../../src/core/base/secrets';
import { createConfigSource } from '../../src/core/config/source';
import type { ModelRequest, Reply, ReplyListener } from '../../src/core/models/model';
import { createResolver } from '../../src/core/models/resolver';
import { cloudLogins } from '../../src/node/cloud/logins';
import { nodeDisk } from '../../src/node/disk';
import { createFetch } from '../../src/node/http/fetch';
import { openCatalogue } from '../../src/node/store/catalogue';
import { openWorkspace } from '../../src/node/workspace';
import type {
  Entry,
  JsonObject,
  NoteEntry,
  ReplyEntry,
  ReplyPart,
  ResultEntry,
  ToolCall,
  UserEntry,
} from '../../src/protocol/entries';
import { makeScratch } from './scratch';
import { type ScriptedModel, type ScriptStep, startModel } from './scripted-model';

let count = 0;
const stamp = () => ({ id: `entry-${++count}`, time: 0 });

export const ORIGIN = { provider: 'scripted', package: '@ai-sdk/openai-compatible', model: 'main' };
const NO_USAGE = { tokens: { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } } };

export const user = (text: string, more: Partial<UserEntry> = {}): UserEntry => ({
  ...stamp(),
  type: 'user',
  agent: 'code',
  text,
  ...more,
});
export const note = (text: string, audience: NoteEntry['audience'] = 'model'): NoteEntry => ({
  ...stamp(),
  type: 'note',
  text,
  audience,
});
export const words = (text: string): ReplyPart => ({ type: 'text', text });
export const called = (id: string, name = 'read', input: JsonObject = {}): ToolCall => ({
  type: 'call',
  id,
  name,
  input,
});

export function replied(parts: ReplyPart[], more: Partial<ReplyEntry> = {}): ReplyEntry {
  return { ...stamp(), type: 'reply', agent: 'code', origin: ORIGIN, finish: 'stop', usage: NO_USAGE, parts, ...more };
}

export function result(callId: string, output = 'ok', more: Partial<ResultEntry> = {}): ResultEntry {
  return { ...stamp(), type: 'result', callId, status: 'done', title: 'a call', output, started: 0, ...more };
}

/** A reply as the loop would log it, with a result for each call. */
export function logged(reply: Reply): Entry[] {
  return [
    replied(reply.parts, reply),
    ...reply.parts.flatMap((part) => (part.type === 'call' ? [result(part.id)] : [])),
  ];
}

const READ = {
  name: 'read',
  description: 'Reads a file.',
  parameters: { type: 'object', properties: { path: { type: 'string' } } },
};

/** Models over a scratch home whose reins.json holds `config`. */
export function modelsWith(
  config: object,
  env: Record<string, string> = {},
  host: Partial<Parameters<typeof createResolver>[0]> = {},
) {
  const scratch = makeScratch();
  onTestFinished(scratch.remove);
  scratch.writeUserConfig(config);
  const workspace = openWorkspace(scratch.root, { ...scratch.env, REINS_MODELS_URL: 'off', ...env });
  const source = createConfigSource({ workspace, disk: nodeDisk, projectConfig: false });
  const secrets = new Secrets();
  const { fetch = createFetch(env) } = host;
  const restart = () =>
    createResolver({
      env,
      secrets,
      fetch,
      logins: cloudLogins(fetch, secrets),
      catalogue: openCatalogue(workspace, fetch),
      ...host,
    });
  const reported = { text: '', warnings: [] as string[], retries: [] as Parameters<ReplyListener['retrying']>[0][] };
  const listener: ReplyListener = {
    delta: (_, text) => {
      reported.text += text;
    },
    retrying: (retry) => reported.retries.push(retry),
    warn: (warning) => reported.warnings.push(warning),
  };
  let models = restart();
  const resolve = (name = 'scripted/main', needsPrice = false) =>
    models.resolve(name, source.current(), { needsPrice });
  return {
    workspace,
    secrets,
    reported,
    listener,
    resolve,
    restart() {
      models = restart();
    },
    ask: async (
      history: Entry[] = [user('Hello')],
      { name, ...more }: Partial<ModelRequest> & { name?: string } = {},
    ) => (await resolve(name)).reply(requestFor(history, more), listener),
  };
}

export function requestFor(history: Entry[], more: Partial<ModelRequest> = {}): ModelRequest {
  const signal = new AbortController().signal;
  return { system: 'Be brief.', tools: [READ], history, effort: 'default', cacheKey: 'session-1', signal, ...more };
}

export async function scriptedServer(script: ScriptStep[] = [], options?: Parameters<typeof startModel>[1]) {
  const server = await startModel(script, options);
  onTestFinished(server.close);
  return server;
}

/** A scripted server, and the model "scripted/main" that talks to it. */
export async function talkTo(
  script: ScriptStep[],
  amend?: Parameters<ScriptedModel['config']>[0],
  options?: Parameters<typeof startModel>[1],
) {
  const server = await scriptedServer(script, options);
  return { server, ...modelsWith(server.config(amend)) };
}
