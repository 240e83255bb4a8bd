import * as z from 'zod';
import { findAgent, listOf, takesTasks } from '../agents/agents';
import { ToolError } from '../errors';
import { defineTool, type ToolContext } from './tool';

/** A subagent may start subagents, but those may not. */
const DEEPEST_SUBAGENT = 2;

function subagentsOf({ agents, policy }: ToolContext) {
  return agents.filter((agent) => takesTasks(agent) && policy.verdictOn('task', agent.name) !== 'deny');
}

export const taskTool = defineTool({
  name: 'task',
  permission: 'task',
  overlaps: 'tasks',
  describe(context) {
    const subagents = context.depth < DEEPEST_SUBAGENT ? subagentsOf(context) : [];
    if (subagents.length === 0) return undefined;
    return `Hands work to a subagent and returns its report, keeping its steps out of your context. It sees only your prompt, \
so give it the goal, the facts and what to report. Tasks in one reply run at once. Subagents:\n${listOf(subagents)}`;
  },
  schema: z.object({
    description: z.string().describe('A few words'),
    prompt: z.string().min(1),
    subagent_type: z.string(),
  }),
  prepare({ description, prompt, subagent_type: name }, context) {
    if (context.depth >= DEEPEST_SUBAGENT) {
      throw new ToolError(`Subagents can be nested only ${DEEPEST_SUBAGENT} deep. Do this work yourself.`);
    }
    const subagent = findAgent(context.agents, name);
    if (!subagent || !takesTasks(subagent)) {
      const names = subagentsOf(context).map((agent) => agent.name);
      throw new ToolError(`"${name}" is no subagent. Use one of: ${names.join(', ') || 'none'}.`);
    }
    return {
      title: `${subagent.name}: ${description}`,
      needs: [{ kind: 'subject', name: 'task', subject: subagent.name }],
      preview: () => ({ kind: 'text', text: prompt }),
      run: async ({ delegate }) => ({
        output: (await delegate(subagent, description, prompt)) || 'The subagent ended without a report.',
      }),
    };
  },
});
