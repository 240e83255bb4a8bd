import { primaryAgent } from '../core/agents/agents';
import type { Config } from '../core/base/config';
import { messageOf, quietly } from '../core/base/errors';
import { standingInstructions } from '../core/context/instructions';
import { ANY_MODEL } from '../core/gate/caller';
import { noModelError, sessionModel, textsFor, withTools } from '../core/loop/step';
import type { ModelInfo } from '../core/models/model';
import { tokensIn } from '../core/models/request/size';
import type { AgentSession } from '../core/session/session';
import type { Services } from '../core/thread/services';
import { Thread } from '../core/thread/thread';
import { Turn } from '../core/thread/turn';
import type { SandboxStatus } from '../protocol/events';
import { describeWarning } from '../protocol/explain';
import { BUILD_ID } from './build-id';

export interface DoctorOptions {
  /** In place of the session's own. */
  agent?: string;
  model?: string;
  /** Adds the exact system prompt and tool texts. */
  prompt: boolean;
  unattended: boolean;
}

/** What this installation would really use. Throws a `ReinsError` only where config cannot be read. */
export async function doctorReport(session: AgentSession, options: DoctorOptions): Promise<string> {
  const { state, services } = session;
  const { workspace, shells } = services;
  const config = services.config.current();
  const agent = primaryAgent(config, options.agent ?? state.agent);
  const model = await modelIn(
    services,
    options.model ?? sessionModel(session.parts.history.projection, agent, config),
    config,
  );
  const shell = shells.info(state.shell.kind);
  const rows: Record<string, string[]> = {
    Build: [BUILD_ID],
    Node: [`${process.version} on ${workspace.platform}`],
    Root: [workspace.root, ...workspace.roots.filter((root) => root !== workspace.root)],
    Repository: [workspace.repository?.top ?? 'none'],
    Branch: [workspace.repository?.branch() ?? []].flat(),
    Worktree: state.worktree ? [`of ${state.worktree.project} (${state.worktree.status})`] : [],
    Config: config.files.length > 0 ? config.files : ['no files'],
    Imported: config.importReport ?? [],
    Guidance: await instructionRows(session, config),
    Hooks: config.hooks.map(({ event, matcher, command }) => `${event}${matcher ? ` on ${matcher}` : ''}: ${command}`),
    Warnings: config.warnings.map(describeWarning),
    Store: [workspace.store],
    Agent: [agent.name],
    Model: [typeof model === 'string' ? model : describeModel(model)],
    Shell: [`${shell.kind}, ${shell.program}${shell.host ? `, connected to ${shell.host}` : ''}`],
    Sandbox: [describeSandbox(await shells.checkSandbox(state.shell.kind))],
    ripgrep: [services.ripgrep() ?? 'not found, so glob and grep cannot work; install ripgrep'],
    MCP: Object.entries(config.mcp).map(([name, server]) => `${name} (${server.enabled ? server.type : 'disabled'})`),
  };
  const table = Object.entries(rows).flatMap(([label, values]) =>
    values.map((value, index) => (index === 0 ? label : '').padEnd(12) + value),
  );
  const texts = options.prompt
    ? await modelTexts(session, options.unattended, agent.name, config, typeof model === 'string' ? ANY_MODEL : model)
    : [];
  return services.secrets.redact([table.join('\n'), ...texts].join('\n\n'));
}

async function instructionRows(session: AgentSession, config: Config): Promise<string[]> {
  const warnings: string[] = [];
  const mayRead = quietly(() => session.policy().mayRead);
  const warn = (text: string) => void warnings.push(text);
  const { parts, scoped } = await standingInstructions({ ...session.services, config, mayRead, warn });
  return [
    ...parts.map(({ file, text }) => `${file} (about ${tokensIn(text)} tokens)`),
    ...scoped.map(({ file, text }) => `${file} (about ${tokensIn(text)} tokens, with the files that it is for)`),
    ...warnings,
  ];
}

/** The model, or why it cannot be used. */
async function modelIn(services: Services, name: string | undefined, config: Config): Promise<ModelInfo | string> {
  if (!name) return noModelError(services.models.hostKind).message;
  try {
    return (await services.models.resolve(name, config)).info;
  } catch (error) {
    return `${name}: ${messageOf(error)}`;
  }
}

function describeModel({ name, contextLimit, hasPrice }: ModelInfo): string {
  return `${name} (window ${contextLimit ? `${contextLimit} tokens` : 'unknown'}, price ${hasPrice ? 'known' : 'unknown'})`;
}

function describeSandbox(sandbox: SandboxStatus): string {
  return sandbox.state === 'unavailable' ? sandbox.reason : sandbox.state;
}

async function modelTexts(
  session: AgentSession,
  unattended: boolean,
  agent: string,
  config: Config,
  model: ModelInfo,
): Promise<string[]> {
  const thread = new Thread(session.parts, new Turn(unattended ? { autoApprove: true } : undefined));
  const mcpTools = await session.services.mcp.tools(config, thread.turn.signal);
  const { tools, sections, systemWith } = await textsFor(withTools({ thread, agent, model }, mcpTools, config), config);
  const system = systemWith(sections);
  return [
    `=== System prompt ===\n${system}`,
    ...tools.map(
      ({ name, description, parameters }) => `=== Tool ${name} ===\n${description}\n${JSON.stringify(parameters)}`,
    ),
  ];
}
