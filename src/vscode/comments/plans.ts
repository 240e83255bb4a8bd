import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Session } from '../../engine';
import { nodeDisk, plainText, ReinsError, withLf } from '../../engine/light';
import { type Entry, replyText } from '../../protocol/entries';
import type { PersonRequest } from '../../protocol/requests';

const STORED_PLANS = 'reins.plans';
const MOST_PLANS = 20;

interface Plan {
  session: string;
  path: string;
  /** The text as the model last saw it. */
  known: string;
}

export const proposesPlan = (request: PersonRequest) =>
  request.kind === 'approval' && request.preview?.kind === 'switch' && request.preview.from === 'plan';

/** The reply that came with the request to switch or, if that is only a short offer, a longer one just before it. */
function planIn(entries: readonly Entry[]): string {
  const replies = entries
    .filter((entry) => entry.type === 'reply')
    .filter(({ thread, agent }) => !thread && agent === 'plan');
  const [earlier = '', last = earlier] = replies
    .map(({ parts }) => replyText(parts).trim())
    .filter(Boolean)
    .slice(-2);
  return !last.includes('\n') && earlier.includes('\n') ? earlier : last;
}

/** Each session's latest plan, as a file outside the project that the user can edit. */
export class Plans {
  private plans: Plan[];

  constructor(
    private readonly folder: string,
    private readonly memory: vscode.Memento,
  ) {
    this.plans = memory.get(STORED_PLANS) ?? [];
  }

  sessionOf(path: string): string | undefined {
    return this.plans.find((plan) => plan.path === path)?.session;
  }

  pathOf(session: Session): string | undefined {
    return this.latest(session)?.path;
  }

  /** Each request gets a file of its own, so that a revised plan overwrites nothing that the user wrote. */
  async open(session: Session, request: string, { preserveFocus }: { preserveFocus: boolean }): Promise<void> {
    const folder = join(this.folder, session.id, request);
    const uri = vscode.Uri.file(join(folder, 'Plan.md'));
    if (!this.sessionOf(uri.fsPath)) {
      const known = withLf(planIn(session.entries));
      if (!known) throw new ReinsError('usage', 'The plan agent has written no plan.');
      mkdirSync(folder, { recursive: true });
      writeFileSync(uri.fsPath, `${known}\n`);
      this.store([...this.plans, { session: session.id, path: uri.fsPath, known }].slice(-MOST_PLANS));
    }
    // A chat in an editor tab must stay in view, since it holds the approval.
    const chatIsTab = vscode.window.tabGroups.activeTabGroup.activeTab?.input instanceof vscode.TabInputWebview;
    const viewColumn = chatIsTab ? vscode.ViewColumn.Beside : undefined;
    await vscode.window.showTextDocument(uri, { preserveFocus, viewColumn });
  }

  /** The plan as the user has edited it, saved or not, if the model has yet to see that. */
  takeEdited(session: Session): string | undefined {
    const plan = this.latest(session);
    if (!plan) return undefined;
    const document = vscode.workspace.textDocuments.find(
      ({ uri }) => uri.scheme === 'file' && uri.fsPath === plan.path,
    );
    const saved = () => (nodeDisk.info(plan.path) ? plainText(nodeDisk.read(plan.path)) : plan.known);
    const text = withLf(document?.isDirty ? document.getText() : saved()).trim();
    if (text === plan.known) return undefined;
    if (document?.isDirty) void document.save();
    this.store(this.plans.map((each) => (each === plan ? { ...plan, known: text } : each)));
    return text;
  }

  delete(session: string): void {
    this.store(this.plans.filter((plan) => plan.session !== session));
    rmSync(join(this.folder, session), { recursive: true, force: true });
  }

  private latest({ id }: Session): Plan | undefined {
    return this.plans.findLast(({ session }) => session === id);
  }

  private store(plans: Plan[]): void {
    this.plans = plans;
    void this.memory.update(STORED_PLANS, plans);
  }
}
