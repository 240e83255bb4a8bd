import * as vscode from 'vscode';
import type { Session } from '../../engine';
import { counted, ReinsError } from '../../engine/light';
import type { Feature } from '../feature';
import { projectOf, type Sessions, workspaceRoots } from '../sessions';
import { onClick, plainText } from '../ui';
import { watchForStaleness } from './staleness';

const TITLE = 'Reins: Set Up Checks';

export function checksFeature({ sessions }: { sessions: Sessions }): Feature {
  async function setUpChecks(argument: unknown): Promise<void> {
    const session = await sessions.named(argument);
    if (!vscode.workspace.isTrusted)
      throw new ReinsError('usage', 'Checks can be set up once you trust this workspace.');
    const { config } = sessions.engine;
    const root = await folderFor(session, argument);
    if (!root) return;
    const proposed = await config.proposeChecks(root);
    const checks = await (proposed.length > 0 ? pick(proposed) : typeOne(session.settings().checks.length));
    if (!checks?.length) return;
    const file = await config.saveChecks(root, checks);
    const message = `${counted(checks.length, 'check')} saved in ${vscode.workspace.asRelativePath(file)}. Reins runs its checks after each turn that changes files.`;
    onClick(
      vscode.window.showInformationMessage(plainText(message), 'Open File'),
      'vscode.open',
      vscode.Uri.file(file),
    );
  }

  return { commands: { 'reins.setUpChecks': setUpChecks }, subscriptions: [watchForStaleness(sessions)] };
}

/** A chat's own button means its folder. From the palette, the user picks one of several. */
async function folderFor(session: Session, argument: unknown): Promise<string | undefined> {
  if (Object(argument).sessionId || workspaceRoots().length < 2) return projectOf(session);
  return (await vscode.window.showWorkspaceFolderPick({ placeHolder: 'The folder to set up checks for' }))?.uri.fsPath;
}

async function pick(proposed: { name: string; command: string; source: string }[]) {
  const items = proposed.map((check) => ({
    check,
    label: plainText(check.command),
    description: plainText(`${check.name}, from ${check.source}`),
    picked: true,
  }));
  const placeHolder = 'What you tick runs unasked after each turn that changes files.';
  const picked = await vscode.window.showQuickPick(items, { title: TITLE, placeHolder, canPickMany: true });
  return picked?.map(({ check }) => check);
}

async function typeOne(inForce: number) {
  const prompt = `The project's files suggest no ${inForce > 0 ? 'further ' : ''}check. Type a command that must pass.`;
  const command = (await vscode.window.showInputBox({ title: TITLE, prompt, placeHolder: 'make test' }))?.trim();
  return command ? [{ name: command, command }] : undefined;
}
