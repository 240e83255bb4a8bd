import { basename } from 'node:path';
import { hashIn, type Snapshot } from './ledger/change';
import type { RecordedChange } from './ledger/history';
import { lineFileOf } from './merge/merge';
import type { FileVersions } from './versions';

/** The content of `target` came from `source`, which no longer holds it. */
export interface Rename {
  source: RecordedChange;
  target: RecordedChange;
}

/** Finding renames with edits compares each new file with each removed one. */
const MOST_COMPARISONS = 10_000;

/** A rename is recorded as a removal and an addition in one turn. As in git, they are paired by content. */
export function renamesIn(changes: readonly RecordedChange[], versions: FileVersions): Rename[] {
  return [...Map.groupBy(changes, ({ turn }) => turn).values()].flatMap((own) => {
    const formerPaths = new Map(own.map(({ before, path }) => [hashIn(before), path]));
    const isSource = ({ path, before, after }: RecordedChange) =>
      hashIn(before) && (!hashIn(after) || (formerPaths.get(hashIn(after)) ?? path) !== path);
    const sources = own.filter(isSource);
    const byHash = Map.groupBy(sources, ({ before }) => hashIn(before));
    const byHashAndName = Map.groupBy(sources, ({ before, path }) => hashIn(before) + basename(path));
    const exact = own.flatMap((target) => {
      const hash = hashIn(target.after);
      const candidates = (hash && (byHashAndName.get(hash + basename(target.path)) ?? byHash.get(hash))) || [];
      // Files with equal contents are paired off one by one.
      const index = candidates.findIndex(({ path }) => path !== target.path);
      const [source] = index < 0 ? [] : candidates.length > 1 ? candidates.splice(index, 1) : candidates;
      return source ? { source, target } : [];
    });
    const paired = new Set(exact.flatMap(({ source, target }) => [source, target]));
    const removed = sources.filter((change) => !paired.has(change) && !change.after);
    const added = own.filter((change) => !paired.has(change) && !change.before && hashIn(change.after));
    return removed.length * added.length > MOST_COMPARISONS ? exact : [...exact, ...similar(removed, added, versions)];
  });
}

function similar(removed: RecordedChange[], added: RecordedChange[], { content }: FileVersions): Rename[] {
  if (removed.length === 0 || added.length === 0) return [];
  const linesIn = (snapshot?: Snapshot) =>
    new Set(lineFileOf(content(hashIn(snapshot)) ?? new Uint8Array())?.lines.filter((line) => /\w/.test(line)));
  const sources = removed.map((source) => ({ source, lines: linesIn(source.before) }));
  return added.flatMap((target) => {
    const lines = linesIn(target.after);
    return sources.flatMap(({ source, lines: old }) => {
      // Tools such as gzip add an extension to the name, or remove one.
      const isPacked = target.path.startsWith(`${source.path}.`) || source.path.startsWith(`${target.path}.`);
      const isAlike = old.size > 0 && [...old].filter((line) => lines.has(line)).length * 2 >= old.size;
      return source.path !== target.path && (isPacked || isAlike) ? { source, target } : [];
    });
  });
}

/** Adds the changes to the old name of each renamed file in `chosen`. They are taken from `pool`. */
export function withRenames(chosen: RecordedChange[], pool: RecordedChange[], versions: FileVersions) {
  const all = new Set(chosen);
  const turns = new Set(chosen.map(({ turn }) => turn));
  const nearby = pool.filter(({ turn }) => turns.has(turn));
  const renames = Map.groupBy(renamesIn(nearby, versions), ({ target }) => target);
  for (const change of all) {
    for (const { source } of renames.get(change) ?? []) {
      for (const other of nearby) if (other.path === source.path && other.turn === source.turn) all.add(other);
    }
  }
  return pool.filter((change) => all.has(change));
}
