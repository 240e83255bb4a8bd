import type { Rule } from '../../protocol/permissions';
import type { Agent } from '../agents/agent';
import type { Config } from '../base/config';
import type { Policy } from '../permissions/decision';
import { createPolicy } from '../permissions/policy';
import type { SessionParts } from '../thread/thread';

const UNATTENDED_RULES: readonly Rule[] = [
  { name: 'question', pattern: '*', action: 'deny', source: { layer: 'session' } },
];
const NONE: readonly never[] = [];

interface Standpoint {
  config: Config;
  agent: Agent;
  ancestors?: readonly Agent[];
  unattended: boolean;
}

export function policyIn(
  { services, history }: SessionParts,
  { config, agent, ancestors, unattended }: Standpoint,
): Policy {
  const { workspace, disk } = services;
  return createPolicy({
    workspace,
    disk,
    configOf: (root) => (root === workspace.root ? config : services.config.current(root)),
    agent,
    ancestors: ancestors ?? NONE,
    chosenAgent: history.projection.chosenAgent ?? agent.name,
    sessionRules: unattended ? UNATTENDED_RULES : NONE,
    grants: [...history.projection.grants, ...services.grants.list()],
  });
}
