import type { FileDiff } from '../../../protocol/display';
import { oneLine } from '../../base/strings';

const LEAST_REMOVED_LINES = 3;
const LONGEST_PLACEHOLDER = 160;

const COMMENT_OR_ASIDE = /^(\/\/|\/\*|\{\/\*|#|--|<!--|;|%|\*|\(|\[|\.\.\. |…)/;
const ELLIPSIS = /(^|[^\w)\]])(\.\.\.|…)(?![\w([{])|\.\.\.\w+ \w|\w(\.\.\.|…)\W*$/;
const ONLY_ELLIPSIS = /^(\/\/|\/\*|#|--|<!--)\s*(\.\.\.|…)\W*$/;
const REFERS_TO_OLD_TEXT = /\b(rest|remain\w*|existing|previous|original|other|same|unchanged|omitted|as before)\b/i;
const PHRASES = [
  /\b(rest|remainder) of (the |your )?(\w+ )?(code|file|class|function|methods?|implementation|content|document)\b/i,
  /\b(code|file|methods|functions|imports|content|everything else|rest)\b.*\b(unchanged|the same|omitted|as before)\W*$/i,
  /\b(existing|previous|original|unchanged|remaining) (code|content|implementation)( (goes )?here)?\W*$/i,
  /\b(omitted|truncated|left out) for brevity\b/i,
];

function isPlaceholder(line: string): boolean {
  if (line.length > LONGEST_PLACEHOLDER || !COMMENT_OR_ASIDE.test(line)) return false;
  if (ONLY_ELLIPSIS.test(line) || (ELLIPSIS.test(line) && REFERS_TO_OLD_TEXT.test(line))) return true;
  return PHRASES.some((phrase) => phrase.test(line));
}

/** A warning where a change removes lines and adds one such as "// ... rest of the code unchanged". */
export function placeholderWarning({ hunks, removedLines }: FileDiff): string | undefined {
  if (removedLines < LEAST_REMOVED_LINES) return undefined;
  const lines = hunks.split('\n');
  const signed = (sign: string) => lines.filter((line) => line.startsWith(sign)).map((line) => line.slice(1).trim());
  const removed = new Set(signed('-'));
  const placeholder = signed('+').find((line) => !removed.has(line) && isPlaceholder(line));
  return (
    placeholder &&
    `Warning: "${oneLine(placeholder, 80)}" looks like a placeholder. It was written as it is, and ${removedLines} lines were removed. If you meant to keep them, write them back in full now.`
  );
}
