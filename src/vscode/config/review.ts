import { isAbsolute } from 'node:path';
import * as vscode from 'vscode';
import type { ConfigApi, ReviewItem } from '../../engine';
import { counted } from '../../engine/light';
import { showInvisibles } from '../../protocol/explain';
import { onClick, pickedItems, plainText, say, startOfLine } from '../ui';

/** About what a row of a quick pick shows before it is cut off. */
const LONGEST_ROW = 75;

const HEADINGS = { held: 'Held', new: 'New', declined: 'Declined before', confirmed: 'In force' };

interface Row extends vscode.QuickPickItem {
  item: ReviewItem;
  overflow?: string;
}

export async function reviewConfig(config: ConfigApi): Promise<void> {
  const rows = config.reviewItems().map(rowOf);
  if (rows.length === 0) return sayNothingWaits();
  const picked = await pick(rows);
  if (!picked) return;
  // What was in force when the list opened may have been withdrawn in another window since.
  const accepted = picked.filter(({ item }) => item.state !== 'confirmed');
  const detail = accepted.flatMap(({ overflow }) => overflow ?? []).join('\n\n');
  if (detail && !(await vscode.window.showWarningMessage('Let these count?', { modal: true, detail }, 'Confirm')))
    return;
  const itemsOf = (some: readonly Row[]) => some.map(({ item }) => item);
  config.confirm(itemsOf(accepted), itemsOf(rows.filter((row) => !picked.includes(row))));
}

function sayNothingWaits(): void {
  const untrusted = "Reins ignores this project's config until you trust the workspace.";
  if (vscode.workspace.isTrusted) say('No config is waiting to be confirmed.');
  else onClick(vscode.window.showInformationMessage(untrusted, 'Manage Trust'), 'workbench.trust.manage');
}

function rowOf(item: ReviewItem): Row {
  const { file, line, title, details } = item;
  const place = `${vscode.workspace.asRelativePath(file)}${line ? `:${line}` : ''}`;
  const detail = details.join('; ');
  const fits = details.length <= 1 && title.length <= LONGEST_ROW && detail.length <= LONGEST_ROW;
  return {
    item,
    label: plainText(title),
    description: plainText(place),
    detail: plainText(detail) || undefined,
    buttons: isAbsolute(file) ? [{ iconPath: new vscode.ThemeIcon('go-to-file'), tooltip: 'Open the file' }] : [],
    overflow: fits ? undefined : [`${title} (${place})`, ...details].map((text) => showInvisibles(text)).join('\n'),
  };
}

function pick(rows: Row[]): Promise<readonly Row[] | undefined> {
  const picker = vscode.window.createQuickPick<Row>();
  picker.title = 'Reins: Review Project Config';
  picker.placeholder = 'What you tick counts until it changes. Untick to decline or withdraw.';
  picker.canSelectMany = true;
  picker.ignoreFocusOut = true;
  picker.items = rows.flatMap((row, at) =>
    row.item.state === rows[at - 1]?.item.state
      ? [row]
      : [{ ...row, label: HEADINGS[row.item.state], kind: vscode.QuickPickItemKind.Separator, buttons: [] }, row],
  );
  // Changes made by a command, and declined settings, start unticked, so that a hasty Enter cannot confirm them.
  picker.selectedItems = rows.filter(({ item }) => item.state === 'new' || item.state === 'confirmed');
  picker.onDidTriggerItemButton(({ item: { item } }) => {
    const options = { selection: startOfLine(item.line), preserveFocus: true };
    void vscode.commands.executeCommand('vscode.open', vscode.Uri.file(item.file), options);
  });
  return pickedItems(picker);
}

export function announcer(): (pending: ReviewItem[]) => void {
  const announced = new Set<string>();
  return (pending) => {
    const isNew = (id: string) => !announced.has(id) && Boolean(announced.add(id));
    const [hold] = pending.filter(({ id, state }) => state === 'held' && isNew(id));
    const [first, ...others] = pending.filter(({ id, state }) => state === 'new' && isNew(id));
    const nameOf = vscode.workspace.asRelativePath;
    const more = others.length > 0 ? `, and ${others.length} more` : '';
    const files = new Set([first, ...others].map((item) => item?.file)).size;
    const holders =
      first &&
      (files > 1 ? `${nameOf(first.file)} and ${counted(files - 1, 'other file')} have` : `${nameOf(first.file)} has`);
    const message = hold
      ? `${nameOf(hold.file)} changed while one of the agent's commands ran. Until you confirm it, the change can only tighten the rules.`
      : first && `${holders} settings that count only once you confirm them: ${first.title}${more}.`;
    if (message) onClick(vscode.window.showWarningMessage(plainText(message), 'Review'), 'reins.confirmConfig');
  };
}
