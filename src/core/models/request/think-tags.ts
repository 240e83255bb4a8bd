// Servers without a reasoning parser pass a model's thinking on as text, between <think> and </think>.
import type { ReplyPart } from '../../../protocol/entries';

const [OPEN, CLOSE] = ['<think>', '</think>'];

type Piece = { type: 'text' | 'reasoning'; text: string };

/** Splits streamed text. Only a tag at the very start counts, so an answer can still mention one. */
export class ThinkTagSplitter {
  found = false;
  private state: 'start' | 'thinking' | 'closed' | 'answer' = 'start';
  /** Text that may be the beginning of a tag. */
  private buffered = '';

  push(delta: string): Piece[] {
    const text = this.buffered + delta;
    this.buffered = '';
    if (this.state === 'thinking') return this.thinking(text);
    if (this.state === 'answer') return [{ type: 'text', text }];
    const trimmed = text.trimStart();
    if (this.state === 'start' && trimmed.startsWith(OPEN)) {
      [this.state, this.found] = ['thinking', true];
      return this.thinking(trimmed.slice(OPEN.length));
    }
    if (this.state === 'start' ? OPEN.startsWith(trimmed) : trimmed === '') {
      this.buffered = text;
      return [];
    }
    const answer = this.state === 'start' ? text : trimmed;
    this.state = 'answer';
    return [{ type: 'text', text: answer }];
  }

  /** Returns the buffered text when the stream ends. */
  flush(): Piece[] {
    const text = this.buffered;
    this.buffered = '';
    return text.trim() ? [{ type: this.state === 'thinking' ? 'reasoning' : 'text', text }] : [];
  }

  private thinking(text: string): Piece[] {
    const end = text.indexOf(CLOSE);
    if (end >= 0) {
      this.state = 'closed';
      return [{ type: 'reasoning', text: text.slice(0, end) }, ...this.push(text.slice(end + CLOSE.length))];
    }
    const tag = text.lastIndexOf('<');
    if (tag >= 0 && CLOSE.startsWith(text.slice(tag))) this.buffered = text.slice(tag);
    return [{ type: 'reasoning', text: text.slice(0, text.length - this.buffered.length) }];
  }
}

/** Some chat templates put <think> into the prompt, so that the reply holds only the closing tag, at a line's end. */
export function splitAtClosingTag(parts: readonly ReplyPart[]): ReplyPart[] | undefined {
  const [first, ...rest] = parts;
  if (first?.type !== 'text') return undefined;
  const end = first.text.search(/<\/think>\s*(\n|$)/);
  const thought = first.text.slice(0, end);
  const isInCodeBlock = thought.split('```').length % 2 === 0;
  if (end < 0 || thought.includes(OPEN) || isInCodeBlock || thought.endsWith(' ')) return undefined;
  const answer = first.text.slice(end + CLOSE.length).trimStart();
  return [{ type: 'reasoning', text: thought }, { type: 'text', text: answer }, ...rest];
}

/** The answer in a whole reply, for a provider whose replies are not split as they stream. */
export function withoutThinking(text: string): string {
  const splitter = new ThinkTagSplitter();
  const pieces = [...splitter.push(text), ...splitter.flush()];
  const parts = splitter.found ? pieces : (splitAtClosingTag(pieces) ?? pieces);
  return parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
}
