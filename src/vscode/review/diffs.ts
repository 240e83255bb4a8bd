import * as vscode from 'vscode';
import type { Comparison, DiffSide } from '../../engine';

const SCHEME = 'reins-review';
/** An older view that is still open keeps what the editor has loaded of it. */
const VIEWS_KEPT = 12;

export class Diffs implements vscode.Disposable {
  private readonly views = new Map<string, string[]>();
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: ({ query }) => {
      const [view = '', index] = query.split('.');
      return this.views.get(view)?.[Number(index)] ?? 'This preview has expired. Open it again.';
    },
  });
  private opened = 0;

  async show(
    title: string,
    files: readonly Comparison[],
    { asList = false, preserveFocus = false } = {},
  ): Promise<void> {
    const [view, texts] = [`${Date.now()}-${this.opened++}`, [] as string[]];
    this.views.set(view, texts);
    for (const old of [...this.views.keys()].slice(0, -VIEWS_KEPT)) this.views.delete(old);
    const uriOf = (path: string, side: NonNullable<DiffSide>) =>
      side === 'file'
        ? vscode.Uri.file(path)
        : vscode.Uri.file(path).with({ scheme: SCHEME, query: `${view}.${texts.push(side.text) - 1}` });
    const [only] = files;
    if (only && files.length === 1 && !asList) {
      const sides = [only.left, only.right].map((side) => uriOf(only.path, side ?? { text: '' }));
      await vscode.commands.executeCommand('vscode.diff', ...sides, title, { preview: true, preserveFocus });
      return;
    }
    const rows = files.map(({ path, left, right }) => [
      vscode.Uri.file(path),
      left && uriOf(path, left),
      right && uriOf(path, right),
    ]);
    await vscode.commands.executeCommand('vscode.changes', title, rows);
  }

  /** The stable API knows a multi-file diff only by its label, which ends on the number of files. */
  async close(title: string): Promise<void> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const own = tabs.filter(({ label, isDirty }) => !isDirty && (label === title || label.startsWith(`${title} (`)));
    if (own.length > 0) await vscode.window.tabGroups.close(own, true);
  }

  dispose(): void {
    this.provider.dispose();
  }
}
