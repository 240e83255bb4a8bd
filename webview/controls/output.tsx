import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface OutputProps {
  label: string;
  class?: string;
  follow?: boolean;
  children: ComponentChildren;
}

export function Output({ label, class: className = '', follow, children }: OutputProps) {
  const box = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    if (follow) box.current?.scrollTo({ top: box.current.scrollHeight });
  });
  return (
    <pre ref={box} class={`output ${className}`} {...scrollable(label)}>
      {children}
    </pre>
  );
}

export const scrollable = (label: string) => ({ role: 'group', 'aria-label': label, tabIndex: 0 }) as const;
