import { BUILD_ID } from '../core/build';
import { createConfigSource } from '../core/config/source';
import { failureOf, messageOf } from '../core/errors';
import { describeWarning } from '../engine/doctor';
import { openSession } from '../engine/services';
import { nodeDisk } from '../node/disk';
import { createFetch } from '../node/fetch';
import { openHoldStore } from '../node/hold-store';
import { locateRipgrep } from '../node/ripgrep';
import { openSessionStore } from '../node/store/session-store';
import { openWorkspace } from '../node/workspace';
import { rootOf, usageError, type WorkspaceFlags } from './arguments';
import { flushed, outputError, print, tell, watchOutput } from './console';
import { doctor } from './doctor';
import { EXIT_BY_FAILURE } from './exit-codes';
import { explainCommand as explain } from './explain-command';
import { HELP } from './help';
import type { Host, Subcommand } from './host';
import { run } from './run';
import { sessions } from './sessions';

const SUBCOMMANDS = new Map<string, Subcommand>(
  Object.entries({
    run,
    doctor,
    sessions,
    explain,
    confirm: async (args, host) => (await import('./confirm')).confirm(args, host),
    undo: async (args, host) => (await import('./undo')).undo(args, host),
  } satisfies Record<string, Subcommand>),
);

function openHost(flags: WorkspaceFlags): Host {
  const { env } = process;
  const workspace = openWorkspace(rootOf(flags), env);
  const store = openSessionStore(workspace.store);
  const config = createConfigSource({
    workspace,
    disk: nodeDisk,
    projectConfig: !flags['no-project-config'],
    holdStore: openHoldStore(workspace),
  });
  const ripgrep = () => locateRipgrep({ env });
  const reportError = (error: unknown) => tell(`reins: ${failureOf(error).message}`);
  return {
    workspace,
    store,
    ripgrep,
    openSession: (log = store.create(workspace.root)) =>
      openSession(log, { workspace, config, ripgrep, reportError, fetch: createFetch(env) }),
  };
}

async function main([name = 'help', ...args]: string[]): Promise<number> {
  const flags = [name, ...(args.includes('--') ? args.slice(0, args.indexOf('--')) : args)];
  const wantsHelp = name === 'help' || flags.includes('--help') || flags.includes('-h');
  if (wantsHelp || name === '--version' || name === '-v') {
    print(wantsHelp ? HELP : `reins, build ${BUILD_ID}\n`);
    return 0;
  }
  const subcommand = SUBCOMMANDS.get(name);
  if (!subcommand) throw usageError(`There is no command "${name}". Try: reins run "your task", or reins --help.`);
  return subcommand(args, openHost);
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
