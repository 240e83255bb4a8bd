import type { ApplyReport, Engine, WorktreeApi } from '../engine';
import { counted } from '../engine/light';
import { showInvisibles } from '../protocol/explain';
import { parseArguments, usageError, type WorkspaceFlags } from './arguments';
import { print } from './console';
import { EXIT_FOR_WANT_OF_PERSON } from './exit-codes';
import { latestInWorktree, openEngine, type Subcommand } from './host';
import { regionLines, section, withReason } from './undo-output';

const session = { type: 'string', short: 's' } as const;

export const apply: Subcommand = (args) => {
  const parsed = parseArguments(args, { session, 'dry-run': { type: 'boolean' }, update: { type: 'boolean' } });
  const { 'dry-run': dryRun = false, update } = parsed.values;
  if (dryRun && update) throw usageError('--update cannot be combined with --dry-run.');
  return withWorktree('apply', parsed, async (worktree, id) => {
    if (update) return updateWorktree(worktree, id);
    const report = await (dryRun ? worktree.preview() : worktree.apply());
    print(describeApply(report, id, dryRun, await worktree.describeIgnored()));
    return report.conflicts.length + report.left.length > 0 ? EXIT_FOR_WANT_OF_PERSON : 0;
  });
};

export const discard: Subcommand = (args) => {
  const parsed = parseArguments(args, { session, force: { type: 'boolean' }, branch: { type: 'string' } });
  const { force, branch } = parsed.values;
  return withWorktree('discard', parsed, async (worktree) => {
    const loss = force || branch !== undefined ? undefined : await worktree.loss();
    if (loss)
      throw usageError(`The worktree was not removed, because it has ${showInvisibles(loss)}. ${adviceOn(loss)}`);
    print(`${await (branch === undefined ? worktree.discard({ force }) : worktree.keepAsBranch(branch))}\n`);
    return 0;
  });
};

function adviceOn(loss: string): string {
  if (loss.startsWith('work in'))
    return 'Take it with "reins apply", keep it with --branch NAME, or give it up with --force.';
  if (loss.startsWith('another session')) return 'Discard it from the Sessions view of that window, or add --force.';
  return 'Take what you need from its folder, and then add --force.';
}

async function withWorktree(
  command: string,
  { values, positionals }: { values: WorkspaceFlags & { session?: string }; positionals: string[] },
  work: (worktree: WorktreeApi, id: string) => Promise<number>,
): Promise<number> {
  if (positionals.length > 0)
    throw usageError(`reins ${command} takes only flags, not "${positionals[0]}". Name a session with --session ID.`);
  const { engine, root } = openEngine(values);
  const opened = engine.open(values.session ?? latestOrFail(engine, root), { root });
  try {
    const worktree = await opened.worktree();
    if (await worktree.finishInterrupted()) print('Reins first finished the apply or undo that was interrupted.\n');
    return await work(worktree, opened.id);
  } finally {
    await opened.close();
  }
}

function latestOrFail(engine: Engine, root: string): string {
  const id = latestInWorktree(engine, root);
  if (id) return id;
  throw usageError(`No session of ${root} has a worktree. "reins run --worktree" makes one.`);
}

async function updateWorktree(worktree: WorktreeApi, id: string): Promise<number> {
  const request = await worktree.update();
  print("The worktree now has the project's changes.\n");
  if (!request) return 0;
  print(`${showInvisibles(request)}\nTo leave that to the agent: reins run --session ${id} "Resolve the conflicts."\n`);
  return EXIT_FOR_WANT_OF_PERSON;
}

function describeApply({ files, conflicts, left }: ApplyReport, id: string, dryRun: boolean, ignored?: string): string {
  const lines = [
    ...section(
      `${dryRun ? 'Would apply' : 'Applied'} the changes to ${counted(files.length, 'file')}:`,
      files.map(({ kind, name }) => `${kind.padEnd(9)}${name}`),
      dryRun ? undefined : `To take them back: reins undo --session ${id}`,
    ),
    ...section(
      `${counted(conflicts.length, 'conflict')}, left untouched:`,
      conflicts.map((conflict) => [withReason(conflict), ...regionLines(conflict, 'agent')].join('\n    ')),
      `To settle them in the worktree: reins apply --update --session ${id}`,
    ),
    ...section('Cannot be applied, and stays in the worktree:', left.map(withReason)),
  ];
  if (ignored) lines.push(lines.length > 0 ? ignored : `There is nothing to apply. ${ignored}`);
  return `${showInvisibles(lines.join('\n')) || 'The worktree has nothing that the project lacks.'}\n`;
}
