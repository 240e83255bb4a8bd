import { realpathSync } from 'node:fs';
import { ReinsError } from '../../core/errors';
import { isInside, shownPath } from '../../core/paths';
import type { Session } from '../../core/session';
import { type History, lastOpenTurn, type Selection, selectRewind, selectUndo } from '../../core/undo/history';
import { UNDO_LIMITS } from '../../core/undo/limits';
import { makePlan, type Plan, type Surroundings } from '../../core/undo/plan';
import { notesFor } from '../../core/undo/report';
import { textCodec } from '../../core/undo/text-codec';
import type { Entry } from '../../protocol/entries';
import { type Applied, applySteps, itemAt } from './apply';
import { hashOf } from './hash';
import { Ledger } from './ledger';
import { announceWrite } from './notices';
import { quietly } from './quietly';
import { recoverKilledTurns } from './recovery';

export class MissingRecord extends ReinsError {
  constructor() {
    super(
      'store',
      "The snapshots of that turn are not in Reins's store, so no file was changed. They may have been cleaned up, or belong to the session that this one was forked from.",
    );
  }
}

/** Undo, rewind and redo for one session, as both the command line and the editor do them. */
export class SessionUndo {
  readonly ledger: Ledger;
  readonly surroundings: Surroundings;
  private readonly realRoot: string;

  constructor(private readonly session: Session) {
    const { workspace, files } = session.services;
    this.ledger = new Ledger(workspace.store, session.id);
    this.realRoot = quietly(() => realpathSync.native(workspace.root)) ?? workspace.root;
    this.surroundings = {
      item: itemAt,
      unsavedText: (path) => files.unsavedText(path),
      content: (hash) => this.ledger.content(hash),
      ...textCodec(files),
    };
  }

  readonly shown = (path: string) => shownPath(path, { root: this.realRoot, platform: process.platform });

  /** Throws while a turn of the session runs, here or in another process. */
  async history(): Promise<History> {
    this.expectIdle();
    await recoverKilledTurns({
      workspace: this.session.services.workspace,
      sessionId: this.session.id,
      limits: UNDO_LIMITS,
    });
    return this.ledger.history();
  }

  /** By default the latest turn that has anything left to undo. */
  selectTurn(history: History, id?: string): Selection | undefined {
    const ends = this.session.entries.filter(changedFiles);
    expectRecorded(id ? ends.filter((end) => end.turn === id) : ends.slice(-1), history);
    const turn = id ? history.turns.find((each) => each.id === id) : lastOpenTurn(history);
    return turn && selectUndo([turn]);
  }

  selectRewind(history: History, message: Entry): Selection {
    const { entries } = this.session;
    expectRecorded(entries.slice(entries.indexOf(message)).filter(changedFiles), history);
    return selectRewind(history, message);
  }

  plan(selection: Selection): Promise<Plan> {
    return makePlan(selection, this.surroundings);
  }

  /** Changes the files and records it. The changes of a path in conflict stay open, so that they can be tried again. */
  async apply(plan: Plan): Promise<Applied> {
    this.expectIdle();
    const { workspace, files } = this.session.services;
    const { done, conflicts: failed } = await applySteps(plan.steps, files, ({ path, wanted }) =>
      announceWrite(workspace.store, { path, hash: () => (wanted?.kind === 'file' ? hashOf(wanted.bytes) : '') }),
    );
    const conflicts = [...plan.conflicts, ...failed];
    const { direction, turns, changes } = plan.selection;
    const finished = changes.filter(
      ({ path }) => !conflicts.some((each) => isInside(each.path, path, process.platform)),
    );
    this.ledger.append({ type: direction, turns, changes: finished.map(({ id }) => id) });
    return { done, conflicts };
  }

  /** Gives up on what is still open of a selection, so that the next undo or redo goes past it. */
  skip({ direction, turns, changes }: Selection): void {
    const open = direction === 'undo' ? 'applied' : 'undone';
    const ids = new Set(changes.map(({ id }) => id));
    const left = this.ledger
      .history()
      .turns.flatMap((turn) => turn.changes.filter(({ id, state }) => ids.has(id) && state === open));
    this.ledger.append({ type: 'skip', turns, changes: left.map(({ id }) => id) });
  }

  /** Tells the model, and leaves a line in the transcript. */
  async tell(plan: Plan, applied: Applied): Promise<void> {
    if (applied.done.length === 0) return;
    const notes = notesFor(plan, applied, this.shown);
    for (const audience of ['model', 'person'] as const)
      await this.session.send({ type: 'note', audience, text: notes[audience] });
  }

  private expectIdle(): void {
    if (this.session.state.activity.kind !== 'idle') {
      throw new ReinsError('usage', 'A turn is running. Stop it or let it end, then undo.');
    }
    const { history } = this.session.parts;
    try {
      history.acquire();
    } finally {
      history.release();
    }
  }
}

function changedFiles(entry: Entry): entry is Entry & { type: 'turn-end' } {
  return entry.type === 'turn-end' && (entry.changes?.files.length ?? 0) > 0;
}

/** The session's log knows which turns changed files, and so a lost ledger is not mistaken for nothing to undo. */
function expectRecorded(ends: { turn: string }[], { turns }: History): void {
  const recorded = new Set(turns.filter((turn) => turn.changes.length > 0).map(({ id }) => id));
  if (ends.some((end) => !recorded.has(end.turn))) throw new MissingRecord();
}
