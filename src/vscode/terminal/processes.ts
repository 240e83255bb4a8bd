import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

interface Process {
  pid: number;
  parent: number;
  group: number;
  /** Known on Linux. */
  session?: number;
  /** Known on Linux: whether its group owns the terminal's input. */
  foreground?: boolean;
}

/** The numbers of `read`, and of the calls that wait for a child or for time to pass, by processor. */
const SYSTEM_CALLS: Record<string, { read: number; other: number[] }> = {
  x64: { read: 0, other: [61, 247, 35, 230, 130] },
  arm64: { read: 63, other: [260, 95, 101, 115, 133] },
};

/** A process can end, or be another user's, at any point of a look at it. */
function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

function fromProc(pid: string): Process {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const [, parent = 0, group = 0, session, , owner] = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ', 6)
    .map(Number);
  return { pid: Number(pid), parent, group, session, foreground: group === owner };
}

function allProcesses(): Process[] {
  if (process.platform === 'linux') {
    return readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) && attempt(() => fromProc(name))) || []);
  }
  const table = attempt(() => execFileSync('ps', ['-A', '-o', 'pid=,ppid=,pgid='], { encoding: 'utf8' })) ?? '';
  return [...table.matchAll(/(\d+) +(\d+) +(\d+)/g)].map(([, pid, parent, group]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
  }));
}

/** The chosen processes with their descendants, and whatever shares a group with one of those. */
function familyOf(shell: number, chosen: (process: Process) => boolean): number[] {
  const all = allProcesses().filter(({ pid }) => pid !== shell);
  const family = new Set(all.filter(chosen));
  for (const { pid, group } of family) {
    for (const other of all) if (other.parent === pid || (other.group === group && group !== shell)) family.add(other);
  }
  return [...family].map(({ pid }) => pid);
}

/** What the shell's current command has started, without the background jobs of earlier commands. */
export const commandProcesses = (shell: number, earlierJobs: number[]) =>
  familyOf(shell, ({ parent, group }) => parent === shell && !earlierJobs.includes(group));

/** Everything that was started in the shell's terminal. */
export const terminalProcesses = (shell: number) =>
  familyOf(shell, ({ parent, session }) => parent === shell || session === shell);

export function signalAll(pids: number[], signal: NodeJS.Signals): void {
  for (const pid of pids) attempt(() => process.kill(pid, signal));
}

export const anyAlive = (pids: number[]) => pids.some((pid) => attempt(() => process.kill(pid, 0)));

function readsTerminal(pid: number): boolean | undefined {
  const calls = SYSTEM_CALLS[process.arch];
  const [call, descriptor] = attempt(() => readFileSync(`/proc/${pid}/syscall`, 'utf8').trim().split(' ')) ?? [];
  if (!calls || call === undefined) return undefined;
  if (call === 'running' || calls.other.includes(Number(call))) return false;
  if (Number(call) !== calls.read) return undefined;
  return /^\/dev\/(tty|pts)/.test(attempt(() => readlinkSync(`/proc/${pid}/fd/${Number(descriptor)}`)) ?? '');
}

/** Whether the terminal's foreground is blocked on reading it. Undefined where the kernel does not tell, as with `poll`. */
export function awaitsTerminal(shell: number): boolean | undefined {
  if (process.platform !== 'linux') return undefined;
  const foreground = allProcesses().filter(({ session, foreground }) => session === shell && foreground);
  const answers = foreground.map(({ pid }) => readsTerminal(pid));
  if (answers.includes(true)) return true;
  return answers.includes(undefined) ? undefined : false;
}
