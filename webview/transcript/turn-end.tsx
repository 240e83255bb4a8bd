import { createContext } from 'preact';
import { useContext, useState } from 'preact/hooks';
import type { ChangeKind } from '../../src/protocol/display';
import type { TurnChanges } from '../../src/protocol/entries';
import type { EndItem } from '../../src/protocol/transcript';
import type { Undone } from '../../src/protocol/view';
import { Button, Icon, IconButton } from '../controls/button';
import { useShownPath } from '../controls/file-link';
import { Fold } from '../controls/fold';
import { counted } from '../format';
import { run, tell } from '../host';
import { LineCounts } from './diff';
import { EvidenceCard } from './evidence';
import { FailureCard } from './failure';

const FILES_AT_ONCE = 8;
const SHOWN_UNCOVERED = 100;
const KIND_ICONS: Record<ChangeKind, string> = {
  added: 'diff-added',
  changed: 'diff-modified',
  deleted: 'diff-removed',
};
const retry = () => tell({ type: 'retry' });

export const UndoneContext = createContext<Undone>({});

export function TurnEnd({ end, latest }: { end: EndItem; latest: boolean }) {
  const { turn, outcome, failure, changes, evidence } = end;
  return (
    <>
      {changes && changes.files.length + changes.uncovered.length > 0 && <Changes turn={turn} changes={changes} />}
      {evidence && <EvidenceCard evidence={evidence} />}
      {outcome === 'stopped' && (
        <div class="mark">
          <Icon name="stop-circle" />
          Stopped
          {latest && (
            <button type="button" class="link" onClick={retry}>
              Continue
            </button>
          )}
        </div>
      )}
      {failure && latest && (
        <FailureCard failure={failure}>
          <Button primary onClick={retry}>
            Retry
          </Button>
        </FailureCard>
      )}
      {failure && !latest && (
        <div class="mark">
          <Icon name="error" />
          <span class="verbatim">{failure.message}</span>
        </div>
      )}
    </>
  );
}

function Changes({ turn, changes: { files, uncovered } }: { turn: string; changes: TurnChanges }) {
  const [limit, setLimit] = useState(FILES_AT_ONCE);
  const { canUndo, canRedo, kept } = useContext(UndoneContext)[turn] ?? { canUndo: true };
  const standing = canRedo ? (canUndo ? 'partly undone' : 'undone') : kept ? 'kept' : 'changed';
  const shownPath = useShownPath();
  return (
    <fieldset class="changes" aria-label="Changed files">
      {files.length > 0 && (
        <div class="line head">
          <span class="grow">
            {counted(files.length, 'file')} {standing} <LineCounts files={files} />
          </span>
          <IconButton icon="diff-multiple" label="Review" onClick={() => run('reins.reviewChanges', { turn })} />
          {canUndo && <IconButton icon="discard" label="Undo" onClick={() => run('reins.undoLastTurn', { turn })} />}
          {canRedo && <IconButton icon="redo" label="Redo" onClick={() => run('reins.redo', { turn })} />}
        </div>
      )}
      {files.slice(0, limit).map((file) => (
        <button
          key={file.path}
          type="button"
          class="line hoverable"
          title={`${shownPath(file.path)} (${file.kind})`}
          onClick={() => run('reins.reviewChanges', { turn, path: file.path })}
        >
          <Icon name={KIND_ICONS[file.kind]} />
          <span class="grow clip">{shownPath(file.path)}</span>
          <LineCounts files={[file]} />
        </button>
      ))}
      {files.length > limit && (
        <button type="button" class="link line" onClick={() => setLimit(limit + 200)}>
          Show more ({files.length - limit} left)
        </button>
      )}
      {uncovered.length > 0 && <Uncovered uncovered={uncovered} />}
    </fieldset>
  );
}

function Uncovered({ uncovered }: Pick<TurnChanges, 'uncovered'>) {
  const shownPath = useShownPath();
  const summary = (
    <>
      <Icon name="warning" />
      <span class="clip">{counted(uncovered.length, 'path')} not covered by undo</span>
    </>
  );
  return (
    <div class="uncovered">
      <Fold summary={summary}>
        <ul>
          {uncovered.slice(0, SHOWN_UNCOVERED).map(({ path, reason }) => (
            <li key={path}>
              {shownPath(path)}: <span class="muted">{reason}</span>
            </li>
          ))}
          {uncovered.length > SHOWN_UNCOVERED && <li class="muted">and {uncovered.length - SHOWN_UNCOVERED} more</li>}
        </ul>
      </Fold>
    </div>
  );
}
