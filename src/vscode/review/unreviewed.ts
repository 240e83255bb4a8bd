import * as vscode from 'vscode';
import { withLf } from '../../core/files/lines';
import type { Session } from '../../core/session';
import { joinChanges, type Snapshot } from '../../core/undo/change';
import type { RecordedChange } from '../../core/undo/history';
import { type Mark, marksIn, type Sides, withChange, withKept } from '../../core/undo/marks';
import { nodeDisk } from '../../node/disk';
import { SessionUndo } from '../../node/undo/session-undo';

/** Longer texts are not marked, since the marks are worked out again as the user types. */
const MOST_CHARACTERS = 2_000_000;

/** The agent's changes to one file that the user has neither kept nor undone. */
export class UnreviewedFile {
  readonly changes: { session: Session; change: RecordedChange }[] = [];
  /** Once a hunk has been kept, the recorded changes no longer say what is left to undo. */
  partlyKept = false;
  private sides: Promise<Sides | undefined> = Promise.resolve(undefined);
  private folded = 0;
  private cached?: { text: string; from: Sides; found: ReturnType<typeof marksIn> };

  constructor(readonly path: string) {}

  /** Those to tell of an undo. */
  get sessions(): Session[] {
    return [...new Set(this.changes.map(({ session }) => session))];
  }

  async marks(text: string): Promise<Mark[]> {
    return (await this.find(text))?.marks ?? [];
  }

  async keep(text: string, mark: Mark): Promise<void> {
    const found = await this.find(text);
    if (!found) return;
    this.sides = Promise.resolve(withKept(found.sides, mark));
    this.partlyKept = true;
  }

  private async find(text: string): Promise<ReturnType<typeof marksIn> | undefined> {
    const added = this.changes.slice(this.folded);
    this.folded = this.changes.length;
    for (const [session, own] of Map.groupBy(added, (each) => each.session)) {
      this.sides = this.sides.then((sides) =>
        this.fold(
          sides,
          session,
          own.map(({ change }) => change),
        ),
      );
    }
    const from = await this.sides;
    if (!from || text.length > MOST_CHARACTERS) return undefined;
    if (this.cached?.text !== text || this.cached.from !== from)
      this.cached = { text, from, found: marksIn(text, from) };
    return this.cached.found;
  }

  /** Contents are read only now, when the file is first shown. */
  private async fold(
    start: Sides | undefined,
    session: Session,
    changes: RecordedChange[],
  ): Promise<Sides | undefined> {
    const { content, decode } = new SessionUndo(session).surroundings;
    let sides = start;
    for (const { before, after, unsaved } of joinChanges(changes)) {
      const textOf = async (snapshot?: Snapshot) => {
        if (snapshot?.kind !== 'file') return '';
        const bytes = content(snapshot.hash);
        return bytes && (unsaved ? Buffer.from(bytes).toString() : decode(this.path, bytes));
      };
      const [from, to] = [await textOf(before), await textOf(after)];
      sides = from === undefined || to === undefined ? undefined : withChange(sides, withLf(from), withLf(to));
    }
    return sides;
  }
}

/** What the turns that ended in this window changed, until it is reviewed. */
export class Unreviewed implements vscode.Disposable {
  private readonly files = new Map<string, UnreviewedFile>();
  /** By session, the first change that has not been taken in. */
  private readonly next = new Map<string, number>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  addTurn(session: Session, turnId: string): void {
    const turn = new SessionUndo(session).ledger.history().turns.find(({ id }) => id === turnId);
    for (const change of turn?.changes ?? []) {
      if (change.id < (this.next.get(session.id) ?? 0) || change.doubt || change.state !== 'applied') continue;
      this.next.set(session.id, change.id + 1);
      const file = this.files.get(change.path) ?? new UnreviewedFile(change.path);
      file.changes.push({ session, change });
      this.files.set(change.path, file);
    }
    this.changed.fire();
  }

  all(): UnreviewedFile[] {
    return [...this.files.values()];
  }

  at({ scheme, fsPath }: vscode.Uri): UnreviewedFile | undefined {
    if (scheme !== 'file' || this.files.size === 0) return undefined;
    return this.files.get(nodeDisk.realPath(fsPath) ?? fsPath);
  }

  async marksOf(document: vscode.TextDocument): Promise<Mark[]> {
    return (await this.at(document.uri)?.marks(withLf(document.getText()))) ?? [];
  }

  /** Takes the files out of review. With none, it only says that marks have changed. */
  settle(files: readonly UnreviewedFile[] = []): void {
    for (const { path } of files) this.files.delete(path);
    this.changed.fire();
  }

  dispose(): void {
    this.changed.dispose();
  }
}
