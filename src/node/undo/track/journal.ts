import { existsSync } from 'node:fs';
import { messageOf, ToolError } from '../../../core/base/errors';
import type { Files } from '../../../core/base/files';
import { isInside } from '../../../core/base/paths';
import { changesFile, hashIn, joinChanges } from '../../../core/undo/ledger/change';
import type { CommandStart, Journal, ToolWrite, TurnProgress } from '../../../core/undo/ledger/journal';
import { UNDO_LIMITS, type UndoLimits } from '../../../core/undo/ledger/limits';
import type { UndoStore } from '../../../core/undo/ledger/store';
import type { TurnChanges } from '../../../protocol/entries';
import { diskFiles } from '../../disk-files';
import { hasIntents } from '../intents';
import { Ledger } from '../ledger';
import { withWriteLock } from '../write-lock';
import { activityFile } from './activity-records';
import { Recorder } from './recorder';
import type { SessionScope } from './recovery';
import { notRecorded, ToolWriteRecord } from './tool-writes';
import type { Tracker } from './tracker';

/** Delays the baseline until the first request has been sent. A command that comes sooner starts it at once. */
const BASELINE_DELAY_MS = 600;
const CLEAN_UP_AFTER_BYTES = 16 * 1024 * 1024;

type JournalOptions = Omit<SessionScope, 'limits'> & { files?: Files; limits?: UndoLimits };

export function openJournal(options: JournalOptions): Journal {
  const { workspace, sessionId, files = diskFiles, limits = UNDO_LIMITS } = options;
  const ledger = new Ledger(workspace.store, sessionId);
  const warnings = new Set<string>();
  let turn: TurnJournal | undefined;
  let opening: Promise<UndoStore> | undefined;

  function store(): Promise<UndoStore> {
    opening ??= import('../store').then(({ openUndoStore }) => openUndoStore(workspace, files));
    return opening;
  }

  async function turnEnds(): Promise<TurnChanges> {
    const ending = turn;
    turn = undefined;
    const recorder = await ending?.end();
    if (!recorder || recorder.changes.length + recorder.uncovered.length === 0) return { files: [], uncovered: [] };
    if (recorder.stored > CLEAN_UP_AFTER_BYTES) await (await import('../clean-up')).cleanUp(workspace.store, limits);
    const { summarise } = await import('../../../core/undo/ledger/summary');
    return summarise(recorder, (hash) => ledger.content(hash));
  }

  return {
    turnStarts(id) {
      turn ??= new TurnJournal({ workspace, sessionId, limits }, new Recorder(ledger, id), store);
    },
    async recordWrites(writes, write, signal) {
      if (!turn) throw notRecorded(new Error('the turn has ended'));
      await turn.recordWrites(writes, write, signal);
    },
    async commandStarts(start) {
      const warnOnce = (text: string) => {
        if (!warnings.has(text)) start.warn?.(text);
        warnings.add(text);
      };
      return (await turn?.commandStarts({ ...start, warn: warnOnce })) ?? (() => {});
    },
    caughtUp: async () => turn?.tracker?.caughtUp(),
    progress: async () => (await turn?.progress()) ?? { files: [], isIncomplete: false, changedAt: 0 },
    turnEnds,
    store,
    close: async () => void (await turnEnds()),
  };
}

class TurnJournal {
  tracker?: Tracker;
  private readonly timer = setTimeout(() => this.track(), BASELINE_DELAY_MS).unref();
  private readonly recovered: Promise<void>;
  private loading?: Promise<Tracker | undefined>;
  private failure?: string;
  private ranCommand = false;

  constructor(
    private readonly options: SessionScope,
    private readonly recorder: Recorder,
    private readonly store: () => Promise<UndoStore>,
  ) {
    this.recovered = this.finishAbandonedWrites();
  }

  async recordWrites(writes: readonly ToolWrite[], write: () => Promise<void>, signal?: AbortSignal): Promise<void> {
    const { workspace, sessionId } = this.options;
    // What a killed turn did must enter the ledger before anything that came after it.
    await this.finishAbandonedWrites();
    if (!this.loading && existsSync(activityFile(workspace.store, sessionId))) await this.track();
    await this.tracker?.toolWillWrite(writes.map(({ path }) => path));
    let began = false;
    const recorded = async () => {
      const record = new ToolWriteRecord(writes, workspace, this.recorder);
      began = true;
      try {
        await write();
      } catch (error) {
        const left = record.failed(error);
        this.tracker?.toolWrote(left);
        throw error;
      }
      const made = record.succeeded();
      this.tracker?.toolWrote(made);
    };
    await withWriteLock(workspace.store, recorded, signal).catch((error) => {
      signal?.throwIfAborted();
      throw began || error instanceof ToolError ? error : notRecorded(error);
    });
  }

  async commandStarts(start: CommandStart): Promise<(() => void) | undefined> {
    this.ranCommand = true;
    const ended = await (await this.track())?.commandStarts(start);
    if (this.failure) start.warn?.(`Undo cannot take back what commands change (${this.failure}).`);
    return ended;
  }

  async progress(): Promise<TurnProgress> {
    await this.tracker?.settled();
    const { changes, changedAt, ledger } = this.recorder;
    const { scratch, platform } = this.options.workspace;
    const counted = changes.filter((change) => changesFile(change) && !isInside(change.path, scratch, platform));
    const files = [...Map.groupBy(counted, ({ path }) => path)].flatMap(([path, all]) => {
      const joined = joinChanges(all);
      if (joined.length === 0) return [];
      const hashes = { before: hashIn(joined[0]?.before), after: hashIn(joined.at(-1)?.after) };
      const text = (side: keyof typeof hashes) =>
        hashes[side] ? new TextDecoder().decode(ledger.content(hashes[side])) : undefined;
      return { path, unsaved: !!joined.at(-1)?.unsaved, text };
    });
    const isIncomplete = this.recorder.hasUnlistedChanges || (this.ranCommand && this.failure !== undefined);
    return { files, changedAt, isIncomplete };
  }

  async end(): Promise<Recorder> {
    clearTimeout(this.timer);
    await this.recovered;
    await (await this.loading)?.end();
    if (this.ranCommand && this.failure) {
      this.recorder.cannotCover(this.options.workspace.root, `changes by commands were not tracked (${this.failure})`);
    }
    return this.recorder;
  }

  /** Taking the lock finishes abandoned writes. If that fails, the next write fails too and reports it. */
  private async finishAbandonedWrites(): Promise<void> {
    if (hasIntents(this.options.workspace.store)) await (await this.store()).locked(async () => {}).catch(() => {});
  }

  private track(): Promise<Tracker | undefined> {
    const failed = (error: unknown): undefined => {
      this.failure ??= messageOf(error);
    };
    this.loading ??= Promise.all([import('./tracker'), this.recovered])
      .then(([{ Tracker }]) => (this.tracker = new Tracker({ ...this.options, recorder: this.recorder, failed })))
      .catch(failed);
    return this.loading;
  }
}
