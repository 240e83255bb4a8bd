import type { ShellKind, ToolCall } from '../../protocol/entries';
import type { Agent } from '../agents/agent';
import { agentsOf, findAgent, primaryAgent } from '../agents/agents';
import type { Config } from '../base/config';
import type { ModelInfo } from '../models/model';
import type { Thread } from '../thread/thread';
import type { Tool, ToolContext } from '../tool-api/tool';
import { policyIn } from './policy';

/**
 * The agent, model and tools behind one reply's calls. Fixed when the request is sent, so a switch does not affect
 * them.
 */
export interface Caller {
  thread: Thread;
  agent: string;
  model: ModelInfo;
  tools: readonly Tool[];
  /** The call reads a file that the person attached. */
  attaches?: boolean;
  /** The call runs one of the user's checks. */
  runsCheck?: boolean;
  /** Stands in for the session's shell. */
  shell?: ShellKind;
  handover?: { agent: string; reason: string };
  /** An edit of this reply that failed. Later commands in the reply may depend on it, so they are not run. */
  missingEdit?: string;
}

export interface Attempt {
  call: ToolCall;
  caller: Caller;
  title: string;
  hasStarted?: boolean;
}

/** Stands in where no model is asked: for attachments, a command's snippets and `doctor`. */
export const ANY_MODEL: ModelInfo = { name: '', hasPrice: false, takesImages: true, prefersPatches: false };

export function contextOf(
  { thread, agent: name, model, shell, runsCheck }: Omit<Caller, 'tools'>,
  config = thread.session.services.config.current(),
): ToolContext {
  const { session, turn, delegation } = thread;
  const agents = agentsOf(config);
  const agent = agentIn(thread, name, config);
  const ancestors = delegation?.ancestors.map((above) => findAgent(agents, above.name) ?? above);
  const policyOf = (agent: Agent) => policyIn(session, { config, agent, ancestors, unattended: !!turn.unattended });
  const { workspace, shells } = session.services;
  return {
    workspace,
    config,
    configOf: (root) => (root === workspace.root ? config : session.services.config.current(root)),
    isSandboxed: () => shells.status('stateless').sandbox.state !== 'off',
    policy: policyOf(agent),
    policyOf,
    agent,
    agents,
    model,
    shell: shell ?? session.history.projection.choices.shell ?? config.shell,
    session: session.id,
    thread: thread.id,
    reply: `${turn.id}/${thread.id}/${thread.steps}`,
    runsCheck,
    depth: ancestors?.length ?? 0,
    unattended: turn.unattended,
    signal: turn.signal,
  };
}

export function agentIn(thread: Thread, name: string, config: Config): Agent {
  return (thread.delegation && findAgent(agentsOf(config), name)) || primaryAgent(config, name);
}
