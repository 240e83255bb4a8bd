import type { RefObject, TextareaHTMLAttributes } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Button } from './button';

/** Safari ends the composition before the key event, and marks that event only by its code. */
export const isComposing = (event: KeyboardEvent) => event.isComposing || event.keyCode === 229;
export const isSubmit = (event: KeyboardEvent) => event.key === 'Enter' && !event.shiftKey && !isComposing(event);

type TextAreaProps = TextareaHTMLAttributes<HTMLTextAreaElement> & {
  value: string;
  box: RefObject<HTMLTextAreaElement | null>;
};

/** Grows with its text: a hidden copy of the text sets the height. */
export function TextArea({ box, ...props }: TextAreaProps) {
  return (
    <div class="text-area" data-text={props.value.slice(0, 5000)}>
      <textarea ref={box} rows={1} {...props} />
    </div>
  );
}

interface InlineEditorProps {
  label: string;
  action: string;
  text: string;
  mayBeEmpty?: boolean;
  onInput(text: string): void;
  onSubmit(): void;
  onCancel(): void;
}

export function InlineEditor({ label, action, text, mayBeEmpty, onInput, onSubmit, onCancel }: InlineEditorProps) {
  const isValid = mayBeEmpty || text.trim() !== '';
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => box.current?.focus(), []);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === 'Escape' && !isComposing(event)) onCancel();
    if (!isSubmit(event)) return;
    event.preventDefault();
    if (isValid && !event.repeat) onSubmit();
  };
  return (
    <div class="input-frame">
      <TextArea
        box={box}
        aria-label={label}
        value={text}
        onInput={(event) => onInput(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="actions end">
        <Button onClick={onCancel}>Cancel</Button>
        <Button primary disabled={!isValid} onClick={onSubmit}>
          {action}
        </Button>
      </div>
    </div>
  );
}
