import { describeSource } from '../../protocol/explain';
import type { Finding, GrantProposal, Rule, Verdict } from '../../protocol/permissions';
import type { Agent } from '../agents/agent';
import { cached } from '../base/collections';
import type { Disk } from '../base/disk';
import { isInside } from '../base/paths';
import { configuredFolders, type Workspace } from '../base/workspace';
import type { PolicyInputs } from './decision';
import {
  type CompiledRule,
  compileRule,
  isFromProject,
  ownRule,
  type Rulebook,
  rulebookFor,
  type Test,
} from './rulebook';
import { covers, hasWildcard } from './wildcard';

/** A finding, with the grant that "Always" could save for it. */
export interface Judged {
  finding: Finding;
  /** Absent where no grant would help. */
  always?: { proposal(): GrantProposal; coveredBy: Test; root?: string };
}

/** The findings for one required permission. */
export interface Judgement {
  judged: Judged[];
  onlyReads: boolean;
  changedPaths?: string[];
}

type Subject = Pick<Finding, 'name' | 'subject'>;

/** A subject to judge, with the test by which rules match it. */
export interface Case extends Subject {
  test: Test;
  /** The workspace folder whose rules apply; by default the session's. */
  root?: string;
  /** Absent where "Always" is not on offer. */
  proposal?(): Omit<GrantProposal, 'name'>;
  /** Which grants count, where that is fewer than `test` would take. */
  grantTest?: Test;
}

/** Looks up the rules and grants for one tool call. */
export class RuleEvaluator {
  readonly workspace: Workspace;
  readonly disk: Disk;
  readonly readOnlyAgents: readonly Agent[];
  private readonly books = new Map<string, Rulebook>();

  constructor(readonly inputs: PolicyInputs) {
    this.workspace = inputs.workspace;
    this.disk = inputs.disk;
    this.readOnlyAgents = [...inputs.ancestors, inputs.agent].filter(({ readOnly }) => readOnly);
  }

  rules(name: string, root = this.workspace.root): Rulebook {
    return cached(this.books, `${name}\0${root}`, () =>
      rulebookFor(name, root, { ...this.inputs, configRules: this.inputs.configOf(root).rules }),
    );
  }

  /** The rules of each folder in which a path may lie that is unknown, or known only to be below `top`. */
  inForceAnywhere(name: string, action: Verdict, top?: { absolute: string; root?: string }): CompiledRule[] {
    const { workspace } = this;
    const isReached = (root: string) =>
      top?.root === undefined ||
      top.root === root ||
      workspace.worktree ||
      isInside(root, top.absolute, workspace.platform);
    return configuredFolders(workspace)
      .filter(isReached)
      .flatMap((root) => this.rules(name, root).inForce(action));
  }

  ruleFor({ name, root, test }: Case): Rule {
    return this.rules(name, root).winner(test);
  }

  /** The verdict of a rule, which a grant may turn from ask into allow. */
  settle(given: Case, rule = this.ruleFor(given)): Judged {
    const { name, subject, proposal, grantTest: coveredBy = given.test } = given;
    const finding: Finding = { name, subject, verdict: rule.action, rule };
    if (rule.action !== 'ask' || !proposal || rule.source.imported) return { finding };
    const root = given.root === this.workspace.root ? undefined : given.root;
    const grant = this.inputs.grants
      .filter((grant) => grant.name === name && (grant.root ?? this.workspace.root) === (root ?? this.workspace.root))
      .map(compileGrant)
      .find(coveredBy);
    if (grant) return { finding: { ...finding, verdict: 'allow', rule: grant.rule } };
    return {
      finding: { ...finding, ...this.waitingAllow(given) },
      always: { proposal: () => ({ name, ...proposal(), ...(root && { root }) }), coveredBy, root },
    };
  }

  private waitingAllow({ name, root = this.workspace.root, test }: Case): Pick<Finding, 'reason'> | undefined {
    const current = this.inputs.agent.name;
    const waiting = this.inputs.configOf(root).waiting?.allows ?? [];
    const found = waiting.findLast(
      ({ agent = current, rule }) => agent === current && covers(rule.name, name) && test(compileRule(rule)),
    );
    if (!found) return undefined;
    const { rule, needsEditor } = found;
    const allow = `The allow rule "${rule.pattern}" (${describeSource(rule.source)})`;
    return { reason: `${allow} waits for "Reins: Review Project Config"${needsEditor ? '' : ' or `reins confirm`'}.` };
  }

  /** The read-only agent, this one or one above it, whose own block does not cover the case. */
  readOnlyLimit({ name, test }: Pick<Case, 'name' | 'test'>): Agent | undefined {
    return this.readOnlyAgents.find((agent) => (ownRule(agent, name, test)?.action ?? 'deny') === 'deny');
  }

  /**
   * Whether an allow rule without wildcards matches, which is the only kind that can replace the user's approval. With
   * `ignoresProject`, the project's rules are ignored, because the user's own deny or sandbox is at stake.
   */
  allowsExactly({ name, root, test }: Pick<Case, 'name' | 'root' | 'test'>, ignoresProject = false): boolean {
    const counts = ({ rule }: CompiledRule) =>
      !hasWildcard(rule.pattern) && !rule.source.imported && !(ignoresProject && isFromProject(rule));
    return this.rules(name, root).last((entry) => test(entry) && counts(entry))?.action === 'allow';
  }
}

export const compileGrant = ({ name, pattern }: { name: string; pattern: string }) =>
  compileRule({ name, pattern, action: 'allow', source: { layer: 'grant' } });

/** A verdict that no rule gave. */
export function withVerdict({ name, subject }: Subject, verdict: Verdict, reason: string): Judged {
  return { finding: { name, subject, verdict, reason } };
}

/** An ask that only the user can approve, not auto-approval or a grant. `rule` is the deny that it might break. */
export function forPerson({ name, subject }: Subject, reason: string, rule?: Rule): Judged {
  return { finding: { name, subject, verdict: 'ask', needsPerson: true, reason, ...(rule && { rule }) } };
}

export function because(judged: Judged, reason: string): Judged {
  return { ...judged, finding: { ...judged.finding, reason } };
}

export const readOnlyReason = ({ name }: Agent, limit: string) =>
  `The ${name} agent is read-only, so ${limit}. Only a rule in agent.${name}.permission can allow more.`;
