import { sharedEnds, withLf } from '../../text/lines';
import { type PathContent, runsOf, sameItem } from '../ledger/change';
import type { RecordedChange } from '../ledger/history';
import { asBytes, asText, type FileVersions, itemOf, textItem } from '../versions';
import {
  edited,
  type Hunk,
  hasWord,
  type LineEdit,
  lengthOf,
  linesAt,
  type Span,
  type TextLines,
  uniquePositions,
} from './hunks';
import { bytesOf, type LineFile, lineFileOf, linesOf } from './merge';
import { type MergeEdit, mergeEdits } from './merge-lines';

/** Larger files are not marked, since the marks are worked out again as the user types. */
const MOST_BYTES = 2_000_000;

/** One unreviewed hunk, as it stands in the present text. */
export interface Mark {
  lines: Span;
  /** The hunk's current lines, and those that an undo would restore. Both have LF line endings. */
  added: string[];
  removed: string[];
  /** The user has edited inside the hunk, so an undo reverts their edit too. */
  typedIn: boolean;
}

/** Changes of one turn that follow each other, and so count as one. */
interface Run {
  changes: RecordedChange[];
  before?: PathContent;
  after?: PathContent;
  unsaved?: boolean;
}

/** A place where the current text differs from the text with the runs so far reverted. */
interface Region {
  present: Span;
  without: Span;
  typedIn: boolean;
  /** The hunks that it is made of, from the lines of `after` to those of `before`. */
  parts: { run: Run; hunk: Hunk }[];
}

export interface MarkedFile {
  path: string;
  /** The unsaved buffer where there is one, and else the file. */
  present: PathContent;
  unsaved: boolean;
  marks: (Mark & { parts: Region['parts']; isLast: boolean; undone(): PathContent })[];
}

export interface PlannedSplit {
  session: string;
  path: string;
  changes: number[];
  middle: PathContent;
}

const EMPTY: LineFile = { units: 'bytes', mark: new Uint8Array(), lines: [] };

function lineFileIn(item: PathContent | undefined): LineFile | undefined {
  if (item?.kind !== 'file') return EMPTY;
  return item.bytes.length > MOST_BYTES ? undefined : lineFileOf(item.bytes);
}

/**
 * Reverts a file's unreviewed changes in memory, newest first, with the merge that undo uses, and marks what differs.
 * Nothing is cached, so marks follow every kind of edit. Undefined for a file that is not text.
 */
export async function markFile(path: string, changes: RecordedChange[], versions: FileVersions) {
  const buffer = versions.unsavedText(path);
  const present = buffer === undefined ? versions.item(path) : textItem(buffer);
  const file = lineFileIn(present);
  if (present?.kind !== 'file' || !file) return undefined;
  let [lines, regions]: [TextLines, Region[]] = [file.lines, []];
  let oldest: TextLines = [];
  for (const run of runsIn(path, changes, versions).reverse()) {
    // The agent removed the file, so this text is someone else's.
    if (!run.after && lines.length > 0) continue;
    const move = { from: run.after, to: run.before, unsaved: run.unsaved };
    const { from, to } =
      buffer === undefined ? await asBytes(path, move, present, versions) : await asText(path, move, buffer, versions);
    const [base, wanted] = [lineFileIn(from), lineFileIn(to)];
    if (!base || !wanted || [base, wanted].some((side) => side !== EMPTY && side.units !== file.units))
      return undefined;
    const merged = mergeEdits({ base: base.lines, present: lines, wanted: wanted.lines });
    const edits = merged.filter((edit) => !edit.duplicates);
    [lines, regions] = [edited(lines, edits), withEdits(regions, edits, run)];
    oldest = wanted.lines;
  }

  const shown = async (part: TextLines) => {
    const bytes = bytesOf({ ...file, lines: part });
    return linesOf(withLf((buffer === undefined ? await versions.decode(path, bytes) : `${Buffer.from(bytes)}`) ?? ''));
  };
  const [atFirst, now, without] = [uniquePositions(oldest), uniquePositions(file.lines), uniquePositions(lines)];
  const wouldBeTwice = (line: string) =>
    hasWord(line) && without.get(line) === -1 && [atFirst, now].every((text) => (text.get(line) ?? -1) >= 0);
  const edits = regions.flatMap((region) => {
    const { head, tail } = sharedEnds(linesAt(file.lines, region.present), linesAt(lines, region.without));
    const trimmed = ({ start, end }: Span) => ({ start: start + head, end: end - tail });
    const [span, old] = [trimmed(region.present), linesAt(lines, trimmed(region.without))];
    if (region.typedIn && old.some(wouldBeTwice)) return [];
    return lengthOf(span) + old.length > 0 ? { ...region, span, lines: old } : [];
  });
  const marks: MarkedFile['marks'] = [];
  for (const [edit, group] of linkedByMoves(edits, file.lines, lines)) {
    marks.push({
      lines: edit.span,
      added: await shown(linesAt(file.lines, edit.span)),
      removed: await shown(edit.lines),
      typedIn: group.some(({ typedIn }) => typedIn),
      parts: group.flatMap(({ parts }) => parts),
      isLast: group.length === edits.length,
      undone: () => ({ ...present, bytes: bytesOf({ ...file, lines: edited(file.lines, group) }) }),
    });
  }
  return { path, present, unsaved: buffer !== undefined, marks } satisfies MarkedFile;
}

/** Groups the edits at the two ends of a moved line. Undoing one end alone would lose or duplicate the line. */
function linkedByMoves<Edit extends LineEdit>(edits: Edit[], present: TextLines, without: TextLines) {
  const [inPresent, inWithout] = [uniquePositions(present), uniquePositions(without)];
  const isUnique = (line: string) => hasWord(line) && inPresent.get(line) !== -1 && inWithout.get(line) !== -1;
  const uniqueIn = ({ span }: Edit) => linesAt(present, span).filter(isUnique);
  const holders = new Map(edits.flatMap((edit) => uniqueIn(edit).map((line) => [line, edit])));
  const groups = new Map(edits.map((edit) => [edit, [edit]]));
  for (const edit of edits) {
    for (const holder of new Set(edit.lines.map((line) => holders.get(line) ?? edit))) {
      const [own = [], other = []] = [groups.get(edit), groups.get(holder)];
      if (own === other) continue;
      const joined = [...own, ...other].sort((one, next) => one.span.start - next.span.start);
      for (const member of joined) groups.set(member, joined);
    }
  }
  return groups;
}

function runsIn(path: string, changes: RecordedChange[], versions: FileVersions): Run[] {
  return runsOf(changes, ({ turn }) => turn).map((run) => ({
    changes: run,
    before: itemOf(path, run[0]?.before, versions),
    after: itemOf(path, run.at(-1)?.after, versions),
    unsaved: run[0]?.unsaved,
  }));
}

/** Regions and edits that overlap or touch become one region. */
function withEdits(regions: readonly Region[], edits: readonly MergeEdit[], run: Run): Region[] {
  const pieces = [
    ...regions.map(({ present, without, typedIn, parts }) => {
      return { span: without, inPresent: lengthOf(present) - lengthOf(without), inNext: 0, typedIn, parts };
    }),
    ...edits.map(({ span, lines, conflict, source }) => {
      const parts = [{ run, hunk: source }];
      return { span, inPresent: 0, inNext: lines.length - lengthOf(span), typedIn: conflict, parts };
    }),
  ].sort((one, other) => one.span.start - other.span.start);
  const joined: Region[] = [];
  let [end, presentShift, nextShift] = [-1, 0, 0];
  for (const { span, inPresent, inNext, typedIn, parts } of pieces) {
    const at = (shift: number) => ({ start: span.start + shift, end: 0 });
    const fresh = { present: at(presentShift), without: at(nextShift), typedIn: false, parts: [] };
    const region: Region = (span.start <= end && joined.pop()) || fresh;
    [end, presentShift, nextShift] = [Math.max(end, span.end), presentShift + inPresent, nextShift + inNext];
    [region.present.end, region.without.end] = [end + presentShift, end + nextShift];
    joined.push({ ...region, typedIn: region.typedIn || typedIn, parts: [...region.parts, ...parts] });
  }
  return joined;
}

/** The changes that a mark covers whole, and how to cut those of which it covers a part. */
export function changesUnder({ parts }: MarkedFile['marks'][number], action: 'keep' | 'undo') {
  const [whole, splits]: [RecordedChange[], PlannedSplit[]] = [[], []];
  for (const [{ changes, before, after }, own] of Map.groupBy(parts, ({ run }) => run)) {
    const [start, goal] = action === 'keep' ? [before, after] : [after, before];
    const [from, to, first] = [lineFileIn(start), lineFileIn(goal), changes[0]];
    if (start?.kind !== 'file' || goal?.kind !== 'file' || !from || from.units !== to?.units || !first) {
      whole.push(...changes);
      continue;
    }
    const edits = own
      .map(({ hunk }) => (action === 'keep' ? { old: hunk.new, new: hunk.old } : hunk))
      .sort((one, other) => one.old.start - other.old.start || one.old.end - other.old.end)
      .map((hunk) => ({ span: hunk.old, lines: linesAt(to.lines, hunk.new) }));
    const middle = { ...start, bytes: bytesOf({ ...from, lines: edited(from.lines, edits) }) };
    if (sameItem(middle, goal)) whole.push(...changes);
    else splits.push({ session: first.session, path: first.path, changes: changes.map(({ id }) => id), middle });
  }
  return { whole, splits };
}
