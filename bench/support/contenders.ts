import { networkInterfaces } from 'node:os';
import { join, resolve } from 'node:path';
import { dist } from '../../scripts/lib/paths.mjs';
import type { Tree } from '../../test/support/scratch';
import { call, type ScriptedModel, type ScriptedReply } from '../../test/support/scripted-model';

/** An agent with a command line, and how to script it. */
export interface Contender {
  name: string;
  /** Arguments for Node. */
  command: string[];
  env: Record<string, string>;
  homeFiles(model: ScriptedModel): Tree;
  read(path: string): ScriptedReply;
  edit(path: string, from: string, to: string): ScriptedReply;
}

const PROMPT = 'Do the task.';

export function reins(rules: number): Contender {
  const bash = Object.fromEntries(
    Array.from({ length: rules }, (_, index) => [`tool${index} *`, index % 2 ? 'allow' : 'deny']),
  );
  return {
    name: 'Reins',
    command: [join(dist, 'cli.js'), 'run', PROMPT],
    env: {},
    homeFiles: (model) => ({ '.config/reins/reins.json': { ...model.config(), permission: { bash } } }),
    read: (filePath) => call('read', { filePath }),
    edit: (filePath, oldString, newString) => call('edit', { filePath, oldString, newString }),
  };
}

export function pi(program: string): Contender {
  if (
    Object.values(networkInterfaces())
      .flat()
      .some((address) => !address?.internal)
  ) {
    throw new Error(
      "Run a peer with no network but loopback: unshare -n sh -c 'ip link set lo up && npm run bench -- …'",
    );
  }
  const provider = (baseUrl: string) => ({
    baseUrl,
    api: 'openai-completions',
    apiKey: 'none',
    models: [{ id: 'main', contextWindow: 1_000_000, maxTokens: 32_000 }],
  });
  return {
    name: 'pi',
    command: [resolve(program), '--provider', 'scripted', '--model', 'main', '--print', PROMPT],
    env: { PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1', PI_TELEMETRY: '0' },
    homeFiles: ({ baseURL }) => ({
      '.pi/agent/models.json': { providers: { scripted: provider(baseURL) } },
      '.pi/agent/settings.json': { enableAnalytics: false, enableInstallTelemetry: false },
    }),
    read: (path) => call('read', { path }),
    edit: (path, oldText, newText) => call('edit', { path, edits: [{ oldText, newText }] }),
  };
}
