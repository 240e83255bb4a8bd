import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { ReinsError } from '../../core/base/errors';
import { dropLease, tryLease } from '../store/lease';
import { PRIVATE_FOLDER, writeLockFile } from './folders';

const RETRY_MS = 2;
const MOST_WAIT_MS = 30_000;

/** Runs `work` while no other session or process that uses this store checks and writes files. */
export function withWriteLock<Result>(
  store: string,
  work: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  return withLock(writeLockFile(store), work, signal);
}

export async function withLock<Result>(
  file: string,
  work: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const deadline = Date.now() + MOST_WAIT_MS;
  mkdirSync(dirname(file), PRIVATE_FOLDER);
  while (!tryLease(file, file)) {
    if (Date.now() > deadline)
      throw new ReinsError('store', `Another Reins process has been writing files for too long. ${file} names it.`);
    await setTimeout(RETRY_MS, undefined, { signal });
  }
  try {
    return await work();
  } finally {
    dropLease(file);
  }
}
