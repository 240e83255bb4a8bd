import { readFileSync, readlinkSync } from 'node:fs';
import { listProcesses } from '../shell/process-table';

/** The numbers of `read`, and of the calls that wait for a child, a signal or time to pass, by processor. */
const SYSTEM_CALLS: Record<string, { read: number; waits: number[] }> = {
  x64: { read: 0, waits: [61, 247, 35, 230, 130] },
  arm64: { read: 63, waits: [260, 95, 101, 115, 133] },
};

/** A process can end, or belong to another user, at any point while it is being read. */
function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** What the shell's current command has started, without the background jobs of earlier commands. */
export function commandProcesses(shell: number, earlierJobs: number[]): number[] {
  const all = (attempt(listProcesses) ?? []).filter(({ pid }) => pid !== shell);
  const family = new Set(all.filter(({ parent, group }) => parent === shell && !earlierJobs.includes(group)));
  for (const { pid, group } of family) {
    for (const other of all) if (other.parent === pid || (other.group === group && group !== shell)) family.add(other);
  }
  return [...family].map(({ pid }) => pid);
}

function readsTerminal(pid: number): boolean | undefined {
  const calls = SYSTEM_CALLS[process.arch];
  const [call, descriptor] = attempt(() => readFileSync(`/proc/${pid}/syscall`, 'utf8').trim().split(' ')) ?? [];
  if (!calls || call === undefined) return undefined;
  if (call === 'running' || calls.waits.includes(Number(call))) return false;
  if (Number(call) !== calls.read) return undefined;
  return /^\/dev\/(tty|pts)/.test(attempt(() => readlinkSync(`/proc/${pid}/fd/${Number(descriptor)}`)) ?? '');
}

/** Whether the terminal's foreground is blocked on reading it. Undefined where the kernel does not tell, as with `poll`. */
export function awaitsTerminal(shell: number): boolean | undefined {
  const stat = attempt(() => readFileSync(`/proc/${shell}/stat`, 'utf8'));
  if (!stat) return undefined;
  const foreground = Number(stat.slice(stat.lastIndexOf(')') + 2).split(' ')[5]);
  const answers = listProcesses()
    .filter(({ group }) => group === foreground)
    .map(({ pid }) => readsTerminal(pid));
  if (answers.includes(true)) return true;
  return answers.includes(undefined) ? undefined : false;
}
