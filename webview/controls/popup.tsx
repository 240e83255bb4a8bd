import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

interface PopupProps {
  label: string;
  role: 'menu' | 'dialog';
  face: ComponentChildren;
  class?: string;
  children(close: () => void): ComponentChildren;
}

const MARGIN = 4;

export function Popup({ label, role, face, class: className = '', children }: PopupProps) {
  const [open, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const panel = useRef<HTMLDivElement>(null);
  const close = () => {
    setOpen(false);
    button.current?.focus();
  };
  useLayoutEffect(() => {
    if (!button.current || !panel.current) return;
    place(panel.current, button.current.getBoundingClientRect());
    (panel.current.querySelector<HTMLElement>('[aria-checked="true"]') ?? panel.current).focus();
  }, [open]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === 'Escape') close();
    else if (!panel.current || !moveFocus(panel.current, event.key)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  const onFocusOut = ({ relatedTarget: next }: FocusEvent) => {
    if (next !== button.current && !(next instanceof Node && panel.current?.contains(next))) setOpen(false);
  };
  const panelProps = { role, 'aria-label': label, tabIndex: -1, onKeyDown, onFocusOut };
  return (
    <>
      <button
        ref={button}
        type="button"
        class={`pill ${className}`}
        aria-label={label}
        title={label}
        aria-haspopup={role}
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        {face}
      </button>
      {open && (
        <div ref={panel} class="popup" {...panelProps}>
          {children(close)}
        </div>
      )}
    </>
  );
}

function place(panel: HTMLElement, anchor: DOMRect): void {
  const below = innerHeight - anchor.bottom;
  const fitsAbove = anchor.top > Math.min(below, panel.offsetHeight + 2 * MARGIN);
  panel.style.maxHeight = `${(fitsAbove ? anchor.top : below) - 2 * MARGIN}px`;
  panel.style.left = `${Math.max(MARGIN, Math.min(anchor.left, innerWidth - panel.offsetWidth - MARGIN))}px`;
  panel.style.top = `${fitsAbove ? anchor.top - panel.offsetHeight - MARGIN : anchor.bottom + MARGIN}px`;
}

function moveFocus(panel: HTMLElement, key: string): boolean {
  const buttons = [...panel.querySelectorAll('button')];
  const at = buttons.findIndex((button) => button.matches(':focus'));
  const target = { ArrowDown: (at + 1) % buttons.length, ArrowUp: Math.max(at, 0) - 1, Home: 0, End: -1 }[key];
  if (target !== undefined) buttons.at(target)?.focus();
  return target !== undefined;
}
