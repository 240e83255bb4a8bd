import { rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { quietly } from '../../core/base/errors';
import { joinChanges, type Snapshot } from '../../core/undo/ledger/change';
import type { LedgerHistory } from '../../core/undo/ledger/history';
import type { UndoLimits } from '../../core/undo/ledger/limits';
import { inSlices } from './baseline/slices';
import { baselineFolder, baselineKey, intentFolder, ledgerFolder, PRIVATE_FILE, pathsIn } from './folders';
import { Ledger } from './ledger';
import { isAlive, runningTurns } from './track/activity';
import { activityFiles } from './track/activity-records';

const HOUR_MS = 3_600_000;

interface Usage {
  path: string;
  bytes: number;
  used: number;
}

const stampFile = (store: string) => join(dirname(ledgerFolder(store)), 'cleaned');

const modified = (path: string) => quietly(() => statSync(path).mtimeMs) ?? 0;
const oldestFirst = (one: Usage, other: Usage) => one.used - other.used;

export async function cleanUpIfDue(store: string, limits: UndoLimits, stopped: () => boolean): Promise<void> {
  if (Date.now() - modified(stampFile(store)) > HOUR_MS) await cleanUp(store, limits, stopped);
}

/** Removes what has not been used for long, and then the least recently used until the store is within its quota. */
export async function cleanUp(store: string, limits: UndoLimits, stopped?: () => boolean): Promise<void> {
  // A store that cannot be cleaned now is cleaned the next time.
  await inSlices(cleaning(store, limits), stopped).catch(() => {});
}

function* cleaning(store: string, { quotaBytes, keepDays }: UndoLimits): Generator<void> {
  const expiry = Date.now() - keepDays * 24 * HOUR_MS;
  // A file's time has fractions of a millisecond, which the clock drops.
  const isExpired = (time: number) => Math.floor(time) <= expiry;
  for (const file of [...activityFiles(store), ...pathsIn(intentFolder(store))])
    if (isExpired(modified(file))) rmSync(file, { force: true });
  const baselines = yield* measureAll(pathsIn(baselineFolder(store)));
  const ledgers = yield* measureAll(pathsIn(ledgerFolder(store)));
  const running = runningTurns(store).filter((turn) => isAlive(turn.pid));
  const inUse = new Set(running.flatMap((turn) => [turn.session, ...turn.roots.map(baselineKey)]));
  const latest = ledgers.at(-1);
  let total = [...baselines, ...ledgers].reduce((sum, usage) => sum + usage.bytes, 0);
  const remove = ({ path, bytes }: Usage) => {
    rmSync(path, { recursive: true, force: true });
    total -= bytes;
  };
  for (const usage of [...baselines, ...ledgers].sort(oldestFirst)) {
    const unwanted = isExpired(usage.used) || (total > quotaBytes && usage !== latest);
    if (unwanted && !inUse.has(basename(usage.path))) remove(usage);
    yield;
  }
  // One long session can outgrow the quota by itself.
  if (latest && total > quotaBytes) {
    const ranks = ranksOf(quietly(() => new Ledger(store, basename(latest.path)).history()));
    const rankOf = ({ path }: Usage) => ranks.get(basename(path)) ?? -1;
    const contents = yield* measureAll(pathsIn(join(latest.path, 'contents')));
    for (const usage of contents.sort((one, other) => rankOf(one) - rankOf(other)))
      if (total > quotaBytes) remove(usage);
  }
  writeFileSync(stampFile(store), '', PRIVATE_FILE);
}

/**
 * Ranks each stored content by the latest turn whose undo or redo needs it. Intermediate versions within a turn have no
 * rank, and so are removed first.
 */
function ranksOf({ turns = [], operations = [] }: Partial<LedgerHistory> = {}): Map<string, number> {
  const ranks = new Map<string, number>();
  const need = (rank: number, ...sides: (Snapshot | undefined)[]) => {
    for (const side of sides)
      if (side?.kind === 'file') ranks.set(side.hash, Math.max(rank, ranks.get(side.hash) ?? 0));
  };
  for (const [rank, { changes }] of turns.entries()) {
    const groups = Map.groupBy(changes, ({ path, state, kept, doubt }) => [path, state, kept, doubt].join('\0'));
    for (const { before, after } of [...groups.values()].flatMap(joinChanges)) need(rank, before, after);
  }
  for (const { steps = [], time } of operations) {
    const rank = turns.findLastIndex((turn) => turn.time <= time);
    for (const { from, to } of steps) need(rank, from, to);
  }
  return ranks;
}

function* measureAll(paths: readonly string[]): Generator<void, Usage[]> {
  const usages: Usage[] = [];
  for (const path of paths) {
    const stats = quietly(() => statSync(path));
    const parts = stats?.isDirectory() ? yield* measureAll(pathsIn(path)) : [];
    const bytes = parts.reduce((sum, part) => sum + part.bytes, stats?.isFile() ? stats.size : 0);
    usages.push({ path, bytes, used: Math.max(stats?.mtimeMs ?? 0, parts.at(-1)?.used ?? 0) });
    yield;
  }
  return usages.sort(oldestFirst);
}
