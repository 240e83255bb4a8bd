import type { Applied, UndoStep } from '../plan';
import type { PathContent, Snapshot } from './change';
import type { LedgerHistory } from './history';
import type { Direction, LedgerRecord, OperationIntent } from './records';

/** One session's append-only records, and the contents that they name. */
export interface SessionLedger {
  history(): LedgerHistory;
  append(...records: LedgerRecord[]): void;
  /** Stores a file's bytes. */
  snapshot(item: PathContent | undefined): Snapshot | undefined;
  /** Undefined where it is missing or damaged. */
  content(hash: string): Uint8Array | undefined;
}

/** An undo or redo whose process was killed, and which has now been finished. */
export interface Resumed extends Applied {
  direction: Direction;
}

/** Undo's access to the ledgers and to the user's files. */
export interface UndoStore {
  ledger(session: string): SessionLedger;
  hash(bytes: Uint8Array): string;
  /** What is on disk. Links are not followed. Throws where a file is there but cannot be read. */
  item(path: string): PathContent | undefined;
  pathsIn(folder: string): string[];
  /** Finishes what killed processes left. The caller holds the session, and runs no turn in it. */
  recover(session: string): Promise<Resumed | undefined>;
  /** Runs `work` while no other process of Reins writes. */
  locked<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Copies the files that the steps remove or overwrite to a new trash folder. Returns it, unless it is empty. */
  saveInTrash(steps: readonly UndoStep[]): string | undefined;
  /** Stores the intent, applies the steps and records the result. The caller holds the write lock. */
  perform(intent: OperationIntent, steps: readonly UndoStep[]): Promise<Applied>;
}
