import { createEngine, type Engine } from '../engine';
import { failureOf } from '../engine/light';
import { rootOf, type WorkspaceFlags } from './arguments';
import { tell } from './console';

export type Subcommand = (args: string[]) => Promise<number>;

/** The command line trusts its one folder wholly, or with --no-project-config not at all. */
export function openEngine(flags: WorkspaceFlags): { engine: Engine; root: string } {
  const root = rootOf(flags);
  return { engine: engineOver([root], flags), root };
}

export function engineOver(roots: string[], flags: WorkspaceFlags): Engine {
  return createEngine({
    env: process.env,
    roots: () => roots,
    trustsProject: () => !flags['no-project-config'],
    reportError: (error) => tell(`reins: ${failureOf(error).message}`),
  });
}

export const latestSession = (engine: Engine, root: string) =>
  engine.history.list({ roots: [root] }).find((summary) => summary.root !== '')?.id;

export function latestInWorktree(engine: Engine, root: string): string | undefined {
  const ids = engine.worktrees([root]).flatMap(({ sessions }) => sessions);
  // The history lacks a session that has had no message.
  return engine.history.list({ roots: [root] }).find(({ id }) => ids.includes(id))?.id ?? ids.sort().at(-1);
}
