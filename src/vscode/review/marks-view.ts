import * as vscode from 'vscode';
import type { HunkReference, Mark } from '../../engine';
import { oneLine } from '../../engine/light';
import type { WindowChanges } from './window-changes';

const REDRAW_DELAY_MS = 60;
const MOST_HOVER_LINES = 40;
const color = (id: string) => new vscode.ThemeColor(id);

export function showMarks(changes: WindowChanges): vscode.Disposable {
  const shared = { isWholeLine: true, overviewRulerLane: vscode.OverviewRulerLane.Left };
  const added = vscode.window.createTextEditorDecorationType({
    ...shared,
    backgroundColor: color('diffEditor.insertedLineBackground'),
    // High-contrast themes have no background, only this border.
    borderColor: color('editorGutter.addedBackground'),
    borderStyle: 'solid',
    borderWidth: '0 0 0 2px',
    overviewRulerColor: color('editorOverviewRuler.addedForeground'),
  });
  const removed = vscode.window.createTextEditorDecorationType({
    ...shared,
    borderColor: color('editorGutter.deletedBackground'),
    borderStyle: 'dashed',
    borderWidth: '1px 0 0 0',
    overviewRulerColor: color('editorOverviewRuler.deletedForeground'),
    after: { color: color('editorCodeLens.foreground'), margin: '0 0 0 3em', textDecoration: 'line-through' },
  });

  async function draw(): Promise<void> {
    const markedPaths: string[] = [];
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const marks = await changes.marksOf(document);
      if (marks.length > 0) markedPaths.push(document.uri.fsPath);
      const ranges = marks
        .filter((mark) => mark.added.length > 0)
        .map(({ lines }) => new vscode.Range(lines.start, 0, lines.end - 1, 0));
      editor.setDecorations(added, ranges);
      editor.setDecorations(
        removed,
        marks.filter((mark) => mark.removed.length > 0).map((mark) => removal(mark, document)),
      );
    }
    await vscode.commands.executeCommand('setContext', 'reins.markedPaths', markedPaths);
  }

  let timer: NodeJS.Timeout | undefined;
  const redraw = () => {
    clearTimeout(timer);
    timer = setTimeout(draw, REDRAW_DELAY_MS);
  };
  redraw();
  return vscode.Disposable.from(
    added,
    removed,
    { dispose: () => clearTimeout(timer) },
    changes.onDidChange(redraw),
    vscode.window.onDidChangeVisibleTextEditors(redraw),
    vscode.workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme === 'file' && redraw()),
    vscode.languages.registerCodeLensProvider(
      { scheme: 'file' },
      {
        onDidChangeCodeLenses: changes.onDidChange,
        provideCodeLenses: async (document) => lensesFor(document, await changes.marksOf(document)),
      },
    ),
  );
}

const firstLineOf = ({ lines }: Mark, document: vscode.TextDocument) =>
  document.lineAt(Math.min(lines.start, document.lineCount - 1)).range;

/** No stable API puts lines between lines, so what was removed stands beside the hunk and in its hover. */
function removal(mark: Mark, document: vscode.TextDocument): vscode.DecorationOptions {
  const text = mark.removed.slice(0, MOST_HOVER_LINES).join('').trimEnd();
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  const more =
    mark.removed.length > MOST_HOVER_LINES ? `\nand ${mark.removed.length - MOST_HOVER_LINES} more lines` : '';
  return {
    range: firstLineOf(mark, document),
    hoverMessage: new vscode.MarkdownString(
      `Before Reins changed it:\n${fence}${document.languageId}\n${text}\n${fence}${more}`,
    ),
    renderOptions: { after: { contentText: oneLine(text, 80) } },
  };
}

function lensesFor(document: vscode.TextDocument, marks: readonly Mark[]): vscode.CodeLens[] {
  return marks.flatMap((mark, index) => {
    const { added, removed, lines, typedIn } = mark;
    const hunk: HunkReference & { uri: string } = {
      uri: document.uri.toString(),
      line: lines.start,
      added: added.join(''),
      removed: removed.join(''),
      hasTwin: marks.some(
        (other) => other !== mark && `${other.added}` === `${added}` && `${other.removed}` === `${removed}`,
      ),
    };
    const lens = (title: string, command: string, argument: unknown) =>
      new vscode.CodeLens(firstLineOf(mark, document), { title, command, arguments: [argument] });
    const place = marks.length > 1 ? `, ${index + 1} of ${marks.length}` : '';
    return [
      lens('$(check) Keep', 'reins.keepHunk', hunk),
      lens(`$(discard) Undo${typedIn ? ', with your edits here' : ''}`, 'reins.undoHunk', hunk),
      lens(`+${added.length} −${removed.length} by Reins${place}`, 'reins.reviewFile', document.uri),
    ];
  });
}
