import type { UserItem } from '../../src/protocol/transcript';
import { CopyButton, Icon, IconButton } from '../controls/button';
import { useShownPath } from '../controls/file-link';
import { scrollable } from '../controls/output';
import { InlineEditor } from '../controls/text-area';
import { imageUrl } from '../format';
import { post, useKept } from '../host';

export function UserMessage({ item: { id: entryId, text, attachments } }: { item: UserItem }) {
  const [edited, setEdited] = useKept<string | null>(`edit:${entryId}`, null);
  if (edited !== null) {
    return (
      <article class="user" aria-label="You">
        <InlineEditor
          label="Edited message"
          action="Rerun"
          text={edited}
          mayBeEmpty={attachments.length > 0}
          onInput={setEdited}
          onCancel={() => setEdited(null)}
          onSubmit={() => post({ type: 'rewind', entryId, text: edited })}
        />
        <Attached attachments={attachments} />
      </article>
    );
  }
  return (
    <article class="user" aria-label="You">
      <div class="bubble">
        <div class="verbatim words" {...(text.length > 300 || text.split('\n').length > 10 ? scrollable('Text') : {})}>
          {text}
        </div>
        <Attached attachments={attachments} />
      </div>
      <div class="hover-actions">
        <IconButton icon="edit" label="Edit and rerun" onClick={() => setEdited(text)} />
        <IconButton icon="discard" label="Rewind to here" onClick={() => post({ type: 'rewind', entryId })} />
        <IconButton icon="repo-forked" label="Fork from here" onClick={() => post({ type: 'fork', entryId })} />
        <CopyButton text={text} label="Copy message" />
      </div>
    </article>
  );
}

function Attached({ attachments }: Pick<UserItem, 'attachments'>) {
  const shownPath = useShownPath();
  if (attachments.length === 0) return null;
  return (
    <ul class="chips" aria-label="Attached">
      {attachments.map(({ label, path, image }, index) => (
        <li key={index} class="chip" title={path ?? label}>
          {image ? <img src={imageUrl(image)} alt="" /> : <Icon name={path ? 'file' : 'note'} />}
          <span class="clip">{path ? shownPath(label) : label}</span>
        </li>
      ))}
    </ul>
  );
}
