import { PACKAGE_REGISTRIES } from '../../protocol/permissions';
import { defaultRule } from './defaults';
import type { Case, Judged, RuleEvaluator } from './evaluator';
import { spellingTest } from './judge-subject';
import { isFromProject } from './rulebook';
import { exactPattern } from './wildcard';

const REGISTRIES = new Set([
  'registry.npmjs.org',
  'registry.yarnpkg.com',
  'repo.yarnpkg.com',
  'jsr.io',
  'npm.jsr.io',
  'pypi.org',
  'files.pythonhosted.org',
  'crates.io',
  'index.crates.io',
  'static.crates.io',
  'proxy.golang.org',
  'sum.golang.org',
  'repo.maven.apache.org',
  'repo1.maven.org',
  'plugins.gradle.org',
  'plugins-artifacts.gradle.org',
  'rubygems.org',
  'index.rubygems.org',
  'api.nuget.org',
]);

export const isRegistry = (host: string): boolean => REGISTRIES.has(host);

/**
 * Only a grant or one of the user's own `network` rules lets a connection out of the sandbox. Auto-approval, a
 * top-level allow and a project's allow do not.
 */
export function judgeConnection(host: string, evaluator: RuleEvaluator): Judged {
  const names = isRegistry(host) ? [host, PACKAGE_REGISTRIES] : [host];
  const matches = spellingTest(names, [host.replace(/:\d+$/, '')]);
  const proposal = () => ({ pattern: exactPattern(names.at(-1) ?? host), choices: names.map(exactPattern) });
  const given: Case = { name: 'network', subject: host, test: matches, proposal };
  const winner = evaluator.ruleFor(given);
  if (winner.action === 'deny') return evaluator.settle(given, winner);
  const own = evaluator
    .rules('network')
    .last((entry) => entry.rule.name === 'network' && !isFromProject(entry.rule) && matches(entry));
  const rule = own?.action === 'allow' && winner.action === 'allow' ? own : defaultRule('network', '*', 'ask');
  const judged = evaluator.settle(given, rule);
  if (judged.finding.verdict === 'allow') return judged;
  const reason = isRegistry(host)
    ? `It is a package registry. The rule "${PACKAGE_REGISTRIES}" allows the usual ones, and writing to their cache folders.`
    : "The sandbox's allowed_hosts does not list it.";
  return { ...judged, finding: { name: 'network', subject: host, verdict: 'ask', needsPerson: true, reason } };
}
