import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  session?: number;
  name: string;
  /** Text in which the process's variables appear. */
  environment(): string;
}

/** The running processes that may descend from this one. */
export const listProcesses = (): ProcessRow[] => (process.platform === 'linux' ? fromProc() : fromPs());

function read(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}

function statOf(pid: string) {
  const text = read(`/proc/${pid}/stat`);
  const nameEnd = text.lastIndexOf(')');
  const [state, ...rest] = text.slice(nameEnd + 2).split(' ');
  const [parent = 0, group = 0, session = 0] = rest.map(Number);
  const name = text.slice(text.indexOf('(') + 1, nameEnd);
  return { alive: text !== '' && state !== 'Z', name, parent, group, session, started: Number(rest[18]) };
}

function fromProc(): ProcessRow[] {
  const since = statOf('self').started;
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => ({ ...statOf(pid), pid: Number(pid), environment: () => read(`/proc/${pid}/environ`) }))
    .filter(({ alive, started }) => alive && started >= since);
}

function fromPs(): ProcessRow[] {
  const withEnvironment = process.platform === 'darwin' ? '-E' : '-e';
  const columns = 'pid=,ppid=,pgid=,state=,command=';
  const table = execFileSync('/bin/ps', ['-xww', withEnvironment, '-o', columns], { maxBuffer: 2 ** 28 });
  return [...table.toString().matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(\S+)(.*)$/gm)].map(
    ([, pid, parent, group, name = '', rest = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      name,
      environment: () => rest,
    }),
  );
}
