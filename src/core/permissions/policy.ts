import type { Finding, GrantProposal } from '../../protocol/permissions';
import { uniqueBy } from '../base/collections';
import { isInside } from '../base/paths';
import { configuredFolders, outputFolder } from '../base/workspace';
import type { Decision, Policy, PolicyInputs, RequiredPermission } from './decision';
import { OWN_NAMES } from './defaults';
import { compileGrant, type Judged, type Judgement, RuleEvaluator } from './evaluator';
import { coveringPattern } from './imported-rules';
import { judgeChange, judgeOutside, judgePath, judgeRead } from './judge-path';
import { drivesProgram, judgeForPerson, judgeSubject, judgeSwitch } from './judge-subject';
import { canonicalPattern, isAbsolutePattern, type Location, locationsOf, withAndWithoutFolders } from './path-rules';
import { protectedPatterns } from './protected';
import { type CompiledRule, isStricter } from './rulebook';
import { withTwinPatterns } from './worktree-paths';

export function createPolicy(inputs: PolicyInputs): Policy {
  const evaluator = new RuleEvaluator(inputs);
  const onPath = (path: string, judge: (location: Location, evaluator: RuleEvaluator) => Judged) =>
    locationsOf(path, evaluator)
      .map((location) => judge(location, evaluator).finding)
      .reduce(stricterOf);
  return {
    readOnly: evaluator.readOnlyAgents.length > 0,
    ownRules: inputs.agent.ownRules,
    async decide(needs) {
      return decisionOf(await Promise.all(needs.map((need) => outcomeOf(need, evaluator))));
    },
    offers(name, server) {
      // With several roots, a tool that one of them permits is still of use.
      const roots = ['read', 'edit', 'bash'].includes(name) ? inputs.workspace.roots : [inputs.workspace.root];
      if (roots.every((root) => evaluator.rules(name, root).deniesAll(server))) return false;
      const test = ({ rule, catchAll }: CompiledRule) => catchAll || rule.action !== 'deny';
      return name !== 'edit' || !evaluator.readOnlyLimit({ name, test });
    },
    verdictOn: (name, subject) => judgeSubject(name, subject, evaluator).finding.verdict,
    verdictOnSwitch: (target) => judgeSwitch(target, evaluator).finding,
    mayRead: (path) => onPath(path, judgeRead).verdict === 'allow',
    deniedPaths: () => deniedPathsOf(evaluator),
    verdictOnPath: (name, path) => onPath(path, name === 'read' ? judgeSandboxedRead : judgeChange),
  };
}

function stricterOf(a: Finding, b: Finding): Finding {
  return isStricter(b.verdict, a.verdict) || (b.needsPerson && a.verdict === 'ask') ? b : a;
}

/** The store holds every session, so the rule that allows reading does not open it to sandboxed commands. */
function judgeSandboxedRead(location: Location, evaluator: RuleEvaluator): Judged {
  const { workspace } = evaluator;
  const judged = judgeRead(location, evaluator);
  const isIn = (folder: string) => isInside(location.absolute, folder, workspace.platform);
  if (judged.finding.verdict !== 'allow' || !isIn(workspace.store) || isIn(outputFolder(workspace))) return judged;
  return { finding: { name: 'read', subject: location.absolute, verdict: 'ask', reason: "It is Reins's own store." } };
}

async function outcomeOf(need: RequiredPermission, evaluator: RuleEvaluator): Promise<Judgement> {
  switch (need.kind) {
    case 'command':
      return (await import('./bash/rules/line')).judgeLine(need, evaluator);
    case 'path':
      return { judged: judgePath(need.name, need.path, evaluator), onlyReads: need.name === 'read' };
    case 'place':
      return {
        judged: locationsOf(need.path, evaluator).flatMap((at) => judgeOutside(at, evaluator, 'read')),
        onlyReads: true,
      };
    case 'switch':
      return { judged: [judgeSwitch(need.target, evaluator)], onlyReads: true };
    case 'connection':
      return { judged: [(await import('./judge-connection')).judgeConnection(need.host, evaluator)], onlyReads: true };
    case 'subject':
      return {
        judged: [judgeSubject(need.name, need.subject, evaluator, need.server)],
        onlyReads: OWN_NAMES.has(need.name) && !drivesProgram(need.name, need.subject),
      };
    case 'person':
      return { judged: [judgeForPerson(need.name, need.subject, need.reason, evaluator)], onlyReads: true };
  }
}

function decisionOf(outcomes: Judgement[]): Decision {
  const judged = outcomes.flatMap((outcome) => outcome.judged);
  const keyOf = ({ name, subject, verdict, needsPerson }: Finding) => [name, subject, verdict, needsPerson].join('\0');
  const all = judged.map(({ finding }) => finding);
  const findings = uniqueBy(all, keyOf);
  const verdict = findings.length > 0 ? findings.reduce(stricterOf).verdict : 'allow';
  return {
    verdict,
    findings,
    onlyReads: outcomes.every(({ onlyReads }) => onlyReads),
    changedPaths: outcomes.flatMap(({ changedPaths = [] }) => changedPaths),
    proposals: () => (verdict === 'ask' ? proposalsFor(judged.filter(({ finding }) => finding.verdict === 'ask')) : []),
  };
}

/** More than a person would read before agreeing. */
const MAX_PROPOSALS = 20;

function proposalsFor(asking: Judged[]): GrantProposal[] {
  const proposals: GrantProposal[] = [];
  const granted: { entry: CompiledRule; root?: string }[] = [];
  for (const { finding, always } of asking) {
    if (!always) return [];
    const related = granted.filter(({ entry, root }) => root === always.root && entry.rule.name === finding.name);
    if (related.some(({ entry }) => always.coveredBy(entry))) continue;
    const proposal = always.proposal();
    // Offer only patterns that would allow this call.
    const choices = [...new Set(proposal.choices)].filter((pattern) =>
      always.coveredBy(compileGrant({ name: proposal.name, pattern })),
    );
    const pattern = choices.includes(proposal.pattern) ? proposal.pattern : choices[0];
    if (pattern === undefined || proposals.length === MAX_PROPOSALS) return [];
    proposals.push({ ...proposal, pattern, choices });
    granted.push({ entry: compileGrant({ name: proposal.name, pattern }), root: always.root });
  }
  return proposals;
}

/** Where the sandbox must look for what commands may not read or change. */
function deniedPathsOf(evaluator: RuleEvaluator): ReturnType<Policy['deniedPaths']> {
  const { workspace } = evaluator;
  const patternsOf = (entriesIn: (root: string) => CompiledRule[]) =>
    configuredFolders(workspace).flatMap((root) =>
      entriesIn(root).flatMap(({ rule, catchAll }) => {
        if (catchAll) return `${root}/*`;
        if (rule.scope?.kind === 'path')
          return withAndWithoutFolders(coveringPattern(rule.scope, root)).flatMap((path) => [path, `${path}/*`]);
        const pattern = canonicalPattern(rule.pattern, workspace, root);
        const isAnchored = pattern.startsWith('*') || isAbsolutePattern(pattern);
        const whole = isAnchored ? pattern : `${root}/${pattern.replace(/^\.\//, '')}`;
        return whole.includes('/**/') ? withAndWithoutFolders(whole) : whole;
      }),
    );
  const unreadable = patternsOf((root) => {
    const rules = evaluator.rules('read', root);
    return [...rules.inForce('deny'), ...rules.inForce('ask').filter(({ catchAll }) => !catchAll)];
  });
  const unwritable = patternsOf((root) => evaluator.rules('edit', root).inForce('deny'));
  const guarded = protectedPatterns(evaluator);
  return {
    protected: guarded,
    unreadable: [...new Set([...withTwinPatterns(unreadable, workspace), `${workspace.store}/*`])],
    unwritable: [...new Set([...withTwinPatterns(unwritable, workspace), ...guarded])],
  };
}
