import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { HunkReference, ReviewScope } from '../../engine';
import { ReinsError } from '../../engine/light';
import type { CommandHandler } from '../feature';
import type { Diffs } from './diffs';
import { UndoDialog } from './undo-dialog';
import { realPathOf, type WindowChanges } from './window-changes';

const NOTHING_MARKED = {
  all: 'No changes by Reins wait for review.',
  file: 'This file has no changes by Reins that wait for review.',
  hunk: 'Put the cursor in a change that Reins has marked.',
};

function uriOf(argument: unknown): vscode.Uri {
  const uri = argument instanceof vscode.Uri ? argument : vscode.window.activeTextEditor?.document.uri;
  if (!uri) throw new ReinsError('usage', NOTHING_MARKED.file);
  return uri;
}

const fileAt = (argument: unknown): ReviewScope => ({ kind: 'file', path: realPathOf(uriOf(argument)) });

function hunkAt(argument: unknown): ReviewScope {
  const { uri, ...named }: Partial<HunkReference & { uri: string }> = Object(argument);
  const line = named.line ?? vscode.window.activeTextEditor?.selection.active.line ?? 0;
  const path = realPathOf(uriOf(typeof uri === 'string' ? vscode.Uri.parse(uri) : undefined));
  return { kind: 'hunk', path, hunk: { ...named, line } };
}

/** Keep and Undo for one hunk, one file or all that is unreviewed, whichever of the window's sessions made it. */
export function fileCommands(changes: WindowChanges, diffs: Diffs): Record<string, CommandHandler> {
  let clicks: Promise<unknown> = Promise.resolve();

  async function commandsFor(scope: ReviewScope) {
    const commands = await changes.undoFor('unreviewed', scope.kind === 'all' ? undefined : scope.path);
    if (!commands) throw new ReinsError('usage', NOTHING_MARKED[scope.kind]);
    return commands;
  }

  /** Clicks are queued, so that quick ones do not fail because the session is busy. */
  function inOrder(work: () => Promise<unknown>): Promise<unknown> {
    clicks = clicks.then(work, work);
    return clicks;
  }

  const keep = (scope: ReviewScope) => inOrder(async () => (await commandsFor(scope)).keep(scope));
  const undo = async (scope: ReviewScope) =>
    new UndoDialog(await commandsFor(scope), diffs).files(scope, { ask: scope.kind === 'all' });
  const undoAtOnce = (scope: ReviewScope) => inOrder(() => undo(scope));

  async function reviewFile(argument: unknown): Promise<void> {
    const document = await vscode.workspace.openTextDocument(uriOf(argument));
    const text = await (await changes.log()).withoutMarks(realPathOf(document.uri), document.getText());
    if (text === undefined) throw new ReinsError('usage', NOTHING_MARKED.file);
    const path = document.uri.fsPath;
    await diffs.show(`${basename(path)} (changed by Reins)`, [{ path, left: { text }, right: 'file' }]);
  }

  return {
    'reins.reviewFile': reviewFile,
    'reins.keepHunk': (argument) => keep(hunkAt(argument)),
    'reins.keepFile': (argument) => keep(fileAt(argument)),
    'reins.keepAll': () => keep(changes.all()),
    'reins.undoHunk': (argument) => undoAtOnce(hunkAt(argument)),
    'reins.undoFile': (argument) => undoAtOnce(fileAt(argument)),
    'reins.undoAll': () => undo(changes.all()),
  };
}
