import { attribute, ranAt } from '../../../core/undo/ledger/attribution';
import { type FileChange, type PathContent, SNAPSHOT_LOST, sameItem } from '../../../core/undo/ledger/change';
import type { UndoLimits } from '../../../core/undo/ledger/limits';
import type { Side } from '../baseline/entry';
import { isCache } from '../baseline/ignore-rules';
import type { Difference } from '../baseline/tree';
import { hashOf } from '../folders';
import type { TurnActivity } from './activity';
import { distinctLines, without } from './overwrites';
import type { Recorder } from './recorder';

const SAMPLE_BYTES = 16 * 1024;

export const megabytes = (bytes: number) => `${Number((bytes / 1024 / 1024).toPrecision(3))} MB`;

export function describeLimits({ entries, baselineBytes, waitMs }: UndoLimits): string {
  return `the limits of the baseline (${entries} files, ${megabytes(baselineBytes)}, ${waitMs / 1000} s)`;
}

export function reasonFor(omission: Extract<Side, string>, limits: UndoLimits): string {
  return {
    ignored: 'it is ignored, so there is no snapshot of it',
    repository: 'a repository’s own data is never snapshotted',
    large: `it is larger than ${megabytes(limits.fileBytes)}`,
    limit: `it lies beyond ${describeLimits(limits)}`,
    unreadable: 'it could not be read',
    name: 'its name is not valid UTF-8',
    lost: SNAPSHOT_LOST,
  }[omission];
}

function hashOfSide(side: Side): string | undefined {
  if (typeof side === 'string') return undefined;
  return side?.kind === 'file' ? hashOf(side.bytes) : '';
}

const kindOf = ({ wasFolder }: Difference) => (wasFolder ? 'folder' : 'file');

/** Whether most of it is new, as when another file was copied over it. Its start is enough to tell. */
function isReplaced(before: Uint8Array, after: Uint8Array): boolean {
  let [head, tail] = [0, 0];
  while (head < after.length && before[head] === after[head]) head++;
  while (head + tail < after.length && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  if ((head + tail) * 2 >= after.length) return false;
  const sample = (bytes: Uint8Array) => distinctLines(bytes.subarray(0, SAMPLE_BYTES));
  const [old, fresh] = [sample(before), sample(after)];
  return without(fresh, old).size * 2 > fresh.size;
}

function gainOf(before: PathContent | undefined, after: PathContent | undefined): FileChange['gained'] {
  if (after?.kind !== 'file' || after.bytes.length === 0) return undefined;
  if (before?.kind !== 'file' || isReplaced(before.bytes, after.bytes)) return 'created';
  return after.bytes.length > before.bytes.length ? 'grown' : undefined;
}

/** Decides who made each difference from the baseline, and records those that are or may be the agent's. */
export class ChangeAttributor {
  /** What the session's own tools wrote, for paths that have not been scanned since. */
  readonly written = new Map<string, PathContent | undefined>();
  private readonly madeUncovered = new Set<string>();

  constructor(
    private readonly activity: TurnActivity,
    private readonly recorder: Recorder,
    private readonly limits: UndoLimits,
  ) {}

  /** `late` marks a result of the turn's final scan, which any of its commands may have caused. */
  record(found: Difference, late: boolean): void {
    const { activity, recorder, limits } = this;
    const { path } = found;
    const byTool = this.written.has(path) ? { item: this.written.get(path) } : undefined;
    this.written.delete(path);
    const writes = activity.takeWrites(path);
    if (!activity.ranCommands()) return;

    const after = found.after();
    const { session } = activity.turn;
    const runs = activity.runsAround(path, late);
    const time = (found.gone && activity.lastSeen(path)) || found.time;
    const former = () => (byTool ? byTool.item : found.before());
    const [hash, formerHash] = [() => hashOfSide(after) ?? '', () => hashOfSide(former())];
    const verdict = attribute({ session, time, runs, writes, hash, formerHash });
    if (verdict.to === 'others') return;

    const before = former();
    if (typeof before === 'string' || typeof after === 'string') {
      const omission = [after, before].find((side) => typeof side === 'string');
      const isWorthReporting = verdict.to === 'agent' && after !== 'repository';
      if (!before) this.madeUncovered.add(path);
      recorder.hasUnlistedChanges ||= isWorthReporting && !isCache(path);
      // A file without a snapshot is no loss to the user if this turn created it.
      const isLoss = typeof before === 'string' && typeof after !== 'string' && !this.madeUncovered.has(path);
      const removed = isLoss && !isCache(path) ? kindOf(found) : undefined;
      if (omission && (isWorthReporting || removed)) recorder.cannotCover(path, reasonFor(omission, limits), removed);
    } else if (recorder.stored > limits.turnBytes) {
      const reason = `the turn changed more than ${megabytes(limits.turnBytes)}`;
      if (verdict.to === 'agent') recorder.cannotCover(path, reason, after ? undefined : kindOf(found));
    } else if (!sameItem(before, after)) {
      const doubt = verdict.to === 'unknown' ? verdict.doubt : this.doubtOfOrigin(found);
      recorder.change({ path, before, after, doubt, gained: gainOf(before, after) });
    }
  }

  /** Undoing a move from an ignored or outside place would delete the only copy. */
  private doubtOfOrigin(found: Difference): string | undefined {
    const isNew = (born: number) => this.activity.runsAround(found.path, true).some((run) => ranAt(run, born));
    return found.cameFromOutside(isNew) ? 'it was moved here from a place that undo does not cover' : undefined;
  }
}
