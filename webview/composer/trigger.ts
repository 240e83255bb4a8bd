import { type Chip, type Described, mentionOf } from '../../src/protocol/view';

export interface Trigger {
  sign: '@' | '/';
  query: string;
  start: number;
}

const MAX_QUERY_LENGTH = 200;

export function triggerAt(text: string, caret: number): Trigger | undefined {
  const word = /\S*$/.exec(text.slice(Math.max(0, caret - MAX_QUERY_LENGTH), caret))?.[0] ?? '';
  const [sign, start] = [word[0], caret - word.length];
  return sign === '@' || (sign === '/' && start === 0) ? { sign, query: word.slice(1), start } : undefined;
}

export function matchingCommands(commands: Described[], query: string): Described[] {
  const position = ({ name }: Described) => name.toLowerCase().indexOf(query.toLowerCase());
  return commands
    .filter((command) => position(command) >= 0)
    .sort((a, b) => position(a) - position(b) || (query ? a.name.length - b.name.length : 0));
}

/** Takes out each whole occurrence of a mention, with the space after it, however its lines are written. */
export function withoutMention(text: string, mention: string | undefined): string {
  if (!mention) return text;
  const [, name = '', from, to] = /^(.*?)(?::(\d+)(?:-(\d+))?)?$/s.exec(mention) ?? [];
  const range = from ? `[:#]L?${from}${to ? `-L?${to}` : '(?::\\d+)?'}` : '';
  return text.replace(
    new RegExp(`(?<!\\S)${name.replace(/\W/g, '\\$&')}${range}(?: |(?=[.,;:!?]*(?:\\s|$)))`, 'g'),
    '',
  );
}

/** The chips that remain where typing turns `before` into `after`: one whose mention was deleted goes with it. */
export function chipsAfterTyping(chips: Chip[], before: string, after: string, root: string): Chip[] {
  const isMentioned = (chip: Chip, text: string) => withoutMention(text, mentionOf(chip, root)) !== text;
  return chips.filter((chip) => !isMentioned(chip, before) || isMentioned(chip, after));
}
