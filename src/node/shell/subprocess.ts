import { closeSync } from 'node:fs';
import type { Socket } from 'node:net';
import { execa, type Options } from 'execa';
import { codeOf } from '../../core/base/errors';
import type { CommandEnd, CommandRequest } from '../../core/shell/shell';
import { nodeDisk } from '../disk';
import type { Invocation } from './invocation';
import type { Pipes } from './pipes';
import { signalProcess } from './process-tree';

/** How long output is awaited after the shell has exited, where some other process still holds the pipe. */
const DRAIN_MS = 100;

export interface SubprocessOptions extends Invocation, Pick<CommandRequest, 'takesInput' | 'onOutput'> {
  folder: string;
}

export interface Subprocess {
  pid: number;
  ended: Promise<CommandEnd>;
  outputClosed(): boolean;
  send(input: string): void;
  /** For Windows, which has no process groups. */
  killTree(): void;
}

export async function startSubprocess(launch: SubprocessOptions, pipes: Pipes | undefined): Promise<Subprocess> {
  const { file, args, env, folder, takesInput } = launch;
  if (nodeDisk.info(folder)?.kind !== 'folder') {
    throw new Error(`there is no folder ${folder}. Check workdir, or create the folder first.`);
  }
  // Output is still read after the end, and dropped, since a closed pipe would kill a server started with `&`.
  let deliver: SubprocessOptions['onOutput'] | undefined = launch.onOutput;
  const onData = (bytes: Uint8Array) => deliver?.(bytes);
  const pipe = await pipes?.open(onData);
  // execa takes any descriptor, though its types list only the first few.
  const output = (pipe?.writeEnd ?? 'pipe') as 'pipe';
  const options = {
    cwd: folder,
    env,
    extendEnv: false,
    stdio: [takesInput ? 'pipe' : 'ignore', output, output],
    buffer: false,
    encoding: 'buffer',
    reject: false,
    // A session of its own also has no terminal, on which ssh or sudo could wait for a password.
    ...(process.platform === 'win32' ? { killDescendants: true } : { detached: true }),
  } satisfies Options;
  const subprocess = closing(pipe?.writeEnd, () => execa(file, args, options));
  const { pid, nodeChildProcess: child } = subprocess;
  if (pid === undefined) throw new Error(whyNotStarted(file, (await subprocess).cause));

  const readers = pipe ? [pipe.reader] : ([child.stdout, child.stderr] as Socket[]);
  if (!pipe) for (const reader of readers) reader.on('data', onData);
  const closed = Promise.all(readers.map((reader) => new Promise((done) => reader.on('error', done).on('end', done))));
  const exited = new Promise<CommandEnd>((done) => child.once('exit', (code, signal) => done(endOf(code, signal))));
  child.stdin?.on('error', () => {});
  return {
    pid,
    ended: exited.then(async (end) => {
      await drained(closed);
      deliver = undefined;
      for (const reader of readers) reader.unref();
      return end;
    }),
    outputClosed: () => readers.every((reader) => reader.readableEnded || reader.destroyed),
    send(input) {
      if (input === '\x04') child.stdin?.end();
      else if (input !== '\x03') child.stdin?.write(input);
      else if (!signalProcess(-pid, 'SIGINT')) subprocess.kill();
    },
    killTree: () => void subprocess.kill(),
  };
}

function closing<T>(descriptor: number | undefined, use: () => T): T {
  try {
    return use();
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function drained(closed: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    // On a busy machine the timer can fire before the pipe has been looked at; the immediate comes after that.
    const timer = setTimeout(() => setImmediate(resolve), DRAIN_MS);
    void closed.then(() => resolve(clearTimeout(timer)));
  });
}

function endOf(code: number | null, signal: NodeJS.Signals | null): CommandEnd {
  return signal === null ? { exitCode: code ?? undefined } : { signal };
}

function whyNotStarted(file: string, cause: unknown): string {
  const code = codeOf(cause);
  if (code === 'E2BIG' || code === 'ENAMETOOLONG')
    return 'it is too long for this system. Write it to a file and run that.';
  return `${file} could not be run (${code ?? 'unknown cause'}).`;
}
