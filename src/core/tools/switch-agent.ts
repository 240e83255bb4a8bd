import * as z from 'zod';
import type { Agent } from '../agents/agent';
import { findAgent, leadsSessions, listOf } from '../agents/agents';
import { ToolError } from '../base/errors';
import { addedPermissionsOf } from '../permissions/added-permissions';
import { defineTool, type ToolContext } from '../tool-api/tool';

function targetsOf({ agents, agent, policy }: ToolContext) {
  const others = agents.filter((target) => leadsSessions(target) && !target.hidden && target.name !== agent.name);
  return others.filter(({ name }) => policy.verdictOn('switch_agent', name) !== 'deny');
}

/** The targets to which a switch could be approved. Unattended, that leaves out those that need a person. */
export function reachableAgents(context: ToolContext): Agent[] {
  const { policy, unattended, depth } = context;
  if (depth > 0) return [];
  return targetsOf(context).filter((target) => {
    if (!unattended) return true;
    const { verdict, needsPerson } = policy.verdictOnSwitch(target);
    return verdict === 'allow' || (unattended.autoApprove && !needsPerson);
  });
}

export const switchAgentTool = defineTool({
  name: 'switch_agent',
  permission: 'switch_agent',
  describe(context) {
    if (context.depth > 0 || targetsOf(context).length === 0) return undefined;
    const targets = reachableAgents(context);
    if (targets.length === 0) return 'Do not call this: a switch of agent needs a person, and this run has none.';
    return `Asks to go on as another agent, with its instructions and rights, from your next reply. Agents:\n${listOf(targets)}`;
  },
  schema: z.object({ agent: z.string(), reason: z.string().describe('One sentence for the user') }),
  synonyms: { name: 'agent', mode: 'agent', mode_slug: 'agent' },
  prepare({ agent: name, reason }, context) {
    if (context.depth > 0) throw new ToolError('A subagent cannot switch. Finish what you can and report the rest.');
    const target = findAgent(context.agents, name);
    if (!target || !leadsSessions(target)) {
      const names = reachableAgents(context).map((agent) => agent.name);
      throw new ToolError(
        `"${name}" is no agent that you can switch to. You can switch to: ${names.join(', ') || 'none'}.`,
      );
    }
    if (target.name === context.agent.name)
      throw new ToolError(`You already are the ${target.name} agent. Go on with the task.`);
    return {
      title: `${context.agent.name} → ${target.name}`,
      needs: [{ kind: 'switch', target }],
      preview: () => ({
        kind: 'switch',
        from: context.agent.name,
        to: target.name,
        reason,
        addedPermissions: addedPermissionsOf(context.policy, context.policyOf(target)),
      }),
      async run({ switchAgent }) {
        switchAgent(target, reason);
        return { output: `Approved: from your next reply you are the ${target.name} agent.` };
      },
    };
  },
});
