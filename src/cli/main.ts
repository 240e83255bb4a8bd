import { BUILD_ID, failureOf, messageOf } from '../engine/light';
import { describeWarning } from '../protocol/explain';
import { usageError } from './arguments';
import { flushed, outputError, print, tell, watchOutput } from './console';
import { doctor } from './doctor';
import { EXIT_BY_FAILURE } from './exit-codes';
import { explain } from './explain';
import { HELP } from './help';
import type { Subcommand } from './host';
import { run } from './run/run';
import { sessions } from './sessions';

const SUBCOMMANDS = new Map<string, Subcommand>(
  Object.entries({
    run,
    acp: async (args) => (await import('./acp')).acp(args),
    doctor,
    sessions,
    explain,
    apply: async (args) => (await import('./worktrees')).apply(args),
    discard: async (args) => (await import('./worktrees')).discard(args),
    confirm: async (args) => (await import('./confirm')).confirm(args),
    undo: async (args) => (await import('./undo')).undo(args),
  } satisfies Record<string, Subcommand>),
);

async function main([name = 'help', ...args]: string[]): Promise<number> {
  const flags = [name, ...(args.includes('--') ? args.slice(0, args.indexOf('--')) : args)];
  const wantsHelp = name === 'help' || flags.includes('--help') || flags.includes('-h');
  if (wantsHelp || name === '--version' || name === '-v') {
    print(wantsHelp ? HELP : `reins, build ${BUILD_ID}\n`);
    return 0;
  }
  const subcommand = SUBCOMMANDS.get(name);
  if (!subcommand) throw usageError(`There is no command "${name}". Try: reins run "your task", or reins --help.`);
  return subcommand(args);
}

watchOutput();

main(process.argv.slice(2))
  .catch((error) => {
    const failure = failureOf(error);
    tell(`reins: ${describeWarning(failure)}`);
    return EXIT_BY_FAILURE[failure.kind];
  })
  .then(async (exitCode) => {
    await flushed();
    const error = outputError();
    if (error) tell(`reins: the output could not be written: ${messageOf(error)}`);
    process.exit(exitCode || (error ? 1 : 0));
  });
