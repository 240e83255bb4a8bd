import { randomUUID } from 'node:crypto';
import type { Readable } from 'node:stream';
import { execa } from 'execa';
import pTimeout from 'p-timeout';
import { codeOf, messageOf } from '../../core/base/errors';
import type { ProgramEnd, ProgramRequest } from '../../core/base/programs';
import { timerDelay } from '../../core/base/time';
import type { ShellInfo } from '../../core/shell/shell';
import { plainText } from '../../core/text/encoding';
import { type Invocation, invocationOf } from '../shell/invocation';
import { endTree } from '../shell/process-tree';
import { startWatchdog, type Watchdog } from '../shell/watchdog';

const MOST_OUTPUT_BYTES = 4 << 20;
/** How long output is awaited after the program has exited, where a process that it left behind holds the pipe. */
const DRAIN_MS = 500;
const hasGroups = process.platform !== 'win32';

/** Unlike the agent's commands, these programs keep stdout and stderr apart, since a hook's answer is in one of them. */
export class ProgramRunner {
  private readonly tag = `REINS_PROGRAM_${randomUUID().replaceAll('-', '').slice(-12)}`;
  private readonly closing = new AbortController();
  private readonly running = new Set<Promise<unknown>>();
  private watchdog?: Watchdog;
  private count = 0;

  run(request: ProgramRequest, shell: ShellInfo, folder: string): Promise<ProgramEnd> {
    const ended = this.start(request, shell, folder)
      .catch((error) => ({ stdout: '', stderr: '', failure: `could not start (${codeOf(error) ?? messageOf(error)})` }))
      .finally(() => this.running.delete(ended));
    this.running.add(ended);
    return ended;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all(this.running);
    if (hasGroups) await endTree({ groups: () => [], tag: this.tag });
    this.watchdog?.dismiss();
  }

  private async start(request: ProgramRequest, shell: ShellInfo, folder: string): Promise<ProgramEnd> {
    const signal = AbortSignal.any([this.closing.signal, request.signal ?? []].flat());
    if (signal.aborted) return { stdout: '', stderr: '', failure: 'was stopped' };
    const id = `${++this.count}.`;
    const { file, args, env } = invocationFor(request, shell);
    this.watchdog ??= startWatchdog(this.tag, '');
    const subprocess = execa(file, args, {
      cwd: folder,
      env: { ...env, PWD: folder, [this.tag]: id },
      extendEnv: false,
      buffer: false,
      encoding: 'buffer',
      reject: false,
      ...(hasGroups ? { detached: true } : { killDescendants: true }),
    });
    const { pid, nodeChildProcess: child } = subprocess;
    if (pid === undefined) throw (await subprocess).cause;
    const [stdout, stderr] = [collected(child.stdout), collected(child.stderr)];
    const closed = new Promise((done) => child.once('close', done));
    const exited = new Promise<Partial<ProgramEnd>>((done) =>
      child.once('exit', (code, name) =>
        done(code === null ? { failure: `was ended by ${name}` } : { exitCode: code }),
      ),
    );
    // A program need not read its input.
    child.stdin?.on('error', () => {}).end(request.input);

    const end = await pTimeout(exited, { milliseconds: timerDelay(request.seconds), signal }).catch(async () => {
      const timedOut = !signal.aborted;
      if (hasGroups) await endTree({ groups: () => [pid], tag: `${this.tag}=${id}` });
      else subprocess.kill();
      return { timedOut, failure: timedOut ? `did not end within ${request.seconds} s` : 'was stopped' };
    });
    await pTimeout(closed, { milliseconds: DRAIN_MS, fallback: () => new Promise(setImmediate) });
    return { ...end, stdout: stdout(), stderr: stderr() };
  }
}

function invocationFor({ command, env: more }: ProgramRequest, shell: ShellInfo): Invocation {
  const env = { ...shell.env, ...more };
  if (typeof command !== 'string') return { file: command[0] ?? '', args: command.slice(1), env };
  if (shell.dialect === 'powershell') return invocationOf(command, shell, env, process.platform);
  const options = /bash(\.exe)?$/.test(shell.program) ? ['--norc'] : [];
  // On Windows the quotes in an argument are mangled, so the line travels in a variable.
  return {
    file: shell.program,
    args: [...options, '-c', hasGroups ? command : 'eval "$REINS_LINE"'],
    env: { ...env, REINS_LINE: command },
  };
}

function collected(stream: Readable | null): () => string {
  const chunks: Buffer[] = [];
  let size = 0;
  stream?.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size <= MOST_OUTPUT_BYTES) chunks.push(chunk);
  });
  return () => plainText(Buffer.concat(chunks));
}
