export interface ReviewFinding {
  path: string;
  /** From 1, both included. */
  from: number;
  to: number;
  text: string;
}

const MOST_FINDINGS = 50;
const LONGEST_FINDING = 4000;
/** `a.ts:3`, `a.ts:3-5` and `a.ts#L3`. Only in backticks can the path hold spaces. */
const PLACE = /(?:`([^`\n:]{1,300})|([^\s`*"'<>:#,;]{1,300}))`?(?::|#L)(\d+)(?:[-–]L?(\d+))?/g;
/** From the strongest way of setting findings apart to the weakest. */
const STARTS = [/^#{1,6} /, /^\**\d+[.)]/, /^[-*+] /, /^\|/, /^\S/];

/** Splits a review into its findings, each at the first place that it names. `fileAt` gives the file that a path means. */
export function findingsIn(review: string, fileAt: (written: string) => string | undefined): ReviewFinding[] {
  function findingOf(block: string): ReviewFinding[] {
    for (const [, quoted, bare = '', from, to = from] of block.matchAll(PLACE)) {
      // A bracket may open a link, or belong to a name such as `app/[id]/page.tsx`.
      const spellings = quoted
        ? [quoted, quoted.replace(/.*\s/, '')]
        : [bare, bare.replace(/^[([]+/, ''), bare.replace(/.*\(/, '')];
      const path = spellings.map(fileAt).find(Boolean);
      if (!path) continue;
      const text = block.trim().replace(/^(#+ |[-*+] )?(\**)(\d+[.)] )?/, '$2');
      const first = Math.max(1, Number(from));
      return [{ path, from: first, to: Math.max(first, Number(to)), text: text.slice(0, LONGEST_FINDING) }];
    }
    return [];
  }

  /** A block is split further only if that yields several findings, as under a heading such as "Serious". */
  function split(text: string, [start, ...weaker]: RegExp[]): ReviewFinding[] {
    if (!start) return [];
    const [before = '', ...blocks] = blocksOf(text, start);
    const found = blocks.flatMap((block) => {
      const whole = findingOf(block);
      const isSection = start === STARTS[0] && findingOf(block.split('\n')[0] ?? '').length === 0;
      const parts = isSection ? split(block, weaker.slice(0, -1)) : [];
      return parts.length > 1 ? parts : whole;
    });
    if (found.length === 0) return split(text, weaker);
    return start === STARTS[0] ? [...split(before, weaker.slice(0, -1)), ...found] : found;
  }
  return split(review, STARTS).slice(0, MOST_FINDINGS);
}

/** The text before the first line that matches, and then each such line with what follows it. */
function blocksOf(text: string, start: RegExp): string[] {
  const blocks = [''];
  let inCode = false;
  for (const line of text.split('\n')) {
    const isFence = /^\s*```/.test(line);
    if (!inCode && !isFence && start.test(line)) blocks.push('');
    if (isFence) inCode = !inCode;
    blocks[blocks.length - 1] += `${line}\n`;
  }
  return blocks;
}
