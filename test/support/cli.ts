import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { dist } from '../../scripts/lib/paths.mjs';
import { type Setting, stage } from './scenario';
import type { ScriptStep } from './scripted-model';

export const CLI = resolve(dist, 'cli.js');
/** Each stage has a temporary folder of its own, where the cache would start empty every time. */
const NODE_COMPILE_CACHE = resolve(dist, 'compile-cache');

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
    const child = spawn(fileKilobytes ? 'bash' : process.execPath, [...(fileKilobytes ? limit : []), CLI, ...args], {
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
