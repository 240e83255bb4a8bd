import { isAbsolute } from 'node:path';
import * as vscode from 'vscode';
import { describeSetting } from '../../core/config/consent';
import type { Unconfirmed } from '../../core/config/folder-config';
import { describeHold } from '../../core/config/holds';
import type { Pending, WindowConfig } from '../../engine/config/folders';
import { showInvisibles } from '../../protocol/explain';
import { plainText } from '../plain-text';

/** About what a row of a quick pick shows before it is cut off. */
const LONGEST_ROW = 75;

const HEADINGS = { held: 'Held', new: 'New', declined: 'Declined before', confirmed: 'In force' };

interface Row extends vscode.QuickPickItem {
  file: string;
  line?: number;
  pending: Pending;
  state: keyof typeof HEADINGS;
  /** In full, where the row cannot show it all. */
  overflow?: string;
}

export async function reviewConfig(config: WindowConfig): Promise<void> {
  const rows = rowsOf(config.pending());
  if (rows.length === 0) return sayNothingWaits();
  const picked = await pick(rows);
  if (!picked) return;
  const detail = picked.flatMap(({ overflow, state }) => (state === 'confirmed' ? [] : (overflow ?? []))).join('\n\n');
  if (detail && !(await vscode.window.showWarningMessage('Let these count?', { modal: true, detail }, 'Confirm')))
    return;
  const settingsIn = (some: readonly Row[]) => some.flatMap(({ pending }) => pending.unconfirmed);
  config.confirm(
    // What was in force when the list opened may have been withdrawn in another window since.
    {
      unconfirmed: settingsIn(picked.filter(({ state }) => state !== 'confirmed')),
      holds: picked.flatMap(({ pending }) => pending.holds),
    },
    settingsIn(rows.filter((row) => !picked.includes(row))),
  );
}

function sayNothingWaits(): void {
  if (vscode.workspace.isTrusted)
    return void vscode.window.showInformationMessage('No config is waiting to be confirmed.');
  void vscode.window
    .showInformationMessage("Reins ignores this project's config until you trust the workspace.", 'Manage Trust')
    .then((choice) => choice && vscode.commands.executeCommand('workbench.trust.manage'));
}

function rowsOf({ unconfirmed, declined, confirmed, holds }: ReturnType<WindowConfig['pending']>): Row[] {
  const row = (file: string, line: number | undefined, title: string, details: string[], pending: Pending) => {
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
  const settingRows = (items: Unconfirmed[], state: Row['state']) =>
    items.map((item): Row => {
      const { title, detail } = describeSetting(item.setting);
      return {
        ...row(item.file, item.setting.line, title, detail ? [detail] : [], { holds: [], unconfirmed: [item] }),
        state,
      };
    });
  return [
    ...holds.map(
      (hold): Row => ({
        ...row(hold.before.path, undefined, "Changed while the agent's command ran", describeHold(hold), {
          holds: [hold],
          unconfirmed: [],
        }),
        state: 'held',
      }),
    ),
    ...settingRows(unconfirmed, 'new'),
    ...settingRows(declined, 'declined'),
    ...settingRows(confirmed, 'confirmed'),
  ];
}

function pick(rows: Row[]): Promise<readonly Row[] | undefined> {
  const picker = vscode.window.createQuickPick<Row>();
  picker.title = 'Reins: Review Project Config';
  picker.placeholder = 'What you tick counts until it changes. Untick to decline or withdraw.';
  picker.canSelectMany = true;
  picker.ignoreFocusOut = true;
  picker.items = rows.flatMap((row, at) =>
    row.state === rows[at - 1]?.state
      ? [row]
      : [{ ...row, label: HEADINGS[row.state], kind: vscode.QuickPickItemKind.Separator, buttons: [] }, row],
  );
  // What a command changed, or what was declined, must not be confirmed by a hasty Enter.
  picker.selectedItems = rows.filter(({ state }) => state === 'new' || state === 'confirmed');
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
