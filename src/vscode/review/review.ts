import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { Files } from '../../core/files/files';
import { oneLine } from '../../core/text';
import { MissingRecord } from '../../core/undo/commands';
import type { History, Turn } from '../../core/undo/history';
import { lastOpenTurn, selectRedo } from '../../core/undo/selection';
import { changesOf } from '../../engine/undo/comparisons';
import type { SessionEvent } from '../../protocol/events';
import type { Feature } from '../feature';
import type { Sessions } from '../sessions';
import { Diffs } from './diffs';
import { fileCommands } from './file-commands';
import { showMarks } from './marks-view';
import { UndoDialog } from './undo-dialog';
import { WindowChanges } from './window-changes';

function textIn(argument: unknown, name: string): string | undefined {
  const value: unknown = Object(argument)[name];
  return typeof value === 'string' ? value : undefined;
}

const say = (message: string) => void vscode.window.showInformationMessage(message);

const lastChangingTurn = ({ turns }: History) => turns.findLast((turn) => turn.changes.some(({ doubt }) => !doubt));

/** Looking at what the agent changed or wants to change, and keeping or undoing it. */
export function reviewFeature({
  sessions,
  memory,
  files,
}: {
  sessions: Sessions;
  memory: vscode.Memento;
  files: Files;
}): Feature {
  const diffs = new Diffs();
  const changes = new WindowChanges(sessions, memory, files);
  /** The titles of the diffs that are open for approvals, by request. */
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
  async function commandsFor(argument: unknown, wanted: (history: History) => readonly (Turn | undefined)[]) {
    const named = await (await sessions.named(argument)).undo();
    const isFromElsewhere = named.ledgers.history().turns.some(({ session }) => !changes.has(session));
    if (textIn(argument, 'sessionId') || isFromElsewhere) return named;
    return (await changes.commandsOf(wanted(changes.ledgers.history()).flatMap((turn) => turn ?? []))) ?? named;
  }

  async function reviewChanges(argument: unknown): Promise<void> {
    const { ledgers } = await commandsFor(argument, (history) => [lastChangingTurn(history)]);
    const [id, path] = [textIn(argument, 'turn'), textIn(argument, 'path')];
    const turn = id ? ledgers.history().turns.find((each) => each.id === id) : lastChangingTurn(ledgers.history());
    if (!turn && id) throw new MissingRecord();
    const shown = turn?.changes.filter((change) => !path || [change.path, change.firstPath].includes(path)) ?? [];
    const compared = turn ? await changesOf(ledgers, { ...turn, changes: shown }) : [];
    if (!turn || compared.length === 0) return say('Reins has changed no files.');
    const message = (await sessions.open(turn.session)).entries.find((entry) => entry.id === turn.id);
    const asked = message?.type === 'user' ? `: ${oneLine(message.typed ?? message.text, 30)}` : '';
    await diffs.show(path ? `${basename(path)} (changed by Reins)` : `Changes${asked}`, compared, { asList: !path });
  }

  async function undoOrRedo(kind: 'turn' | 'redo', argument: unknown): Promise<void> {
    if (kind === 'turn') await changes.ledgers.reopenReturned();
    const commands = await commandsFor(argument, (history) =>
      kind === 'turn' ? [lastOpenTurn(history)] : (selectRedo(history)?.turns ?? []),
    );
    await new UndoDialog(commands, diffs).files({ kind, turn: textIn(argument, 'turn') });
    // An undo in an unsaved buffer must be followed from here on, and a redo brings marks.
    for (const session of new Set(commands.ledgers.history().operations.map((each) => each.session)))
      changes.add(session);
  }

  /** Resolves with whether the conversation was rewound. */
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
    subscriptions: [diffs, changes, showMarks(changes), sessions.onEvent(({ event }) => closePreview(event))],
  };
}
