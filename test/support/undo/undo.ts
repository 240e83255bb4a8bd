import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Session } from '../../../src/core/session/session';
import { call, type ScriptedReply, type ScriptStep } from '../scripted-model';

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
  const undoing = await session.undoCommands();
  const plan = await undoing.preview(redo ? { kind: 'redo' } : { kind: 'turn', also: confirm ? 'all' : [] });
  if (!plan) return undefined;
  const applied = await undoing.apply(plan);
  const reasons = (list: { path: string; reason: string }[]) =>
    Object.fromEntries(list.map(({ path, reason }) => [undoing.shown(path), reason]));
  return {
    conflicts: reasons(applied.conflicts),
    doubtful: reasons(plan.doubtful),
    uncovered: reasons(plan.uncovered),
  };
}
