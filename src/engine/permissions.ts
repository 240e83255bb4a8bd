import type { Agent } from '../core/agents/agent';
import { agentsOf, findAgent } from '../core/agents/agents';
import { ReinsError } from '../core/base/errors';
import type { RequiredPermission } from '../core/permissions/decision';
import { DEFAULT_RULES } from '../core/permissions/defaults';
import type { AgentSession } from '../core/session/session';
import { expandAliases } from '../core/shell/aliases';
import type { Grant } from '../protocol/permissions';

interface Trial {
  /** A permission's name, or a tool's. */
  name: string;
  subject: string;
  /** In place of the session's own. */
  agent?: string;
}

/** Explains and lists a session's rules. Nothing here runs a tool. */
export class PermissionsApi {
  constructor(private readonly session: AgentSession) {}

  /** The read rules as they are now. A file that is neither allowed nor denied is asked about. */
  reading(): Record<'allows' | 'denies', (path: string) => boolean> {
    const policy = this.session.policy();
    return {
      allows: (path) => policy.mayRead(path),
      denies: (path) => policy.verdictOnPath('read', path).verdict === 'deny',
    };
  }

  /** The verdict on a call, each part that was judged, and what "Always" would save. */
  async explain(trial: Trial) {
    const decision = await this.session.policy(trial.agent).decide([await this.needOf(trial)]);
    const { verdict, findings } = decision;
    return {
      verdict,
      needsPerson: verdict === 'ask' && findings.some((finding) => finding.needsPerson),
      findings,
      always: decision.proposals().map(({ name, pattern }) => ({ name, pattern })),
    };
  }

  /** Every rule and grant that bears on the session's agent, each list in the order in which it was written. */
  list() {
    const { services, state, grants } = this.session;
    const config = services.config.current();
    const { ownRules = [], builtInRules = [], readOnly } = findAgent(agentsOf(config), state.agent) ?? {};
    return {
      agent: { ownRules, builtInRules, readOnly },
      configured: config.rules,
      defaults: DEFAULT_RULES,
      sessionGrants: grants,
      workspaceGrants: services.grants.list(),
    };
  }

  grantInWorkspace = (grant: Grant) => this.session.services.grants.add([grant]);
  revokeInWorkspace = (grant: Grant) => this.session.services.grants.revoke(grant);

  private async needOf({ name, subject }: Trial): Promise<RequiredPermission> {
    const { shells, config } = this.session.services;
    switch (name) {
      case 'bash':
      case 'job': {
        const shell = this.session.state.shell.kind;
        const { dialect, folder, env, host, definitions } = shells.info(shell);
        const line = await expandAliases(subject, definitions?.aliases);
        const names = { functions: definitions?.functions, unexpanded: line === subject ? undefined : subject };
        const sandboxed = (await shells.checkSandbox(shell)).state === 'on';
        return { kind: 'command', line, ...names, dialect, folder, env, host, sandboxed };
      }
      case 'read':
        return { kind: 'path', name, path: subject };
      case 'edit':
      case 'write':
      case 'apply_patch':
        return { kind: 'path', name: 'edit', path: subject };
      case 'external_directory':
        return { kind: 'place', path: subject };
      case 'switch_agent':
        return { kind: 'switch', target: agentNamed(subject, agentsOf(config.current())) };
      case 'network':
        return { kind: 'connection', host: subject };
      case 'doom_loop':
      case 'leave_sandbox':
        return { kind: 'person', name, subject, reason: 'Only a rule without wildcards can allow it.' };
      default: {
        const servers = Object.keys(config.current().mcp).filter((server) => name.startsWith(`${server}_`));
        return { kind: 'subject', name, subject, server: servers.sort().at(-1) };
      }
    }
  }
}

function agentNamed(name: string, agents: readonly Agent[]): Agent {
  const agent = findAgent(agents, name);
  if (agent) return agent;
  throw new ReinsError('usage', `There is no agent "${name}". Use one of: ${agents.map((a) => a.name).join(', ')}.`);
}
