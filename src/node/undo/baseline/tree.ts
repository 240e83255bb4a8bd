import { basename, dirname } from 'node:path';
import type { Environment } from '../../../core/base/workspace';
import type { UndoLimits } from '../../../core/undo/ledger/limits';
import type { GitObjects } from '../git/objects';
import type { Side } from './entry';
import type { IgnoreRules } from './ignore-rules';
import type { Inventory } from './inventory';
import type { Packs } from './packs';
import type { Watcher } from './watcher';

/** The state of one baseline, which a scan reads and updates. */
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
  /** The ignore rules of each tracked folder. */
  rules: Map<string, IgnoreRules>;
  /** Folders that are too large to be tracked. */
  cutOff: Set<string>;
  /** A refresh leaves out the folders that it has not reached by this time. */
  deadline: number;
  /** The inodes of files that had a copy in the baseline earlier in the turn, to recognise moves. */
  formerInodes: Set<number>;
}

/** A folder that holds the same names as at the checkpoint. */
export interface UnchangedFolder {
  entries: number;
  /** The id of the ignore rules that were applied to its entries; absent if it is empty. */
  rules?: number;
  ruleFiles: string[];
  /** The entries whose content may have changed. */
  names: Set<string>;
  /** The subfolders that are unchanged too. */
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
