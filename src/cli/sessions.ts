import type { SessionSummary } from '../protocol/entries';
import { formatOf, parseArguments } from './arguments';
import { print, printJson, tell } from './console';
import { openEngine, type Subcommand } from './host';

export const sessions: Subcommand = async (args) => {
  const { values } = parseArguments(args, { all: { type: 'boolean' }, format: { type: 'string' } });
  const format = formatOf(values.format);
  const { engine, root } = openEngine(values);
  const found = engine.history.list(values.all ? {} : { roots: [root] });
  if (found.length === 0)
    tell(values.all ? 'There are no sessions yet.' : `There are no sessions in ${root}. --all lists every folder's.`);
  if (format === 'json') printJson(found.map((session) => `${JSON.stringify(session)}\n`).join(''));
  else print(found.map((session) => `${rowOf(session, values.all)}\n`).join(''));
  return 0;
};

function rowOf({ id, updated, title, root, unreadable }: SessionSummary, withRoot = false): string {
  const localTime = new Date(updated - new Date(updated).getTimezoneOffset() * 60_000)
    .toISOString()
    .slice(0, 16)
    .replace('T', ' ');
  return [id, localTime, unreadable ? `(unreadable: ${unreadable})` : title, ...(withRoot ? [root] : [])].join('  ');
}
