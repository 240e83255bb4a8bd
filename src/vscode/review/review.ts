import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { Session } from '../../core/session';
import { oneLine } from '../../core/text';
import { selectRedo } from '../../core/undo/history';
import { MissingRecord, SessionUndo } from '../../node/undo/session-undo';
import type { SessionEvent } from '../../protocol/events';
import type { Feature } from '../feature';
import type { Sessions } from '../sessions';
import { changesOf } from './comparisons';
import { Diffs } from './diffs';
import { fileCommands } from './file-commands';
import { showMarks } from './marks-view';
import { TakeBack } from './take-back';
import { Unreviewed } from './unreviewed';

function textIn(argument: unknown, name: string): string | undefined {
  const value: unknown = Object(argument)[name];
  return typeof value === 'string' ? value : undefined;
}

const say = (message: string) => void vscode.window.showInformationMessage(message);

/** Looking at what the agent changed or wants to change, and keeping or undoing it. */
export function reviewFeature({ sessions }: { sessions: Sessions }): Feature {
  const diffs = new Diffs();
  const unreviewed = new Unreviewed();
  /** The titles of the diffs that are open for approvals, by request. */
  const previews = new Map<string, string>();

  function follow(session: Session, event: SessionEvent): void {
    if (event.type === 'entry' && event.entry.type === 'turn-end' && event.entry.changes?.files.length) {
      unreviewed.addTurn(session, event.entry.turn);
    } else if (event.type === 'request-settled') {
      const title = previews.get(event.requestId);
      previews.delete(event.requestId);
      if (title && ![...previews.values()].includes(title)) void diffs.close(title);
    }
  }

  async function previewRequest(argument: unknown): Promise<void> {
    const request = (await sessions.named(argument)).requests.find(({ id }) => id === textIn(argument, 'requestId'));
    if (request?.kind !== 'approval' || request.preview?.kind !== 'diff') return say('That request has been answered.');
    const files = request.preview.files.map(({ path, movedTo, kind, before, after }) => ({
      path: movedTo ?? path,
      left: kind === 'added' ? undefined : { text: before },
      right: kind === 'deleted' ? undefined : { text: after },
    }));
    const title = files.length === 1 ? `${basename(files[0]?.path ?? '')} (proposed)` : 'Proposed changes';
    previews.set(request.id, title);
    await diffs.show(title, files, { preserveFocus: true });
  }

  async function reviewChanges(argument: unknown): Promise<void> {
    const session = await sessions.named(argument);
    const undoing = new SessionUndo(session);
    const [id, path] = [textIn(argument, 'turn'), textIn(argument, 'path')];
    const turns = undoing.ledger.history().turns.filter(({ changes }) => changes.some((change) => !change.doubt));
    const turn = id ? turns.find((each) => each.id === id) : turns.at(-1);
    if (!turn && id) throw new MissingRecord();
    const changes = turn?.changes.filter((change) => !path || change.path === path) ?? [];
    const files = turn ? await changesOf(undoing, { ...turn, changes }) : [];
    if (files.length === 0) return say('Reins has changed no files in this session.');
    const message = session.entries.find((entry) => entry.id === turn?.id);
    const asked = message?.type === 'user' ? `: ${oneLine(message.typed ?? message.text, 30)}` : '';
    await diffs.show(path ? `${basename(path)} (changed by Reins)` : `Changes${asked}`, files, { asList: !path });
  }

  const takeBackIn = async (argument: unknown) => new TakeBack(await sessions.named(argument), diffs);

  async function undoLastTurn(argument: unknown): Promise<void> {
    const takeBack = await takeBackIn(argument);
    const selection = takeBack.undoing.selectTurn(await takeBack.undoing.history(), textIn(argument, 'turn'));
    const isEmpty = [selection?.changes, selection?.doubtful, selection?.uncovered].every((list) => !list?.length);
    if (selection && !isEmpty) await takeBack.files(selection);
    else say('There is nothing left to undo.');
  }

  async function redo(argument: unknown): Promise<void> {
    const takeBack = await takeBackIn(argument);
    const selection = selectRedo(await takeBack.undoing.history(), textIn(argument, 'turn'));
    if (selection) await takeBack.files(selection);
    else say('There is nothing to redo.');
  }

  return {
    commands: {
      'reins.previewRequest': previewRequest,
      'reins.reviewChanges': reviewChanges,
      'reins.undoLastTurn': undoLastTurn,
      'reins.redo': redo,
      'reins.rewind': async (argument) => (await takeBackIn(argument)).rewind(textIn(argument, 'entryId')),
      ...fileCommands(unreviewed, diffs),
    },
    subscriptions: [
      diffs,
      unreviewed,
      showMarks(unreviewed),
      sessions.onEvent(({ session, event }) => follow(session, event)),
    ],
  };
}
