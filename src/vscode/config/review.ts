import { isAbsolute } from 'node:path';
import * as vscode from 'vscode';
import { describeSetting } from '../../core/config/consent';
import { describeHold } from '../../core/config/holds';
import { showInvisibles } from '../../protocol/explain';
import { plainText } from '../plain-text';
import type { Pending, WindowConfig } from './window-config';

/** About what a row of a quick pick shows before it is cut off. */
const LONGEST_ROW = 75;

interface Row extends vscode.QuickPickItem {
  file: string;
  line?: number;
  pending: Pending;
  /** In full, where the row cannot show it all. */
  overflow?: string;
}

export async function reviewConfig(config: WindowConfig): Promise<void> {
  const rows = rowsOf(config.pending());
  if (rows.length === 0) return sayNothingWaits();
  const picked = await pick(rows);
  if (!picked?.length) return;
  const detail = picked.flatMap(({ overflow }) => overflow ?? []).join('\n\n');
  if (detail && !(await vscode.window.showWarningMessage('Let these count?', { modal: true, detail }, 'Confirm')))
    return;
  config.confirm({
    unconfirmed: picked.flatMap(({ pending }) => pending.unconfirmed),
    holds: picked.flatMap(({ pending }) => pending.holds),
  });
}

function sayNothingWaits(): void {
  if (vscode.workspace.isTrusted)
    return void vscode.window.showInformationMessage('No config is waiting to be confirmed.');
  void vscode.window
    .showInformationMessage("Reins ignores this project's config until you trust the workspace.", 'Manage Trust')
    .then((choice) => choice && vscode.commands.executeCommand('workbench.trust.manage'));
}

function rowsOf({ unconfirmed, holds }: Pending): Row[] {
  const row = (file: string, line: number | undefined, title: string, details: string[], pending: Pending): Row => {
    const place = `${vscode.workspace.asRelativePath(file)}${line ? `:${line}` : ''}`;
    const detail = details.join('; ');
    const fits = details.length <= 1 && title.length <= LONGEST_ROW && detail.length <= LONGEST_ROW;
    return {
      label: plainText(title),
      description: plainText(place),
      detail: plainText(detail) || undefined,
      buttons: isAbsolute(file) ? [{ iconPath: new vscode.ThemeIcon('go-to-file'), tooltip: 'Open the file' }] : [],
      overflow: fits ? undefined : [`${title} (${place})`, ...details].map((text) => showInvisibles(text)).join('\n'),
      file,
      line,
      pending,
    };
  };
  return [
    ...holds.map((hold) =>
      row(hold.before.path, undefined, "Changed while the agent's command ran", describeHold(hold), {
        holds: [hold],
        unconfirmed: [],
      }),
    ),
    ...unconfirmed.map((item) => {
      const { title, detail } = describeSetting(item.setting);
      return row(item.file, item.setting.line, title, detail ? [detail] : [], { holds: [], unconfirmed: [item] });
    }),
  ];
}

function pick(rows: Row[]): Promise<readonly Row[] | undefined> {
  const picker = vscode.window.createQuickPick<Row>();
  picker.title = 'Reins: Review Project Config';
  picker.placeholder = 'What you tick counts until it changes';
  picker.canSelectMany = true;
  picker.ignoreFocusOut = true;
  picker.items = rows;
  // What a command changed must not be confirmed by a hasty Enter.
  picker.selectedItems = rows.filter(({ pending }) => pending.holds.length === 0);
  picker.onDidTriggerItemButton(({ item: { file, line = 1 } }) => {
    const selection = new vscode.Range(line - 1, 0, line - 1, 0);
    void vscode.commands.executeCommand('vscode.open', vscode.Uri.file(file), { selection, preserveFocus: true });
  });
  picker.show();
  return new Promise<readonly Row[] | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems));
    picker.onDidHide(() => resolve(undefined));
  }).finally(() => picker.dispose());
}

/** Returns a function that tells the person of what is waiting, once for each thing. */
export function announcer(): (pending: Pending) => void {
  const announced = new Set<string>();
  return ({ unconfirmed, holds }) => {
    const isNew = (id: string) => !announced.has(id) && Boolean(announced.add(id));
    const [hold] = holds.filter((each) => isNew(each.key + describeHold(each).join()));
    const [first, ...others] = unconfirmed.filter(({ id }) => isNew(id));
    const nameOf = vscode.workspace.asRelativePath;
    const more = others.length > 0 ? `, and ${others.length} more` : '';
    const message = hold
      ? `${nameOf(hold.before.path)} changed while one of the agent's commands ran. Until you confirm it, the change can only tighten the rules.`
      : first &&
        `${nameOf(first.file)} has settings that count only once you confirm them: ${describeSetting(first.setting).title}${more}.`;
    if (!message) return;
    void vscode.window
      .showWarningMessage(plainText(message), 'Review')
      .then((choice) => choice && vscode.commands.executeCommand('reins.confirmConfig'));
  };
}
