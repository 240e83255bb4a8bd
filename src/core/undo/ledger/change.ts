import { sameBytes } from '../../text/codec';

/** What is at a path. `mode` holds the permission bits, and is absent for the text of a buffer. */
export type PathContent =
  | { kind: 'file'; bytes: Uint8Array; mode?: number }
  | { kind: 'link'; target: string }
  | { kind: 'folder'; mode: number };

/** A `PathContent` as the ledger stores it: a file's bytes are kept separately, under their hash. */
export type Snapshot = Exclude<PathContent, { kind: 'file' }> | { kind: 'file'; hash: string; mode?: number };

export interface FileChange {
  /** Absolute, with the links above it resolved. */
  path: string;
  /** Absent where nothing was there. */
  before?: Snapshot;
  after?: Snapshot;
  /** It was made in an unsaved buffer, and both sides are text in UTF-8. */
  unsaved?: boolean;
  /** Why it may not be the agent's. Such a change is only undone once the user confirms it. */
  doubt?: string;
  /** A command created or mostly replaced the file, or made it longer, perhaps by copying what it then removed. */
  gained?: 'created' | 'grown';
}

export interface Uncovered {
  path: string;
  reason: string;
  /** It is gone, or was overwritten after it was copied, and undo cannot bring it back. */
  removed?: 'file' | 'folder';
}

export const SNAPSHOT_LOST = 'its snapshot is missing from the store';

/** Folders are undone with their files, and are not listed or counted. */
export const changesFile = ({ before, after }: FileChange) =>
  [before, after].some((side) => side && side.kind !== 'folder');

/** Empty for anything but a file. */
export const hashIn = (snapshot?: Snapshot) => (snapshot?.kind === 'file' ? snapshot.hash : '');

export function sameItem(one: PathContent | undefined, other: PathContent | undefined): boolean {
  if (one?.kind === 'file' && other?.kind === 'file')
    return one.mode === other.mode && sameBytes(one.bytes, other.bytes);
  if (one?.kind === 'link' && other?.kind === 'link') return one.target === other.target;
  if (one?.kind === 'folder' && other?.kind === 'folder') return one.mode === other.mode;
  return one === other;
}

const sameSnapshot = (one?: Snapshot, other?: Snapshot) => JSON.stringify(one) === JSON.stringify(other);

/**
 * Splits one path's changes into runs, in which each change starts from the result of the one before it. With
 * `groupOf`, a run also ends where the group changes.
 */
export function runsOf<Each extends FileChange>(changes: readonly Each[], groupOf?: (change: Each) => string) {
  const runs: Each[][] = [];
  for (const change of changes) {
    const last = runs.at(-1)?.at(-1);
    const follows = last && last.unsaved === change.unsaved && sameSnapshot(last.after, change.before);
    if (follows && groupOf?.(last) === groupOf?.(change)) runs.at(-1)?.push(change);
    else runs.push([change]);
  }
  return runs;
}

/** Joins each run into one change, and drops those that end where they began. */
export function joinChanges(changes: readonly FileChange[]): FileChange[] {
  return runsOf(changes)
    .flatMap((run) => (run[0] ? { ...run[0], after: run.at(-1)?.after } : []))
    .filter(({ before, after }) => !sameSnapshot(before, after));
}
