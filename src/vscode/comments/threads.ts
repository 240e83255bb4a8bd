import * as vscode from 'vscode';
import { STORED_THREADS } from './stored';

/** VS Code draws a thread twice if it is added while the editor still takes in a new controller. */
const RESTORE_AFTER_MS = 1500;

/** A thread as it is stored. */
export interface Remark {
  path: string;
  /** From 1, both included. */
  from: number;
  to: number;
  /** The text of the first line, by which it is found again after the file has changed. */
  anchor: string;
  /** What `/review` found here, and in which session. */
  finding?: { text: string; session: string };
  /** What the user wrote. */
  comments: string[];
}

/** VS Code hands this very object to the commands in a comment's menus. */
export interface ShownComment extends vscode.Comment {
  thread: vscode.CommentThread;
  /** Its place among the user's comments. Absent for a finding. */
  index?: number;
}

const textAt = (document: vscode.TextDocument, line: number) =>
  line <= document.lineCount ? document.lineAt(line - 1).text.trim() : '';

/** The comment threads that have not been sent. VS Code stores none, so they are kept in the workspace's state. */
export class Threads implements vscode.Disposable {
  readonly controller = vscode.comments.createCommentController('reins', 'Reins');
  private readonly remarks = new Map<vscode.CommentThread, Remark>();
  private readonly unrestored: Remark[];
  private readonly restoring = setTimeout(() => this.restore(), RESTORE_AFTER_MS);
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument((document) => this.follow(document)),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => this.follow(document, contentChanges)),
  );

  constructor(private readonly memory: vscode.Memento) {
    this.unrestored = memory.get<Remark[]>(STORED_THREADS) ?? [];
  }

  where(test: (remark: Remark) => unknown): [vscode.CommentThread, Remark][] {
    return [...this.remarks].filter(([, remark]) => test(remark));
  }

  get(thread: vscode.CommentThread): Remark | undefined {
    return this.remarks.get(thread);
  }

  async addFinding(
    { path, from, to }: Pick<Remark, 'path' | 'from' | 'to'>,
    finding: Remark['finding'],
  ): Promise<void> {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.file(path));
    const [first, last] = [Math.min(from, document.lineCount), Math.min(to, document.lineCount)];
    const remark = { path, from: first, to: last, anchor: textAt(document, first), finding, comments: [] };
    this.change(this.create(remark), remark);
  }

  addComment(thread: vscode.CommentThread, text: string): void {
    const { uri, range = new vscode.Range(0, 0, 0, 0) } = thread;
    const document = vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri.toString());
    const [from, to] = [range.start.line + 1, range.end.line + 1];
    const anchor = document ? textAt(document, from) : '';
    const remark = this.remarks.get(thread) ?? { path: uri.fsPath, from, to, anchor, comments: [] };
    this.change(thread, { ...remark, comments: [...remark.comments, text] });
  }

  /** A thread with nothing left in it is removed. */
  change(thread: vscode.CommentThread, remark: Remark | undefined): void {
    if (remark && (remark.finding || remark.comments.length > 0)) this.show(thread, remark);
    else {
      this.remarks.delete(thread);
      thread.dispose();
    }
    this.save();
  }

  /** Collapses a thread that is done with. Removing it would lose a reply that is being typed, which no API shows us. */
  retire(thread: vscode.CommentThread, label = 'Sent'): void {
    this.remarks.delete(thread);
    thread.comments = thread.comments.map((comment) => ({ ...comment, contextValue: 'retired' }));
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Collapsed;
    Object.assign(thread, { label, contextValue: 'retired', state: vscode.CommentThreadState.Resolved });
    this.save();
  }

  dispose(): void {
    clearTimeout(this.restoring);
    for (const part of [this.listeners, this.changes, this.controller]) part.dispose();
  }

  private restore(): void {
    for (const remark of this.unrestored.splice(0)) this.show(this.create(remark), remark);
    for (const document of vscode.workspace.textDocuments) this.follow(document);
    this.changes.fire();
  }

  private create({ path, from, to }: Remark): vscode.CommentThread {
    const range = new vscode.Range(from - 1, 0, to - 1, 0);
    // A thread that begins empty would open its reply box and take the focus.
    const first = { body: '', author: { name: 'Reins' }, mode: vscode.CommentMode.Preview };
    const thread = this.controller.createCommentThread(vscode.Uri.file(path), range, [first]);
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    return thread;
  }

  /** Bodies are plain strings, since Markdown from a model could load an image from anywhere. */
  private show(thread: vscode.CommentThread, remark: Remark): void {
    const { finding, comments } = remark;
    const shown = (name: string, body: string, index?: number): ShownComment => ({
      thread,
      index,
      body,
      author: { name },
      mode: vscode.CommentMode.Preview,
      contextValue: index === undefined ? 'finding' : 'own',
    });
    this.remarks.set(thread, remark);
    thread.state = vscode.CommentThreadState.Unresolved;
    thread.contextValue = finding ? 'finding' : 'comment';
    thread.label = finding ? 'Review finding' : 'Not sent yet';
    thread.comments = [
      ...(finding ? [shown('Reins', finding.text.replaceAll('**', ''))] : []),
      ...comments.map((text, index) => shown('You', text, index)),
    ];
  }

  private save(): void {
    const all = [...this.unrestored, ...this.remarks.values()];
    void this.memory.update(STORED_THREADS, all.length > 0 ? all : undefined);
    this.changes.fire();
  }

  /** Moves threads with the edits above them, and then to the nearest line that has their text, if theirs has not. */
  private follow(document: vscode.TextDocument, edits: readonly vscode.TextDocumentContentChangeEvent[] = []): void {
    if (document.uri.scheme !== 'file') return;
    for (const [thread, remark] of this.where(({ path }) => path === document.uri.fsPath)) {
      const above = edits.filter(({ range }) => range.end.isBeforeOrEqual(new vscode.Position(remark.from - 1, 0)));
      const shift = above.reduce(
        (lines, { range, text }) => lines + text.split('\n').length - 1 - (range.end.line - range.start.line),
        0,
      );
      const expected = Math.max(1, Math.min(remark.from + shift, document.lineCount));
      const wasTypedIn = edits.some(({ range }) => range.isSingleLine && range.start.line === remark.from - 1);
      const from = (wasTypedIn ? undefined : nearest(document, expected, remark.anchor)) ?? expected;
      const moved = { from, to: from + remark.to - remark.from, anchor: textAt(document, from) };
      if (from === remark.from && moved.anchor === remark.anchor) continue;
      this.remarks.set(thread, { ...remark, ...moved });
      thread.range = new vscode.Range(from - 1, 0, moved.to - 1, 0);
      this.save();
    }
  }
}

function nearest(document: vscode.TextDocument, line: number, text: string): number | undefined {
  for (let distance = 0; text && distance < document.lineCount; distance++) {
    const found = [line + distance, line - distance].find((each) => each >= 1 && textAt(document, each) === text);
    if (found) return found;
  }
  return undefined;
}
