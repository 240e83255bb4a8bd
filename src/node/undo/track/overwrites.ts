import { readFileSync, type Stats } from 'node:fs';
import { basename, join } from 'node:path';
import { quietly } from '../../../core/base/errors';
import { shownPath } from '../../../core/base/paths';
import { sameBytes } from '../../../core/text/codec';
import type { Snapshot } from '../../../core/undo/ledger/change';
import { hasWord } from '../../../core/undo/merge/hunks';
import { linesOf } from '../../../core/undo/merge/merge';
import { isFolder, stampOf, statsOf } from '../baseline/entry';
import { isCache } from '../baseline/ignore-rules';
import type { BaselineTree } from '../baseline/tree';
import { inRealFolder } from '../folders';
import type { Recorder } from './recorder';

/** The most that is read before one command. For files beyond that, only the size is compared. */
const MOST_BYTES_READ = 16 << 20;
/** Ignored files that the command does not name are read before every command, so they must be few and small. */
const UNNAMED = { files: 50, bytes: 64 << 10 };
const MOST_NAMED = 3;
const OUTPUT_WORDS = /^(>|-o|--output|--outfile|tee)$/;
const EDITS_IN_PLACE = /^\s*(truncate\s|(sed|perl)\s(.*\s)?(-\w*i|--in-place))/;

interface ExposedPath {
  path: string;
  /** Why undo could not bring it back. */
  reason: string;
  stats: Stats;
}

/** The trimmed lines, without those that have only blanks and punctuation. */
export function distinctLines(bytes: Uint8Array = new Uint8Array()): Set<string> {
  const lines = linesOf(Buffer.from(bytes).toString('latin1')).filter(hasWord);
  return new Set(lines.map((line) => line.trim()));
}

export const without = (lines: Set<string>, others: Set<string>) =>
  new Set([...lines].filter((line) => !others.has(line)));

/** Files such as `.env`, which a script may overwrite without its command line naming them. */
export function ignoredFilesAtTop({ root, inventory }: BaselineTree): string[] {
  const records = [...(inventory.in(root)?.values() ?? [])];
  const ignored = records.filter((record) => record.omitted === 'ignored' && !isFolder(record));
  return ignored.slice(0, UNNAMED.files).map(({ name }) => join(root, name));
}

/**
 * Detects a command overwriting a file that undo cannot restore, after its content was copied elsewhere. The copy is
 * then the only one. Appending to a log or rebuilding output does not count.
 */
export class Overwrites {
  /** The pipelines of the turn's command lines, in order. */
  private readonly pipelines: string[] = [];
  /** Files that the turn has already overwritten, so that their content is its own output. */
  private readonly overwritten = new Set<string>();

  constructor(private readonly recorder: Recorder) {}

  /** Call the result once the command's changes have been recorded. */
  commandStarts(line: string, named: readonly ExposedPath[], unnamed: readonly ExposedPath[]): () => void {
    this.pipelines.push(...line.split(/&&|\|\||[;\n]/));
    let room = MOST_BYTES_READ;
    const isExtra = ({ path, stats }: ExposedPath) =>
      stats.size <= UNNAMED.bytes && !named.some((each) => each.path === path);
    const files = [...named, ...unnamed.filter(isExtra)]
      .filter(({ path, stats }) => stats.isFile() && stats.size > 0 && !this.overwritten.has(path))
      .map((file) => {
        const fits = file.stats.size <= room;
        if (fits) room -= file.stats.size;
        return { ...file, bytes: fits ? quietly(() => readFileSync(file.path)) : undefined };
      });
    return () => {
      for (const file of files) this.check(file);
    };
  }

  private check({ path, reason, stats, bytes }: ExposedPath & { bytes?: Buffer }): void {
    const now = statsOf(path);
    if (typeof now !== 'object' || stampOf(now) === stampOf(stats)) return;
    const fresh = now.size <= 2 * MOST_BYTES_READ ? quietly(() => readFileSync(path)) : undefined;
    const mayHaveGrown = now.size >= stats.size && now.ino === stats.ino;
    const onlyGrew = bytes && fresh ? sameBytes(bytes, fresh.subarray(0, bytes.length)) : mayHaveGrown;
    if (onlyGrew) return;
    const wasCopied =
      this.wasReadFirst(path) || this.wasWrittenElsewhere(without(distinctLines(bytes), distinctLines(fresh)));
    if (wasCopied) this.recorder.cannotCover(path, reason, 'file');
    else if (now.size === 0 || !this.pipelines.some((each) => EDITS_IN_PLACE.test(each))) this.overwritten.add(path);
  }

  /** Whether an earlier command read the file. This also finds copies in another form, such as compressed ones. */
  private wasReadFirst(path: string): boolean {
    const isNamed = (word: string) => basename(word) === basename(path);
    const naming = this.pipelines
      .map((text) => ({ text, words: text.match(/>|[^\s'"<>|=()]+/g) ?? [] }))
      .filter(({ words }) => words.some(isNamed));
    // The first word is the program, not its input.
    const isInput = (word: string, index: number, words: string[]) =>
      index > 0 && isNamed(word) && !OUTPUT_WORDS.test(words[index - 1] ?? '');
    const firstWrite = naming.findIndex(({ text, words }) => EDITS_IN_PLACE.test(text) || !words.some(isInput));
    return naming.length > 1 && firstWrite !== 0;
  }

  /** Whether a command of the session has put the lost lines in a file, in this turn or an earlier one. */
  private wasWrittenElsewhere(lost: Set<string>): boolean {
    const { ledger } = this.recorder;
    const linesIn = (side?: Snapshot) => distinctLines(side?.kind === 'file' ? ledger.content(side.hash) : undefined);
    const changes = lost.size > 0 ? ledger.history().turns.flatMap((turn) => turn.changes) : [];
    return changes.some(({ gained, state, before, after }) => {
      if (!gained || state !== 'applied') return false;
      const added = without(linesIn(after), linesIn(before));
      const shared = added.size - without(added, lost).size;
      return shared > 0 && shared * 2 >= Math.min(added.size, lost.size);
    });
  }
}

/**
 * Those of the paths that exist and that undo could not restore, such as ignored ones and those outside the workspace.
 * What was created after `since` is the turn's own, and is left out.
 */
export function exposedAmong(
  paths: readonly string[],
  since: number,
  whyUncovered: (path: string) => string | undefined,
) {
  return paths.map(inRealFolder).flatMap((path): ExposedPath[] => {
    const stats = statsOf(path);
    if (typeof stats !== 'object' || Math.floor(stats.birthtimeMs) > since || isCache(path)) return [];
    const reason = whyUncovered(path);
    return reason ? [{ path, reason, stats }] : [];
  });
}

export function warningAbout(exposed: readonly ExposedPath[], root: string): string | undefined {
  const shown = ({ path, reason }: ExposedPath) =>
    `${shownPath(path, { root, platform: process.platform })} (${reason})`;
  const named = exposed.slice(0, MOST_NAMED).map(shown);
  const more = exposed.length > MOST_NAMED ? ` and ${exposed.length - MOST_NAMED} more` : '';
  return named.length > 0 ? `Undo cannot take back what this command does to ${named.join(', ')}${more}.` : undefined;
}

/** Call it when the command has ended. */
export function recordRemovals(exposed: readonly ExposedPath[], recorder: Recorder): void {
  for (const { path, reason, stats } of exposed) {
    const now = statsOf(path);
    const isAnotherFolder = typeof now === 'object' && stats.isDirectory() && now.birthtimeMs !== stats.birthtimeMs;
    if (!now || isAnotherFolder) recorder.cannotCover(path, reason, stats.isDirectory() ? 'folder' : 'file');
  }
}
