import { checkOutcome } from '../../protocol/checks';
import type { QueuedPrompt } from '../../protocol/commands';
import type { Activity, InstructionCost, SessionState } from '../../protocol/events';
import { agentsOf, defaultAgentName, findAgent } from '../agents/agents';
import type { Config } from '../base/config';
import { configuredFolders } from '../base/workspace';
import { sessionModel } from '../loop/step';
import type { SessionParts } from '../thread/thread';

interface Moment {
  config?: Config;
  activity: Activity;
  contextLimit?: number;
  instructions?: InstructionCost[];
  queue: QueuedPrompt[];
  unattended: boolean;
  /** When a file was last known to change. */
  filesChangedAt: number;
}

export function stateOf({ id, services, history: { projection } }: SessionParts, moment: Moment): SessionState {
  const { config, activity, queue, unattended } = moment;
  const { choices, evidence } = projection;
  const message = projection.turnIsOpen && !projection.agentPickedSince ? projection.message : undefined;
  const agent = message?.agent || projection.standingAgent || (config ? defaultAgentName(config) : 'code');
  const otherRoots = configuredFolders(services.workspace).filter((root) => root !== services.workspace.root);
  return {
    id,
    root: services.workspace.root,
    otherRoots: otherRoots.length > 0 ? otherRoots : undefined,
    worktree: services.worktree?.state,
    title: projection.title,
    activity,
    agent,
    model:
      message?.model ?? (config ? sessionModel(projection, findAgent(agentsOf(config), agent), config) : choices.model),
    effort: choices.effort ?? 'default',
    autoAccept: choices.autoAccept ?? services.defaultAutoAccept?.() ?? 'off',
    unattended,
    shell: config
      ? services.shells.status(choices.shell ?? config.shell)
      : { kind: 'stateless', sandbox: { state: 'off' } },
    queue,
    jobs: services.shells.runningJobs(),
    mcp: services.mcp.status(),
    todos: projection.todos,
    goal: choices.goal || undefined,
    checks: evidence && {
      outcome: checkOutcome(evidence),
      time: evidence.time,
      stale: moment.filesChangedAt > evidence.time,
    },
    usage: projection.usage,
    context: { used: projection.contextUsed, limit: moment.contextLimit, instructions: moment.instructions },
  };
}

export function changedFields(before: SessionState, after: SessionState): Partial<SessionState> {
  const differs = (key: keyof SessionState) =>
    before[key] !== after[key] && JSON.stringify(before[key]) !== JSON.stringify(after[key]);
  return Object.fromEntries(Object.entries(after).filter(([key]) => differs(key as keyof SessionState)));
}
