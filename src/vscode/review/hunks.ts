import * as vscode from 'vscode';
import { ReinsError } from '../../core/errors';
import { replaced, withLf } from '../../core/files/lines';
import { TextFile } from '../../core/files/text-file';
import { cutMiddle } from '../../core/text';
import { type Mark, undoingEdits } from '../../core/undo/marks';
import { hashOf } from '../../node/undo/hash';
import { announceWrite } from '../../node/undo/notices';
import { SessionUndo } from '../../node/undo/session-undo';
import type { HunkReference } from './marks-view';
import type { Unreviewed, UnreviewedFile } from './unreviewed';

const MOST_QUOTED = 1200;

export interface MarkedText {
  file: UnreviewedFile;
  /** With LF line endings. */
  text: string;
  marks: Mark[];
}

export async function markedText(file: UnreviewedFile, uri = vscode.Uri.file(file.path)): Promise<MarkedText> {
  const text = withLf((await vscode.workspace.openTextDocument(uri)).getText());
  return { file, text, marks: await file.marks(text) };
}

/** The hunk that a button names, or else the one at the cursor. */
export async function hunkAt(unreviewed: Unreviewed, argument: unknown): Promise<MarkedText & { mark: Mark }> {
  const named: Partial<HunkReference> = Object(argument);
  const editor = vscode.window.activeTextEditor;
  const uri = typeof named.uri === 'string' ? vscode.Uri.parse(named.uri) : editor?.document.uri;
  const file = uri && unreviewed.at(uri);
  const marked = file && (await markedText(file, uri));
  const line = named.line ?? editor?.selection.active.line ?? 0;
  const isMeant = ({ lines, added, removed }: Mark) =>
    named.uri
      ? added.join('') === named.added && removed.join('') === named.removed
      : lines.start <= line && line < Math.max(lines.end, lines.start + 1);
  const distance = ({ lines }: Mark) => Math.abs(lines.start - line);
  const [mark] = marked?.marks.filter(isMeant).sort((one, other) => distance(one) - distance(other)) ?? [];
  if (marked && mark) return { ...marked, mark };
  throw new ReinsError(
    'usage',
    named.uri
      ? 'That change has been edited just now. Try again.'
      : 'Put the cursor in a change that Reins has marked.',
  );
}

/** The editor may read a file in another encoding than Reins does, but both see the same lines. */
const asciiOf = (text: string) => text.replace(/[^\t\n -~]/g, '');

/** A saved file is changed on disk, with every other byte as it was. One with unsaved typing is changed in its buffer. */
export async function undoHunks({ file, text }: MarkedText, marks: readonly Mark[]): Promise<void> {
  const { path, sessions } = file;
  const services = sessions[0]?.services;
  if (!services || marks.length === 0) return;
  const { files, workspace } = services;
  if (files.unsavedText(path) === undefined) {
    const stored = await TextFile.decode((await files.readBytes(path)) ?? new Uint8Array(), files.encodingOf(path));
    if (!stored || asciiOf(stored.text) !== asciiOf(text))
      throw new ReinsError('usage', 'The file has changed on disk just now. Try again.');
    const { bytes } = stored.edited(undoingEdits(stored.text, marks));
    announceWrite(workspace.store, { path, hash: () => hashOf(bytes) });
    await files.writeBytes(path, bytes);
  } else await files.replaceUnsavedText(path, replaced(text, undoingEdits(text, marks)));

  for (const session of sessions) {
    const hunks = marks.map(({ lines, added, removed }) =>
      [`At line ${lines.start + 1}:\n`, ...added.map((line) => `-${line}`), ...removed.map((line) => `+${line}`)].join(
        '',
      ),
    );
    const opening = `The user undid ${marks.length === 1 ? 'one' : 'some'} of the agent's changes to ${new SessionUndo(session).shown(path)}.`;
    const quoted = session.policy().mayRead(path) ? `\n${cutMiddle(hunks.join('\n'), MOST_QUOTED)}` : '';
    await session.send({ type: 'note', audience: 'model', text: opening + quoted });
  }
}
