import { createEngine, type Engine } from '../engine';
import { failureOf } from '../engine/light';
import { rootOf, type WorkspaceFlags } from './arguments';
import { tell } from './console';

export type Subcommand = (args: string[]) => Promise<number>;

/** The command line trusts its one folder wholly, or with --no-project-config not at all. */
export function openEngine(flags: WorkspaceFlags): { engine: Engine; root: string } {
  const root = rootOf(flags);
  const engine = createEngine({
    env: process.env,
    roots: () => [root],
    trustsProject: () => !flags['no-project-config'],
    reportError: (error) => tell(`reins: ${failureOf(error).message}`),
  });
  return { engine, root };
}

export const latestSession = (engine: Engine, root: string) =>
  engine.history.list({ roots: [root] }).find((summary) => summary.root !== '')?.id;
