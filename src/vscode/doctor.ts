import * as vscode from 'vscode';
import type { Feature } from './feature';
import type { Sessions } from './sessions';

const REPORT = vscode.Uri.parse('reins-doctor:Reins Doctor');

export function doctorFeature({ sessions }: { sessions: Sessions }): Feature {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  let report = '';

  async function doctor(): Promise<void> {
    report = await (await sessions.current()).doctor({ prompt: true, unattended: false });
    changed.fire(REPORT);
    await vscode.window.showTextDocument(REPORT);
  }

  const provider = { onDidChange: changed.event, provideTextDocumentContent: () => report };
  return {
    commands: { 'reins.doctor': doctor },
    subscriptions: [changed, vscode.workspace.registerTextDocumentContentProvider(REPORT.scheme, provider)],
  };
}
