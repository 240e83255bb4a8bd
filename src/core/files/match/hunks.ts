import { ToolError } from '../../base/errors';
import { oneLine } from '../../base/strings';
import { type ChangedRun, firstAtLeast, lineStarts, type Replacement } from '../../text/lines';
import type { Edit } from '../edit/plan';
import { LineIndex } from './line-index';
import { folded, NO_SHIFT, type Shift, shiftAt, shifted } from './loose';
import { nearestText } from './nearest';
import type { PatchHunk } from './patch';

interface Spot {
  at: number;
  shift: Shift;
  exact: boolean;
}

/** Places a patch's hunks by the rules of an edit, on whole lines. The file keeps its final line break, or its lack of one. */
export function replacementsForHunks(text: string, hunks: readonly PatchHunk[], mayShow: boolean): Edit {
  const lines = text === '' ? [] : text.replace(/\n$/, '').split('\n');
  const finder = new Finder(lines);
  let [cursor, inexact] = [0, false];
  const runs = hunks.flatMap((hunk, index) => {
    const quoted = hunk.lines.filter(({ sign }) => sign !== '+').map((line) => line.text);
    const fail = (problem: string) => new ToolError(`Hunk ${index + 1}: ${problem}`);
    const lost = hunk.anchors.find((anchor) => finder.anchored(anchor).length === 0);
    if (lost) throw fail(`no line reads "${oneLine(lost, 80)}". After "@@", quote a line of the file, or nothing.`);

    // Searching below the previous hunk first tells identical passages apart. A hunk out of order is still placed.
    const below = finder.spots(hunk, quoted, cursor);
    const [spot, other] = below.length > 0 ? below : finder.spots(hunk, quoted, 0);
    if (!spot)
      throw fail(`its lines were not found. Quote them exactly.${mayShow ? ` ${nearestText(text, quoted)}` : ''}`);
    if (other) {
      const where = mayShow ? `at line ${spot.at + 1} and at line ${other.at + 1}` : 'in several places';
      throw fail(`it matches ${where}. Add context lines, or put the enclosing function's first line after "@@".`);
    }
    cursor = spot.at + quoted.length;
    inexact ||= !spot.exact;
    return runsOf(hunk, spot, fail);
  });
  return { replacements: inCharacters(text, lines.length, joined(runs)), inexact };
}

class Finder {
  private readonly index: LineIndex;
  private readonly anchors = new Map<string, readonly number[]>();
  private readonly lastWithText: number;

  constructor(private readonly lines: readonly string[]) {
    this.index = new LineIndex(lines);
    this.lastWithText = this.index.plain.findLastIndex((text) => text !== '');
  }

  /** The lines that equal the anchor, or else those that contain it. */
  anchored(anchor: string): readonly number[] {
    const wanted = folded(anchor);
    const whole = this.index.linesEqualTo(wanted);
    const lines = whole.length > 0 ? whole : (this.anchors.get(wanted) ?? this.index.linesContaining(wanted));
    this.anchors.set(wanted, lines);
    return lines;
  }

  /** At most two, which is enough to tell that a hunk is ambiguous. */
  spots(hunk: PatchHunk, quoted: readonly string[], from: number): Spot[] {
    const anchors = this.anchorLines(hunk.anchors);
    if (quoted.length === 0) {
      const first = firstAtLeast(anchors ?? [], from - 1);
      const places =
        anchors && !hunk.atEnd ? anchors.slice(first, first + 2).map((line) => line + 1) : [this.lines.length];
      return places.map((at) => ({ at, shift: NO_SHIFT, exact: true }));
    }
    if (anchors?.length === 0) return [];
    const plain = quoted.map(folded);
    const start = hunk.atEnd ? Math.max(from, this.lastWithText + 1 - quoted.length) : from;
    for (const spotAt of this.ways(quoted, plain)) {
      const firstFrom = (line: number | undefined) => {
        for (const at of line === undefined ? [] : this.index.candidates(plain, line)) {
          const spot = spotAt(at);
          if (spot) return spot;
        }
        return undefined;
      };
      const spot = firstFrom(Math.max(start, anchors?.[0] ?? 0));
      if (!spot) continue;
      // Each anchor leads to the first match below it, so a second spot needs an anchor below the first.
      const other = firstFrom(anchors ? anchors[firstAtLeast(anchors, spot.at + 1)] : spot.at + 1);
      return other ? [spot, other] : [spot];
    }
    return [];
  }

  private ways(quoted: readonly string[], plain: readonly string[]): ((at: number) => Spot | undefined)[] {
    const same = (file: readonly string[], part: readonly string[], exact: boolean) => (at: number) =>
      part.every((line, index) => file[at + index] === line) ? { at, shift: NO_SHIFT, exact } : undefined;
    const atAnotherIndent = (at: number) => {
      const shift = shiftAt(this.index.plain, at, plain);
      return shift && { at, shift, exact: false };
    };
    return [same(this.lines, quoted, true), same(this.index.plain, plain, false), atAnotherIndent];
  }

  /** Where the last anchor lies, for each place where the first one does. Undefined without anchors. */
  private anchorLines([first, ...rest]: readonly string[]): readonly number[] | undefined {
    if (first === undefined) return undefined;
    return rest.reduce((above, anchor) => {
      const lines = this.anchored(anchor);
      return [...new Set(above.flatMap((outer) => lines[firstAtLeast(lines, outer + 1)] ?? []))];
    }, this.anchored(first));
  }
}

function runsOf(hunk: PatchHunk, { at, shift }: Spot, fail: (problem: string) => ToolError): ChangedRun[] {
  let line = at;
  return hunk.lines.flatMap(({ sign, text }) => {
    if (sign !== '+') line++;
    if (sign !== '+') return sign === '-' ? [{ start: line - 1, end: line, lines: [] }] : [];
    const added = shifted(text, shift);
    if (added === undefined) throw fail('it is indented deeper than the file. Use the true indent.');
    return [{ start: line, end: line, lines: [added] }];
  });
}

/** In order, with runs that touch made one. */
function joined(runs: readonly ChangedRun[]): ChangedRun[] {
  const result: ChangedRun[] = [];
  for (const run of runs.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    const last = result.at(-1);
    if (last && run.start < last.end) throw new ToolError('Two hunks change the same line. Make them one.');
    if (last?.end === run.start) {
      last.end = run.end;
      last.lines.push(...run.lines);
    } else result.push(run);
  }
  return result;
}

function inCharacters(text: string, lineCount: number, runs: readonly ChangedRun[]): Replacement[] {
  const starts = lineStarts(text);
  const lacksFinalBreak = text !== '' && !text.endsWith('\n');
  return runs.map((run) => {
    const [start, end] = [starts[run.start] ?? text.length, starts[run.end] ?? text.length];
    if (!lacksFinalBreak || run.end < lineCount) {
      return { start, end, text: run.lines.map((line) => `${line}\n`).join('') };
    }
    if (run.start === lineCount) return { start, end, text: `\n${run.lines.join('\n')}` };
    return { start: run.lines.length === 0 ? Math.max(0, start - 1) : start, end, text: run.lines.join('\n') };
  });
}
