import { basename } from 'node:path';
import * as vscode from 'vscode';
import { ReinsError } from '../../core/errors';
import { replaced } from '../../core/files/lines';
import { selectUndo } from '../../core/undo/history';
import { undoingEdits } from '../../core/undo/marks';
import type { CommandHandler } from '../feature';
import type { Diffs } from './diffs';
import { hunkAt, markedText, undoHunks } from './hunks';
import { TakeBack } from './take-back';
import type { Unreviewed, UnreviewedFile } from './unreviewed';

/** Keep and Undo for one hunk, one file or all that is unreviewed. */
export function fileCommands(unreviewed: Unreviewed, diffs: Diffs): Record<string, CommandHandler> {
  function fileAt(argument: unknown): UnreviewedFile {
    const uri = argument instanceof vscode.Uri ? argument : vscode.window.activeTextEditor?.document.uri;
    const file = uri && unreviewed.at(uri);
    if (!file) throw new ReinsError('usage', 'This file has no changes by Reins that wait for review.');
    return file;
  }

  function allFiles(): UnreviewedFile[] {
    if (unreviewed.all().length === 0) throw new ReinsError('usage', 'No changes by Reins wait for review.');
    return unreviewed.all();
  }

  /** Whole files go through the ledger, which also knows modes, links and binary files, and can redo. */
  async function undoFiles(files: readonly UnreviewedFile[], ask: boolean): Promise<void> {
    const whole = files.filter((file) => !file.partlyKept).flatMap((file) => file.changes);
    for (const [session, own] of [...Map.groupBy(whole, (each) => each.session)].reverse()) {
      const takeBack = new TakeBack(session, diffs);
      const ids = new Set(own.map(({ change }) => change.id));
      const { changes } = selectUndo((await takeBack.undoing.history()).turns);
      const chosen = changes.filter(({ id }) => ids.has(id));
      if (chosen.length === 0) continue;
      const selection = { direction: 'undo' as const, turns: [], changes: chosen, doubtful: [], uncovered: [] };
      if (!(await takeBack.files(selection, { ask }))) return;
    }
    for (const file of files.filter(({ partlyKept }) => partlyKept)) {
      const marked = await markedText(file);
      await undoHunks(marked, marked.marks);
    }
  }

  return {
    async 'reins.keepHunk'(argument) {
      const { file, text, marks, mark } = await hunkAt(unreviewed, argument);
      await file.keep(text, mark);
      unreviewed.settle(marks.length === 1 ? [file] : []);
    },
    async 'reins.undoHunk'(argument) {
      const marked = await hunkAt(unreviewed, argument);
      const { file, mark, text } = marked;
      const isWholeNewFile = !file.changes[0]?.change.before && !mark.typedIn && mark.added.join('') === text;
      await (isWholeNewFile && !file.partlyKept ? undoFiles([file], false) : undoHunks(marked, [mark]));
      unreviewed.settle();
    },
    async 'reins.reviewFile'(argument) {
      const { file, text, marks } = await markedText(fileAt(argument));
      const left = { text: replaced(text, undoingEdits(text, marks)) };
      await diffs.show(`${basename(file.path)} (changed by Reins)`, [{ path: file.path, left, right: 'file' }]);
    },
    'reins.keepFile': (argument) => unreviewed.settle([fileAt(argument)]),
    'reins.keepAll': () => unreviewed.settle(allFiles()),
    'reins.undoFile': (argument) => undoFiles([fileAt(argument)], false),
    'reins.undoAll': () => undoFiles(allFiles(), true),
  };
}
