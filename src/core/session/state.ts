import type { QueuedPrompt } from '../../protocol/commands';
import type { Activity, SessionState } from '../../protocol/events';
import { agentsOf, defaultAgentName, findAgent } from '../agents/agents';
import type { Config } from '../base/config';
import { sessionModel } from '../loop/step';
import type { SessionParts } from '../thread/thread';

interface Moment {
  config?: Config;
  activity: Activity;
  contextLimit?: number;
  queue: QueuedPrompt[];
  unattended: boolean;
}

export function stateOf({ id, services, history: { facts } }: SessionParts, moment: Moment): SessionState {
  const { config, activity, queue, unattended } = moment;
  const { choices } = facts;
  const message = facts.turnIsOpen && !facts.agentPickedSince ? facts.message : undefined;
  const agent = message?.agent || facts.standingAgent || (config ? defaultAgentName(config) : 'code');
  return {
    id,
    root: services.workspace.root,
    title: facts.title,
    activity,
    agent,
    model: message?.model ?? (config ? sessionModel(facts, findAgent(agentsOf(config), agent), config) : choices.model),
    effort: choices.effort ?? 'default',
    autoAccept: choices.autoAccept ?? 'off',
    unattended,
    shell: config
      ? services.shells.status(choices.shell ?? config.shell)
      : { kind: 'stateless', sandbox: { state: 'off' } },
    queue,
    jobs: services.shells.runningJobs(),
    mcp: services.mcp.status(),
    todos: facts.todos,
    usage: facts.usage,
    context: { used: facts.contextUsed, limit: moment.contextLimit },
  };
}

export function changedFields(before: SessionState, after: SessionState): Partial<SessionState> {
  const differs = (key: keyof SessionState) =>
    before[key] !== after[key] && JSON.stringify(before[key]) !== JSON.stringify(after[key]);
  return Object.fromEntries(Object.entries(after).filter(([key]) => differs(key as keyof SessionState)));
}
