import { bufferOf, sameBytes } from '../files/codec';
import { hunksBetween, lengthOf, linesOf, type Span } from './hunks';

/** Lines of the present file that stand in the way, and what would have replaced them. */
export interface Clash {
  /** From 1. */
  line: number;
  present: string;
  wanted: string;
}

interface Edit extends Span {
  side: 'present' | 'wanted';
  lines: string[];
}

/** How bytes are cut into lines. Neither form loses a byte, whatever the file's real encoding is. */
interface Form {
  encoding: 'latin1' | 'utf16le';
  newline: string;
  /** Only for showing a clash. */
  shownAs: string;
}

const BYTES: Form = { encoding: 'latin1', newline: '\n', shownAs: 'utf-8' };
const UTF16_LE: Form = { encoding: 'utf16le', newline: '\n', shownAs: 'utf-16le' };
const UTF16_BE: Form = { encoding: 'utf16le', newline: '\u0a00', shownAs: 'utf-16be' };

function formOf(bytes: Uint8Array): Form | undefined {
  if (bytes.length % 2 === 0 && bytes[0] === 0xff && bytes[1] === 0xfe) return UTF16_LE;
  if (bytes.length % 2 === 0 && bytes[0] === 0xfe && bytes[1] === 0xff) return UTF16_BE;
  return bytes.includes(0) ? undefined : BYTES;
}

function linesIn(bytes: Uint8Array, { encoding, newline }: Form): string[] {
  return linesOf(bufferOf(bytes).toString(encoding), newline);
}

/** Both are 0 for a binary file. */
export function countLines(before: Uint8Array, after: Uint8Array): { addedLines: number; removedLines: number } {
  const [from, to] = [formOf(before), formOf(after)];
  const hunks = from && to ? hunksBetween(linesIn(before, from), linesIn(after, to)) : [];
  return {
    addedLines: hunks.reduce((sum, hunk) => sum + lengthOf(hunk.new), 0),
    removedLines: hunks.reduce((sum, hunk) => sum + lengthOf(hunk.old), 0),
  };
}

/**
 * Makes the change from `base` to `wanted` in `present`, which also stems from `base`.
 * Without `merged` it cannot be done; a binary file then has no clashes to show.
 */
export function mergeBytes(
  base: Uint8Array,
  present: Uint8Array,
  wanted: Uint8Array,
): { merged?: Uint8Array; clashes: Clash[] } {
  if (sameBytes(present, base)) return { merged: wanted, clashes: [] };
  if (sameBytes(wanted, base) || sameBytes(wanted, present)) return { merged: present, clashes: [] };
  const form = formOf(base);
  if (!form || formOf(present) !== form || formOf(wanted) !== form) return { clashes: [] };
  const { lines, clashes } = mergeLines(
    linesIn(base, form),
    linesIn(present, form),
    linesIn(wanted, form),
    form.newline,
  );
  if (clashes.length === 0) return { merged: Buffer.from(lines.join(''), form.encoding), clashes };
  const shown = (text: string) => new TextDecoder(form.shownAs).decode(Buffer.from(text, form.encoding));
  return {
    clashes: clashes.map((clash) => ({ ...clash, present: shown(clash.present), wanted: shown(clash.wanted) })),
  };
}

/**
 * Unlike diff3 proper, this lets edits of neighbouring lines both stand: a line that the user adds
 * right below the agent's is the usual case. Where there is a clash, `lines` holds the wanted side.
 */
export function mergeLines(base: string[], present: string[], wanted: string[], newline = '\n') {
  const edits = [...editsOf(base, present, 'present'), ...editsOf(base, wanted, 'wanted')];
  const parts: string[][] = [];
  const clashes: Clash[] = [];
  let [done, shift] = [0, 0];
  for (const group of overlapping(edits, newline)) {
    const [ours, theirs] = [sideOf(base, group, 'present'), sideOf(base, group, 'wanted')];
    const has = (side: Edit['side']) => group.edits.some((edit) => edit.side === side);
    if (has('present') && has('wanted') && ours.join('') !== theirs.join('')) {
      clashes.push({ line: group.start + shift + 1, present: ours.join(''), wanted: theirs.join('') });
    }
    parts.push(base.slice(done, group.start), has('wanted') ? theirs : ours);
    done = group.end;
    shift += ours.length - lengthOf(group);
  }
  return { lines: [...parts.flat(), ...base.slice(done)], clashes };
}

function editsOf(base: string[], changed: string[], side: Edit['side']): Edit[] {
  return hunksBetween(base, changed).map((hunk) => ({
    ...hunk.old,
    side,
    lines: changed.slice(hunk.new.start, hunk.new.end),
  }));
}

interface Group extends Span {
  edits: Edit[];
}

function overlapping(edits: Edit[], newline: string): Group[] {
  const groups: Group[] = [];
  for (const edit of edits.sort((one, other) => one.start - other.start || one.end - other.end)) {
    const group = groups.at(-1);
    const bothInsertHere = group?.start === edit.end;
    const wouldJoinLines = group?.edits.at(-1)?.lines.at(-1)?.endsWith(newline) === false;
    if (group && (edit.start < group.end || bothInsertHere || wouldJoinLines)) {
      group.edits.push(edit);
      group.end = Math.max(group.end, edit.end);
    } else groups.push({ start: edit.start, end: edit.end, edits: [edit] });
  }
  return groups;
}

function sideOf(base: string[], group: Group, side: Edit['side']): string[] {
  const parts: string[][] = [];
  let done = group.start;
  for (const edit of group.edits.filter((each) => each.side === side)) {
    parts.push(base.slice(done, edit.start), edit.lines);
    done = edit.end;
  }
  return [...parts.flat(), ...base.slice(done, group.end)];
}
