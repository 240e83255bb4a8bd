import { readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { codeOf, ReinsError } from '../../core/base/errors';

/** We cannot check a process on another machine, so its lock expires after this long without a write. */
const FOREIGN_SILENCE_MS = 10 * 60_000;
const WRITING_MS = 2000;

interface Holder {
  pid: number;
  host: string;
  /** The holder's start time, which tells it from a later process with the same id. */
  born?: string;
}

let ownStart: string | undefined;

/** Takes the lock beside a log, also from a holder that has died. False while a live one has it. */
export function tryLease(lockFile: string, logFile: string): boolean {
  ownStart ??= processFacts(process.pid)?.born;
  const self: Holder = { pid: process.pid, host: hostname(), born: ownStart };
  for (let attempt = 0; attempt < 3; attempt++) {
    try {
      writeFileSync(lockFile, JSON.stringify(self), { flag: 'wx', mode: 0o600 });
      return true;
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
    const held = textOf(lockFile);
    if (held === undefined) continue;
    if (isAlive(held, lockFile, logFile)) break;
    removeIfStill(lockFile, held);
  }
  return false;
}

export function takeLease(lockFile: string, logFile: string): void {
  if (tryLease(lockFile, logFile)) return;
  const pid = holderIn(textOf(lockFile) ?? '')?.pid;
  const who = `another window or command line${pid ? ` (process ${pid})` : ''}`;
  throw new ReinsError('store', `This session is busy in ${who}. Wait for its turn to end, or start a new session.`);
}

export function dropLease(lockFile: string): void {
  rmSync(lockFile, { force: true });
}

function isAlive(held: string, lockFile: string, logFile: string): boolean {
  const ageOf = (file: string) => Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  const holder = holderIn(held);
  if (!holder) return ageOf(lockFile) < WRITING_MS;
  if (holder.host !== hostname()) return Math.min(ageOf(lockFile), ageOf(logFile)) < FOREIGN_SILENCE_MS;
  const facts = processFacts(holder.pid);
  if (facts) return !facts.isZombie && (holder.born === undefined || facts.born === holder.born);
  try {
    return process.kill(holder.pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Two processes may find the same dead holder; the slower one must not remove the faster one's new lock. */
function removeIfStill(lockFile: string, held: string): void {
  const aside = `${lockFile}.${process.pid}`;
  try {
    renameSync(lockFile, aside);
  } catch {
    return;
  }
  if (textOf(aside) === held) rmSync(aside);
  else renameSync(aside, lockFile);
}

function holderIn(text: string): Holder | undefined {
  try {
    const holder: Holder = JSON.parse(text);
    return holder.pid > 0 ? holder : undefined;
  } catch {
    return undefined;
  }
}

function processFacts(pid: number): { isZombie: boolean; born?: string } | undefined {
  const stat = textOf(`/proc/${pid}/stat`);
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields && { isZombie: fields[0] === 'Z', born: fields[19] };
}

function textOf(file: string): string | undefined {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return undefined;
  }
}
