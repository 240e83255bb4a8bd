import type { Finding, GrantProposal, Verdict } from '../../protocol/permissions';
import { isInside } from '../base/paths';
import { outputFolder } from '../base/workspace';
import type { Decision, Need, Policy, PolicyInputs } from './decision';
import { OWN_NAMES } from './defaults';
import { grantEntry, Judge, type Judged } from './evaluator';
import { judgeChange, judgeOutside, judgePath, judgeRead, strictestOf } from './judge-path';
import { judgeForPerson, judgeSubject, judgeSwitch } from './judge-subject';
import { canonicalPattern, isAbsolutePattern, type Location, locationsOf, withAndWithoutFolders } from './path-rules';
import { protectedPatterns } from './protected';
import { type Entry, isStricter } from './rulebook';

interface Outcome {
  judged: Judged[];
  onlyReads: boolean;
  changedPaths?: string[];
}

export function createPolicy(inputs: PolicyInputs): Policy {
  const judge = new Judge(inputs);
  const onPath = (path: string, one: (location: Location, judge: Judge) => Judged) => {
    const [given, ...others] = locationsOf(path, judge);
    return strictestOf([one(given, judge), ...others.map((location) => one(location, judge))]).finding;
  };
  return {
    readOnly: judge.readOnlyAgents.length > 0,
    ownRules: inputs.agent.ownRules,
    async decide(needs) {
      return decisionOf(await Promise.all(needs.map((need) => outcomeOf(need, judge))));
    },
    offers(name) {
      // With several roots, a tool that one of them permits is still of use.
      const roots = ['read', 'edit', 'bash'].includes(name) ? inputs.workspace.roots : [inputs.workspace.root];
      if (roots.every((root) => judge.rules(name, root).deniesAll())) return false;
      const test = ({ rule, catchAll }: Entry) => catchAll || rule.action !== 'deny';
      return name !== 'edit' || !judge.readOnlyLimit({ name, test });
    },
    verdictOn: (name, subject) => judgeSubject(name, subject, judge).finding.verdict,
    verdictOnSwitch: (target) => judgeSwitch(target, judge).finding,
    mayRead: (path) => onPath(path, judgeRead).verdict === 'allow',
    fences: () => fencesOf(judge),
    verdictOnPath: (name, path) => onPath(path, name === 'read' ? judgeFencedRead : judgeChange),
  };
}

/** The store holds every session, so the rule that allows reading does not open it to sandboxed commands. */
function judgeFencedRead(location: Location, judge: Judge): Judged {
  const { workspace } = judge;
  const judged = judgeRead(location, judge);
  const isIn = (folder: string) => isInside(location.absolute, folder, workspace.platform);
  if (judged.finding.verdict !== 'allow' || !isIn(workspace.store) || isIn(outputFolder(workspace))) return judged;
  return { finding: { name: 'read', subject: location.absolute, verdict: 'ask', reason: "It is Reins's own store." } };
}

async function outcomeOf(need: Need, judge: Judge): Promise<Outcome> {
  switch (need.kind) {
    case 'command':
      return (await import('./bash/rules/line')).judgeLine(need, judge);
    case 'path':
      return { judged: judgePath(need.name, need.path, judge), onlyReads: need.name === 'read' };
    case 'place':
      return {
        judged: locationsOf(need.path, judge).flatMap((at) => judgeOutside(at, judge, 'read')),
        onlyReads: true,
      };
    case 'switch':
      return { judged: [judgeSwitch(need.target, judge)], onlyReads: true };
    case 'subject':
      return { judged: [judgeSubject(need.name, need.subject, judge)], onlyReads: OWN_NAMES.has(need.name) };
    case 'person':
      return { judged: [judgeForPerson(need, judge)], onlyReads: true };
  }
}

function decisionOf(outcomes: Outcome[]): Decision {
  const judged = outcomes.flatMap((outcome) => outcome.judged);
  const keyOf = ({ name, subject, verdict, needsPerson }: Finding) => [name, subject, verdict, needsPerson].join('\0');
  const findings = [...new Map(judged.map(({ finding }) => [keyOf(finding), finding])).values()];
  const verdict = findings.reduce<Verdict>(
    (worst, { verdict }) => (isStricter(verdict, worst) ? verdict : worst),
    'allow',
  );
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
  const granted: { entry: Entry; root?: string }[] = [];
  for (const { finding, always } of asking) {
    if (!always) return [];
    if (
      granted.some(
        ({ entry, root }) => root === always.root && entry.rule.name === finding.name && always.coveredBy(entry),
      )
    )
      continue;
    const proposal = always.proposal();
    // Whatever is offered must settle the call that it was made from.
    const choices = [...new Set(proposal.choices)].filter((pattern) =>
      always.coveredBy(grantEntry({ name: proposal.name, pattern })),
    );
    const pattern = choices.includes(proposal.pattern) ? proposal.pattern : choices[0];
    if (pattern === undefined || proposals.length === MAX_PROPOSALS) return [];
    proposals.push({ ...proposal, pattern, choices });
    granted.push({ entry: grantEntry({ name: proposal.name, pattern }), root: always.root });
  }
  return proposals;
}

/** Where the sandbox must look for what commands may not read or change. */
function fencesOf(judge: Judge): { unreadable: string[]; unwritable: string[] } {
  const { workspace } = judge;
  const patternsOf = (entriesIn: (root: string) => Entry[]) =>
    workspace.roots.flatMap((root) =>
      entriesIn(root).flatMap(({ rule, catchAll }) => {
        if (catchAll) return `${root}/*`;
        const pattern = canonicalPattern(rule.pattern, workspace, root);
        const isAnchored = pattern.startsWith('*') || isAbsolutePattern(pattern);
        const whole = isAnchored ? pattern : `${root}/${pattern.replace(/^\.\//, '')}`;
        return whole.includes('/**/') ? withAndWithoutFolders(whole) : whole;
      }),
    );
  const unreadable = patternsOf((root) => {
    const rules = judge.rules('read', root);
    return [...rules.inForce('deny'), ...rules.inForce('ask').filter(({ catchAll }) => !catchAll)];
  });
  const unwritable = patternsOf((root) => judge.rules('edit', root).inForce('deny'));
  return {
    unreadable: [...new Set([...unreadable, `${workspace.store}/*`])],
    unwritable: [...new Set([...unwritable, ...protectedPatterns(judge)])],
  };
}
