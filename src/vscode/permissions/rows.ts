import * as vscode from 'vscode';
import type { Folders } from '../../engine';
import { isInside, shownPath } from '../../engine/light';
import { describeSource } from '../../protocol/explain';
import type { Grant, RuleSource, Verdict } from '../../protocol/permissions';
import { plainText, startOfLine } from '../ui';

export interface PermissionRow extends vscode.QuickPickItem {
  /** Runs with the list still open. `byButton` tells the row's own button from picking the row. */
  act?(byButton: boolean): Promise<void>;
  open?(): Promise<unknown>;
}

export const VERDICT_ICONS: Record<Verdict, string> = {
  allow: '$(check)',
  ask: '$(question)',
  deny: '$(circle-slash)',
};

export const ruleText = ({ name, pattern }: Grant) => plainText(`${name} "${pattern}"`);

export function sourceText(source: RuleSource, workspace: Folders): string {
  const { home, platform } = workspace;
  const shown = source.file && shownPath(source.file, workspace);
  const file = shown && isInside(shown, home, platform) ? `~/${shownPath(shown, { root: home, platform })}` : shown;
  return plainText(describeSource({ ...source, file }));
}

export const openSource = ({ file, line }: RuleSource): PermissionRow['open'] =>
  file === undefined
    ? undefined
    : async () => vscode.window.showTextDocument(vscode.Uri.file(file), { selection: startOfLine(line) });

export const section = (label: string, rows: PermissionRow[]): PermissionRow[] =>
  rows.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...rows] : [];

export async function runPick(pick: vscode.QuickPick<PermissionRow>): Promise<void> {
  const { promise, resolve, reject } = Promise.withResolvers<PermissionRow | undefined>();
  const choose = (row: PermissionRow | undefined, byButton = false) =>
    row?.open ? resolve(row) : row?.act?.(byButton).catch(reject);
  pick.onDidAccept(() => choose(pick.selectedItems[0]));
  pick.onDidTriggerItemButton(({ item }) => choose(item, true));
  pick.onDidHide(() => resolve(undefined));
  // People fetch a command from the chat or the terminal while the list is open.
  pick.ignoreFocusOut = true;
  pick.show();
  const row = await promise.finally(() => pick.dispose());
  await row?.open?.();
}
