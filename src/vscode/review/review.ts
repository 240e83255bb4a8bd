import { basename } from 'node:path';
import type * as vscode from 'vscode';
import type { ChangeQuery } from '../../engine';
import { oneLine } from '../../engine/light';
import type { SessionEvent } from '../../protocol/events';
import type { Feature } from '../feature';
import type { Sessions } from '../sessions';
import { say } from '../ui';
import type { Diffs } from './diffs';
import { fileCommands } from './file-commands';
import { showMarks } from './marks-view';
import { UndoDialog } from './undo-dialog';
import { WindowChanges } from './window-changes';

function textIn(argument: unknown, name: string): string | undefined {
  const value: unknown = Object(argument)[name];
  return typeof value === 'string' ? value : undefined;
}

export function reviewFeature({
  sessions,
  diffs,
  memory,
}: {
  sessions: Sessions;
  diffs: Diffs;
  memory: vscode.Memento;
}): Feature {
  const changes = new WindowChanges(sessions, memory);
  const previews = new Map<string, string>();

  function closePreview(event: SessionEvent): void {
    if (event.type !== 'request-settled') return;
    const title = previews.get(event.requestId);
    previews.delete(event.requestId);
    if (title && ![...previews.values()].includes(title)) void diffs.close(title);
  }

  async function previewRequest(argument: unknown): Promise<void> {
    const request = (await sessions.named(argument)).requests.find(({ id }) => id === textIn(argument, 'requestId'));
    if (request?.kind !== 'approval' || request.preview?.kind !== 'diff') return say('That request has been answered.');
    const proposed = request.preview.files.map(({ path, movedTo, kind, before, after }) => ({
      path: movedTo ?? path,
      left: kind === 'added' ? undefined : { text: before },
      right: kind === 'deleted' ? undefined : { text: after },
    }));
    const title = proposed.length === 1 ? `${basename(proposed[0]?.path ?? '')} (proposed)` : 'Proposed changes';
    previews.set(request.id, title);
    await diffs.show(title, proposed, { preserveFocus: true });
  }

  /**
   * A button in the chat names its session. Other commands mean the window's latest changes, whichever session made
   * them, unless the user has opened a session from elsewhere that has changes of its own.
   */
  async function undoFor(argument: unknown, wanted: ChangeQuery) {
    const named = await (await sessions.named(argument)).undo();
    const isFromElsewhere = named.log.sessionsWith('changes').some((id) => !changes.has(id));
    return textIn(argument, 'sessionId') || isFromElsewhere ? named : ((await changes.undoFor(wanted)) ?? named);
  }

  async function reviewChanges(argument: unknown): Promise<void> {
    const path = textIn(argument, 'path');
    const found = await (await undoFor(argument, 'last-change')).changes(textIn(argument, 'turn'), path);
    if (!found?.files.length) return say('Reins has changed no files.');
    const message = (await sessions.open(found.session)).entries.find((entry) => entry.id === found.turn);
    const asked = message?.type === 'user' ? `: ${oneLine(message.typed ?? message.text, 30)}` : '';
    await diffs.show(path ? `${basename(path)} (changed by Reins)` : `Changes${asked}`, found.files, { asList: !path });
  }

  async function undoOrRedo(kind: 'turn' | 'redo', argument: unknown): Promise<void> {
    if (kind === 'turn') await (await changes.log()).reopenReturned();
    const undo = await undoFor(argument, kind === 'turn' ? 'next-undo' : 'next-redo');
    await new UndoDialog(undo, diffs).files({ kind, turn: textIn(argument, 'turn') });
    // Follow these sessions from now on: an undo in an unsaved buffer may be discarded, and a redo brings marks back.
    for (const id of undo.log.sessionsWith('undos')) changes.add(id);
  }

  async function rewind(argument: unknown): Promise<boolean> {
    const [session, to] = [await sessions.named(argument), textIn(argument, 'entryId') ?? ''];
    const outcome = await new UndoDialog(await session.undo(), diffs).rewind(to);
    if (outcome === 'conversation') await session.send({ type: 'rewind', to });
    return outcome !== undefined;
  }

  return {
    commands: {
      'reins.previewRequest': previewRequest,
      'reins.reviewChanges': reviewChanges,
      'reins.undoLastTurn': (argument) => undoOrRedo('turn', argument),
      'reins.redo': (argument) => undoOrRedo('redo', argument),
      'reins.rewind': rewind,
      ...fileCommands(changes, diffs),
    },
    subscriptions: [changes, showMarks(changes), sessions.onEvent(({ event }) => closePreview(event))],
  };
}
