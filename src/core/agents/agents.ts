import type { AgentConfig, Config } from '../base/config';
import { ReinsError } from '../base/errors';
import type { Agent } from './agent';
import { AGENT_DEFAULTS, BUILT_IN_AGENTS } from './built-in';

const agentsByConfig = new WeakMap<Config, readonly Agent[]>();

/** The built-in agents with the changes from config, then the custom ones. */
export function agentsOf(config: Config): readonly Agent[] {
  let agents = agentsByConfig.get(config);
  if (!agents) {
    const isCustom = (name: string) => !BUILT_IN_AGENTS.some((agent) => agent.name === name);
    agents = [...BUILT_IN_AGENTS, ...Object.keys(config.agents).filter(isCustom).map(blankAgent)]
      .filter(({ name }) => !config.agents[name]?.disable && !config.agents[name]?.fault)
      .map((agent) => amended(agent, config.agents[agent.name]));
    agentsByConfig.set(config, agents);
  }
  return agents;
}

export const leadsSessions = (agent: Agent) => agent.mode !== 'subagent';
export const takesTasks = (agent: Agent) => agent.mode !== 'primary';

export function findAgent(agents: readonly Agent[], name: string): Agent | undefined {
  return agents.find((agent) => agent.name === (name === 'build' ? 'code' : name));
}

/** An unknown name is an error, never a fallback: the fallback could have more rights. */
export function primaryAgent(config: Config, name: string): Agent {
  const agent = findAgent(agentsOf(config), name);
  if (agent && leadsSessions(agent)) return agent;
  const broken = config.agents[name]?.fault;
  if (broken) throw new ReinsError('config', `The agent "${name}" is off. ${broken}`);
  const known = agentsOf(config).flatMap((other) => (leadsSessions(other) ? other.name : []));
  const fault = agent ? `"${name}" is a subagent, which only the task tool can start` : `There is no agent "${name}"`;
  throw new ReinsError('usage', `${fault}. Choose one of: ${known.join(', ')}.`);
}

export function defaultAgentName(config: Config): string {
  if (config.defaultAgent) return findAgent(agentsOf(config), config.defaultAgent)?.name ?? config.defaultAgent;
  return agentsOf(config).find((agent) => leadsSessions(agent) && !agent.hidden)?.name ?? 'code';
}

function blankAgent(name: string): Agent {
  return { ...AGENT_DEFAULTS, name, description: '', mode: 'all', instructions: '' };
}

function amended(agent: Agent, config: AgentConfig | undefined): Agent {
  if (!config) return agent;
  return {
    ...agent,
    description: config.description ?? agent.description,
    mode: config.mode ?? agent.mode,
    instructions: config.prompt || agent.instructions,
    readOnly: config.readOnly ?? agent.readOnly,
    hidden: config.hidden ?? agent.hidden,
    ownRules: config.rules,
    model: config.model,
    temperature: config.temperature,
    topP: config.topP,
    steps: config.steps,
    options: config.options,
  };
}

/** How agents are listed in the descriptions of `switch_agent` and `task`. */
export function listOf(agents: readonly Agent[]): string {
  return agents.map(({ name, description }) => (description ? `- ${name}: ${description}` : `- ${name}`)).join('\n');
}
