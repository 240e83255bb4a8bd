import { headOf } from '../../base/strings';
import { indentOf } from '../../text/lines';
import { folded } from './loose';

const MAX_LINES = 30;
const MAX_LINE_LENGTH = 300;
const MAX_COMPARED_LINES = 50_000;

/** Shows the model the part of the file that is most like what it quoted. Never used to place an edit. */
export function nearestText(text: string, quoted: readonly string[]): string {
  const lines = text.replace(/\n$/, '').split('\n');
  const keys = lines.map(keyOf);
  const quotedKeys = quoted.slice(0, MAX_LINES).map(keyOf);
  const start = whereMostLinesAgree(keys, quotedKeys) ?? whereOneLineResembles(keys, quotedKeys);
  if (start === undefined) return 'Nothing in the file resembles it. Read the file again.';
  const from = Math.max(0, start - 1);
  const shown = lines
    .slice(from, start + quotedKeys.length + 1)
    .map((line, index) => `${from + index + 1}|${visible(headOf(line, MAX_LINE_LENGTH))}`);
  return `The nearest text (at the ends of a line, → is a tab and · a space):\n${shown.join('\n')}`;
}

const keyOf = (line: string) => folded(headOf(line, MAX_LINE_LENGTH)).replace(/\s+/g, '');

function visible(line: string): string {
  const marked = (space: string) => space.replaceAll('\t', '→').replaceAll(' ', '·');
  const indent = indentOf(line);
  const body = line.slice(indent.length).trimEnd();
  return marked(indent) + body + marked(line.slice(indent.length + body.length));
}

function whereMostLinesAgree(keys: readonly string[], quoted: readonly string[]): number | undefined {
  // By the line where the quote would start, which may lie above the file's first.
  const scores = new Int32Array(keys.length + quoted.length);
  const positions = Map.groupBy(quoted.keys(), (index) => quoted[index]);
  let [best, bestScore] = [0, 0];
  keys.forEach((key, line) => {
    for (const index of positions.get(key) ?? []) {
      const slot = line - index + quoted.length;
      const score = (scores[slot] ?? 0) + key.length;
      scores[slot] = score;
      if (score > bestScore) [best, bestScore] = [line - index, score];
    }
  });
  // A closing brace alone is no sign of the place.
  return bestScore >= Math.min(4, quoted.join('').length || 1) ? Math.max(0, best) : undefined;
}

function whereOneLineResembles(keys: readonly string[], quoted: readonly string[]): number | undefined {
  const longest = quoted.reduce((a, b) => (b.length > a.length ? b : a), '');
  const pairs = pairsOf(longest);
  let [best, bestScore] = [-1, 0.3];
  keys.slice(0, MAX_COMPARED_LINES).forEach((key, line) => {
    const own = pairsOf(key);
    const shared = [...own].filter((pair) => pairs.has(pair)).length;
    const score = shared / pairs.size - (own.size - shared) / (10 * MAX_LINE_LENGTH);
    if (score > bestScore) [best, bestScore] = [line, score];
  });
  return best < 0 ? undefined : Math.max(0, best - quoted.indexOf(longest));
}

const pairsOf = (key: string) => new Set(Array.from({ length: key.length - 1 }, (_, at) => key.slice(at, at + 2)));
