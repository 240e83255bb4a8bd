import * as vscode from 'vscode';
import type { Session } from '../../engine';
import type { SessionEvent } from '../../protocol/events';
import type { Chat } from '../chat/chat';
import { type Sessions, workspaceRoots } from '../sessions';
import { type GroupRow, itemOf, rowOf, type SessionRow } from './rows';
import { SHOWS_SESSIONS } from './stored';

const REDRAW_DELAY_MS = 100;
const SHOWN_EVENTS: SessionEvent['type'][] = ['state', 'request', 'request-settled'];

/** Lists the sessions that are open in this window, and each closed one that still has a worktree. */
export class SessionsView implements vscode.TreeDataProvider<SessionRow | GroupRow>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly getTreeItem = itemOf;
  private readonly view = vscode.window.createTreeView('reins.sessions', { treeDataProvider: this });
  private readonly closed = new Map<string, { stamp: string; row?: SessionRow }>();
  private readonly listeners: vscode.Disposable[];
  private timer?: NodeJS.Timeout;
  private drawn = '';
  private wasAskedFor = false;

  constructor(
    private readonly sessions: Sessions,
    private readonly chat: Chat,
    private readonly memory: vscode.Memento,
  ) {
    const measureAll = () => {
      for (const session of sessions.all()) this.measure(session);
      this.redraw();
    };
    this.listeners = [
      sessions.onDidOpen((session) => this.measure(session)),
      sessions.onDidClose(({ id }) => {
        this.closed.delete(id);
        this.redraw();
      }),
      sessions.onDidDelete(() => this.redraw()),
      sessions.onEvent(({ session, event }) => {
        const hasEnded = event.type === 'state' && event.changed.activity?.kind === 'idle';
        if (hasEnded || event.type === 'request' || event.type === 'ledger-changed') this.measure(session);
        else if (SHOWN_EVENTS.includes(event.type)) this.redraw();
      }),
      // The user may have worked on a worktree in another window or on the command line.
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.view.visible && measureAll()),
      this.view.onDidChangeVisibility(({ visible }) => visible && measureAll()),
    ];
    this.redraw();
  }

  async show(): Promise<void> {
    this.wasAskedFor = true;
    await this.draw();
    await vscode.commands.executeCommand('reins.sessions.focus');
  }

  /** Newest first, so that no row moves when its state changes. */
  rows(): SessionRow[] {
    const { engine } = this.sessions;
    const open = this.sessions.all().filter(({ state }) => state.title || state.worktree?.status === 'ready');
    const closed = engine
      .worktrees(workspaceRoots())
      .flatMap(({ sessions: ids, state }) =>
        ids.flatMap((id) =>
          open.some((session) => session.id === id) ? [] : (this.closedRow(id, JSON.stringify(state)) ?? []),
        ),
      );
    return [...open.map(rowOf), ...closed].sort((one, other) => other.sessionId.localeCompare(one.sessionId));
  }

  getChildren(parent?: SessionRow | GroupRow): (SessionRow | GroupRow)[] {
    if (parent) return 'rows' in parent ? parent.rows : [];
    return [...Map.groupBy(this.rows(), ({ worktree, sessionId }) => worktree?.group ?? sessionId)].flatMap<
      SessionRow | GroupRow
    >(([group, rows]) => (rows[0]?.worktree?.group ? { group, rows: rows.toReversed() } : rows));
  }

  dispose(): void {
    clearTimeout(this.timer);
    for (const each of [this.view, this.changed, ...this.listeners]) each.dispose();
  }

  /** The log is read once, and again only when the worktree has changed. */
  private closedRow(id: string, stamp: string): SessionRow | undefined {
    if (this.closed.get(id)?.stamp === stamp) return this.closed.get(id)?.row;
    try {
      const session = this.sessions.engine.open(id, { root: '' });
      this.closed.set(id, { stamp, row: rowOf(session) });
      void session.close();
    } catch {
      // The session was empty, deleted or unreadable. The history list shows the last case with its cause.
      this.closed.set(id, { stamp });
    }
    return this.closed.get(id)?.row;
  }

  private measure(session: Session): void {
    if (session.state.worktree) void this.watchOver(session);
    this.redraw();
  }

  private async watchOver(session: Session): Promise<void> {
    const worktree = await session.worktree();
    if (this.sessions.all().includes(session)) worktree.hold();
    await worktree.refresh();
  }

  private redraw(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      void this.draw();
    }, REDRAW_DELAY_MS);
  }

  private async draw(): Promise<void> {
    const rows = this.rows();
    const hasWorktrees = rows.some(({ worktree }) => worktree && worktree.status !== 'removed');
    const isShown = hasWorktrees || this.wasAskedFor;
    const drawn = JSON.stringify([isShown, rows.map(itemOf)]);
    if (drawn === this.drawn) return;
    this.drawn = drawn;
    const waiting = rows.filter(({ status }) => status === 'waiting').length;
    this.view.badge = { value: isShown ? waiting : 0, tooltip: waiting > 0 ? `${waiting} waiting for you` : '' };
    this.chat.hideBadge(isShown);
    this.changed.fire(undefined);
    if (hasWorktrees !== this.memory.get(SHOWS_SESSIONS, false)) void this.memory.update(SHOWS_SESSIONS, hasWorktrees);
    await vscode.commands.executeCommand('setContext', SHOWS_SESSIONS, isShown);
  }
}
