import { changedRuns, lineAt, lineStarts, linesOf, type Replacement, sharedEnds } from './lines';

const STRAY = '\uFFFD';

/**
 * Cuts replacements down to the characters that differ. What a model only quoted then keeps its own bytes: the
 * line endings of a mixed file, and stray bytes, which all look alike once decoded.
 */
export function narrowed(text: string, replacements: readonly Replacement[]): Replacement[] {
  return replacements.flatMap((replacement, index) => {
    const { start, end } = replacement;
    const old = text.slice(start, end);
    if (!old.includes('\n') && !replacement.text.includes('\n')) return withinLine(start, old, replacement.text);
    // Extend both sides to the end of the line, so that a removed line loses its own line ending, not its neighbour's.
    const limit = replacements[index + 1]?.start ?? text.length;
    const [rest = ''] = /^[^\n]*\n?/.exec(text.slice(end, limit)) ?? [];
    return byLine(start, old + rest, replacement.text + rest);
  });
}

function byLine(offset: number, old: string, text: string): Replacement[] {
  const lines = linesOf(old);
  const starts = [offset];
  for (const line of lines) starts.push((starts.at(-1) ?? 0) + line.length);
  const startOf = (line: number) => starts[line] ?? offset;

  return changedRuns(lines, linesOf(text)).flatMap((run) => {
    const paired = Math.min(run.end - run.start, run.lines.length);
    const inPlace = run.lines
      .slice(0, paired)
      .flatMap((line, index) => withinLine(startOf(run.start + index), lines[run.start + index] ?? '', line));
    const rest = { start: startOf(run.start + paired), end: startOf(run.end), text: run.lines.slice(paired).join('') };
    return rest.start < rest.end || rest.text ? [...inPlace, rest] : inPlace;
  });
}

function withinLine(offset: number, old: string, text: string): Replacement[] {
  const [oldPieces, pieces] = [old.split(STRAY), text.split(STRAY)];
  if (oldPieces.length !== pieces.length) return trimmed(offset, old, text);
  let at = offset;
  return oldPieces.flatMap((piece, index) => {
    const start = at;
    at += piece.length + 1;
    return trimmed(start, piece, pieces[index] ?? '');
  });
}

function trimmed(offset: number, old: string, text: string): Replacement[] {
  if (old === text) return [];
  let { head, tail } = sharedEnds(old, text);
  if (/[\uD800-\uDBFF]/.test(old.charAt(head - 1))) head--;
  if (/[\uDC00-\uDFFF]/.test(old.charAt(old.length - tail))) tail--;
  return [{ start: offset + head, end: offset + old.length - tail, text: text.slice(head, text.length - tail) }];
}

/** The smallest edits that turn one text into the other, by line and character. Both have LF line endings. */
export function editsBetween(old: string, text: string) {
  const starts = lineStarts(old);
  const positionOf = (offset: number) => {
    const line = lineAt(starts, offset);
    return { line, character: offset - (starts[line] ?? 0) };
  };
  return narrowed(old, [{ start: 0, end: old.length, text }]).map((edit) => ({
    ...edit,
    start: positionOf(edit.start),
    end: positionOf(edit.end),
  }));
}
