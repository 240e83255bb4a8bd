import { expect, vi } from 'vitest';
import { type Setting, scenario } from './scenario';
import { isAlive } from './scratch';
import { bash, call, type ScriptedReply } from './scripted-model';

export const job = (action: string, more = {}) => call('job', { id: 'job-1', action, ...more });

/** A scenario with shortcuts for running commands. Unless a setting says otherwise, any command is allowed. */
export async function shellScenario(setting: Setting = {}) {
  const s = await scenario({ ...setting, userConfig: setting.userConfig ?? { permission: { bash: 'allow' } } });

  /** Makes the call in a turn of its own, and returns its result. */
  async function make(reply: ScriptedReply, options?: { autoApprove: boolean }) {
    await s.run([reply], options);
    return s.result(reply);
  }
  /** The process id that a command has written, or will write, to a file. */
  const pid = (file = 'pid') =>
    vi.waitUntil(() => s.exists(file) && Number(s.text(file)), { timeout: 20_000, interval: 10 });
  const bashTool = () => s.model.requests.at(-1)?.body.tools?.find((tool) => tool.function?.name === 'bash')?.function;
  return {
    ...s,
    make,
    pid,
    bashTool,
    output: async (command: string, more = {}) => (await make(bash(command, more))).output,
  };
}

export const expectEnded = (pid: number) => expect.poll(() => isAlive(pid), { timeout: 10_000 }).toBe(false);
