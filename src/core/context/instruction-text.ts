const FENCED = /^[ \t]*(```+|~~~+)[\s\S]*?(?:^[ \t]*\1|$(?![\s\S]))/.source;
/** A shorter paragraph, such as a heading, may well mean something else in another file. */
const SHORTEST_REPEAT = 60;

/** The paths after an `@`, outside code. */
export function importsIn(text: string): string[] {
  const prose = text.replace(new RegExp(`${FENCED}|\`[^\`\\n]*\``, 'gm'), '');
  return Array.from(prose.matchAll(/(?<=^|[\s(])@((?:\\ |[^\s#])+)/g), ([, path = '']) => path.replaceAll('\\ ', ' '));
}

/** Claude Code keeps comments that stand on lines of their own from the model. */
export function withoutComments(text: string): string {
  const pattern = new RegExp(`${FENCED}|^[ \\t]*<!--(?:(?!-->)[\\s\\S])*-->[ \\t]*$\\n?`, 'gm');
  return text.replace(pattern, (match, fence?: string) => (fence ? match : '')).trim();
}

/** Remembers texts, so that one which a project keeps in the files of several agents is sent once. */
export class SentTexts {
  private readonly known = new Set<string>();

  /** The text without the paragraphs that an earlier one had. A code block is never split. */
  unsent(text: string): string {
    const keyOf = (part: string) => part.trim().replace(/\s+/g, ' ');
    if (this.known.has(keyOf(text))) return '';
    const paragraphs = text.match(new RegExp(`(?:${FENCED}.*\\n?|^.*\\S.*\\n?)+(?:[ \\t]*\\n)*`, 'gm')) ?? [];
    const fresh = paragraphs.filter((part) => part.length < SHORTEST_REPEAT || !this.known.has(keyOf(part)));
    for (const part of [text, ...paragraphs.filter(({ length }) => length >= SHORTEST_REPEAT)])
      this.known.add(keyOf(part));
    if (fresh.length === paragraphs.length) return text;
    return fresh.every((part) => /^#.*\s*$/.test(part)) ? '' : fresh.join('').trim();
  }
}
