import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { ShellKind } from '../../../src/protocol/entries';
import { writeTree } from '../scratch';
import { bash, call, type ScriptedModel, type ScriptedReply, startModel, together } from '../scripted-model';
import { afterTest, app, until, workspaceRoot } from './suite';

const USER_CONFIG = join(process.env.XDG_CONFIG_HOME ?? '', 'reins', 'reins.json');

/** One for all tests: a provider's URL that changed while a command was still ending would wait for a person. */
let sharedModel: Promise<ScriptedModel> | undefined;

export const reinsTerminals = () => vscode.window.terminals.filter(({ name }) => name.startsWith('Reins'));

/** Sets a variable of the extension host until the test ends. */
export function setVariable(name: string, value: string): void {
  const before = process.env[name];
  process.env[name] = value;
  afterTest(() => (before === undefined ? delete process.env[name] : Object.assign(process.env, { [name]: before })));
}

/** A session of the running extension on one back end, whose scripted model makes the calls that a test asks for. */
export async function shellSession(shell: ShellKind, config: object = {}) {
  const { sessions } = await app();
  sharedModel ??= startModel();
  const model = await sharedModel;
  writeTree('/', { [USER_CONFIG]: { ...model.config(), ...config } });
  const folder = join(workspaceRoot, 'shell');
  mkdirSync(folder, { recursive: true });
  let session = await sessions.create({ root: workspaceRoot, choices: { shell, model: 'scripted/main' } });
  afterTest(async () => {
    await sessions.delete(session.id);
    await until(() => reinsTerminals().length === 0);
    writeTree('/', { [USER_CONFIG]: model.config() });
  });

  function resultOf(reply: ScriptedReply) {
    const entry = session.entries.find((each) => each.type === 'result' && each.callId === reply.calls?.[0]?.id);
    if (entry?.type !== 'result') throw new Error(`No result: ${JSON.stringify(session.entries.at(-1))}`);
    const exitCode = entry.display?.kind === 'command' ? entry.display.exitCode : undefined;
    return { status: entry.status, text: entry.output, exitCode, lines: entry.output.split('\n') };
  }

  /** Makes all the calls in one reply. */
  async function reply(...calls: ScriptedReply[]) {
    model.script(together(...calls));
    await session.runUnattended({ text: 'Go on.' }, { autoApprove: true });
    return calls.map(resultOf);
  }

  const one = (only: ScriptedReply) => reply(only).then(() => resultOf(only));
  return {
    session,
    /** An existing subfolder of the root. */
    folder,
    reply,
    /** Closes the session and opens it from its log, as a window reload does. */
    async reopen() {
      await sessions.close(session.id);
      session = await sessions.open(session.id);
    },
    run: (command: string, more = {}) => one(bash(command, more)),
    job: (action: string, more = {}) => one(call('job', { id: 'job-1', action, ...more })),
    /** The bash tool's description, as the model got it. */
    async description() {
      await reply();
      return model.requests.at(-1)?.body.tools?.find((tool) => tool.function?.name === 'bash')?.function?.description;
    },
  };
}

export type ShellSession = Awaited<ReturnType<typeof shellSession>>;
