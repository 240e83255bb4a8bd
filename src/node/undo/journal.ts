import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../../core/errors';
import type { Item } from '../../core/undo/change';
import type { Journal, ToolWrite } from '../../core/undo/journal';
import { UNDO_LIMITS, type UndoLimits } from '../../core/undo/limits';
import type { Workspace } from '../../core/workspace';
import type { TurnChanges } from '../../protocol/entries';
import { hashOf } from './hash';
import { Ledger } from './ledger';
import { announceWrite, noticeFile } from './notices';
import { quietly } from './quietly';
import { type Observed, Recorder } from './recorder';
import type { Tracker } from './tracker';

/** By then the first request is out and the model is thinking. A command that comes sooner starts the baseline itself. */
const BASELINE_DELAY_MS = 600;
const CLEAN_UP_AFTER_BYTES = 16 * 1024 * 1024;

interface JournalOptions {
  workspace: Workspace;
  sessionId: string;
  limits?: UndoLimits;
}

export function openJournal({ workspace, sessionId, limits = UNDO_LIMITS }: JournalOptions): Journal {
  const ledger = new Ledger(workspace.store, sessionId);
  let turn: TurnJournal | undefined;

  async function turnEnds(): Promise<TurnChanges> {
    const ending = turn;
    turn = undefined;
    const recorder = await ending?.end();
    if (!recorder || recorder.changes.length + recorder.uncovered.length === 0) return { files: [], uncovered: [] };
    if (recorder.stored > CLEAN_UP_AFTER_BYTES) await (await import('./clean-up')).cleanUp(workspace.store, limits);
    const { summarise } = await import('../../core/undo/summary');
    return summarise(recorder, (hash) => ledger.content(hash));
  }

  return {
    turnStarts(id) {
      turn ??= new TurnJournal({ workspace, sessionId, limits }, new Recorder(ledger, id));
    },
    toolWillWrite: async (path) => turn?.toolWillWrite(path),
    toolWrote: (write) => turn?.toolWrote(write),
    commandStarts: async ({ background }) => (await turn?.commandStarts(background)) ?? (() => {}),
    caughtUp: async () => turn?.tracker?.caughtUp(),
    turnEnds,
    close: async () => void (await turnEnds()),
  };
}

const modeOf = (path: string) => quietly(() => statSync(path).mode & 0o7777);

class TurnJournal {
  tracker?: Tracker;
  private readonly timer = setTimeout(() => this.track(), BASELINE_DELAY_MS).unref();
  /** What a write is about to make unknowable. */
  private readonly beforeWrite = new Map<string, { mode?: number; missingFolders: string[] }>();
  private loading?: Promise<Tracker | undefined>;
  private failure?: string;
  private ranCommand = false;

  constructor(
    private readonly options: Required<JournalOptions>,
    private readonly recorder: Recorder,
  ) {}

  async toolWillWrite(path: string): Promise<void> {
    // What a killed turn did must enter the ledger before anything that came after it.
    if (!this.loading && existsSync(noticeFile(this.options.workspace.store, this.options.sessionId)))
      await this.track();
    await this.tracker?.toolWillWrite(path);
    const missingFolders: string[] = [];
    for (let folder = dirname(path); !existsSync(folder) && folder !== dirname(folder); folder = dirname(folder)) {
      missingFolders.unshift(folder);
    }
    this.beforeWrite.set(path, { mode: modeOf(path), missingFolders });
    announceWrite(this.options.workspace.store, { path, by: this.options.sessionId });
  }

  toolWrote({ path, before, after, unsaved }: ToolWrite): void {
    const file = (bytes?: Uint8Array, mode?: number): Item | undefined => bytes && { kind: 'file', bytes, mode };
    if (unsaved) {
      this.recorder.change({ path, before: file(before), after: file(after), unsaved });
      return;
    }
    const mode = after && modeOf(path);
    const earlier = this.beforeWrite.get(path);
    this.beforeWrite.delete(path);
    const changes: Observed[] = [
      ...(earlier?.missingFolders ?? []).map((folder) => ({
        path: folder,
        after: { kind: 'folder' as const, mode: modeOf(folder) ?? 0o755 },
      })),
      { path, before: file(before, earlier?.mode ?? mode), after: file(after, mode) },
    ];
    for (const change of changes) this.recorder.change(change);
    this.tracker?.toolWrote(changes);
    const { workspace, sessionId } = this.options;
    announceWrite(workspace.store, { path, by: sessionId, hash: () => (after ? hashOf(after) : '') });
  }

  async commandStarts(background: boolean): Promise<(() => void) | undefined> {
    this.ranCommand = true;
    return (await this.track())?.commandStarts(background);
  }

  async end(): Promise<Recorder> {
    clearTimeout(this.timer);
    await (await this.loading)?.end();
    if (this.ranCommand && this.failure) {
      this.recorder.cannotCover(this.options.workspace.root, `changes by commands were not tracked (${this.failure})`);
    }
    return this.recorder;
  }

  private track(): Promise<Tracker | undefined> {
    const failed = (error: unknown): undefined => {
      this.failure ??= messageOf(error);
    };
    this.loading ??= import('./tracker')
      .then(({ Tracker }) => (this.tracker = new Tracker({ ...this.options, recorder: this.recorder, failed })))
      .catch(failed);
    return this.loading;
  }
}
