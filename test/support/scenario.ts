import { expect, onTestFinished, vi } from 'vitest';
import type { Unattended } from '../../src/core/thread/turn';
import { createEngine, type Session } from '../../src/engine';
import { openSessionStore } from '../../src/node/store/session-store';
import { openWorkspace } from '../../src/node/workspace';
import type { Prompt } from '../../src/protocol/commands';
import type { SessionEvent } from '../../src/protocol/events';
import type { Answer, PersonRequest } from '../../src/protocol/requests';
import { makeScratch, type Tree } from './scratch';
import { type ScriptedModel, type ScriptedReply, type ScriptStep, startModel } from './scripted-model';

export interface Setting {
  files?: Tree;
  /** The project's reins.json. */
  config?: unknown;
  /** Added to the user's reins.json, which names the scripted model. */
  userConfig?: object;
  /** Amends the scripted provider's entry. */
  provider?: Parameters<ScriptedModel['config']>[0];
  server?: Parameters<typeof startModel>[1];
  env?: Record<string, string>;
  /** Further workspace folders, relative to the project. */
  otherRoots?: string[];
  hostTools?: Parameters<typeof createEngine>[0]['tools'];
}

/** A scratch project and a scripted model, both gone when the test ends. */
export async function stage({ files, config, userConfig, provider, server, env }: Setting = {}) {
  const scratch = makeScratch({ ...files, ...(config !== undefined && { 'reins.json': config }) });
  const model = await startModel([], server);
  Object.assign(scratch.env, env);
  scratch.writeUserConfig({ ...model.config(provider), ...userConfig });
  onTestFinished(() => {
    model.close();
    scratch.remove();
    expect(model.faults, 'requests that a provider would refuse').toEqual([]);
  });
  return { ...scratch, model };
}

/** The real core on a stage. */
export async function scenario(setting: Setting = {}) {
  const staged = await stage(setting);
  const roots = [staged.root, ...(setting.otherRoots ?? []).map(staged.path)];
  const workspace = openWorkspace(staged.root, staged.env, roots);
  const store = openSessionStore(workspace.store);

  /** A new session, or a stored one as another process would open it. */
  function open(id?: string) {
    const engine = createEngine({
      env: staged.env,
      roots: () => roots,
      trustsProject: () => true,
      reportError() {},
      tools: setting.hostTools,
    });
    const at = { root: staged.root, choose: () => staged.root };
    const session = id ? engine.open(id, at) : engine.create(at);
    onTestFinished(() => session.close());
    return drive(session, staged.model);
  }
  return { ...staged, workspace, store, open, ...open() };
}

const promptOf = (prompt: string | Prompt) => (typeof prompt === 'string' ? { text: prompt } : prompt);

export function drive(session: Session, model: ScriptedModel) {
  const events: SessionEvent[] = [];
  session.subscribe((event) => events.push(event));
  return {
    session,
    events,
    /** One unattended turn, by default with auto-approval. */
    run(
      script: ScriptStep[],
      { prompt = 'Do the task.', ...unattended }: Partial<Unattended> & { prompt?: string | Prompt } = {},
    ) {
      model.script(...script);
      return session.runUnattended(promptOf(prompt), { autoApprove: true, ...unattended });
    },
    /** Begins a turn with a person present. Answer its requests, then await `session.idle()`. */
    start(script: ScriptStep[], prompt: string | Prompt = 'Do the task.') {
      model.script(...script);
      return session.send({ type: 'prompt', ...promptOf(prompt) });
    },
    /** Waits until that many requests are pending. */
    pending: (count = 1) =>
      vi.waitUntil(() => session.requests.length >= count && session.requests, { timeout: 20_000, interval: 5 }),
    answer: (request: PersonRequest, answer: Answer) => session.send({ type: 'answer', requestId: request.id, answer }),
    /** The logged result of a scripted reply's first call. */
    result(reply: ScriptedReply) {
      const result = session.entries
        .filter((entry) => entry.type === 'result')
        .find(({ callId }) => callId === reply.calls?.[0]?.id);
      if (!result) throw new Error(`no result for ${reply.calls?.[0]?.name}`);
      return result;
    },
  };
}
