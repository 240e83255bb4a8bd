import type * as vscode from 'vscode';
import type { Session } from '../../engine';
import { failureOf } from '../../engine/light';
import type { Entry, Failure } from '../../protocol/entries';
import type { Draft, HostMessage, Offers } from '../../protocol/view';
import { folderLabel, projectOf, type Sessions, titleOf } from '../sessions';
import { activeFile } from './context/editor';
import type { Drafts } from './drafts';
import type { Feed } from './feed';

const RECENT_SESSIONS = 3;

export interface SurfaceParts {
  sessions: Sessions;
  drafts: Drafts;
  feedOf(session: Session): Feed;
}

/** One place where a chat shows: the view in the side bar, or an editor tab. Its webview may come and go. */
export class Surface {
  session?: Session;
  frame?: vscode.WebviewView | vscode.WebviewPanel;
  /** How far the page has loaded: not at all, enough for a snapshot, or up to its message box. */
  private stage: 'none' | 'page' | 'box' = 'none';
  private wantsFocus = false;
  private stops: (() => void)[] = [];
  private shownFile = '';

  constructor(
    /** The key of its draft. */
    readonly box: string,
    private readonly parts: SurfaceParts,
  ) {}

  get visible(): boolean {
    return this.frame?.visible ?? false;
  }

  readonly post = (message: HostMessage): unknown => this.stage !== 'none' && this.frame?.webview.postMessage(message);

  show(session: Session): void {
    if (session === this.session) return;
    this.session = session;
    this.connect();
  }

  pageLoaded(failure?: Failure): void {
    this.stage = 'page';
    if (this.session) this.connect();
    else this.post({ type: 'unavailable', failure });
  }

  boxLoaded(): void {
    this.stage = 'box';
    this.post({ type: 'restore', draft: this.parts.drafts.of(this.box), prompts: this.parts.drafts.prompts });
    if (this.wantsFocus) this.focusBox();
  }

  /** A new frame's page is yet to load, and says when it has. */
  setFrame(frame: Surface['frame']): void {
    this.frame = frame;
    this.stage = 'none';
    this.connect();
  }

  focusBox(): void {
    this.wantsFocus = this.stage !== 'box';
    if (!this.wantsFocus) this.post({ type: 'focus' });
  }

  addToDraft(added: Draft): void {
    const { text, chips } = this.parts.drafts.of(this.box);
    // Also saved here, in case the page is not loaded.
    this.parts.drafts.change(this.box, {
      text: [added.text, text].filter(Boolean).join('\n\n'),
      chips: [...chips, ...added.chips],
    });
    if (this.stage === 'box') this.post({ type: 'add-to-draft', draft: added });
  }

  takeDraft(): Draft {
    this.post({ type: 'clear-draft' });
    return this.parts.drafts.take(this.box);
  }

  sendActiveFile(): void {
    if (!this.session || this.stage === 'none') return;
    const message: HostMessage = { type: 'active-file', file: activeFile(this.session) };
    if (JSON.stringify(message) !== this.shownFile) this.post(message);
    this.shownFile = JSON.stringify(message);
  }

  sendOffers(): void {
    const { session } = this;
    if (!session || this.stage === 'none') return;
    const agents = session.agents().map(({ name, description }) => ({ name, description }));
    const offers: Offers = { agents, commands: [], recent: [] };
    try {
      offers.commands = session.slashCommands();
      const earlier = session.state.title
        ? []
        : this.parts.sessions.engine.history.list({
            roots: session.state.worktree ? [session.state.worktree.project] : session.folders.roots,
          });
      offers.recent = earlier.filter(({ title, unreadable }) => title && !unreadable).slice(0, RECENT_SESSIONS);
    } catch (error) {
      offers.failure = failureOf(error);
    }
    this.post({ type: 'offers', offers });
  }

  /** An unreadable ledger is ignored here. Its error shows when the user clicks Undo. */
  private async sendUndone(): Promise<void> {
    const { session } = this;
    if (!session || this.stage === 'none') return;
    const undone = await session
      .undo()
      .then((commands) => commands.standing())
      .catch(() => ({}));
    if (session === this.session) this.post({ type: 'undone', undone });
  }

  private connect(): void {
    for (const stop of this.stops.splice(0)) stop();
    const { session } = this;
    if (!session || !this.frame) return;
    this.showTitle();
    this.stops.push(
      session.subscribe((event) => {
        if (event.type === 'ledger-changed' || (event.type === 'entry' && mayFollowUndo(event.entry)))
          void this.sendUndone();
        if (event.type !== 'state') return;
        if ('title' in event.changed) this.showTitle();
        if ('model' in event.changed || 'mcp' in event.changed || event.changed.activity?.kind === 'idle')
          this.sendOffers();
      }),
    );
    if (this.stage === 'none') return;
    this.stops.push(this.parts.feedOf(session).connect(this.post));
    this.shownFile = '';
    this.sendActiveFile();
    this.sendOffers();
    void this.sendUndone();
  }

  private showTitle(): void {
    const { frame, session } = this;
    if (!frame || !session) return;
    const title = session.state.title ? titleOf(session) : 'reveal' in frame ? 'Reins' : 'Chat';
    frame.title = [folderLabel(projectOf(session)), title].filter(Boolean).join(' · ');
  }
}

/** Whether the undo state may have changed: an undo in another process leaves a note, and a turn may add changes. */
function mayFollowUndo(entry: Entry): boolean {
  if (entry.type === 'turn-end') return !!entry.changes?.files.length;
  return entry.type === 'rewind' || (entry.type === 'note' && entry.audience === 'person');
}
