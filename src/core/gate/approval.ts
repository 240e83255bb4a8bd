import { describeFinding } from '../../protocol/explain';
import type { Finding, Grant, GrantProposal, GrantScope, Verdict } from '../../protocol/permissions';
import { messageOf } from '../base/errors';
import { newId } from '../base/ids';
import { oneLine } from '../base/strings';
import { runHooks } from '../hooks/hooks';
import type { Decision } from '../permissions/decision';
import { isCatchAll } from '../permissions/wildcard';
import type { Thread } from '../thread/thread';
import type { Action } from '../tool-api/tool';
import type { Attempt, Caller } from './caller';

const MOST_FINDINGS_TOLD = 5;

const findingsOf = (decision: Decision, verdict: Verdict) =>
  decision.findings.filter((finding) => finding.verdict === verdict);
const told = (findings: Finding[]) => findings.slice(0, MOST_FINDINGS_TOLD).map(describeFinding).join('\n');

/** Tells the model not to retry, and which commands of the refused line it may still run. */
function noRetry(runnableParts: readonly string[]): string {
  if (runnableParts.length === 0) return 'Do not retry it';
  const list = runnableParts.map((part) => `- ${oneLine(part, 200)}\n`).join('');
  return `These parts of the line may run alone, if they make sense without the rest:\n${list}Do not retry the rest`;
}

/** The gate kept a call from running. The message is for the model. */
export class Refusal extends Error {
  private constructor(
    readonly status: 'denied' | 'rejected',
    readonly findings: Finding[],
    message: string,
  ) {
    super(message);
  }

  static byRule(decision: Decision, runnableParts: readonly string[] = []): Refusal {
    const findings = findingsOf(decision, 'deny');
    const advice = `${noRetry(runnableParts)} or get round the rule. Go on with what is allowed, and tell the user what was blocked.`;
    return new Refusal('denied', findings, `Denied, so nothing ran.\n${told(findings)}\n${advice}`);
  }

  static byHook(finding: Finding, reason: string): Refusal {
    return new Refusal(
      'denied',
      [finding],
      `Blocked by the user's hook, so nothing ran.\n${reason}\nDo not get round the hook.`,
    );
  }

  static forWantOfPerson(decision: Decision, runnableParts: readonly string[]): Refusal {
    const findings = findingsOf(decision, 'ask');
    const advice = `${noRetry(runnableParts)}. Go on without it, and say in your answer what is left for a person to do.`;
    return new Refusal(
      'rejected',
      findings,
      `Rejected, so nothing ran: it needs a person's approval, and nobody is here.\n${told(findings)}\n${advice}`,
    );
  }

  static byPerson(decision: Decision, note: string | undefined): Refusal {
    const advice = note?.trim()
      ? `They said: ${note}`
      : 'Do not retry it or do the same by other means. Take another approach, or ask what they want.';
    return new Refusal(
      'rejected',
      findingsOf(decision, 'ask'),
      `The user rejected this call, so nothing ran. ${advice}`,
    );
  }
}

export class AgentChanged extends Error {}

/** A file that the person attached is read for them, and a check is run for them, whichever agent they pick. */
export function expectSameAgent({ thread, agent, attaches, runsCheck }: Caller): void {
  if (!attaches && !runsCheck && thread.hasPendingSwitch(agent))
    throw new AgentChanged('Not run: the user switched to another agent first.');
}

/** Whether auto-approval, or the session's toggle, covers every ask of a decision. */
export function isAccepted(decision: Decision, { thread: { turn, session }, attaches }: Caller): boolean {
  const asks = findingsOf(decision, 'ask');
  if (asks.some((finding) => finding.needsPerson)) return false;
  if (turn.unattended) {
    // A file passed with --file may lie outside the workspace.
    return turn.unattended.autoApprove || (!!attaches && asks.every(({ name }) => name === 'external_directory'));
  }
  const { autoAccept = session.services.defaultAutoAccept?.() } = session.history.projection.choices;
  return (
    autoAccept === 'all' ||
    (autoAccept === 'edits' && asks.every((finding) => finding.name === 'edit' || finding.isEdit))
  );
}

/**
 * The user chose a check, so it needs no approval, and it also runs for an agent that has no shell. A deny that names
 * what it would do still holds, and so does the sandbox.
 */
export function asCheck(decision: Decision): Decision {
  const findings = decision.findings.filter(
    ({ name, verdict, rule }) =>
      (name === 'leave_sandbox' && verdict !== 'allow') || (verdict === 'deny' && rule && !isCatchAll(rule.pattern)),
  );
  const verdict = findings.find((finding) => finding.verdict === 'deny')?.verdict ?? findings[0]?.verdict ?? 'allow';
  return { ...decision, findings, verdict, proposals: () => [] };
}

export async function askApproval(
  { call, caller }: Attempt,
  action: Omit<Action, 'run'>,
  decision: Decision,
  judgeAgain: () => Promise<Decision>,
  /** Takes the request back. Only a job's request, which can outlive the turn, needs one of its own. */
  signal?: AbortSignal,
): Promise<void> {
  const { thread } = caller;
  const { requests, services } = thread.session;
  const proposals = decision.proposals();
  const request = services.secrets.redactAll({
    kind: 'approval' as const,
    id: newId('req'),
    callId: call.id,
    agent: caller.agent,
    task: thread.delegation?.description,
    tool: call.name,
    title: action.title,
    preview: await (signal ? action.preview?.() : thread.turn.waitFor(() => action.preview?.())),
    findings: findingsOf(decision, 'ask'),
    proposals,
  });
  const fields = { notification_type: 'permission_prompt', message: `Reins needs your permission to use ${call.name}` };
  void runHooks(thread, { name: 'Notification', fields, subjects: [fields.notification_type] }).catch(
    services.reportError,
  );
  const answer = await requests.ask(request, signal ?? thread.turn.signal, {
    expectCurrent: () => expectSameAgent(caller),
    async isCovered() {
      const now = await judgeAgain();
      return now.verdict === 'allow' || (now.verdict === 'ask' && isAccepted(now, caller));
    },
  });
  if (answer.kind === 'no-person') throw Refusal.forWantOfPerson(decision, []);
  if (answer.kind === 'reject') throw Refusal.byPerson(decision, answer.note);
  if (answer.kind !== 'always') return;
  const grants = answer.grants.flatMap((grant, index) => asOffered(grant, [proposals[index] ?? [], proposals].flat()));
  if (grants.length === 0) return;
  await saveGrants(grants, answer.scope, thread);
  await requests.releaseCovered();
}

/**
 * Keeps only grants that answer a proposal, with that proposal's folder. The user may edit a pattern, except for
 * `switch_agent`, where a wildcard could lead to any agent's rights.
 */
function asOffered({ name, pattern }: Grant, proposals: GrantProposal[]): Grant[] {
  const offer = proposals.find(
    (proposal) => proposal.name === name && (name !== 'switch_agent' || proposal.pattern === pattern),
  );
  return offer ? [{ name, pattern, ...(offer.root && { root: offer.root }) }] : [];
}

async function saveGrants(grants: Grant[], scope: GrantScope, thread: Thread): Promise<void> {
  const { history, services } = thread.session;
  try {
    if (scope === 'settings' && services.saveRules) return await services.saveRules(grants);
    if (scope !== 'session') return services.grants.add(grants);
  } catch (error) {
    const text = `The rule could not be saved, so it holds for this session only. ${messageOf(error)}`;
    history.record({ type: 'note', audience: 'person', text });
  }
  history.record(() => ({ type: 'grants', grants: [...history.projection.grants, ...grants] }));
}
