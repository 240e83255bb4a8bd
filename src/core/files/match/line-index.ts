import { ToolError } from '../../base/errors';
import { firstAtLeast, lineAt, lineStarts } from '../../text/lines';
import { folded } from './loose';

/** The work limit, in integer comparisons: under a second. Comparing two lines as text costs `TEXT_COST`. */
const MOST_WORK = 60_000_000;
const TEXT_COST = 20;
const CHARACTERS_A_COMPARISON = 16;

/** Finds where quoted lines could lie in a file, whatever their indent, without trying every line for each quote. */
export class LineIndex {
  /** The file's lines, folded. */
  readonly plain: string[];
  /** For each distinct text, the lines that have it. */
  private readonly places: number[][] = [];
  private readonly idOfText = new Map<string, number>();
  private readonly ids: number[];
  private joined?: { whole: string; starts: number[] };
  private work = 0;

  constructor(lines: readonly string[]) {
    this.plain = lines.map(folded);
    this.ids = this.plain.map((line, at) => {
      const text = line.trimStart();
      const id = this.idOfText.get(text) ?? this.places.push([]) - 1;
      this.idOfText.set(text, id);
      this.places[id]?.push(at);
      return id;
    });
  }

  /** The lines that read as the folded `text`, apart from their indent. */
  linesEqualTo(text: string): readonly number[] {
    return this.places[this.idOf(text)] ?? [];
  }

  linesContaining(text: string): number[] {
    this.joined ??= { whole: this.plain.join('\n'), starts: lineStarts(this.plain.join('\n')) };
    const { whole, starts } = this.joined;
    const lines: number[] = [];
    for (let at = whole.indexOf(text); at >= 0; ) {
      const line = lineAt(starts, at);
      lines.push(line);
      at = line + 1 < starts.length ? whole.indexOf(text, starts[line + 1]) : -1;
    }
    this.spend(whole.length / CHARACTERS_A_COMPARISON + lines.length * TEXT_COST);
    return lines;
  }

  /** In order, each line from `from` on where the folded `quoted` lines follow, apart from their indent. */
  *candidates(quoted: readonly string[], from = 0): Generator<number> {
    const wanted = quoted.map((line) => this.idOf(line));
    const places = wanted.map((id) => this.places[id] ?? []);
    const rarest = places.reduce((a, b) => (b.length < a.length ? b : a), places[0] ?? []);
    const offset = places.indexOf(rarest);
    for (let index = firstAtLeast(rarest, from + offset); index < rarest.length; index++) {
      const start = (rarest[index] ?? 0) - offset;
      let same = 0;
      while (same < wanted.length && this.ids[start + same] === wanted[same]) same++;
      // The caller goes on to compare a candidate as text.
      this.spend(same < wanted.length ? same + 1 : same * TEXT_COST);
      if (same === wanted.length) yield start;
    }
  }

  private idOf(line: string): number {
    return this.idOfText.get(line.trimStart()) ?? -1;
  }

  private spend(work: number): void {
    this.work += work;
    if (this.work <= MOST_WORK) return;
    throw new ToolError(
      'Placing this takes too long: the file repeats these lines too often, or there are too many. Quote whole lines that are rare, or change less at once.',
    );
  }
}
