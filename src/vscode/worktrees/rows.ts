import * as vscode from 'vscode';
import type { Session } from '../../engine';
import { counted } from '../../engine/light';
import type { SessionState } from '../../protocol/events';
import { describeTotals, type WorktreeState } from '../../protocol/worktrees';
import { folderLabel } from '../sessions';
import { plainText } from '../ui';

const ICONS = {
  new: ['comment-discussion'],
  working: ['loading~spin'],
  waiting: ['bell-dot', 'list.warningForeground'],
  failed: ['error', 'list.errorForeground'],
  stopped: ['stop-circle'],
  done: ['pass'],
} as const;

/** Commands take a row as their argument, and find the session by `sessionId`. */
export interface SessionRow extends Pick<SessionState, 'title' | 'root' | 'model' | 'checks' | 'usage' | 'worktree'> {
  sessionId: string;
  status: keyof typeof ICONS;
}

/** Sessions that were given one prompt. */
export interface GroupRow {
  group: string;
  rows: SessionRow[];
}

export function rowOf({ id, state, requests, entries }: Session): SessionRow {
  const { title, root, model, checks, usage, worktree, activity } = state;
  const ending = entries.findLast((entry) => entry.type === 'turn-end')?.outcome ?? 'new';
  const status = requests.length > 0 ? 'waiting' : activity.kind === 'idle' ? ending : 'working';
  return { sessionId: id, title, root, model, checks, usage, worktree, status };
}

function workOf({ status, totals }: WorktreeState): string | undefined {
  return status === 'ready' ? totals && describeTotals(totals) : `worktree ${status}`;
}

/** The most telling first, since a narrow side bar cuts the end off. */
export function factsOf({ status, checks, usage: { cost }, worktree, root }: SessionRow): string[] {
  const verdict = `checks ${checks?.outcome}${checks?.stale ? ' (stale)' : ''}`;
  const facts = [
    status,
    checks?.outcome === 'failed' && verdict,
    // The totals are measured only when the agent pauses.
    worktree && status !== 'working' && workOf(worktree),
    checks?.outcome === 'passed' && verdict,
    cost && `$${cost.toFixed(cost < 0.1 ? 4 : 2)}`,
    folderLabel(worktree?.project ?? root),
    worktree?.branch,
  ];
  return facts.flatMap((fact) => fact || []);
}

/** In a narrow side bar the title leaves no room for the facts, so the icon tells what a finished session still needs. */
function iconOf({ status, checks, worktree }: SessionRow): readonly [icon: string, color?: string] {
  if (status !== 'done') return ICONS[status];
  if (checks?.outcome === 'failed') return ['warning', 'list.warningForeground'];
  return worktree?.totals?.files ? ['git-pull-request', 'charts.green'] : ICONS.done;
}

export function itemOf(row: SessionRow | GroupRow): vscode.TreeItem {
  if ('rows' in row) {
    const label = plainText(row.rows[0]?.title || 'One prompt');
    const item = new vscode.TreeItem(label, vscode.TreeItemCollapsibleState.Expanded);
    return Object.assign(item, {
      id: row.group,
      description: counted(row.rows.length, 'model'),
      iconPath: new vscode.ThemeIcon('versions'),
    });
  }
  const { sessionId, title, root, model, worktree } = row;
  const [icon, color] = iconOf(row);
  const facts = factsOf(row).join(' · ');
  const name = (worktree?.group && model?.slice(model.indexOf('/') + 1)) || title || 'New session';
  return {
    id: sessionId,
    label: plainText(name),
    description: plainText(facts),
    tooltip: [title, facts, model && `Model: ${model}`, `Root: ${root}`].filter(Boolean).join('\n'),
    iconPath: new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined),
    contextValue: worktree ? `worktree-${worktree.status}` : 'session',
    command: { title: 'Open', command: 'reins.openSession', arguments: [{ sessionId }] },
  };
}
