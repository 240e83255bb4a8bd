/** What a worktree holds that the project does not have yet. */
export interface WorktreeTotals {
  files: number;
  addedLines: number;
  removedLines: number;
}

export interface WorktreeState {
  /** The folder that the worktree was made from. */
  project: string;
  /** Reins removed a `removed` one, and the next turn makes it anew. Someone else took away a `missing` one. */
  status: 'ready' | 'removed' | 'missing';
  branch?: string;
  /** As of the last look. */
  totals?: WorktreeTotals;
  /** The same for sessions that were given one prompt, to be compared. */
  group?: string;
}

export function describeTotals({ files, addedLines, removedLines }: WorktreeTotals): string {
  return files === 0 ? 'nothing to apply' : `${files} file${files === 1 ? '' : 's'} +${addedLines} −${removedLines}`;
}
