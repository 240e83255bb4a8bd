import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { FileReference } from '../../src/protocol/commands';
import type { SessionState } from '../../src/protocol/events';
import { type Chip, mentionOf, type Offers } from '../../src/protocol/view';
import { Icon, IconButton } from '../controls/button';
import { Picker } from '../controls/picker';
import { post, run, tell, useHostMessages, useWindowFocus } from '../host';
import { Chips } from './chips';
import { droppedUris, imageChip, useDrops } from './files';
import { MessageBox } from './message-box';
import { withoutMention } from './trigger';
import { chipKey, uniqueChips, useDraft } from './use-draft';

interface ComposerProps {
  state: SessionState;
  offers: Offers;
  activeFile?: FileReference;
}

export function Composer({ state, offers, activeFile }: ComposerProps) {
  const box = useRef<HTMLTextAreaElement>(null);
  const drafting = useDraft();
  const { text, chips } = drafting.draft;
  const [notice, setNotice] = useState('');
  // The active file is offered until it has been sent or removed, and again once the editor shows something else.
  const [spent, setSpent] = useState('');
  const activeKey = activeFile ? state.id + chipKey(activeFile) : '';
  const offered = activeFile && activeKey !== spent ? [activeFile] : [];
  const busy = state.activity.kind !== 'idle';

  const hasImage = chips.some(({ kind }) => kind === 'image');
  const canSend = hasImage || text.trim() !== '';

  const focus = () => box.current?.focus();
  useWindowFocus(() => document.activeElement === document.body && focus());
  useHostMessages((message) => {
    if (message.type === 'focus') focus();
    if (message.type === 'notice') setNotice(message.text);
  });
  useLayoutEffect(() => post({ type: 'box-ready' }), []);
  useLayoutEffect(() => setNotice(''), [state.id]);

  const send = () => {
    const typed = box.current?.value.trim();
    if (!typed && !hasImage) return;
    // /compact sends no message, so the attachments wait for the next one.
    const compacts = typed === '/compact';
    drafting.send(compacts ? undefined : offered);
    if (!compacts) setSpent(activeKey);
    setNotice('');
    window.dispatchEvent(new Event('reins-sent'));
    focus();
  };
  const remove = (chip: Chip) => {
    if (activeFile && chipKey(chip) === chipKey(activeFile)) setSpent(activeKey);
    // A mention that stayed in the text would attach it all the same.
    drafting.change({
      text: withoutMention(text, mentionOf(chip, state.root)),
      chips: chips.filter((other) => chipKey(other) !== chipKey(chip)),
    });
    focus();
  };
  const receive = (event: Event, data: DataTransfer | null) => {
    const uris = data && event.type === 'drop' ? droppedUris(data) : [];
    const files = uris.length > 0 ? [] : [...(data?.files ?? [])];
    const pastesText = event.type === 'paste' && !!data?.getData('text/plain');
    if (uris.length + files.length > 0 && !pastesText) event.preventDefault();
    if (uris.length > 0) post({ type: 'drop', uris });
    for (const file of files) {
      imageChip(file).then(
        (chip) => drafting.add({ chips: [chip] }),
        (error: Error) => setNotice(error.message),
      );
    }
  };
  useDrops((event) => receive(event, event.dataTransfer));
  const startMention = () => {
    focus();
    const { value = '', selectionStart = 0 } = box.current ?? {};
    box.current?.setRangeText(
      /\S/.test(value.charAt(selectionStart - 1)) ? ' @' : '@',
      selectionStart,
      selectionStart,
      'end',
    );
    box.current?.dispatchEvent(new Event('input'));
  };

  return (
    <>
      {notice && (
        <div class="mark notice warning" role="alert">
          <Icon name="warning" />
          <span class="grow">{notice}</span>
          <IconButton icon="close" label="Close notice" onClick={() => setNotice('')} />
        </div>
      )}
      <form class="input-frame composer" aria-label="Prompt">
        <Chips chips={uniqueChips([...offered, ...chips])} onRemove={remove} />
        <MessageBox
          box={box}
          drafting={drafting}
          commands={offers.commands}
          placeholder={busy ? 'Queue a message' : 'Ask, or describe a task'}
          onSend={send}
          onPaste={(event) => receive(event, event.clipboardData)}
        />
        <div class="line toolbar">
          <IconButton icon="mention" label="Attach context" onClick={startMention} />
          <Choices state={state} offers={offers} />
          <span class="grow" />
          {busy && <IconButton icon="stop-circle" label="Stop" onClick={() => tell({ type: 'stop' })} />}
          {(!busy || canSend) && <IconButton icon="send" label="Send" disabled={!canSend} onClick={send} />}
        </div>
      </form>
    </>
  );
}

function Choices({ state: { agent, model, effort }, offers }: ComposerProps) {
  const agents = offers.agents.map(({ name, description }) => ({ value: name, label: name, detail: description }));
  const suffix = effort === 'default' ? '' : ` · ${effort}`;
  const label = `Model: ${model ? model + suffix : 'No model'}`;
  return (
    <>
      <Picker
        name="Agent"
        class="agent"
        value={agent}
        options={agents}
        onPick={(name) => tell({ type: 'choose', choices: { agent: name } })}
      />
      <button
        type="button"
        class="pill"
        aria-label={label}
        title={label}
        onClick={() => run(model ? 'reins.selectModel' : 'reins.setUpModel')}
      >
        <span class="clip">{model ? model.slice(model.indexOf('/') + 1) + suffix : 'No model'}</span>
        <Icon name="chevron-down" />
      </button>
    </>
  );
}
