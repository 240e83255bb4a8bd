import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { dist } from '../../scripts/lib/paths.mjs';
import { NODE_COMPILE_CACHE, NODE_FLAGS } from './node';
import { type Setting, stage } from './scenario';
import type { ScriptStep } from './scripted-model';

export const CLI = resolve(dist, 'cli.js');
/** Node's arguments, up to those of the command line. */
export const CLI_ARGS = [...NODE_FLAGS, CLI];

export interface Launch {
  cwd?: string;
  env?: Record<string, string>;
  /** `null` leaves the pipe open and silent. */
  stdin?: string | Uint8Array | null;
  /** No file can grow beyond this, which is what a full disk looks like to a writer. */
  fileKilobytes?: number;
  onStart?(child: ChildProcess): void;
}

/** The built command line on a stage. */
export async function commandLine(setting: Setting = {}) {
  const staged = await stage(setting);

  async function reins(args: string[], { cwd = staged.root, env, stdin, onStart, fileKilobytes }: Launch = {}) {
    const limit = ['-c', `ulimit -f ${fileKilobytes}; trap '' XFSZ; exec "$0" "$@"`, process.execPath];
    const words = [...(fileKilobytes ? limit : []), ...CLI_ARGS, ...args];
    const child = spawn(fileKilobytes ? 'bash' : process.execPath, words, {
      cwd,
      env: { ...staged.env, NODE_COMPILE_CACHE, ...env },
      stdio: [stdin === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    });
    if (stdin !== null) child.stdin?.on('error', () => {}).end(stdin);
    onStart?.(child);
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name]?.setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    const [code, signal] = await once(child, 'close');
    const events = () =>
      output.stdout
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line));
    return { ...output, exit: code ?? signal, events };
  }

  function run(script: ScriptStep[], args: string[] = [], launch?: Launch) {
    staged.model.script(...script);
    return reins(['run', ...args, 'Do the task.'], launch);
  }
  return { ...staged, reins, run };
}
