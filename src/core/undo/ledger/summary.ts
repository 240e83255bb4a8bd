import type { ChangedFile } from '../../../protocol/display';
import type { TurnChanges } from '../../../protocol/entries';
import { countLines } from '../merge/merge';
import { changesFile, type FileChange, joinChanges, type Snapshot, type Uncovered } from './change';
import { doubtPossibleCopies } from './history';

const NO_BYTES = new Uint8Array();
/** The list is also stored in the session's log, so its length is limited. */
const MOST_UNCOVERED = 200;

const isListed = (snapshot?: Snapshot) => snapshot !== undefined && snapshot.kind !== 'folder';

/** What the chat lists after a turn. */
export function summarise(
  { changes, uncovered }: { changes: FileChange[]; uncovered: Uncovered[] },
  contentOf: (hash: string) => Uint8Array | undefined,
): TurnChanges {
  const bytesOf = (snapshot?: Snapshot) => (snapshot?.kind === 'file' && contentOf(snapshot.hash)) || NO_BYTES;
  doubtPossibleCopies([{ changes, uncovered }]);
  const certain = changes.filter((change) => !change.doubt);
  const files = [...Map.groupBy(certain, (change) => change.path)].flatMap(([path, all]): ChangedFile[] => {
    const joined = joinChanges(all);
    const [existed, exists] = [isListed(joined[0]?.before), isListed(joined.at(-1)?.after)];
    if (!existed && !exists) return [];
    const counts = joined.map(({ before, after }) => countLines(bytesOf(before), bytesOf(after)));
    const total = (key: 'addedLines' | 'removedLines') => counts.reduce((sum, count) => sum + count[key], 0);
    const kind = existed && exists ? 'changed' : exists ? 'added' : 'deleted';
    return [{ path, kind, addedLines: total('addedLines'), removedLines: total('removedLines') }];
  });
  const losses = uncovered.toSorted((one, other) => Number(!one.removed) - Number(!other.removed));
  return { files, uncovered: oncePerPath([...losses, ...doubtsOf(changes)]).slice(0, MOST_UNCOVERED) };
}

export function doubtsOf(changes: readonly FileChange[]): Uncovered[] {
  const files = changes.filter(changesFile);
  return oncePerPath(files.flatMap(({ path, doubt }) => (doubt ? { path, reason: doubt } : [])));
}

export function oncePerPath(list: readonly Uncovered[]): Uncovered[] {
  return [...new Map(list.map((item) => [item.path, { path: item.path, reason: item.reason }])).values()];
}
