import { basename, dirname, join, resolve } from 'node:path';
import type { Entry, NoteEntry } from '../../protocol/entries';
import type { Undone } from '../../protocol/view';
import type { Disk } from '../base/disk';
import { ReinsError } from '../base/errors';
import type { Files } from '../base/files';
import { isInside, shownPath } from '../base/paths';
import { cutMiddle } from '../base/strings';
import type { Workspace } from '../base/workspace';
import { MissingRecord } from './errors';
import { isApplied, type LedgerHistory, mainChanges } from './ledger/history';
import type { Resumed, UndoStore } from './ledger/store';
import type { Applied, Plan } from './plan';
import { notesFor, trashNotice } from './report';
import { type Additions, lastOpenTurn, type Selection, selectRedo, selectRewind, selectTurns } from './selection';
import { type ReviewScope, Undo } from './undo';

const MOST_QUOTED = 1200;

export type UndoRequest = (
  | ReviewScope
  /** By default the latest turn that has anything left to undo. */
  | { kind: 'turn'; turn?: string }
  | { kind: 'rewind'; to: string }
  | { kind: 'redo'; turn?: string }
) & {
  /** Files and folders whose doubtful changes are to be undone too. */
  also?: readonly string[] | 'all';
  alsoKept?: boolean;
};

export interface UndoSession {
  id: string;
  /** The folder in which it began, which need not be that of its workspace now. */
  root: string;
  services: { workspace: Workspace; files: Files; disk: Disk };
  entries(): readonly Entry[];
  /** Throws where the session is busy. Until `work` has ended, nothing else can use the session. */
  exclusive<Result>(work: () => Promise<Result>, wish?: string): Promise<Result>;
  note(audience: NoteEntry['audience'], text: string): void;
  rewind(to: string): void;
  mayRead(path: string): boolean;
  /** Called when the session's ledger has changed. */
  changed(): void;
}

/** Keep, undo, rewind and redo as commands of a session. With `others`, each command spans those sessions too. */
export class UndoCommands {
  readonly ledgers: Undo;
  private readonly sessions: UndoSession[];

  constructor(
    private readonly store: UndoStore,
    private readonly session: UndoSession,
    others: readonly UndoSession[] = [],
  ) {
    this.sessions = [session, ...others];
    const ids = this.sessions.map(({ id }) => id);
    this.ledgers = new Undo(store, session.services.files, ids);
  }

  readonly shown = (path: string) => shownIn(this.session, path);

  /**
   * What the request would do; undefined where there is nothing to work on. If it repeats an undo or redo whose
   * process was killed, that one is finished and returned in its place.
   */
  async preview(request: UndoRequest): Promise<Plan | Resumed | undefined> {
    const resumed = await this.exclusive(async () => {
      let last: Resumed | undefined;
      for (const session of this.sessions) {
        const finished = await this.store.recover(session.id);
        if (finished) this.addNotes(session, finished.direction, finished);
        last = finished ?? last;
      }
      await this.followBuffers();
      if (request.kind !== 'redo') await this.ledgers.reopenReturned();
      return last;
    });
    if (resumed && request.kind === (resumed.direction === 'undo' ? 'turn' : 'redo')) return resumed;
    const plan = await this.planOf(request);
    if (plan) this.expectRoots(plan);
    return plan;
  }

  /**
   * Changes the files, and tells the model and the transcript. `rewind` also takes the conversation back to before that
   * message, with conflicts only if `despiteConflicts`.
   */
  apply(plan: Plan, rewind?: { to: string; despiteConflicts?: boolean }): Promise<Applied & { rewound: boolean }> {
    return this.exclusive(async () => {
      this.expectRoots(plan);
      const applied = await this.ledgers.apply(plan);
      const isWhole = applied.conflicts.length === 0;
      const rewound = !!rewind && (isWhole || !!rewind.despiteConflicts);
      if (rewound) this.session.rewind(rewind.to);
      // A complete rewind removes the changes from the model's context too, so it needs no note about them.
      for (const session of rewound && isWhole && plan.kept.length === 0 ? [] : this.sessions) {
        const own = [...plan.selection.changes, ...plan.splits].filter((each) => each.session === session.id);
        const paths = new Set(own.map(({ path }) => path));
        const done = applied.done.filter(({ path }) => paths.has(path));
        this.addNotes(session, plan.selection.direction, { ...applied, done }, plan);
      }
      if (applied.trash) this.session.note('person', trashNotice(applied.trash));
      return { ...applied, rewound };
    });
  }

  /** Possible while a turn runs, since it changes no file. */
  keep(scope: ReviewScope): Promise<void> {
    return this.ledgers.keep(scope).finally(() => this.changed());
  }

  /** Call it when a buffer has been saved or its text discarded. */
  async followBuffers(): Promise<void> {
    for (const { session: id, direction, path } of await this.ledgers.followBuffers()) {
      const session = this.sessions.find((each) => each.id === id);
      // Applying a worktree is recorded as a redo.
      const what = direction === 'redo' && session?.services.workspace.worktree ? 'change' : direction;
      session?.note('both', `The ${what} in ${shownIn(session, path)} was never saved, so it no longer applies.`);
    }
    this.changed();
  }

  /** Marks as skipped what a plan could not undo, or a whole request whose snapshots are missing. */
  skip(given: Plan | UndoRequest): Promise<void> {
    return this.exclusive(async () => {
      const selection = 'selection' in given ? given.selection : this.select(given);
      if (selection) await this.ledgers.skip(selection);
    });
  }

  /** What can still be done with each turn that Keep or an undo has touched. Any other turn can only be undone. */
  standing(): Undone {
    const byTurn: Undone = {};
    for (const turn of this.ledgers.history().turns) {
      const changes = mainChanges(turn);
      if (changes.every((change) => isApplied(change) && !change.kept)) continue;
      const standing = changes.filter((change) => isApplied(change) && !change.doubt);
      const canRedo = changes.some(({ state }) => state === 'undone');
      const kept = standing.length > 0 && standing.every((change) => change.kept);
      byTurn[turn.id] = { canUndo: standing.length > 0, canRedo, kept };
    }
    return byTurn;
  }

  private async planOf(request: UndoRequest): Promise<Plan | undefined> {
    if (request.kind === 'all' || request.kind === 'file' || request.kind === 'hunk')
      return this.ledgers.planScope(request);
    const selection = this.select(request);
    return selection && this.ledgers.plan(selection);
  }

  /** Throws if a workspace folder is gone. If it was renamed, undo would recreate it with only the restored files. */
  private expectRoots({ selection: { direction, changes, doubtful, kept } }: Plan): void {
    const { workspace, disk } = this.session.services;
    const resolved = (path: string): string =>
      disk.realPath(path) ?? (dirname(path) === path ? path : join(resolved(dirname(path)), basename(path)));
    const roots = this.sessions.flatMap(({ root, services }) => [root, ...services.workspace.roots]);
    const all = [...changes, ...doubtful, ...kept];
    for (const root of roots.filter((each) => each !== '' && !disk.info(each)).map(resolved)) {
      const inside = all.filter(({ path }) => isInside(path, root, workspace.platform));
      // Where a command removed the folder itself, bringing it back is the undo.
      if (inside.length === 0 || inside.some(({ path }) => path === root)) continue;
      throw new ReinsError(
        'usage',
        `The folder ${root}, in which these changes were made, is gone, so no file was changed. If it was renamed or moved, put it back there and ${direction} again.`,
      );
    }
  }

  private select(request: UndoRequest): Selection | undefined {
    const history = this.ledgers.history();
    if (request.kind === 'redo') return selectRedo(history, request.turn);
    const { root, platform } = this.session.services.workspace;
    const realRoot = this.session.services.disk.realPath(root) ?? root;
    const places = request.also === 'all' ? [] : (request.also ?? []).map((path) => resolve(realRoot, path));
    const also: Additions = {
      doubtful: (path) => request.also === 'all' || places.some((place) => isInside(path, place, platform)),
      kept: request.alsoKept,
    };
    const selection = this.selectUndo(request, history, also);
    const confirmed = selection?.changes.filter(({ doubt }) => doubt) ?? [];
    const unknown = places.find((place) => !confirmed.some(({ path }) => isInside(path, place, platform)));
    if (unknown)
      throw new ReinsError('usage', `${this.shown(unknown)} is not among the changes that were left in doubt.`);
    return selection;
  }

  private selectUndo(request: UndoRequest, history: LedgerHistory, also: Additions): Selection | undefined {
    const entries = this.session.entries();
    if (request.kind === 'rewind') {
      const index = entries.findIndex(({ id }) => id === request.to);
      const message = entries[index];
      if (!message) throw new ReinsError('usage', 'That message is no longer in the conversation.');
      expectRecorded(entries.slice(index).filter(changedFiles), history);
      return selectRewind(history, message, also);
    }
    if (request.kind !== 'turn') return undefined;
    const ends = entries.filter(changedFiles);
    expectRecorded(request.turn ? ends.filter(({ turn }) => turn === request.turn) : ends.slice(-1), history);
    const turn = request.turn ? history.turns.find(({ id }) => id === request.turn) : lastOpenTurn(history);
    // A request for doubtful or kept changes most likely refers to those that the last undo listed.
    const justUndone = request.turn ? undefined : history.turns[turn ? history.turns.indexOf(turn) + 1 : 0];
    const leftOver = justUndone && selectTurns([justUndone], also);
    if (leftOver?.changes.some(({ doubt, kept }) => doubt || kept)) return leftOver;
    return turn && selectTurns([turn], also);
  }

  private addNotes(session: UndoSession, direction: Selection['direction'], applied: Applied, plan?: Plan): void {
    const path = plan?.mark && applied.done.length === 1 ? applied.done[0]?.path : undefined;
    if (plan?.mark && path) {
      const { lines, added, removed } = plan.mark;
      const diff = [...added.map((line) => `-${line}`), ...removed.map((line) => `+${line}`)];
      const hunk = `\nAt line ${lines.start + 1}:\n${diff.join('')}`;
      const quoted = session.mayRead(path) ? cutMiddle(hunk, MOST_QUOTED) : '';
      session.note('model', `The user undid one of the agent's changes to ${shownIn(session, path)}.${quoted}`);
    } else if (applied.done.length > 0) {
      const notes = notesFor(direction, applied, (each) => shownIn(session, each));
      for (const audience of ['model', 'person'] as const) session.note(audience, notes[audience]);
    }
  }

  private exclusive<Result>(work: () => Promise<Result>): Promise<Result> {
    const lockingAll = this.sessions.reduce((inner, session) => () => session.exclusive(inner), work);
    return lockingAll().finally(() => this.changed());
  }

  private changed(): void {
    for (const session of this.sessions) session.changed();
  }
}

function shownIn({ services: { workspace, disk } }: UndoSession, path: string): string {
  return shownPath(path, { ...workspace, root: disk.realPath(workspace.root) ?? workspace.root });
}

function changedFiles(entry: Entry): entry is Entry & { type: 'turn-end' } {
  return entry.type === 'turn-end' && (entry.changes?.files.length ?? 0) > 0;
}

/** Checks the ledger against the session's log, so that a lost ledger is not mistaken for nothing to undo. */
function expectRecorded(ends: { turn: string }[], { turns }: LedgerHistory): void {
  const recorded = new Set(turns.filter((turn) => turn.changes.length > 0).map(({ id }) => id));
  if (ends.some((end) => !recorded.has(end.turn))) throw new MissingRecord();
}
