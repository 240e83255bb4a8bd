import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { quietly } from '../../../core/base/errors';
import { isInside } from '../../../core/base/paths';
import { counted } from '../../../core/base/strings';
import { within } from '../../../core/base/time';

import type { CommandStart } from '../../../core/undo/ledger/journal';
import { Baseline } from '../baseline/baseline';
import { isCache } from '../baseline/ignore-rules';
import { inSlices } from '../baseline/slices';
import type { Difference } from '../baseline/tree';
import { WATCHES_EACH_FOLDER, Watcher } from '../baseline/watcher';
import { cleanUpIfDue } from '../clean-up';
import { outermostRoots } from '../folders';
import { watchHeads } from '../git/head';
import { runningTurns, TurnActivity } from './activity';
import { ChangeAttributor, describeLimits, megabytes, reasonFor } from './attributor';
import { exposedAmong, ignoredFilesAtTop, Overwrites, recordRemovals, warningAbout } from './overwrites';
import type { ObservedChange, Recorder } from './recorder';
import { recoverKilledTurns, type SessionScope } from './recovery';

/** Without a watcher, a longer pause between commands triggers a scan, since the user may have saved a file. */
const UNWATCHED_PAUSE_MS = 250;
const MOST_HEADS_WATCHED = 20;
const CATCH_UP_MS = 100;
const MOST_CUT_OFF_FOLDERS_NAMED = 20;

interface TrackerOptions extends SessionScope {
  recorder: Recorder;
  failed(error: unknown): void;
}

/**
 * Finds what the commands of one turn change. The paths that the watcher reports are scanned just before and after each
 * command, which separates the user's edits from the command's. A full scan follows when the turn ends.
 */
export class Tracker {
  private queue: Promise<void>;
  private recovered?: Promise<void>;
  private work?: { activity: TurnActivity; attributor: ChangeAttributor; baselines: Baseline[] };
  private deadline = Number.POSITIVE_INFINITY;
  private commands = { started: 0, running: 0, ran: false };
  private unwatchedSince = 0;
  private seen = { paths: new Set<string>(), posts: 0 };
  private ending = false;
  private readonly overwrites: Overwrites;
  private recordHeadMoves?: (recorder: Recorder) => Promise<void>;

  constructor(private readonly options: TrackerOptions) {
    this.overwrites = new Overwrites(options.recorder);
    this.queue = this.start().catch((error) => this.fail(error));
  }

  async commandStarts({ background, command, warn }: CommandStart): Promise<() => void> {
    const number = ++this.commands.started;
    this.deadline = Math.min(this.deadline, Date.now() + this.options.limits.waitMs);
    for (const { tree } of this.work?.baselines ?? []) tree.deadline = this.deadline;
    await this.next(async () => {
      if (this.ending) return;
      await this.catchUp(Date.now() - this.unwatchedSince > UNWATCHED_PAUSE_MS);
      const baselines = this.work?.baselines ?? [];
      for (const baseline of baselines) await baseline.copyEndangeredObjects(command);
      const repositories = baselines.flatMap(({ tree }) => [...tree.objects.repositories]).slice(0, MOST_HEADS_WATCHED);
      this.recordHeadMoves ??= await watchHeads(repositories, this.options.workspace.env);
    });
    const activity = this.work?.activity;
    if (!activity || this.ending) return () => {};
    this.commands.ran = true;
    const expose = (paths: readonly string[]) =>
      exposedAmong(paths, this.options.recorder.started, (path) => this.whyUncovered(path));
    const exposed = expose(command?.paths ?? []);
    const unnamed = expose(this.work?.baselines.flatMap(({ tree }) => ignoredFilesAtTop(tree)) ?? []);
    const root = this.work?.baselines[0]?.tree.root ?? '';
    for (const text of [...this.gaps(), warningAbout(exposed, root)]) if (text) warn?.(text);
    const recordOverwrites = this.overwrites.commandStarts(command?.line ?? '', exposed, unnamed);
    const run = activity.commandStarts(background, number);
    const pausedFor = Date.now() - this.unwatchedSince;
    this.commands.running++;
    let ended = false;
    return () => {
      if (ended) return;
      ended = true;
      this.commands.running--;
      this.unwatchedSince = Date.now() - pausedFor;
      activity.commandEnded(run);
      recordRemovals(exposed, this.options.recorder);
      void this.next(async () => {
        if ((await this.catchUp(false)) && WATCHES_EACH_FOLDER) activity.settle(run);
        recordOverwrites();
        // No scan looks inside an ignored folder, so the line's own word is taken.
        this.options.recorder.hasUnlistedChanges ||= !!command?.paths.some((path) => this.isIgnoredWork(path));
      });
    };
  }

  async toolWillWrite(paths: readonly string[]): Promise<void> {
    if (this.commands.started === 0) return this.recovered;
    await this.next(() => this.scanPaths(paths));
  }

  toolWrote(changes: readonly ObservedChange[]): void {
    for (const { path, after } of changes) this.work?.attributor.written.set(path, after);
    if (this.commands.started > 0) void this.next(() => this.scanPaths(changes.map(({ path }) => path)));
  }

  async caughtUp(): Promise<void> {
    if (this.commands.started > 0) await within(CATCH_UP_MS, this.queue);
  }

  /** As `caughtUp`, but however long it takes, and with a full scan where there is no watcher. */
  async settled(): Promise<void> {
    if (this.commands.ran) await this.next(() => this.catchUp(true));
  }

  async end(): Promise<void> {
    this.ending = true;
    if (this.commands.ran) void this.next(() => this.finalScan());
    await Promise.all([this.queue, this.recordHeadMoves?.(this.options.recorder)]);
    this.close();
  }

  private async start(): Promise<void> {
    const { workspace, sessionId, limits, recorder } = this.options;
    const roots = outermostRoots(workspace);
    this.recovered = recoverKilledTurns(this.options, roots).catch(this.options.failed);
    await this.recovered;
    const activity = TurnActivity.begin(workspace.store, { session: sessionId, turn: recorder.turn, roots });
    const baselines: Baseline[] = [];
    this.work = { activity, attributor: new ChangeAttributor(activity, recorder, limits), baselines };
    const unwanted = () => this.ending && !this.commands.ran;
    for (const root of roots) {
      const watcher = new Watcher(root, limits.watchedFolders, (path) => this.saw(path));
      const baseline = new Baseline(root, workspace, limits, watcher);
      baselines.push(baseline);
      baseline.tree.deadline = this.deadline;
      await baseline.refresh(this.isAloneIn(root), unwanted);
    }
    this.unwatchedSince = Date.now();
    void cleanUpIfDue(workspace.store, limits, () => this.ending);
  }

  private isAloneIn(root: string): boolean {
    const { workspace, sessionId } = this.options;
    return !runningTurns(workspace.store).some((turn) => turn.session !== sessionId && turn.roots.includes(root));
  }

  private isIgnoredWork(path: string): boolean {
    const baseline = this.work?.baselines.find(({ tree }) => isInside(path, tree.root, process.platform));
    return baseline?.omissionAt(path) === 'ignored' && !isCache(path);
  }

  private whyUncovered(path: string): string | undefined {
    const baseline = this.work?.baselines.find(({ tree }) => isInside(path, tree.root, process.platform));
    if (!baseline) return 'it is outside the workspace';
    const omission = baseline.omissionAt(path);
    return omission && reasonFor(omission, this.options.limits);
  }

  /** What the baselines leave out besides ignored files, as warnings. */
  private gaps(): string[] {
    const { limits } = this.options;
    return (this.work?.baselines ?? []).flatMap(({ tree: { root, cutOff, inventory } }) => {
      const { large, beyondLimit } = inventory.total;
      const parts = [
        cutOff.size > 0 && `${counted(cutOff.size, 'folder')} beyond ${describeLimits(limits)}`,
        beyondLimit > 0 && `${counted(beyondLimit, 'file')} beyond ${describeLimits(limits)}`,
        large > 0 && `${counted(large, 'file')} larger than ${megabytes(limits.fileBytes)}`,
      ].filter(Boolean);
      if (parts.length === 0) return [];
      return `In ${basename(root)}, undo cannot take back what commands do to ${parts.join(', or ')}.`;
    });
  }

  private next(task: () => Promise<unknown>): Promise<void> {
    this.queue = this.queue.then(async () => void (this.work && (await task()))).catch((error) => this.fail(error));
    return this.queue;
  }

  private reporter(late: boolean): (found: Difference) => void {
    return (found) => this.work?.attributor.record(found, late);
  }

  /** Scans what changed since the last scan. Returns false if some changes may have been missed. */
  private async catchUp(scanIfUnwatched: boolean): Promise<boolean> {
    // Waits for queued watcher events. The first wait may end before the event loop has polled again.
    await setImmediate();
    await setImmediate();
    let complete = true;
    for (const baseline of this.work?.baselines ?? []) {
      const { watcher } = baseline.tree;
      const changed = watcher?.take();
      if (changed) await inSlices(baseline.scanNames(changed, this.reporter(false)));
      if (watcher?.works ? !changed : scanIfUnwatched) await baseline.scanAll(this.reporter(false));
      complete &&= watcher?.works === true;
    }
    if (complete || scanIfUnwatched) this.unwatchedSince = Date.now();
    return complete;
  }

  private scanPaths(paths: readonly string[]): Promise<boolean> {
    for (const { tree } of this.work?.baselines ?? []) for (const path of paths) tree.watcher?.mark(path);
    return this.catchUp(false);
  }

  /** The scan finds what no watcher reports, such as a write through a hard link or on a network drive. */
  private async finalScan(): Promise<void> {
    const { recorder, limits } = this.options;
    await this.catchUp(false);
    for (const baseline of this.work?.baselines ?? []) {
      baseline.tree.watcher?.close();
      await baseline.scanAll(this.reporter(true));
      // Only the next turn's speed depends on it.
      if (this.isAloneIn(baseline.tree.root)) await baseline.compact().catch(() => {});
      const { cutOff, root } = baseline.tree;
      if (cutOff.size <= MOST_CUT_OFF_FOLDERS_NAMED) {
        for (const folder of cutOff) recorder.cannotCover(folder, reasonFor('limit', limits));
      } else recorder.cannotCover(root, `${cutOff.size} of its folders lie beyond ${describeLimits(limits)}`);
    }
  }

  /** Logs watcher events for recovery after a kill. After 1,000 posts they are batched, to limit the writes. */
  private saw(path: string): void {
    if (this.commands.running === 0) return;
    const { seen } = this;
    const post = () => {
      this.work?.activity.saw([...seen.paths]);
      seen.paths.clear();
    };
    if (seen.paths.size === 0) {
      if (++seen.posts < 1000) queueMicrotask(post);
      else setTimeout(post, 100).unref();
    }
    seen.paths.add(path);
  }

  private fail(error: unknown): void {
    this.options.failed(error);
    this.close();
  }

  private close(): void {
    for (const baseline of this.work?.baselines ?? []) baseline.close();
    quietly(() => this.work?.activity.end());
    this.work = undefined;
  }
}
