import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Session } from '../../src/core/session';
import { selectRedo, withConfirmed } from '../../src/core/undo/history';
import { SessionUndo } from '../../src/node/undo/session-undo';
import { call, type ScriptedReply, type ScriptStep } from './scripted-model';

export const LINES = Array.from({ length: 20 }, (_, line) => `line ${line}.\n`).join('');

export const readAndEdit = (filePath: string, oldString: string, newString: string) => [
  call('read', { filePath }),
  call('edit', { filePath, oldString, newString }),
];

/** The user does something while the model thinks about its next reply. */
export const meanwhile =
  (act: () => unknown, reply: ScriptedReply): ScriptStep =>
  async () => {
    await act();
    return reply;
  };

/** Everything about a tree that undo must bring back. */
export function pictureOf(root: string, folder = ''): Record<string, string> {
  const entries = readdirSync(join(root, folder)).flatMap((name): [string, string][] => {
    const [relative, path] = [join(folder, name), join(root, folder, name)];
    const stats = lstatSync(path);
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) return [[relative, `link to ${readlinkSync(path)}`]];
    if (stats.isFile()) return [[relative, `${mode} ${readFileSync(path, 'latin1')}`]];
    return [[relative, `${mode} folder`], ...Object.entries(pictureOf(root, relative))];
  });
  return Object.fromEntries(entries);
}

/** Undoes the last turn, or redoes it, and names by their relative paths what was left. */
export async function takeBack(session: Session, { redo = false, confirm = false } = {}) {
  const undoing = new SessionUndo(session);
  const history = await undoing.history();
  const selection = redo ? selectRedo(history) : undoing.selectTurn(history);
  if (!selection) return undefined;
  const plan = await undoing.plan(withConfirmed(selection, () => confirm));
  const applied = await undoing.apply(plan);
  await undoing.tell(plan, applied);
  const reasons = (list: { path: string; reason: string }[]) =>
    Object.fromEntries(list.map(({ path, reason }) => [undoing.shown(path), reason]));
  return {
    conflicts: reasons(applied.conflicts),
    doubtful: reasons(plan.doubtful),
    uncovered: reasons(plan.uncovered),
  };
}
