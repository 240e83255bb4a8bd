import { closeSync, fstatSync, mkdirSync, openSync, readFileSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf, quietly } from '../../../core/base/errors';
import { isInside } from '../../../core/base/paths';
import type { ForeignWrite, Run } from '../../../core/undo/ledger/attribution';
import { PRIVATE_FILE, PRIVATE_FOLDER, runningFolder } from '../folders';
import { asLine, recordsIn } from '../json-lines';
import {
  ACTIVITY_VERSION,
  type ActivityRecord,
  activityFile,
  activityFiles,
  post,
  type RunningTurn,
  type RunRecord,
} from './activity-records';

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

const activityIn = (file: string) => recordsIn<ActivityRecord>(quietly(() => readFileSync(file)) ?? Buffer.alloc(0));

/** The turns that have not ended, among them those of processes that were killed. */
export function runningTurns(store: string): RunningTurn[] {
  return activityFiles(store).flatMap((file) => {
    const [first] = activityIn(file);
    return first?.type === 'turn' && first.version === ACTIVITY_VERSION ? [first] : [];
  });
}

/** Who did what, and when, during one turn. It is kept in a file so that other processes can add to it. */
export class TurnActivity {
  private readonly file: string;
  private readonly descriptor: number;
  private readonly runs = new Map<string, RunRecord>();
  private readonly writes = new Map<string, ForeignWrite[]>();
  private readonly settled: RunRecord[] = [];
  private readonly seen = new Map<string, number>();
  private readonly handled: { path: string; time: number }[] = [];
  private offset = 0;
  private lastAlive = 0;

  static begin(store: string, who: Pick<RunningTurn, 'session' | 'turn' | 'roots'>): TurnActivity {
    const turn: RunningTurn = { type: 'turn', version: ACTIVITY_VERSION, pid: process.pid, ...who };
    const file = activityFile(store, turn.session);
    mkdirSync(runningFolder(store), PRIVATE_FOLDER);
    writeFileSync(file, asLine(turn), PRIVATE_FILE);
    for (const other of activityFiles(store).filter((each) => each !== file)) {
      const runs = [...activityIn(other)].filter((record) => record.type === 'run');
      for (const run of new Map(runs.map((each) => [each.id, each])).values()) {
        if (run.end === undefined && run.session !== turn.session) post(file, run);
      }
    }
    return new TurnActivity(store, turn);
  }

  constructor(
    private readonly store: string,
    readonly turn: RunningTurn,
    private readonly killed = false,
  ) {
    this.file = activityFile(store, turn.session);
    this.descriptor = openSync(this.file, 'r');
  }

  commandStarts(background: boolean, number: number): RunRecord {
    const { session, turn, roots, pid } = this.turn;
    const id = `${session}/${turn}/${number}`;
    return this.announce({ type: 'run', id, session, roots, pid, background, start: Date.now() });
  }

  commandEnded(run: RunRecord): void {
    this.announce({ ...run, end: Date.now() });
  }

  /** Call it once the command's changes are scanned. Later watcher events are not attributed to the command. */
  settle(run: RunRecord): void {
    this.catchUp();
    const ended = this.runs.get(run.id);
    if (ended) this.settled.push(ended);
    this.runs.delete(run.id);
  }

  saw(paths: string[]): void {
    post(this.file, { type: 'seen', time: Date.now(), paths });
  }

  /** When the watcher of a killed process last saw the path or a folder above it change. */
  lastSeen(path: string): number | undefined {
    this.catchUp();
    return this.seen.get(path) ?? (dirname(path) === path ? undefined : this.lastSeen(dirname(path)));
  }

  /** The commands that ran in a folder which holds the path. */
  runsAround(path: string, withSettled: boolean): Run[] {
    this.catchUp();
    return [...(withSettled ? this.settled : []), ...this.runs.values()].flatMap((run) => {
      if (run.session === this.turn.session) {
        return this.killed ? { ...run, end: run.end ?? Math.max(run.start, this.lastAlive) } : run;
      }
      const near = run.roots.some((root) => isInside(path, root, process.platform));
      return near && (run.end !== undefined || isAlive(run.pid)) ? run : [];
    });
  }

  ranCommands(): boolean {
    this.catchUp();
    return this.settled.length > 0 || [...this.runs.values()].some((run) => run.session === this.turn.session);
  }

  /** Returns the writes of others to the path, each only once. */
  takeWrites(path: string): ForeignWrite[] {
    this.catchUp();
    const writes = this.writes.get(path) ?? [];
    this.writes.delete(path);
    return [...this.handled.filter((each) => isInside(path, each.path, process.platform)), ...writes];
  }

  end(): void {
    closeSync(this.descriptor);
    rmSync(this.file, { force: true });
  }

  private announce(run: RunRecord): RunRecord {
    // Also kept in memory, in case the file cannot be written.
    this.runs.set(run.id, run);
    for (const file of activityFiles(this.store)) post(file, run);
    return run;
  }

  private catchUp(): void {
    const bytes = Buffer.allocUnsafe(Math.max(0, fstatSync(this.descriptor).size - this.offset));
    if (bytes.length === 0) return;
    this.offset += readSync(this.descriptor, bytes, 0, bytes.length, this.offset);
    for (const record of recordsIn<ActivityRecord>(bytes)) {
      if (record.type === 'run' && this.runs.get(record.id)?.end === undefined) this.runs.set(record.id, record);
      if (record.type === 'write') this.writes.set(record.path, [...(this.writes.get(record.path) ?? []), record]);
      if (record.type === 'handled') this.handled.push(record);
      if (record.type === 'seen' && this.killed) {
        this.lastAlive = record.time;
        for (const path of record.paths) this.seen.set(path, record.time);
      }
    }
  }
}
