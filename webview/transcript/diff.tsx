import { useMemo, useState } from 'preact/hooks';
import type { ChangedFile, FileDiff } from '../../src/protocol/display';
import { showInvisibles } from '../../src/protocol/explain';
import { FileLink, useShownPath } from '../controls/file-link';
import { Output } from '../controls/output';
import { counted } from '../format';
import { diffLines } from './diff-lines';

const LINES_AT_ONCE = 200;
const SIGNS = { added: '+', removed: '-', same: ' ', gap: ' ' };

export function Diff({ file, context }: { file: FileDiff; context: number }) {
  const [limit, setLimit] = useState(LINES_AT_ONCE);
  const shownPath = useShownPath();
  const lines = useMemo(() => diffLines(file.hunks, context), [file, context]);
  const firstLine = file.kind === 'changed' ? lines.find(({ kind }) => kind !== 'same')?.line : undefined;
  return (
    <div class="diff">
      <div class="line">
        <span class="grow">
          {file.kind === 'deleted' || file.movedTo ? (
            shownPath(file.path)
          ) : (
            <FileLink path={file.path} line={firstLine} />
          )}
          {file.movedTo && (
            <>
              {' '}
              → <FileLink path={file.movedTo} />
            </>
          )}
        </span>
        {file.kind !== 'changed' && <span class="badge">{file.kind === 'added' ? 'New file' : 'Deleted'}</span>}
      </div>
      {lines.length > 0 && (
        <Output label={`Changes to ${shownPath(file.path)}`}>
          {lines.slice(0, limit).map(({ kind, text }, index) => (
            <span key={index} class={`diff-line ${kind}`}>
              {SIGNS[kind]} {showInvisibles(text)}
            </span>
          ))}
        </Output>
      )}
      {lines.length > limit && (
        <button type="button" class="link line" onClick={() => setLimit(limit * 3)}>
          Show more ({counted(lines.length - limit, 'line')} left)
        </button>
      )}
    </div>
  );
}

export function LineCounts({ files }: { files: ChangedFile[] }) {
  const added = files.reduce((sum, file) => sum + file.addedLines, 0);
  const removed = files.reduce((sum, file) => sum + file.removedLines, 0);
  return (
    <span class="line-counts" role="img" aria-label={`${counted(added, 'line')} added, ${removed} removed`}>
      <span class="added">+{added}</span> <span class="removed">−{removed}</span>
    </span>
  );
}
