import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { Engine, Session } from '../engine';
import { ReinsError } from '../engine/light';
import type { Choices } from '../protocol/entries';
import type { SessionEvent } from '../protocol/events';

const LAST_SESSION = 'reins.lastSession';

export class NoFolderError extends ReinsError {
  constructor() {
    super('usage', 'Reins works in a folder, and none is open. Open a folder first.');
  }
}

export function workspaceRoots(): string[] {
  return (vscode.workspace.workspaceFolders ?? [])
    .filter(({ uri }) => uri.scheme === 'file')
    .map(({ uri }) => uri.fsPath);
}

/** The folder that the user opened, also for a session that works in a worktree of it. */
export const projectOf = ({ state }: Session) => state.worktree?.project ?? state.root;

export class Sessions {
  focused?: Session;
  private readonly opened = new Map<string, Session>();
  private readonly opening = new vscode.EventEmitter<Session>();
  private readonly closing = new vscode.EventEmitter<Session>();
  private readonly deleting = new vscode.EventEmitter<string>();
  private readonly focusing = new vscode.EventEmitter<Session>();
  private readonly events = new vscode.EventEmitter<{ session: Session; event: SessionEvent }>();
  readonly onDidOpen = this.opening.event;
  readonly onDidClose = this.closing.event;
  readonly onDidDelete = this.deleting.event;
  readonly onDidFocus = this.focusing.event;
  readonly onEvent = this.events.event;

  constructor(
    readonly engine: Engine,
    private readonly memory: vscode.Memento,
  ) {}

  all(): Session[] {
    return [...this.opened.values()];
  }

  /** The session in focus; else the one that had it before the window was reloaded; else a new one. */
  async current(): Promise<Session> {
    if (this.focused) return this.focused;
    const session = this.restored() ?? this.adopt(this.engine.create({ root: defaultRoot() }));
    this.focus(session);
    return session;
  }

  async named(argument: unknown): Promise<Session> {
    const id =
      typeof argument === 'object' && argument !== null && 'sessionId' in argument ? argument.sessionId : undefined;
    return typeof id === 'string' ? this.open(id) : this.current();
  }

  async create({ root, choices }: { root?: string; choices?: Choices } = {}): Promise<Session> {
    const session = this.adopt(this.engine.create({ root: root ?? defaultRoot() }));
    if (choices) await session.send({ type: 'choose', choices });
    return session;
  }

  async createInWorktree({ choices, ...at }: { root: string; group?: string; choices?: Choices }): Promise<Session> {
    const session = this.adopt(await this.engine.createInWorktree(at));
    if (choices) await session.send({ type: 'choose', choices });
    return session;
  }

  async open(id: string): Promise<Session> {
    return this.opened.get(id) ?? this.adopt(this.engine.open(id, { root: defaultRoot() }));
  }

  focus(session: Session): void {
    if (this.focused === session) return;
    this.focused = session;
    void this.memory.update(LAST_SESSION, session.id);
    this.focusing.fire(session);
  }

  async close(id: string): Promise<void> {
    const session = this.opened.get(id);
    if (!session) return;
    this.opened.delete(id);
    await session.close();
    if (this.focused === session) {
      this.focused = undefined;
      await this.memory.update(LAST_SESSION, undefined);
    }
    this.closing.fire(session);
  }

  async delete(id: string): Promise<void> {
    await this.close(id);
    this.engine.history.delete(id);
    this.deleting.fire(id);
  }

  refresh(): void {
    for (const session of this.opened.values()) void session.refresh();
  }

  async closeAll(): Promise<void> {
    await Promise.allSettled(this.all().map((session) => session.close()));
  }

  private restored(): Session | undefined {
    const id = this.memory.get<string>(LAST_SESSION);
    try {
      return id ? (this.opened.get(id) ?? this.adopt(this.engine.open(id, { root: defaultRoot() }))) : undefined;
    } catch {
      // The session was empty, deleted or unreadable. The history list shows the last case with its cause.
      return undefined;
    }
  }

  private adopt(session: Session): Session {
    this.opened.set(session.id, session);
    session.subscribe((event) => this.events.fire({ session, event }));
    this.opening.fire(session);
    return session;
  }
}

function defaultRoot(): string {
  const active = vscode.window.activeTextEditor?.document.uri;
  const root =
    (active?.scheme === 'file' && vscode.workspace.getWorkspaceFolder(active)?.uri.fsPath) || workspaceRoots()[0];
  if (!root) throw new NoFolderError();
  return root;
}

/** The folder's name, where the window has several. */
export const folderLabel = (root: string) => (workspaceRoots().length > 1 ? basename(root) : undefined);

/** Sessions that were given one prompt differ only in their model. */
export const titleOf = ({ state: { title, worktree, model } }: Session) =>
  worktree?.group && model ? `${model.slice(model.indexOf('/') + 1)}: ${title}` : title;
