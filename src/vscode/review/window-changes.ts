import * as vscode from 'vscode';
import type { ChangeLog, ChangeQuery, Mark, ReviewScope, UndoApi } from '../../engine';
import { inRealFolder, nodeDisk } from '../../engine/light';
import { type Sessions, workspaceRoots } from '../sessions';
import { HAS_MARKS } from './saves';

const SESSIONS = 'reins.sessionsWithChanges';
const MOST_SESSIONS = 100;
const MAY_CHANGE: (string | undefined)[] = ['diff', 'command'];

export const realPathOf = ({ fsPath }: vscode.Uri) => nodeDisk.realPath(fsPath) ?? fsPath;

/** The sessions that changed files from this window, also before a reload. All else is read from their ledgers. */
export class WindowChanges implements vscode.Disposable {
  private ids: string[];
  private opened?: Promise<ChangeLog>;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly sessions: Sessions,
    private readonly memory: vscode.Memento,
  ) {
    this.ids = memory.get(SESSIONS, []);
    const { workspace } = vscode;
    this.listeners = [
      sessions.onEvent(({ session, event }) => {
        const entry = event.type === 'entry' ? event.entry : undefined;
        if (entry?.type === 'turn-end' && entry.changes?.files.length) this.add(session.id);
        // A reload may come before the turn's end.
        else if (entry?.type === 'result' && !this.has(session.id) && MAY_CHANGE.includes(entry.display?.kind))
          this.add(session.id);
        else if (entry?.type === 'result' && entry.display?.kind === 'diff') void this.publish();
        else if (event.type === 'ledger-changed' && this.has(session.id)) void this.publish();
        // Applying a worktree changes files without a turn.
        else if (event.type === 'ledger-changed' && session.state.worktree && session.entries.length > 0)
          this.add(session.id);
      }),
      sessions.onDidClose(() => this.changed.fire()),
      workspace.onDidRenameFiles(({ files: renamed }) => this.followRenames(renamed)),
      workspace.onDidChangeTextDocument(({ document }) => this.followBuffer(document)),
      workspace.onDidCloseTextDocument((document) => this.followBuffer(document)),
    ];
  }

  log(): Promise<ChangeLog> {
    this.opened ??= this.sessions.engine.changeLog(this.ids);
    return this.opened;
  }

  /** All that waits for review, except work in worktrees, which is not in the user's files yet. */
  all(): ReviewScope {
    return { kind: 'all', except: this.sessions.engine.worktrees(workspaceRoots()).map(({ folder }) => folder) };
  }

  has(id: string): boolean {
    return this.ids.includes(id);
  }

  add(id: string): void {
    this.ids = [...this.ids.filter((other) => other !== id), id].slice(-MOST_SESSIONS);
    this.opened = undefined;
    void this.memory.update(SESSIONS, this.ids);
    void this.publish();
  }

  async undoFor(query: ChangeQuery, path?: string): Promise<UndoApi | undefined> {
    return this.undoAcross((await this.log()).sessionsWith(query, path));
  }

  private async undoAcross(ids: string[]): Promise<UndoApi | undefined> {
    const [first, ...others] = await Promise.all(ids.map((id) => this.sessions.open(id)));
    return first?.undo(others);
  }

  /** An unreadable ledger or file shows no marks. Its error shows when the user asks for an undo. */
  async marksOf({ uri }: vscode.TextDocument): Promise<Mark[]> {
    if (uri.scheme !== 'file' || this.ids.length === 0) return [];
    return (await this.log()).marks(realPathOf(uri)).catch(() => []);
  }

  dispose(): void {
    for (const each of [this.changed, ...this.listeners]) each.dispose();
  }

  /** A ledger that cannot be read counts as empty here. */
  private sessionsWith(query: ChangeQuery): Promise<string[]> {
    return this.log()
      .then((log) => log.sessionsWith(query))
      .catch(() => []);
  }

  private async publish(): Promise<void> {
    const hasMarks = (await this.sessionsWith('unreviewed')).length > 0;
    if (hasMarks !== this.memory.get(HAS_MARKS)) void this.memory.update(HAS_MARKS, hasMarks);
    this.changed.fire();
  }

  private async followRenames(renamed: vscode.FileRenameEvent['files']): Promise<void> {
    if (this.ids.length === 0) return;
    for (const { oldUri, newUri } of renamed)
      await (await this.log()).followRename(inRealFolder(oldUri.fsPath), inRealFolder(newUri.fsPath));
    void this.publish();
  }

  private async followBuffer({ uri, isDirty, isClosed }: vscode.TextDocument): Promise<void> {
    if (uri.scheme !== 'file' || (isDirty && !isClosed) || this.ids.length === 0) return;
    await (await this.undoAcross(await this.sessionsWith('closed-buffers')))?.followBuffers();
  }
}
