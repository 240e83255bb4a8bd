import { agentsOf } from '../core/agents/agents';
import { describeWarning } from '../core/doctor';
import { parseArguments, usageError } from './arguments';
import { print, tell } from './console';
import { explain } from './explain';
import type { Subcommand } from './host';

export const explainCommand: Subcommand = async (args, openHost) => {
  const { values, positionals } = parseArguments(args, { agent: { type: 'string' } });
  const [name, ...words] = positionals;
  if (!name) throw usageError('Name a permission and a subject, as in: reins explain bash "git push origin"');
  const session = openHost(values).openSession();
  const { config: source, shells } = session.services;
  const config = source.current();
  for (const warning of config.warnings) tell(`reins: warning: ${describeWarning(warning)}`);
  const { dialect, folder, env } = shells.facts('stateless');
  const sandboxed = (await shells.checkSandbox('stateless')).state === 'on';
  const need = { kind: 'command', dialect, folder, env, sandboxed } as const;
  const policy = session.policy(values.agent);
  print(`${await explain({ name, subject: words.join(' ') || '*', policy, need, agents: agentsOf(config) })}\n`);
  return 0;
};
