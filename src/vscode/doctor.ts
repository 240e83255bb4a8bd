import * as vscode from 'vscode';
import { doctorReport } from '../engine/doctor';
import type { Feature } from './feature';
import type { Sessions } from './sessions';

const REPORT = vscode.Uri.parse('reins-doctor:Reins Doctor');

export function doctorFeature({ sessions, ripgrep }: { sessions: Sessions; ripgrep(): string | undefined }): Feature {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  let report = '';

  async function doctor(): Promise<void> {
    report = await doctorReport({
      session: await sessions.current(),
      ripgrep: ripgrep(),
      prompt: true,
      unattended: false,
    });
    changed.fire(REPORT);
    await vscode.window.showTextDocument(REPORT);
  }

  const provider = { onDidChange: changed.event, provideTextDocumentContent: () => report };
  return {
    commands: { 'reins.doctor': doctor },
    subscriptions: [changed, vscode.workspace.registerTextDocumentContentProvider(REPORT.scheme, provider)],
  };
}
