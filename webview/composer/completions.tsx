import { useContext, useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type Chip, type Described, type Mention, mentionOf } from '../../src/protocol/view';
import { Icon } from '../controls/button';
import { RootContext } from '../controls/file-link';
import { post, useHostMessages } from '../host';
import { matchingCommands, type Trigger } from './trigger';

export interface Completion {
  label: string;
  detail: string;
  icon: string;
  text: string;
  chip?: Chip;
}

const isSymbol = ({ chip }: Mention) => chip?.kind === 'file' && chip.lines !== undefined;

/** `settled` is false while the list still answers an earlier query. */
export function useCompletions(trigger: Trigger | undefined, commands: Described[]) {
  const [found, setFound] = useState<{ query: string; mentions: Mention[] }>();
  const root = useContext(RootContext);
  const query = trigger?.sign === '@' ? trigger.query : undefined;
  useHostMessages((message) => message.type === 'mentions' && message.query === query && setFound(message));
  useEffect(() => {
    if (query === undefined) setFound(undefined);
    else post({ type: 'mentions', query });
  }, [query]);
  const listsCommands = trigger?.sign === '/';
  useEffect(() => {
    if (listsCommands) post({ type: 'commands' });
  }, [listsCommands]);

  let completions: Completion[] = [];
  if (trigger?.sign === '/') {
    completions = matchingCommands(commands, trigger.query).map(({ name, description }) => ({
      label: `/${name}`,
      detail: description,
      icon: 'symbol-event',
      text: `/${name} `,
    }));
  } else if (trigger && found) {
    completions = found.mentions.map((mention) => ({
      ...mention,
      text: `${isSymbol(mention) ? `${mention.label} ` : ''}${mention.chip ? mentionOf(mention.chip, root) : mention.text} `,
    }));
  }
  return { completions, settled: query === undefined || found?.query === query };
}

interface ListProps {
  completions: Completion[];
  active: number;
  onPick(completion: Completion): void;
}

export function CompletionList({ completions, active, onPick }: ListProps) {
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    list.current?.children[active]?.scrollIntoView({ block: 'nearest' });
  }, [active]);
  return (
    <div ref={list} id="completions" class="completions" role="listbox" aria-label="Completions">
      {completions.map((completion, index) => (
        <div
          key={index}
          id={`completion-${index}`}
          class="line"
          role="option"
          tabIndex={-1}
          aria-selected={index === active}
          onMouseDown={(event) => {
            // The focus stays in the message box.
            event.preventDefault();
            onPick(completion);
          }}
        >
          <Icon name={completion.icon} />
          <span class="clip name">{completion.label}</span> <span class="clip detail">{completion.detail}</span>
        </div>
      ))}
    </div>
  );
}
