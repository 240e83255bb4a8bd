import { describeFinding, describeVerdict, showInvisibles } from '../protocol/explain';
import { formatOf, parseArguments, usageError } from './arguments';
import { print, printJson } from './console';
import { openEngine, type Subcommand } from './host';
import { warner } from './warnings';

export const explain: Subcommand = async (args) => {
  const { values, positionals } = parseArguments(args, { agent: { type: 'string' }, format: { type: 'string' } });
  const format = formatOf(values.format);
  const [name, ...words] = positionals;
  if (!name) throw usageError('Name a permission and a subject, as in: reins explain bash "git push origin"');
  const { engine, root } = openEngine(values);
  const session = engine.create({ root });
  warner(session)();
  const result = await session.permissions.explain({ name, subject: words.join(' ') || '*', agent: values.agent });
  const saved = result.always.map((grant) => showInvisibles(`"Always" would save ${grant.name} "${grant.pattern}".`));
  if (format === 'json') printJson(`${JSON.stringify(result)}\n`);
  else print(`${[describeVerdict(result), ...result.findings.map(describeFinding), ...saved].join('\n  ')}\n`);
  return 0;
};
