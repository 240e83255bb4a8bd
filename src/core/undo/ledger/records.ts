import type { FileChange, Snapshot, Uncovered } from './change';

/** Version 2 added `keep`, `move`, `buffer` and the steps of undos. Version 1 records are read unchanged. */
export const LEDGER_VERSION = 2;

export type Direction = 'undo' | 'redo';

/** What an undo or redo did to one file. A redo reverses the steps of its undo, and so restores the same bytes. */
export interface StoredStep {
  path: string;
  from?: Snapshot;
  to?: Snapshot;
  /** It was made in an unsaved buffer, while the file on disk had the hash `disk`. */
  unsaved?: boolean;
  disk?: string;
  /** It was made on disk, while a buffer held other text. */
  underBuffer?: boolean;
  /** How many changes it stands for, in all sessions. */
  changes: number;
}

/**
 * Keeps or undoes only some hunks. The changes, which follow each other in one file, are joined and cut in two at
 * `middle`. What is kept is the first half, what is undone the second, and it gets the next free number.
 */
export interface Split {
  changes: number[];
  middle: Snapshot;
}

interface Operation {
  turns: string[];
  changes: number[];
  splits?: Split[];
  /** The same in the ledgers of all sessions that it spans. */
  id?: string;
  time?: number;
  steps?: StoredStep[];
}

/** One line of a session's ledger. A change's id is its position among the `change` records. */
export type LedgerRecord =
  | { type: 'ledger'; version: number }
  /** `write` is the id of the tool call's intent. A command's change has none. */
  | ({ type: 'change'; turn: string; time: number; write?: string } & FileChange)
  | ({ type: 'uncovered'; turn: string } & Uncovered)
  /** With `skip` the user gave up on the changes, and neither undo nor redo tries them again. */
  | ({ type: Direction | 'keep' | 'skip' } & Operation)
  /** The user renamed a file or folder, and its changes follow it. */
  | { type: 'move'; from: string; to: string }
  /** The buffer in which an undo or redo was made has since been saved, or its text discarded. */
  | { type: 'buffer'; operation: string; path: string; saved: boolean };

/** Saved before an undo or redo begins, so that another process can finish it after a crash. */
export interface OperationIntent {
  type: Direction;
  id: string;
  time: number;
  steps: (StoredStep & { needs?: string[] })[];
  sessions: {
    session: string;
    turns: string[];
    changes: { id: number; path: string }[];
    splits: (Split & { path: string })[];
  }[];
  /** The paths that are in conflict from the start. */
  blocked: string[];
}
