import { closeSync, constants, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { quietly } from '../../../core/base/errors';
import type { ForeignWrite, Run } from '../../../core/undo/ledger/attribution';
import { pathsIn, runningFolder } from '../folders';
import { asLine } from '../json-lines';

export const ACTIVITY_VERSION = 1;

export interface RunningTurn {
  type: 'turn';
  version: number;
  session: string;
  turn: string;
  roots: string[];
  pid: number;
}

/** Sent when a command starts, and again under the same id when it has ended. */
export interface RunRecord extends Run {
  type: 'run';
  id: string;
  roots: string[];
  pid: number;
}

/** A line in the file of a running turn. Other processes append to it too. */
export type ActivityRecord =
  | RunningTurn
  | RunRecord
  | ({ type: 'write'; path: string } & ForeignWrite)
  /** The user creates, moves or deletes this path in the editor's explorer. */
  | { type: 'handled'; path: string; time: number }
  /** Watcher events during a command. After a kill, they show until when the command was still running. */
  | { type: 'seen'; time: number; paths: string[] };

export const activityFile = (store: string, session: string) => join(runningFolder(store), `${session}.jsonl`);

export const activityFiles = (store: string) => pathsIn(runningFolder(store));

/** Never creates the file, so that a turn which has just ended stays ended. */
export function post(file: string, record: ActivityRecord): void {
  quietly(() => {
    const descriptor = openSync(file, constants.O_WRONLY | constants.O_APPEND);
    try {
      writeSync(descriptor, asLine(record));
    } finally {
      closeSync(descriptor);
    }
  });
}

/** Tells the running turns, in any process, of a write that is not their commands'. */
export function announceWrite(
  store: string,
  write: { path: string; by?: string; hash?(): string; replaces?(): string | undefined },
): void {
  const files = activityFiles(store).filter((file) => !write.by || file !== activityFile(store, write.by));
  if (files.length === 0) return;
  const hashes = { hash: write.hash?.(), replaces: write.replaces?.() };
  const record: ActivityRecord = { type: 'write', path: write.path, time: Date.now(), ...hashes };
  for (const file of files) post(file, record);
}
