import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Icon } from './button';

interface FoldProps {
  summary: ComponentChildren;
  /** Beside the summary and outside its button, so it may hold buttons of its own. */
  aside?: ComponentChildren;
  /** Holds until the person folds or unfolds it. */
  open?: boolean;
  children: ComponentChildren;
}

export function Fold({ summary, aside, open = false, children }: FoldProps) {
  const [chosen, setChosen] = useState<boolean>();
  const isOpen = chosen ?? open;
  return (
    <>
      <div class="fold-head">
        <button type="button" class="fold-toggle" aria-expanded={isOpen} onClick={() => setChosen(!isOpen)}>
          {summary}
          <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
        </button>
        {aside}
      </div>
      {isOpen && <div class="fold-body">{children}</div>}
    </>
  );
}
