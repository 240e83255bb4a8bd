import * as z from 'zod';
import { findAgent, listOf, takesTasks } from '../agents/agents';
import { ToolError } from '../base/errors';
import { parsedIfText } from '../tool-api/arguments';
import { defineTool, type ToolContext } from '../tool-api/tool';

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
    const { readOnly } = context.policy;
    const listed = subagents.map((agent) =>
      !readOnly && context.policyOf(agent).offers('edit')
        ? { ...agent, description: `${agent.description} (can edit)`.trim() }
        : agent,
    );
    return `Hands work to a subagent and returns its report, keeping its steps out of your context. It sees only your prompt: \
give the goal, the facts and what to report. Tasks in one reply run at once. \
Subagents${readOnly ? ', all read-only as you are' : ''}:\n${listOf(listed)}`;
  },
  schema: z.object({
    description: z.string().describe('A few words'),
    prompt: z.string().min(1),
    subagent_type: z.string(),
  }),
  synonyms: {
    agent: 'subagent_type',
    agent_type: 'subagent_type',
    subagent: 'subagent_type',
    message: 'prompt',
    run_in_background: (value) => (parsedIfText(value) === false ? {} : undefined),
  },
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
