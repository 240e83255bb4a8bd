import { relative } from 'node:path';
import { onTestFinished } from 'vitest';
import { UNDO_LIMITS, type UndoLimits } from '../../../src/core/undo/ledger/limits';
import { openJournal } from '../../../src/node/undo/track/journal';
import { openWorkspace } from '../../../src/node/workspace';
import { makeScratch, type Tree } from '../scratch';
import { act } from './actions';

/** A scratch project whose commands are tracked, with no model and no session. */
export function project(files: Tree, limits: Partial<UndoLimits> = {}) {
  const scratch = makeScratch(files);
  onTestFinished(scratch.remove);
  const workspace = openWorkspace(scratch.root, scratch.env);
  const commandOf = (line: string) => ({ line, paths: line.split(/[ ;]+/).filter(scratch.exists).map(scratch.path) });
  let turns = 0;

  /** A string is a command of the agent's, a function what happens between two. */
  async function turn(sessionId: string, ...steps: (string | (() => unknown))[]) {
    const journal = openJournal({ workspace, sessionId, limits: { ...UNDO_LIMITS, ...limits } });
    journal.turnStarts(`turn ${++turns}`);
    for (const step of steps) {
      const ended =
        typeof step === 'string'
          ? await journal.commandStarts({ background: false, command: commandOf(step) })
          : undefined;
      await (typeof step === 'string' ? scratch.shell(step) : step());
      ended?.();
      await journal.caughtUp();
    }
    const { files: changed, uncovered } = await journal.turnEnds();
    const name = (path: string) => relative(scratch.root, path);
    return {
      changed: changed.map(({ path }) => name(path)).sort(),
      uncovered: Object.fromEntries(uncovered.map(({ path, reason }) => [name(path), reason])),
    };
  }
  return {
    ...scratch,
    store: workspace.store,
    turn,
    undo: () => act('undo', workspace, openJournal({ workspace, sessionId: 'one' })),
  };
}

export const many = (folder: string, count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => [`${folder}/${i}`, 'x']));
