import type { Agent } from '../core/agents/agent';
import { findAgent } from '../core/agents/agents';
import { ReinsError } from '../core/errors';
import type { CommandNeed, Decision, Need } from '../core/permissions/need';

interface Trial {
  /** A permission's name, or a tool's. */
  name: string;
  subject: string;
  shell: Omit<CommandNeed, 'line'>;
  agents: readonly Agent[];
}

/** The need that a call with this name and subject would have, for trying the rules without running anything. */
export function needOf({ name, subject, shell, agents }: Trial): Need {
  switch (name) {
    case 'bash':
    case 'job':
      return { ...shell, line: subject };
    case 'read':
      return { kind: 'path', name, path: subject };
    case 'edit':
    case 'write':
    case 'apply_patch':
      return { kind: 'path', name: 'edit', path: subject };
    case 'external_directory':
      return { kind: 'place', path: subject };
    case 'switch_agent':
      return { kind: 'switch', target: agentNamed(subject, agents) };
    case 'doom_loop':
    case 'leave_sandbox':
      return { kind: 'person', name, subject, reason: 'Only a rule that spells it out allows it.' };
    default:
      return { kind: 'subject', name, subject };
  }
}

export const headlineOf = ({ verdict, findings }: Decision) =>
  verdict === 'ask' && findings.some(({ needsPerson }) => needsPerson) ? 'ask (needs a person)' : verdict;

function agentNamed(name: string, agents: readonly Agent[]): Agent {
  const agent = findAgent(agents, name);
  if (agent) return agent;
  throw new ReinsError('usage', `There is no agent "${name}". Use one of: ${agents.map((a) => a.name).join(', ')}.`);
}
