import type { Agent } from '../agents/agent';
import { defaultRule, FALLBACK_RULE, OWN_NAMES } from './defaults';
import { type Case, forPerson, type Judged, type RuleEvaluator, readOnlyReason, withVerdict } from './evaluator';
import { fitsServer } from './imported-rules';
import type { Test } from './rulebook';
import { exactPattern, hasWildcard } from './wildcard';

/** An allow must match one of the `plain` spellings; a deny or an ask also sees through the `disguised` ones. */
export function spellingTest(plain: readonly string[], disguised: readonly string[] = []): Test {
  const all = [...new Set([...plain, ...disguised])];
  const haystack = all.join('\n');
  return (entry) =>
    entry.catchAll ||
    (haystack.includes(entry.needle) && (entry.rule.action === 'allow' ? plain : all).some(entry.matches));
}

const only = (pattern: string) => () => ({ pattern, choices: [pattern] });

function urlCase(subject: string): Pick<Case, 'test' | 'proposal'> | undefined {
  if (!URL.canParse(subject)) return undefined;
  const { protocol, host, pathname, search } = new URL(subject);
  // What is fetched counts, not how it was written: `https://good.example@bad.example` is the second host.
  const site = `${protocol}//${host.replace(/\.(?=:|$)/, '')}`;
  const address = site + pathname + search;
  const pattern = `${exactPattern(site)}/*`;
  return {
    test: spellingTest(address === `${site}/` ? [address, site] : [address], [subject, site + pathname]),
    proposal: () => ({ pattern, choices: [exactPattern(address), pattern] }),
  };
}

function caseOf(name: string, subject: string): Case {
  const test = spellingTest([subject], name === 'remote' ? [subject.toLowerCase()] : []);
  const plain: Case = { name, subject, test, proposal: only(OWN_NAMES.has(name) ? exactPattern(subject) : '*') };
  if (name === 'webfetch') return { ...plain, ...urlCase(subject) };
  if (name === 'websearch') return { ...plain, proposal: only('*') };
  if (name !== 'switch_agent') return plain;
  // A wildcard grant would let the model switch to any agent, and so gain any permission.
  return { ...plain, grantTest: (entry) => !hasWildcard(entry.rule.pattern) && test(entry) };
}

export const drivesProgram = (name: string, subject: string) => name === 'debugger' && subject !== 'inspect';

export function judgeSubject(name: string, subject: string, evaluator: RuleEvaluator, server?: string): Judged {
  const plain = caseOf(name, subject);
  const given: Case = { ...plain, test: (entry) => fitsServer(entry.rule, server) && plain.test(entry) };
  const rule = evaluator.ruleFor(given);
  const judged = evaluator.settle(given, rule === FALLBACK_RULE ? defaultRule(name, '*', 'ask') : rule);
  const isLimited =
    (name === 'edit' || drivesProgram(name, subject) || !OWN_NAMES.has(name)) && judged.finding.verdict !== 'deny';
  const agent = isLimited ? evaluator.readOnlyLimit(given) : undefined;
  if (!agent) return judged;
  if (name === 'edit') return withVerdict(given, 'deny', readOnlyReason(agent, 'it changes no file'));
  if (name === 'debugger') return withVerdict(given, 'deny', readOnlyReason(agent, 'it can only inspect a program'));
  return withVerdict(given, 'ask', readOnlyReason(agent, 'each call of an MCP tool asks'));
}

export function judgeSwitch(target: Agent, evaluator: RuleEvaluator): Judged {
  const given = caseOf('switch_agent', target.name);
  const judged = evaluator.settle(given);
  if (judged.finding.verdict === 'deny' || target.readOnly || target.name === evaluator.inputs.chosenAgent)
    return judged;
  const agent = evaluator.readOnlyLimit(given);
  return agent ? forPerson(given, readOnlyReason(agent, `it cannot hand over to ${target.name} by itself`)) : judged;
}

export function judgeForPerson(name: string, subject: string, reason: string, evaluator: RuleEvaluator): Judged {
  const given: Case = { name, subject, test: spellingTest([subject]) };
  const judged = evaluator.settle(given);
  if (judged.finding.verdict === 'deny') return judged;
  // A project may tighten the sandbox but never loosen it.
  return evaluator.allowsExactly(given, name === 'leave_sandbox') ? judged : forPerson(given, reason);
}
