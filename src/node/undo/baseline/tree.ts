import { basename, dirname } from 'node:path';
import type { Environment } from '../../../core/base/workspace';
import type { UndoLimits } from '../../../core/undo/ledger/limits';
import type { GitObjects } from '../git/objects';
import type { Side } from './entry';
import type { IgnoreRules } from './ignore-rules';
import type { Inventory } from './inventory';
import type { Packs } from './packs';
import type { Watcher } from './watcher';

/** What a look reads and brings up to date. */
export interface BaselineTree {
  root: string;
  /** Reins's own store, which may lie inside the root. */
  store: string;
  /** Where the baseline is stored. */
  folder: string;
  env: Environment;
  limits: UndoLimits;
  inventory: Inventory;
  packs: Packs;
  objects: GitObjects;
  watcher?: Watcher;
  /** By folder, for each one that is tracked. */
  rules: Map<string, IgnoreRules>;
  /** Folders that are too large to be tracked. */
  cutOff: Set<string>;
  /** A refresh cuts off the folders that it has not reached by then. */
  deadline: number;
  /** Of files whose content the baseline held earlier in the turn. */
  formerInodes: Set<number>;
}

/** A folder that holds the same names as at the checkpoint. */
export interface UnchangedFolder {
  entries: number;
  /** The id of the ignore rules under which its entries were judged; absent where it has none. */
  rules?: number;
  ruleFiles: string[];
  /** What may have changed all the same. */
  names: Set<string>;
  /** Those that are quiet too. */
  subfolders: string[];
}

/** A difference from the baseline. Its sides are only read where they are needed. */
export interface Difference {
  path: string;
  before(): Side;
  after(): Side;
  gone: boolean;
  wasFolder: boolean;
  /** When it changed, by the file system's clock. */
  time: number;
  /** Whether it is an older file, moved here from a place of which the baseline holds no copy. */
  cameFromOutside(isNew: (born: number) => boolean): boolean;
}

export function placeOf(path: string, root: string): [folder: string, name: string] {
  return path === root ? ['', path] : [dirname(path), basename(path)];
}
