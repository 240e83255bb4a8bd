import type { Agent } from '../core/agents/agent';
import type { CommandNeed, Policy } from '../core/permissions/need';
import { headlineOf, needOf } from '../core/permissions/trial';
import { describeFinding } from '../protocol/explain';

interface Question {
  name: string;
  subject: string;
  policy: Policy;
  /** The shell that would run a command. */
  need: Omit<CommandNeed, 'line'>;
  agents: readonly Agent[];
}

/** The verdict on one line, then each part that was judged with its rule. Runs nothing. */
export async function explain({ name, subject, policy, need, agents }: Question): Promise<string> {
  const decision = await policy.decide([needOf({ name, subject, shell: need, agents })]);
  return [headlineOf(decision), ...decision.findings.map((finding) => `  ${describeFinding(finding)}`)].join('\n');
}
