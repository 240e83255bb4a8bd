import { defaultRule } from '../../defaults';
import { because, type Case, forPerson, type RuleEvaluator, withVerdict } from '../../evaluator';
import { type CompiledRule, hasUsersDeny } from '../../rulebook';
import type { PathUse } from '../analysis';

/** Whether a rule with no wildcard allows the very command. */
export function isSpelledOut({ command }: PathUse, evaluator: RuleEvaluator, denies: CompiledRule[] = []): boolean {
  if (!command) return false;
  const test = ({ matches }: CompiledRule) => command.plain.some(matches);
  return evaluator.spellsOut({ name: 'bash', test }, hasUsersDeny(denies));
}

/** A path that is not known could be any, so the strictest rule that it could meet counts. */
export function judgeBlindly(name: 'read' | 'edit', use: PathUse, evaluator: RuleEvaluator, missesDenied = false) {
  const { access, arg, command } = use;
  if (command && name === 'read') command.readsBlindly = true;
  const any: Case = { name, subject: arg.shown || 'paths from its input', test: ({ catchAll }) => catchAll };
  const reason = 'The path cannot be known beforehand.';
  const rule = evaluator.ruleFor(any);
  if (access !== 'place' && rule.action === 'deny') return [because(evaluator.settle(any, rule), reason)];
  const agent = access === 'edit' ? evaluator.readOnlyLimit(any) : undefined;
  if (agent) return [withVerdict(any, 'deny', `The ${agent.name} agent is read-only.`)];

  // The sandbox hides denied files, but cannot keep one from being made.
  const isHarmless = access === 'place' || (use.isConfined && name === 'read');
  const names = isHarmless ? ['external_directory'] : [name, 'external_directory'];
  const denies = missesDenied ? [] : names.flatMap((other) => evaluator.rules(other).inForce('deny'));
  const [deny] = denies;
  if (deny && !isSpelledOut(use, evaluator, denies))
    return [forPerson(any, `${reason} It might break a deny.`, deny.rule)];
  const isRedirect = access === 'edit' || (access === 'read' && !command);
  if (!isRedirect && !(access === 'read' && rule.action === 'ask')) return [];
  // With no rule of the user's behind it, the ask is a default, which the sandbox lifts.
  const asking = rule.action === 'ask' ? rule : defaultRule(name, any.subject, 'ask');
  return [because(evaluator.settle(any, asking), reason)];
}
