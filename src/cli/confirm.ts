import { createInterface } from 'node:readline/promises';
import { FolderConfig } from '../core/config/folder-config';
import { describeHold, Holds, releaseAsShown } from '../core/config/holds';
import { nodeDisk } from '../node/disk';
import { openHoldStore } from '../node/hold-store';
import { showInvisibles } from '../protocol/explain';
import { parseArguments, usageError } from './arguments';
import { print } from './console';
import type { Subcommand } from './host';

/** Shows each config file that changed while one of the agent's commands ran, and asks whether the change may count. */
export const confirm: Subcommand = async (args, openHost) => {
  const { workspace } = openHost(parseArguments(args, {}).values);
  const holds = new Holds(openHoldStore(workspace));
  const folder = new FolderConfig({ workspace, disk: nodeDisk, holds, layers: () => ({ projectConfig: true }) });
  const waiting = folder.reading().holds;
  if (waiting.length === 0) print('No change of config is waiting to be confirmed.\n');
  for (const hold of waiting) {
    print(`${[hold.before.path, ...describeHold(hold)].map((line) => showInvisibles(line)).join('\n  ')}\n`);
    // The agent's own commands have no terminal on stdin.
    if (!process.stdin.isTTY) throw usageError('Only a person can confirm this. Run "reins confirm" in a terminal.');
    const lines = createInterface({ input: process.stdin, output: process.stdout });
    const answer = await lines.question('Let this change count? [y/N] ').catch(() => '');
    lines.close();
    if (!/^y(es)?$/i.test(answer.trim())) continue;
    const released = releaseAsShown(holds, hold, folder.reading().holds);
    print(released ? 'Confirmed.\n' : 'The file has changed again. Run "reins confirm" once more.\n');
  }
  return 0;
};
