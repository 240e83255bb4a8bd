import { ReinsError } from '../base/errors';
import type { Files } from '../base/files';
import { isInside } from '../base/paths';
import { MissingSnapshot } from './errors';
import { changesFile } from './ledger/change';
import { isUnreviewed, joinHistories, type LedgerHistory, type RecordedChange } from './ledger/history';
import { intentOf, storeSplits } from './ledger/intent';
import type { Direction, LedgerRecord } from './ledger/records';
import type { UndoStore } from './ledger/store';
import { changesUnder, type Mark, type MarkedFile, markFile } from './merge/marks';
import { lineFileOf } from './merge/merge';
import { type Applied, makePlan, type Plan, type UndoStep } from './plan';
import { withRenames } from './renames';
import { changesIn, type Selection, selectChanges, undoneWithoutWrite } from './selection';
import { textCodec } from './text-codec';
import { type FileVersions, textItem } from './versions';

/** Names a hunk by the line of the cursor, or by its content too, so that a stale button cannot hit another hunk. */
export interface HunkReference {
  line: number;
  added?: string;
  removed?: string;
  /** Another hunk has the same content, so this one must still be at its line. */
  hasTwin?: boolean;
}

/** Some of the unreviewed changes. */
export type ReviewScope =
  /** `except` lists folders. */
  | { kind: 'all'; except?: readonly string[] }
  | { kind: 'file'; path: string }
  | { kind: 'hunk'; path: string; hunk: HunkReference };

/** Plans and applies undo, redo and keep on the ledgers of one or more sessions, and derives the editor's marks. */
export class Undo {
  readonly versions: FileVersions;

  constructor(
    private readonly store: UndoStore,
    files: Pick<Files, 'unsavedText' | 'encodingOf'>,
    private readonly sessions: readonly string[],
  ) {
    this.versions = {
      item: (path) => store.item(path),
      pathsIn: (folder) => store.pathsIn(folder),
      unsavedText: (path) => files.unsavedText(path),
      content: (hash) =>
        sessions.reduce<Uint8Array | undefined>((found, id) => found ?? store.ledger(id).content(hash), undefined),
      ...textCodec(files),
    };
  }

  history(): LedgerHistory {
    return joinHistories(this.sessions.map((session) => this.store.ledger(session).history()));
  }

  unreviewed(path?: string): RecordedChange[] {
    const isWanted = (change: RecordedChange) => isUnreviewed(change) && (!path || change.path === path);
    return changesIn(this.history().turns.map((turn) => ({ ...turn, changes: turn.changes.filter(isWanted) })));
  }

  async marks(path: string): Promise<Mark[]> {
    const { marks = [] } = (await this.marked(path)) ?? {};
    return marks.map(({ lines, added, removed, typedIn }) => ({ lines, added, removed, typedIn }));
  }

  plan(selection: Selection): Promise<Plan> {
    return makePlan(selection, this.history(), this.versions);
  }

  async planScope(scope: ReviewScope): Promise<Plan> {
    if (scope.kind !== 'hunk') return this.plan(selectChanges(this.changesOf(scope)));
    const { path } = scope;
    const { file, mark } = await this.hunkAt(scope);
    const { whole, splits } = changesUnder(mark, 'undo');
    const changes = this.withRelated(whole);
    const wanted = mark.undone();
    const isEmptied = wanted.kind === 'file' && lineFileOf(wanted.bytes)?.lines.length === 0;
    const first = changes.find((change) => change.path === path);
    const own = isEmptied && first && !first.before ? await this.removal(file) : [{ ...file, wanted }];
    const steps = own.map(({ present, wanted, unsaved }) => ({ path, present, wanted, unsaved }));
    const plan = await makePlan(selectChanges(changes), this.history(), this.versions, new Map([[path, steps]]));
    if (changes.some((change) => change.path === path)) return { ...plan, splits, mark };
    return { ...plan, steps, splits, mark };
  }

  apply(plan: Plan): Promise<Applied> {
    return this.store.locked(async () => {
      if (plan.revision !== this.history().revision)
        throw new ReinsError('usage', 'Changes were made, kept or undone since the preview, so no file was changed.');
      const trash = this.store.saveInTrash(this.stepsOverCommandOutput(plan));
      const { done, conflicts } = await this.store.perform(intentOf(plan, this.store), plan.steps);
      return { done, conflicts: [...plan.conflicts, ...conflicts], trash };
    });
  }

  /** Takes changes out of review. From then on an undo leaves them, unless it is asked for them too. */
  keep(scope: ReviewScope): Promise<void> {
    return this.store.locked(async () => {
      const hunk = scope.kind === 'hunk' ? await this.hunkAt(scope) : undefined;
      // Keeping the last mark also keeps changes that have no mark, such as a change of mode.
      const part = hunk && !hunk.mark.isLast ? changesUnder(hunk.mark, 'keep') : undefined;
      const changes = part ? this.withRelated(part.whole) : this.changesOf(scope);
      for (const session of this.sessions) {
        const ledger = this.store.ledger(session);
        const splits = storeSplits(part?.splits ?? [], session, this.store).map(({ path: _, ...split }) => split);
        const ids = idsIn(session, changes);
        if (ids.length + splits.length > 0) ledger.append({ type: 'keep', turns: [], changes: ids, splits });
      }
    });
  }

  /** Marks the selection's remaining changes as skipped, so that the next undo or redo goes past them. */
  skip({ direction, turns, changes }: Selection): Promise<void> {
    return this.appending((session, { turns: now }) => {
      const [ids, open] = [new Set(idsIn(session, changes)), direction === 'undo' ? 'applied' : 'undone'];
      const left = changesIn(now).filter(({ id, state }) => ids.has(id) && state === open);
      return ids.size > 0 ? [{ type: 'skip', turns: idsIn(session, turns), changes: idsIn(session, left) }] : [];
    });
  }

  /**
   * An undo writes nothing to a file whose change is absent, for example on another branch. If such a change has come
   * back, this marks it as applied again so that the next undo reverts it.
   */
  async reopenReturned(): Promise<void> {
    const returned: RecordedChange[] = [];
    const { turns, revision } = this.history();
    for (const changes of undoneWithoutWrite(turns)) {
      const plan = await this.plan(selectChanges(changes)).catch((error) => {
        if (!(error instanceof ReinsError)) throw error;
      });
      if (plan?.steps.length) returned.push(...changes);
    }
    if (returned.length === 0) return;
    const undos = new Set(returned.map(({ operation }) => operation));
    const folders = changesIn(turns).filter(
      (change) => change.state === 'undone' && undos.has(change.operation) && isNewFolderAbove(change, returned),
    );
    await this.store.locked(async () => {
      if (revision !== this.history().revision) return;
      for (const [session, own] of Map.groupBy([...returned, ...folders], (change) => change.session))
        this.store.ledger(session).append({ type: 'redo', turns: [], changes: idsIn(session, own), steps: [] });
    });
  }

  followRename(from: string, to: string): Promise<void> {
    const isMoved = ({ path }: RecordedChange) => isInside(path, from, process.platform);
    return this.appending((_, { turns }) => (changesIn(turns).some(isMoved) ? [{ type: 'move', from, to }] : []));
  }

  /** The undos and redos that were made in buffers which are no longer unsaved. Newest first. */
  closedBuffers() {
    const { operations } = this.history();
    const all = operations.flatMap((operation) => (operation.steps ?? []).map((step) => ({ operation, step })));
    const isClosed = (path: string) => this.versions.unsavedText(path) === undefined;
    return all.filter(({ step }) => step.unsaved && !step.settled && isClosed(step.path)).reverse();
  }

  /** An undo or redo made in a buffer counts only once the buffer is saved. Returns those that were discarded. */
  async followBuffers() {
    const discarded: { session: string; direction: Direction; path: string }[] = [];
    if (this.closedBuffers().length === 0) return discarded;
    await this.store.locked(async () => {
      for (let [next] = this.closedBuffers(); next; [next] = this.closedBuffers()) {
        const { operation, step } = next;
        const changes = operation.changes.filter(({ path }) => path === step.path);
        const saved = await this.isOnDisk(step, selectChanges(changes, operation.direction)).catch(() => true);
        const { session, direction, id } = operation;
        this.store.ledger(session).append({ type: 'buffer', operation: id, path: step.path, saved });
        if (!saved) discarded.push({ session, direction, path: step.path });
      }
    });
    return discarded;
  }

  /**
   * These files go to the trash first: a command's output may be the last copy of something that undo does not cover.
   */
  private stepsOverCommandOutput({ selection: { direction, changes }, splits, steps }: Plan): UndoStep[] {
    const all = [...changes, ...splits.flatMap(({ path }) => this.unreviewed(path))];
    const written = new Set(all.filter(({ write }) => !write).map(({ path }) => path));
    return direction === 'undo' ? steps.filter(({ path }) => written.has(path)) : [];
  }

  private async isOnDisk({ path, disk }: { path: string; disk?: string }, made: Selection): Promise<boolean> {
    const item = this.store.item(path);
    if (item?.kind === 'file' && this.store.hash(item.bytes) === disk) return false;
    const changes = made.changes.map((change) => ({ ...change, operation: undefined }));
    return (await this.plan({ ...made, changes })).steps.length === 0;
  }

  private appending(recordsFor: (session: string, history: LedgerHistory) => LedgerRecord[]): Promise<void> {
    return this.store.locked(async () => {
      for (const session of this.sessions) {
        const ledger = this.store.ledger(session);
        const records = recordsFor(session, ledger.history());
        if (records.length > 0) ledger.append(...records);
      }
    });
  }

  private changesOf(scope: ReviewScope): RecordedChange[] {
    if (scope.kind !== 'all') return this.withRelated(this.unreviewed(scope.path));
    return this.unreviewed().filter(
      ({ path }) => !scope.except?.some((folder) => isInside(path, folder, process.platform)),
    );
  }

  /** A rename is kept or undone whole, and a new file with the folders that were made for it. */
  private withRelated(chosen: RecordedChange[]): RecordedChange[] {
    const pool = this.unreviewed();
    const all = new Set(withRenames(chosen, pool, this.versions));
    const made = chosen.filter(({ before }) => !before);
    return pool.filter((change) => all.has(change) || isNewFolderAbove(change, made));
  }

  private async marked(path: string): Promise<MarkedFile | undefined> {
    const changes = this.unreviewed(path);
    if (changes.length === 0) return undefined;
    return markFile(path, changes, this.versions).catch((error) => {
      if (!(error instanceof MissingSnapshot)) throw error;
      return undefined;
    });
  }

  private async hunkAt({ path, hunk: { line, added, removed, hasTwin } }: { path: string; hunk: HunkReference }) {
    const file = await this.marked(path);
    const isMeant = (mark: Mark) =>
      added === undefined
        ? mark.lines.start <= line && line < Math.max(mark.lines.end, mark.lines.start + 1)
        : mark.added.join('') === added && mark.removed.join('') === removed && (!hasTwin || mark.lines.start === line);
    const distance = ({ lines }: Mark) => Math.abs(lines.start - line);
    const [mark] = file?.marks.filter(isMeant).sort((one, other) => distance(one) - distance(other)) ?? [];
    if (file && mark) return { file, mark };
    if (added === undefined) throw new ReinsError('usage', 'Put the cursor in a change that Reins has marked.');
    throw new ReinsError('usage', 'That change has been edited, kept or undone just now.');
  }

  /** The steps that remove a new file. Its unsaved text gets a step of its own, so that a redo brings it back. */
  private async removal({ path, present, unsaved }: MarkedFile): Promise<UndoStep[]> {
    const onDisk = this.store.item(path);
    const saved = unsaved && onDisk?.kind === 'file' ? await this.versions.decode(path, onDisk.bytes) : undefined;
    return [
      ...(unsaved ? [{ path, present, wanted: textItem(saved ?? ''), unsaved }] : []),
      ...(onDisk ? [{ path, present: onDisk }] : []),
    ];
  }
}

const isNewFolderAbove = (folder: RecordedChange, files: readonly RecordedChange[]) =>
  !changesFile(folder) && !folder.before && files.some(({ path }) => isInside(path, folder.path, process.platform));

function idsIn<Id>(session: string, list: readonly { session: string; id: Id }[]): Id[] {
  return list.filter((each) => each.session === session).map(({ id }) => id);
}
