import { createInterface } from 'node:readline/promises';
import type { ReviewItem } from '../engine';
import { showInvisibles } from '../protocol/explain';
import { parseArguments, usageError } from './arguments';
import { print } from './console';
import { openEngine, type Subcommand } from './host';

const linesOf = ({ state, title, details }: ReviewItem) =>
  state === 'held' ? details : [[title, ...details].join(': ')];

/**
 * Shows each config file that changed while one of the agent's commands ran, and the settings of other agents that
 * wait, and asks file by file whether they may count.
 */
export const confirm: Subcommand = async (args) => {
  const { config } = openEngine({ dir: parseArguments(args, {}).values.dir }).engine;
  const waiting = config.reviewItems().filter(({ state }) => state !== 'confirmed');
  if (waiting.length === 0) print('No change of config is waiting to be confirmed.\n');
  for (const items of Map.groupBy(waiting, ({ state, file }) => `${state === 'held'} ${file}`).values()) {
    const { file = '', state } = items[0] ?? {};
    print(`${[file, ...items.flatMap(linesOf)].map((line) => showInvisibles(line)).join('\n  ')}\n`);
    // The agent's own commands have no terminal on stdin.
    if (!process.stdin.isTTY) throw usageError('Only a person can confirm this. Run "reins confirm" in a terminal.');
    const lines = createInterface({ input: process.stdin, output: process.stdout });
    const answer = await lines
      .question(`Let ${state === 'held' ? 'this change' : 'these'} count? [y/N] `)
      .catch(() => '');
    lines.close();
    if (!/^y(es)?$/i.test(answer.trim())) continue;
    print(config.confirm(items) ? 'Confirmed.\n' : 'The file has changed again. Run "reins confirm" once more.\n');
  }
  return 0;
};
