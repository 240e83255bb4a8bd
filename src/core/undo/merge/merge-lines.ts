import { sharedEnds } from '../../text/lines';
import { editsAdoptedLines, editsReplacedBlock } from './blocks';
import {
  alignmentsOf,
  distance,
  edited,
  type Hunk,
  hasWord,
  hunksBetween,
  type LineEdit,
  lengthOf,
  linesAt,
  type Span,
  sameLines,
  shifted,
  type TextLines,
  uniquePositions,
} from './hunks';

/** Three versions of a text. `present` and `wanted` both stem from `base`. */
export interface Versions {
  base: TextLines;
  present: TextLines;
  wanted: TextLines;
}

/** One part of the change from `base` to `wanted`, placed in `present`. */
export interface MergeEdit extends LineEdit {
  /** The lines of `base` and of `wanted` that it stands for. */
  source: Hunk;
  /** Making it would overwrite an edit in `present`, or its place is in doubt. */
  conflict: boolean;
  /** It would bring back a line that is already back in another place. */
  duplicates?: boolean;
}

const endsLine = (line: string) => /[\r\n]$/.test(line);

/**
 * The edits that make the change from `base` to `wanted` in `present`. Lines that occur once in all three versions
 * cut the text into sections, and only a section that both sides changed needs a real merge.
 */
export function mergeEdits(versions: Versions): MergeEdit[] {
  const edits = sectionsOf(versions).flatMap((section) => {
    const part = {
      base: linesAt(versions.base, section.base),
      present: linesAt(versions.present, section.present),
      wanted: linesAt(versions.wanted, section.wanted),
    };
    return mergeSection(part).map((edit) => ({
      ...edit,
      span: shifted(edit.span, section.present.start),
      source: {
        old: shifted(edit.source.old, section.base.start),
        new: shifted(edit.source.new, section.wanted.start),
      },
    }));
  });
  return flaggingDuplicates(edits, versions);
}

function sectionsOf({ base, present, wanted }: Versions): Record<keyof Versions, Span>[] {
  const [inPresent, inWanted] = [anchorsIn(base, present), anchorsIn(base, wanted)];
  const sections: Record<keyof Versions, Span>[] = [];
  let starts = { base: 0, present: 0, wanted: 0 };
  for (let index = 0; index <= base.length; index++) {
    const [presentEnd = -1, wantedEnd = -1] =
      index < base.length ? [inPresent[index], inWanted[index]] : [present.length, wanted.length];
    if (presentEnd < 0 || wantedEnd < 0) continue;
    if (index > starts.base || wantedEnd > starts.wanted) {
      sections.push({
        base: { start: starts.base, end: index },
        present: { start: starts.present, end: presentEnd },
        wanted: { start: starts.wanted, end: wantedEnd },
      });
    }
    starts = { base: index + 1, present: presentEnd + 1, wanted: wantedEnd + 1 };
  }
  return sections;
}

/**
 * For each line of `base`, its position in `other` if it occurs once in each, and else -1. Where two such lines have
 * changed places, either may be the one that moved, so neither counts.
 */
function anchorsIn(base: TextLines, other: TextLines): number[] {
  const [inBase, inOther] = [uniquePositions(base), uniquePositions(other)];
  const positions = base.map((line) => (inBase.get(line) === -1 || !hasWord(line) ? -1 : (inOther.get(line) ?? -1)));
  const anchors = [...positions];
  let [highest, lowest] = [-1, other.length];
  for (const [index, position] of positions.entries()) {
    if (position < highest) anchors[index] = -1;
    else highest = position;
  }
  for (const [index, position] of [...positions.entries()].reverse()) {
    if (position > lowest) anchors[index] = -1;
    else if (position >= 0) lowest = position;
  }
  return anchors;
}

function mergeSection(versions: Versions): MergeEdit[] {
  const { base, present, wanted } = versions;
  if (sameLines(wanted, base) || sameLines(wanted, present)) return [];
  if (sameLines(present, base)) return mergeAligned(versions, [], hunksBetween(base, wanted));

  const wantedAlignments = alignmentsOf(base, wanted);
  const presentAlignments = alignmentsOf(base, present);
  const attempts = presentAlignments.flatMap((one) =>
    wantedAlignments.map((other) => mergeAligned(versions, one, other)),
  );
  const clean = attempts
    .filter((edits) => edits.every((edit) => !edit.conflict))
    .map((edits) => ({ edits, result: edited(present, edits) }));
  const [[usual = []], [first]] = [attempts, clean];
  const partlyDone = seemsPartlyDone(versions, usual);
  if (partlyDone && liesBetween(base, present, wanted)) {
    const finished = clean.find(({ result }) => sameLines(result, wanted));
    return finished?.edits ?? [{ ...wholeConflict(versions), conflict: false }];
  }

  if (first?.edits !== usual) return usual;
  const [[ours = []], [theirs = []]] = [presentAlignments, wantedAlignments];
  const matchesByChance =
    editsAdoptedLines(base, present, ours, theirs) ||
    editsAdoptedLines(base, wanted, theirs, ours) ||
    editsReplacedBlock(base, ours, theirs) ||
    // Lines that the user has put back could otherwise come back a second time.
    (partlyDone && !hasOwnLine(versions) && !sameLines(first.result, wanted));
  if (matchesByChance) return [wholeConflict(versions)];
  // Some alignment can always place added lines inside the agent's hunk, so a conflict there proves nothing.
  const onlyAdded = ours.every((hunk) => lengthOf(hunk.old) === 0);
  const positions = [base, present, wanted].map(uniquePositions);
  const uniqueLines = base.map((line) => (positions.some((each) => each.get(line) === -1) ? '' : line));
  const touchesEdit = ({ old }: Hunk) => usual.some(({ source }) => areNeighbours(uniqueLines, old, source.old));
  const dependsOnMoves = !onlyAdded || ours.some(touchesEdit);
  const agree =
    clean.every(({ result }) => sameLines(result, first.result)) &&
    (onlyAdded || clean.length === attempts.length) &&
    !(dependsOnMoves && movesLines(base, wanted));
  return agree ? usual : [wholeConflict(versions)];
}

/** Only blanks and brackets lie between them. */
const areNeighbours = (lines: TextLines, one: Span, other: Span) =>
  !lines.slice(Math.min(one.end, other.end), Math.max(one.start, other.start)).some(hasWord);

/** Whether the diff treats a unique line as moved. The lines that it treats as unchanged may then match by chance. */
function movesLines(before: TextLines, after: TextLines): boolean {
  const [inBefore, inAfter] = [uniquePositions(before), uniquePositions(after)];
  const isUnique = (line: string) => hasWord(line) && inBefore.get(line) !== -1 && (inAfter.get(line) ?? -1) >= 0;
  return hunksBetween(before, after).some((hunk) => linesAt(before, hunk.old).some(isUnique));
}

/** Whether the user may have made part of the change by hand and done nothing else, so that the result is `wanted`. */
function seemsPartlyDone({ base, present, wanted }: Versions, usual: readonly MergeEdit[]): boolean {
  const [inPresent, inWanted] = [new Set(present), new Set(wanted)];
  if (base.some((line) => inWanted.has(line) && !inPresent.has(line))) return false;
  // A common line that the user typed may happen to be among those that come back, but not with the same neighbours.
  const existingPairs = new Set([...pairsIn(base), ...pairsIn(wanted)]);
  const isNew = (pair: string, index: number) =>
    !existingPairs.has(pair) && [present[index - 1], present[index]].every((line) => !line || inWanted.has(line));
  if (pairsIn(present).some(isNew)) return false;
  // A user who deleted the lines that the change would replace may want neither version.
  return !usual.some(({ conflict, span, source }) => conflict && lengthOf(span) === 0 && lengthOf(source.old) > 0);
}

function hasOwnLine({ base, present, wanted }: Versions): boolean {
  const known = new Set([...base, ...wanted]);
  return present.some((line) => !known.has(line));
}

/** Each line with the one before it, and then the last line alone. */
const pairsIn = (lines: TextLines) => [...lines, ''].map((line, index) => `${lines[index - 1] ?? ''}\0${line}`);

const liesBetween = (from: TextLines, via: TextLines, to: TextLines) =>
  distance(from, via) + distance(via, to) === distance(from, to);

function wholeConflict({ base, present, wanted }: Versions): MergeEdit {
  const { head, tail } = sharedEnds(present, wanted);
  return {
    span: { start: head, end: present.length - tail },
    lines: wanted.slice(head, wanted.length - tail),
    source: { old: { start: 0, end: base.length }, new: { start: 0, end: wanted.length } },
    conflict: true,
  };
}

/** Unlike diff3, this lets edits of neighbouring lines both stand: the user often adds a line right below the agent's. */
function mergeAligned({ base, present, wanted }: Versions, ours: Hunk[], theirs: Hunk[]): MergeEdit[] {
  const edits: MergeEdit[] = [];
  const shift = { present: 0, wanted: 0 };
  const bothSides = [...sideEdits(ours, 'present', present), ...sideEdits(theirs, 'wanted', wanted)];
  for (const group of overlapping(base, bothSides)) {
    const spanIn = (side: Side): Span => {
      const start = group.start + shift[side];
      for (const edit of group.edits) if (edit.side === side) shift[side] += edit.lines.length - lengthOf(edit);
      return { start, end: group.end + shift[side] };
    };
    const [span, wantedSpan] = [spanIn('present'), spanIn('wanted')];
    const [now, lines] = [linesAt(present, span), linesAt(wanted, wantedSpan)];
    if (group.edits.every(({ side }) => side === 'present') || sameLines(now, lines)) continue;
    if (isDoneWithAdditions({ base: linesAt(base, group), present: now, wanted: lines }, base)) continue;
    const own = group.edits.filter(({ side }) => side === 'present');
    const removesTheRest =
      lines.length === 0 && own.every((edit) => edit.lines.length === 0) && isCovered(group, 'wanted');
    // The user may have put the lines back, where the diff sees only a removal beside them.
    const mayBeBack = lines.length > now.length && standsAt(present, span, lines) && !standsAt(base, group, lines);
    const conflict = mayBeBack || (!sameLines(now, linesAt(base, group)) && !removesTheRest);
    edits.push({ span, lines, source: { old: { start: group.start, end: group.end }, new: wantedSpan }, conflict });
  }
  return edits;
}

/** Whether the user has made the change by hand and added lines of their own. Common lines could match by chance. */
function isDoneWithAdditions({ base, present, wanted }: Versions, section: TextLines): boolean {
  const { head, tail } = sharedEnds(present, wanted);
  if (head + tail < wanted.length || wanted.length === 0) return false;
  const [inSection, inBase] = [new Set(section), new Set(base)];
  const added = present.slice(head, present.length - tail);
  const hasDistinctLine = wanted.some((line) => hasWord(line) && !inSection.has(line));
  return hasDistinctLine && !added.some((line) => hasWord(line) && inBase.has(line));
}

/** Whether `text` has the lines from the start of the span on, or up to its end. */
const standsAt = (text: TextLines, { start, end }: Span, lines: TextLines) =>
  [start, end - lines.length].some((first) => lines.every((line, index) => text[first + index] === line));

type Side = 'present' | 'wanted';

interface SideEdit extends Span {
  side: Side;
  lines: TextLines;
}

interface Group extends Span {
  edits: SideEdit[];
}

const sideEdits = (hunks: Hunk[], side: Side, lines: TextLines): SideEdit[] =>
  hunks.map((hunk) => ({ ...hunk.old, side, lines: linesAt(lines, hunk.new) }));

const isCovered = (group: Group, side: Side) =>
  group.edits.some((edit) => edit.side === side && lengthOf(edit) === lengthOf(group));

/**
 * Restored lines next to lines that the user wrote could belong before or after them, since a rewrite can also be read
 * as a removal and an addition. The order is only clear for one line next to one rewritten line.
 */
function mayComeInEitherOrder(one: SideEdit, other: SideEdit): boolean {
  const [ours, theirs] = one.side === 'present' ? [one, other] : [other, one];
  const comeBack = theirs.lines.length - lengthOf(theirs);
  const areSingleLines = comeBack === 1 && ours.lines.length === 1 && lengthOf(ours) === 1;
  return one.side !== other.side && comeBack > 0 && ours.lines.length > 0 && !areSingleLines;
}

function overlapping(base: TextLines, edits: SideEdit[]): Group[] {
  const groups: Group[] = [];
  for (const edit of edits.sort((one, other) => one.start - other.start || one.end - other.end)) {
    const group = groups.at(-1);
    const bothInsertHere = group?.start === edit.end;
    const orderIsOpen = group?.edits.some(
      (other) => mayComeInEitherOrder(other, edit) && areNeighbours(base, other, edit),
    );
    const wouldJoinLines = !endsLine(group?.edits.at(-1)?.lines.at(-1) ?? '\n');
    if (group && (edit.start < group.end || bothInsertHere || orderIsOpen || wouldJoinLines)) {
      group.edits.push(edit);
      group.end = Math.max(group.end, edit.end);
    } else groups.push({ start: edit.start, end: edit.end, edits: [edit] });
  }
  return groups;
}

/** A line that the user has put back somewhere else must not come back a second time. */
function flaggingDuplicates(edits: MergeEdit[], { base, present, wanted }: Versions): MergeEdit[] {
  const [inBase, inPresent, inWanted] = [new Set(base), new Set(present), uniquePositions(wanted)];
  const replaced = new Set(edits.flatMap(({ span }) => linesAt(present, span)));
  const isBack = (line: string) =>
    inPresent.has(line) && !inBase.has(line) && !replaced.has(line) && inWanted.get(line) !== -1 && hasWord(line);
  return edits.map((edit) => (edit.lines.some(isBack) ? { ...edit, conflict: true, duplicates: true } : edit));
}
