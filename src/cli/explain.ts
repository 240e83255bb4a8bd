import type { Agent } from '../core/agents/agent';
import type { CommandNeed, Policy } from '../core/permissions/need';
import { headlineOf, needOf } from '../engine/permissions';
import { describeFinding, showInvisibles } from '../protocol/explain';

interface Question {
  name: string;
  subject: string;
  policy: Policy;
  /** The shell that would run a command. */
  need: Omit<CommandNeed, 'line'>;
  agents: readonly Agent[];
  format?: 'text' | 'json';
}

/** The verdict on one line, then each part that was judged with its rule, then what "Always" would save. Runs nothing. */
export async function explain({ name, subject, policy, need, agents, format }: Question): Promise<string> {
  const decision = await policy.decide([needOf({ name, subject, shell: need, agents })]);
  const { verdict, findings } = decision;
  const always = decision.proposals().map(({ name, pattern }) => ({ name, pattern }));
  if (format === 'json') {
    const needsPerson = verdict === 'ask' && findings.some((finding) => finding.needsPerson);
    return JSON.stringify({ verdict, needsPerson, findings, always });
  }
  const saved = always.map(({ name, pattern }) => showInvisibles(`"Always" would save ${name} "${pattern}".`));
  return [headlineOf(decision), ...[...findings.map(describeFinding), ...saved].map((line) => `  ${line}`)].join('\n');
}
