import { useRef, useState } from 'preact/hooks';
import type { Chip, Draft } from '../../src/protocol/view';
import { post, useHostMessages } from '../host';

export const chipKey = (chip: Chip) =>
  chip.kind === 'image'
    ? chip.base64
    : JSON.stringify(chip, ['kind', 'path', 'lines', 'from', 'to', 'source', 'label', 'text']);

export const uniqueChips = (chips: Chip[]) => [...new Map(chips.map((chip) => [chipKey(chip), chip])).values()];

/** The message being written. The extension is told of every change, so the draft outlives the webview. */
export function useDraft() {
  const [draft, setDraft] = useState<Draft>({ text: '', chips: [] });
  const latest = useRef(draft);
  const prompts = useRef<string[]>([]);
  /** Set while the box shows an earlier prompt, and holds what the box had before. */
  const recalled = useRef<{ index: number; typed: string } | undefined>(undefined);

  const show = (change: Partial<Draft>) => {
    latest.current = { ...latest.current, ...change };
    setDraft(latest.current);
  };
  const change = (changed: Partial<Draft>) => {
    if (changed.text !== undefined) recalled.current = undefined;
    show(changed);
    post({ type: 'draft', ...changed });
  };
  const add = ({ text = '', chips = [] }: Partial<Draft>) => {
    const now = latest.current;
    change({ text: [text, now.text].filter(Boolean).join('\n\n'), chips: uniqueChips([...now.chips, ...chips]) });
  };
  const send = (extra?: Chip[]) => {
    const { text, chips } = latest.current;
    post({ type: 'send', draft: { text, chips: extra ? uniqueChips([...extra, ...chips]) : [] } });
    if (text.trim()) prompts.current = [...prompts.current.filter((prompt) => prompt !== text), text];
    change({ text: '', chips: extra ? [] : chips });
  };
  /** Steps through earlier prompts, but never away from text that is not among them. */
  const recall = (step: -1 | 1): boolean => {
    const { text } = latest.current;
    if (!recalled.current && text.trim()) return false;
    const { index: from, typed } = recalled.current ?? { index: prompts.current.length, typed: text };
    const index = from + step;
    if (index < 0 || index > prompts.current.length) return false;
    recalled.current = index < prompts.current.length ? { index, typed } : undefined;
    show({ text: prompts.current[index] ?? typed });
    return true;
  };

  useHostMessages((message) => {
    if (message.type === 'add-to-draft') add(message.draft);
    if (message.type === 'clear-draft') change({ text: '', chips: [] });
    if (message.type !== 'restore') return;
    prompts.current = message.prompts;
    // Whoever typed before this arrived keeps that too.
    add(message.draft);
  });
  return { draft, change, add, send, recall };
}
