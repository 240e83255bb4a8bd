import { createInterface } from 'node:readline/promises';
import { showInvisibles } from '../protocol/explain';
import { parseArguments, usageError } from './arguments';
import { print } from './console';
import { openEngine, type Subcommand } from './host';

/** Shows each config file that changed while one of the agent's commands ran, and asks whether the change may count. */
export const confirm: Subcommand = async (args) => {
  const { config } = openEngine({ dir: parseArguments(args, {}).values.dir }).engine;
  const waiting = config.reviewItems();
  if (waiting.length === 0) print('No change of config is waiting to be confirmed.\n');
  for (const change of waiting) {
    print(`${[change.file, ...change.details].map((line) => showInvisibles(line)).join('\n  ')}\n`);
    // The agent's own commands have no terminal on stdin.
    if (!process.stdin.isTTY) throw usageError('Only a person can confirm this. Run "reins confirm" in a terminal.');
    const lines = createInterface({ input: process.stdin, output: process.stdout });
    const answer = await lines.question('Let this change count? [y/N] ').catch(() => '');
    lines.close();
    if (!/^y(es)?$/i.test(answer.trim())) continue;
    print(config.confirm([change]) ? 'Confirmed.\n' : 'The file has changed again. Run "reins confirm" once more.\n');
  }
  return 0;
};
