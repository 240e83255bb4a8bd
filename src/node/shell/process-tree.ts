import { setTimeout as sleep } from 'node:timers/promises';
import { listProcesses, type ProcessRow } from './process-table';

const GRACE_MS = 1500;
const FORCE_MS = 1000;

export interface ProcessTree {
  /** Each command leads its own process group and session. */
  groups(): number[];
  /**
   * An environment variable that they inherit. It still identifies one that has left its session and lost its parent.
   */
  tag: string;
}

/** True where something received the signal. A negative id names a group. */
export function signalProcess(id: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(id, signal);
  } catch {
    return false;
  }
}

/** Asks the processes to end, and forces those that have not after a while. */
export async function endTree(tree: ProcessTree): Promise<void> {
  // Members are remembered, because a process whose parent ends can no longer be traced to the tree.
  let members = membersOf(tree, []);
  const started = performance.now();
  // The sandbox's own process is spared: on a signal it would kill everything inside at once. It ends when they do.
  for (const { pid } of members.filter(({ name }) => name !== 'bwrap')) {
    signalProcess(pid, 'SIGTERM');
    signalProcess(pid, 'SIGCONT');
  }
  for (let pause = 5; members.length > 0; pause = Math.min(pause * 2, 100)) {
    await sleep(pause);
    members = membersOf(tree, members);
    const waited = performance.now() - started;
    if (waited > GRACE_MS) for (const { pid } of members) signalProcess(pid, 'SIGKILL');
    if (waited > GRACE_MS + FORCE_MS) return;
  }
}

function membersOf(tree: ProcessTree, known: ProcessRow[]): ProcessRow[] {
  const groups = tree.groups();
  const rows = listProcessesOr(groups);
  const knownIds = new Set(known.map(({ pid }) => pid));
  const belongs = ({ pid, group, session = group, environment }: ProcessRow) =>
    knownIds.has(pid) || groups.includes(group) || groups.includes(session) || environment().includes(tree.tag);
  const members = new Set(rows.filter(belongs));
  const children = Map.groupBy(rows, ({ parent }) => parent);
  for (const { pid } of members) for (const child of children.get(pid) ?? []) members.add(child);
  return [...members];
}

/** Where processes cannot be listed, each living group stands for its members. */
function listProcessesOr(groups: number[]): ProcessRow[] {
  try {
    return listProcesses();
  } catch {
    const living = groups.filter((group) => signalProcess(-group, 0));
    return living.map((group) => ({ pid: -group, parent: 0, group, name: '', environment: () => '' }));
  }
}
