import * as vscode from 'vscode';
import type { Session } from '../../engine';
import { ReinsError } from '../../engine/light';
import type { SessionSummary } from '../../protocol/entries';
import { timeAgo } from '../../protocol/view-time';
import { folderLabel, type Sessions, workspaceRoots } from '../sessions';
import { sessionMarkdown } from './markdown-export';

export interface HistoryParts {
  sessions: Sessions;
  open(id: string): Promise<unknown>;
  openInTab(session: Session): void;
  delete(id: string): Promise<void>;
  isUnseen(id: string): boolean;
  report(error: unknown): void;
}

type Row = vscode.QuickPickItem & { summary: SessionSummary; status?: string };
type Action = vscode.QuickInputButton & {
  run(summary: SessionSummary, parts: HistoryParts): Promise<unknown>;
  returns?: boolean;
};

const SEARCH_DELAY_MS = 150;
const MAX_ROWS = 500;

const action = (icon: string, tooltip: string, run: Action['run'], returns = false): Action => ({
  iconPath: new vscode.ThemeIcon(icon),
  tooltip,
  run,
  returns,
});

const DELETE = action('trash', 'Delete', remove, true);
const ACTIONS = [
  action('link-external', 'Open in editor tab', async ({ id }, parts) =>
    parts.openInTab(await parts.sessions.open(id)),
  ),
  action('edit', 'Rename', rename, true),
  action('repo-forked', 'Fork', ({ id }, parts) => parts.open(parts.sessions.engine.history.fork(id))),
  action('export', 'Export to Markdown', async ({ id }, parts) => exportSession(await parts.sessions.open(id))),
  DELETE,
];

export function showHistory(parts: HistoryParts): void {
  const { sessions } = parts;
  const roots = workspaceRoots();
  const summaries = sessions.engine.history.list({ roots }).filter(({ title, unreadable }) => title || unreadable);
  const pick = vscode.window.createQuickPick<Row>();
  let inMessages: ReadonlySet<string> = new Set();
  const show = (ids = inMessages) => {
    inMessages = ids;
    const text = pick.value.trim().toLowerCase();
    const found = summaries.filter(({ id, title }) => inMessages.has(id) || title.toLowerCase().includes(text));
    const rows = found.slice(0, MAX_ROWS).map((summary) => rowOf(summary, parts));
    // Setting the rows resets the highlight, and the user may be in the middle of choosing.
    if (keyOf(rows) === keyOf(pick.items)) return;
    const active = idsOf(rows) === idsOf(pick.items) ? pick.activeItems[0]?.summary : undefined;
    pick.items = rows;
    if (active) pick.activeItems = rows.filter(({ summary }) => summary === active);
  };
  const search = async (text: string) => {
    const ids = await sessions.engine.history.search(
      summaries.map(({ id }) => id),
      text.trim(),
    );
    if (pick.value !== text) return;
    show(new Set(ids));
    pick.busy = false;
  };
  let timer: NodeJS.Timeout | undefined;
  pick.title = 'Reins Sessions';
  pick.placeholder =
    summaries.length > 0 ? 'Search titles and messages' : 'No sessions yet. Send a message in the chat to begin one.';
  pick.onDidChangeValue((text) => {
    show(new Set());
    clearTimeout(timer);
    pick.busy = text.trim() !== '';
    if (pick.busy) timer = setTimeout(() => search(text).catch(parts.report), SEARCH_DELAY_MS);
  });
  pick.onDidAccept(() => {
    const [row] = pick.selectedItems;
    if (!row) return;
    pick.hide();
    parts.open(row.summary.id).catch(parts.report);
  });
  pick.onDidTriggerItemButton(({ item, button }) => {
    const chosen = ACTIONS.find(({ tooltip }) => tooltip === button.tooltip);
    pick.hide();
    const perform = async () => {
      await chosen?.run(item.summary, parts);
      if (chosen?.returns) showHistory(parts);
    };
    perform().catch(parts.report);
  });
  const following = sessions.onEvent(({ event }) => {
    if (event.type.startsWith('request') || (event.type === 'state' && event.changed.activity)) show();
  });
  pick.onDidHide(() => {
    following.dispose();
    clearTimeout(timer);
    pick.dispose();
  });
  show(new Set());
  pick.show();
}

const idsOf = (rows: readonly Row[]) => rows.map(({ summary }) => summary.id).join();
const keyOf = (rows: readonly Row[]) => rows.map(({ summary, status }) => summary.id + status).join();

function rowOf(summary: SessionSummary, { sessions, isUnseen }: HistoryParts): Row {
  const { id, title, updated, unreadable } = summary;
  const open = sessions.all().find((session) => session.id === id);
  const [icon, status] = unreadable ? ['error', 'cannot be opened'] : standingOf(summary, open, isUnseen(id));
  return {
    summary,
    status,
    // `$(name)` in a label would become an icon.
    label: (title || id).replaceAll('$(', '\\$('),
    iconPath: new vscode.ThemeIcon(icon),
    description: [folderLabel(summary.root), timeAgo(updated), status, open && open === sessions.focused && 'current']
      .filter(Boolean)
      .join(' · '),
    detail: unreadable,
    buttons: unreadable ? [DELETE] : ACTIONS,
    alwaysShow: true,
  };
}

function standingOf(
  summary: SessionSummary,
  session: Session | undefined,
  isUnseen: boolean,
): [icon: string, status?: string] {
  if (session?.requests.length) return ['bell-dot', 'waiting for you'];
  if (session && session.state.activity.kind !== 'idle') return ['play-circle', 'running'];
  const ending = session ? session.entries.findLast((entry) => entry.type === 'turn-end')?.outcome : summary.ending;
  if (ending === 'failed') return ['error', ending];
  if (ending === 'stopped' || ending === 'unfinished') return ['stop-circle', ending];
  return isUnseen ? ['pass', 'done, not yet read'] : ['comment-discussion'];
}

async function rename({ id, title: value }: SessionSummary, { sessions }: HistoryParts): Promise<void> {
  const title = await vscode.window.showInputBox({ title: 'Rename Session', prompt: 'The new title', value });
  if (title?.trim()) await (await sessions.open(id)).send({ type: 'rename', title });
}

async function remove({ id, title }: SessionSummary, parts: HistoryParts): Promise<void> {
  const detail = `"${title || id}" will be gone for good. Your files stay as they are.`;
  if (await vscode.window.showWarningMessage('Delete this session?', { modal: true, detail }, 'Delete'))
    await parts.delete(id);
}

/** Opens it unsaved, so that the person reads it before choosing where it goes. */
export async function exportSession({ state, entries, folders }: Session): Promise<void> {
  if (!state.title) throw new ReinsError('usage', 'This session is empty. Pick another with "Reins: Show History".');
  const content = sessionMarkdown(state.title, entries, folders);
  await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: 'markdown', content }));
}
