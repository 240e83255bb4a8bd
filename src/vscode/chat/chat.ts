import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Session } from '../../engine';
import { failureOf, messageOf } from '../../engine/light';
import type { PromptAttachment } from '../../protocol/commands';
import type { Feature } from '../feature';
import type { Log } from '../log';
import { projectOf, type Sessions } from '../sessions';
import { plainText } from '../ui';
import type { TerminalWatch } from './context/last-command';
import { Mentions } from './context/mentions';
import { Drafts } from './drafts';
import { Endings } from './endings';
import { Feed } from './feed';
import { type HandlerParts, handle } from './handle';
import { exportSession, showHistory } from './history';
import { closeIdleSessions } from './idle-sessions';
import { checkedMessage } from './messages';
import { loadPage } from './page';
import { saveQueues } from './saved-queues';
import { Surface } from './surface';

const PANEL_TYPE = 'reins.session';
const SANDBOX_OFFER = 'reins.sandboxOfferedOn';
const SIDE_BAR_SESSION = 'reins.sideBarSession';
/** VS Code does not tell a command that it was run from the side bar's menu, so that menu has its own copy of each. */
const SIDE_BAR_COMMANDS = ['managePermissions', 'openInEditor', 'exportSession', 'setUpModel', 'mcpServers', 'doctor'];

interface ChatOptions {
  context: vscode.ExtensionContext;
  sessions: Sessions;
  log: Log;
  terminals: TerminalWatch;
}

/** The view in the side bar shows the focused session, unless that one has an editor tab of its own. */
export class Chat implements Feature {
  readonly subscriptions: vscode.Disposable[];
  readonly commands = {
    'reins.openChat': () => this.revealSurface(this.focusedSurface(), true),
    'reins.newSession': () => this.newSession(),
    'reins.showHistory': () => this.showHistory(),
    'reins.openInEditor': async () => this.openInTab(await this.sessions.current()),
    'reins.exportSession': async (clicked: unknown) => {
      // The menu of an editor tab passes the tab's URI.
      const tab = [...this.tabs].find(
        ({ frame }) => clicked instanceof vscode.Uri && frame && 'active' in frame && frame.active,
      );
      await exportSession(tab?.session ?? (await this.sessions.current()));
    },
    ...Object.fromEntries(SIDE_BAR_COMMANDS.map((name) => [`reins.sideBar.${name}`, () => this.runInSideBar(name)])),
  };
  readonly endings: Endings;
  private readonly visibility = new vscode.EventEmitter<void>();
  readonly onDidChangeVisibility = this.visibility.event;
  private readonly sessions: Sessions;
  private readonly parts: HandlerParts;
  private readonly feeds = new WeakMap<Session, Feed>();
  private readonly view: Surface;
  private readonly tabs = new Set<Surface>();
  private badge?: vscode.ViewBadge;
  private waiting = 0;
  private isBadgeHidden = false;
  private readonly lastInSideBar?: string;

  constructor(private readonly options: ChatOptions) {
    const { context, sessions, log, terminals } = options;
    const storage = (context.storageUri ?? context.globalStorageUri).fsPath;
    const unsaved = (what: string) => (error: unknown) => log.warn(`${what} could not be saved: ${messageOf(error)}`);
    const drafts = new Drafts(join(storage, 'drafts.json'), unsaved("The chat's draft"));
    this.sessions = sessions;
    this.lastInSideBar = context.workspaceState.get(SIDE_BAR_SESSION);
    this.endings = new Endings({
      sessions,
      shows: (session) => this.shows(session),
      reveal: (session) => this.reveal(session, { focus: true }),
    });
    this.parts = {
      sessions,
      drafts,
      terminals,
      mentions: new Mentions(sessions.engine),
      feedOf: (session) => this.feedOf(session),
      open: (id) => this.open(id),
    };
    this.view = new Surface('view', this.parts);
    const sendActiveFile = () => {
      for (const surface of [this.view, ...this.tabs]) surface.sendActiveFile();
    };
    this.subscriptions = [
      drafts,
      this.visibility,
      this.endings,
      this.onDidChangeVisibility(() => this.endings.markVisibleAsSeen()),
      sessions.onDidFocus((session) => !this.tabOf(session) && this.showInSideBar(session)),
      sessions.onEvent(({ event }) => event.type === 'state' && event.changed.title && this.sendRecent()),
      ...saveQueues(sessions, join(storage, 'queues'), unsaved('The queued messages')),
      // The feed starts with the session, so that a chat opened in mid-reply has the whole reply.
      sessions.onDidOpen((session) => this.feedOf(session)),
      ...closeIdleSessions({
        sessions,
        isShown: (session) => this.view.session === session || !!this.tabOf(session),
        report: (error) => log.warn(`An idle session could not be closed: ${messageOf(error)}`),
      }),
      vscode.workspace.onDidChangeConfiguration(sendActiveFile),
      vscode.window.onDidChangeActiveTextEditor(sendActiveFile),
      vscode.window.onDidChangeTextEditorSelection(sendActiveFile),
    ];
  }

  resolveView(view: vscode.WebviewView): void {
    view.badge = this.badge;
    view.onDidChangeVisibility(() => this.visibility.fire());
    this.mount(this.view, view);
  }

  async restorePanel(panel: vscode.WebviewPanel, state: unknown): Promise<void> {
    const id = String(Object(state).sessionId);
    // An empty session was never stored, and another may have been deleted since.
    const session = await this.sessions.open(id).catch(() => this.sessions.create());
    this.parts.drafts.change(session.id, this.parts.drafts.take(id));
    this.mountTab(panel, session);
    if (this.view.session === session) this.showInSideBar(await this.restoredForSideBar());
    if (panel.active) this.sessions.focus(session);
  }

  shows(session: Session): boolean {
    return [this.view, ...this.tabs].some((surface) => surface.session === session && surface.visible);
  }

  async reveal(session: Session, { focus = false } = {}): Promise<void> {
    this.sessions.focus(session);
    if (!this.tabOf(session)) this.showInSideBar(session);
    await this.revealSurface(this.tabOf(session) ?? this.view, focus);
  }

  async attach(attachments: PromptAttachment[]): Promise<void> {
    const surface = this.focusedSurface();
    surface.addToDraft({ text: '', chips: attachments });
    await this.revealSurface(surface, true);
  }

  /** The activity bar adds up the badges of its views, so only one of them may count a request. */
  hideBadge(isHidden: boolean): void {
    if (isHidden === this.isBadgeHidden) return;
    this.isBadgeHidden = isHidden;
    this.setBadge(this.waiting);
  }

  setBadge(waiting: number): void {
    this.waiting = waiting;
    const count = this.isBadgeHidden ? 0 : waiting;
    this.badge = { value: count, tooltip: count > 0 ? `${count} waiting for you` : '' };
    if (this.view.frame && 'show' in this.view.frame) this.view.frame.badge = this.badge;
  }

  private showInSideBar(session: Session): void {
    if (this.view.session === session) return;
    this.view.show(session);
    void this.options.context.workspaceState.update(SIDE_BAR_SESSION, session.id);
    // The session that was just replaced may have a waiting request, which now needs a notification.
    this.visibility.fire();
  }

  private async restoredForSideBar(): Promise<Session> {
    const { sessions, lastInSideBar: id } = this;
    // An empty session was never stored, and another may have been deleted since.
    const session = await (id ? sessions.open(id).catch(() => undefined) : sessions.current());
    return session && !this.tabOf(session) ? session : sessions.create();
  }

  private runInSideBar(name: string): Thenable<unknown> {
    if (this.view.session) this.sessions.focus(this.view.session);
    return vscode.commands.executeCommand(`reins.${name}`);
  }

  private sendRecent(): void {
    for (const surface of [this.view, ...this.tabs]) if (!surface.session?.state.title) surface.sendOffers();
  }

  private feedOf(session: Session): Feed {
    const feed =
      this.feeds.get(session) ?? new Feed(session, (id) => mayOfferSandbox(this.options.context.globalState, id));
    this.feeds.set(session, feed);
    return feed;
  }

  private tabOf(session: Session | undefined): Surface | undefined {
    return [...this.tabs].find((tab) => tab.session === session);
  }

  private focusedSurface(): Surface {
    return this.tabOf(this.sessions.focused) ?? this.view;
  }

  private async revealSurface(surface: Surface, focus: boolean): Promise<void> {
    const { frame } = surface;
    if (frame && 'reveal' in frame) frame.reveal(undefined, !focus);
    else await vscode.commands.executeCommand('reins.chat.focus', { preserveFocus: !focus });
    if (focus) surface.focusBox();
  }

  private async open(id: string): Promise<Surface> {
    const session = await this.sessions.open(id);
    await this.reveal(session, { focus: true });
    return this.tabOf(session) ?? this.view;
  }

  private async newSession(): Promise<void> {
    const folders = vscode.workspace.workspaceFolders ?? [];
    if (folders.length === 0) return this.revealSurface(this.view, true);
    const folder =
      folders.length > 1
        ? await vscode.window.showWorkspaceFolderPick({ placeHolder: 'The folder for the new session' })
        : folders[0];
    if (folder) await this.reveal(await this.sessions.create({ root: folder.uri.fsPath }), { focus: true });
  }

  private showHistory(): void {
    showHistory({
      sessions: this.sessions,
      open: (id) => this.open(id),
      openInTab: (session) => this.openInTab(session),
      delete: (id) => this.close(id, 'delete'),
      isUnseen: (id) => this.endings.isUnseen(id),
      report: (error) => vscode.window.showErrorMessage(plainText(failureOf(error).message)),
    });
  }

  /** Ends the session and takes it off the screen. */
  async close(id: string, how: 'close' | 'delete' = 'close'): Promise<void> {
    try {
      await this.sessions[how](id);
    } finally {
      // The session is closed by now, even where its log could not be removed.
      for (const { session, frame } of this.tabs)
        if (session?.id === id && frame && 'dispose' in frame) frame.dispose();
      const shown = this.view.session;
      if (shown?.id === id) this.showInSideBar(await this.sessions.create({ root: projectOf(shown) }));
      if (!this.sessions.focused && this.view.session) this.sessions.focus(this.view.session);
      this.sendRecent();
    }
  }

  private async openInTab(session: Session): Promise<void> {
    if (!this.tabOf(session)) {
      const panel = vscode.window.createWebviewPanel(PANEL_TYPE, 'Reins', vscode.ViewColumn.Active, {
        retainContextWhenHidden: true,
        enableFindWidget: true,
      });
      this.mountTab(panel, session);
      if (this.view.session === session) {
        this.tabOf(session)?.addToDraft(this.view.takeDraft());
        this.showInSideBar(await this.sessions.create({ root: projectOf(session) }));
      }
    }
    await this.reveal(session, { focus: true });
  }

  private mountTab(panel: vscode.WebviewPanel, session: Session): void {
    const tab = new Surface(session.id, this.parts);
    this.tabs.add(tab);
    tab.show(session);
    const icon = (name: string) => vscode.Uri.joinPath(this.options.context.extensionUri, 'media', name);
    panel.iconPath = icon('icon.png');
    panel.onDidChangeViewState(() => {
      if (panel.active) this.sessions.focus(session);
      this.visibility.fire();
    });
    panel.onDidDispose(() => {
      this.tabs.delete(tab);
      if (this.sessions.focused === session) this.sessions.focus(this.view.session ?? session);
      this.view.addToDraft(this.parts.drafts.take(session.id));
    });
    this.mount(tab, panel);
  }

  private mount(surface: Surface, frame: vscode.WebviewView | vscode.WebviewPanel): void {
    surface.setFrame(frame);
    frame.webview.onDidReceiveMessage((message) => this.receive(message, surface));
    frame.onDidDispose(() => {
      surface.setFrame(undefined);
      this.visibility.fire();
    });
    loadPage(frame.webview, this.options.context.extensionUri, surface === this.view ? 'view' : 'tab');
    this.visibility.fire();
  }

  private async receive(raw: unknown, surface: Surface): Promise<void> {
    const message = checkedMessage(raw);
    if (!message) return this.options.log.warn('The chat sent a message that is not understood. It was ignored.');
    try {
      await (message.type === 'ready' ? this.load(surface) : handle(message, surface, this.parts));
    } catch (error) {
      const failure = failureOf(error);
      if (failure.kind === 'bug') this.options.log.error(failure.message);
      if (message.type === 'ready') surface.pageLoaded(failure);
      else surface.post({ type: 'notice', text: failure.message });
    }
  }

  private async load(surface: Surface): Promise<void> {
    if (!surface.session && vscode.workspace.workspaceFolders?.length) {
      const session = await this.restoredForSideBar();
      // A command may have put another one there meanwhile.
      if (!surface.session) this.showInSideBar(session);
      if (!this.sessions.focused) this.sessions.focus(session);
    }
    surface.pageLoaded();
  }
}

/** The sandbox is offered once only: on the first request that asks, however often its card is redrawn. */
function mayOfferSandbox(memory: vscode.Memento, requestId: string): boolean {
  const first = memory.get<string>(SANDBOX_OFFER);
  if (first === undefined) void memory.update(SANDBOX_OFFER, requestId);
  return (first ?? requestId) === requestId;
}
