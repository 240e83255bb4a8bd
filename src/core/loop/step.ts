import type { Agent } from '../agents/agent';
import { defaultAgentName } from '../agents/agents';
import type { Config } from '../base/config';
import { ReinsError } from '../base/errors';
import { readPromptContext } from '../context/prompt-context';
import { systemPrompt } from '../context/system-prompt';
import { agentIn, type Caller, contextOf } from '../gate/caller';
import { DEFERRED, LOADER, withDeferredTools } from '../mcp/deferred';
import { announcementOf, lateCaller, startingServers } from '../mcp/late';
import { LATE_CALLER, serverInstructions } from '../mcp/tools';
import { ADVICE, asSentence, type HostKind } from '../models/errors/advice';
import type { Model, ModelRequest, ToolSpec } from '../models/model';
import { digest } from '../models/request/messages';
import type { LogProjection } from '../thread/log-projection';
import type { Thread } from '../thread/thread';
import type { Tool } from '../tool-api/tool';
import { reachableAgents } from '../tools/switch-agent';
import { showSetup } from './setup';
import { announce, standingSections } from './standing-context';

export interface Step {
  caller: Caller;
  model: Model;
  request: ModelRequest;
  /** The system prompt and the tools for the log as it now stands. */
  prefix(): Pick<ModelRequest, 'system' | 'tools'>;
}

/** The tools and texts of a request in which the tools of `lateServers` are announced and not listed. */
interface ToolOffer {
  caller: Caller;
  texts: Texts;
  lateServers?: string[];
  announcement?: string;
}

export const noModelError = (host: HostKind) =>
  new ReinsError('no-model', `No model is set. ${asSentence(ADVICE[host].firstModel)}`);

export function sessionModel(
  { choices, modelPickedLast }: LogProjection,
  agent: Agent | undefined,
  config: Config,
): string | undefined {
  return (modelPickedLast ? choices.model : agent?.model) ?? choices.model ?? choices.defaultModel ?? config.model;
}

export const prepareStep = (thread: Thread) => thread.turn.waitFor(() => assembleStep(thread));

async function assembleStep(thread: Thread): Promise<Step> {
  const { services, history } = thread.session;
  const config = services.config.current();
  const agent = agentIn(
    thread,
    thread.message?.agent || history.projection.standingAgent || defaultAgentName(config),
    config,
  );
  const [model, { mcpTools, starting }] = await Promise.all([
    modelFor(thread, agent, config).then((chosen) => standInFor(chosen, thread, config)),
    services.mcp
      .tools(config, thread.turn.signal)
      .then((mcpTools) => ({ mcpTools, starting: thread.delegation ? [] : startingServers(services.mcp.status()) })),
  ]);
  // How many of the tools fit depends on the window, which a local server has to be asked for.
  if (mcpTools.length > 0 && !model.info.contextLimit)
    await model.prepare({ warn: (text) => thread.warn(text) }, thread.turn.signal);
  const offerWith = (late: string[]) =>
    offerFor({ thread, agent: agent.name, model: model.info }, mcpTools, late, config);
  const standing = () => thread.entries.findLast((entry) => entry.type === 'context');
  const held = standing()?.lateServers ?? [];
  const fresh = await offerWith(starting);
  const kept = held.join() === starting.join() ? fresh : await offerWith(held);
  const caller = { ...fresh.caller };
  const prefix = () => {
    const offer = kept !== fresh && cacheKeyOf(kept, config) === standing()?.cacheKey ? kept : fresh;
    caller.tools = offer.caller.tools;
    if (caller.tools.some(({ name }) => name === LOADER)) thread.warn(DEFERRED);
    const system = systemFor(offer, config);
    if (offer.announcement) announce(thread, offer.announcement);
    return { system, tools: offer.texts.tools };
  };
  const request: ModelRequest = {
    ...prefix(),
    history: thread.entries,
    textOnly: agent.steps !== undefined && thread.steps >= agent.steps,
    effort: history.projection.choices.effort ?? 'default',
    temperature: agent.temperature,
    topP: agent.topP,
    options: agent.options,
    cacheKey: thread.session.id,
    signal: thread.turn.signal,
  };
  if (!thread.delegation) await showSetup(thread, config);
  return { caller, model, request, prefix };
}

async function offerFor(
  bare: Omit<Caller, 'tools'>,
  mcpTools: readonly Tool[],
  lateServers: string[],
  config: Config,
): Promise<ToolOffer> {
  const textsOf = (caller: Caller) => textsFor(caller, config, (text) => bare.thread.warn(text));
  const all = withTools(bare, mcpTools, config);
  const late = mcpTools.filter(({ mcp }) => mcp && lateServers.includes(mcp.server));
  // What is too much for the list of tools is too much for a note.
  const areTooMany = late.length > 0 && all.tools.some(({ name }) => name === LOADER);
  const context = lateServers.length > 0 && !areTooMany ? contextOf(bare, config) : undefined;
  if (!context?.policy.offers(LATE_CALLER)) return { caller: all, texts: await textsOf(all) };
  const hidden = all.tools.map((tool) => (late.includes(tool) ? { ...tool, describe: () => undefined } : tool));
  const caller = { ...all, tools: [...hidden, lateCaller(lateServers)] };
  return { caller, texts: await textsOf(caller), lateServers, announcement: announcementOf(late, context) };
}

export function withTools(caller: Omit<Caller, 'tools'>, mcpTools: readonly Tool[], config: Config): Caller {
  const { entries: history, session } = caller.thread;
  const own = session.services.tools;
  if (mcpTools.length === 0) return { ...caller, tools: own };
  const context = contextOf(caller, config);
  // One place is kept for the tool that calls late ones.
  const ownTools = own.length + 1;
  return { ...caller, tools: [...own, ...withDeferredTools(mcpTools, { context, history, ownTools })] };
}

async function standInFor(model: Model, thread: Thread, config: Config): Promise<Model> {
  const next = thread.turn.fallbacks.get(model.info.name);
  return next ? standInFor(await resolveModel(next, thread, config), thread, config) : model;
}

interface Texts {
  tools: ToolSpec[];
  /** The workspace and the instructions as they are now. */
  sections: string[];
  systemWith(sections: readonly string[]): string;
}

export async function textsFor(caller: Caller, config: Config, warn?: (message: string) => void): Promise<Texts> {
  const { turn, session, delegation } = caller.thread;
  const { workspace, disk, fetch } = session.services;
  const context = contextOf(caller, config);
  const { mayRead } = context.policy;
  if (!delegation && (await turn.promptContext)?.isStale()) turn.promptContext = undefined;
  turn.promptContext ??= readPromptContext({ workspace, disk, config, fetch, warn, mayRead });
  const { sections } = await turn.promptContext;
  const situation = {
    agent: context.agent,
    isSubagent: !!delegation,
    readOnly: context.policy.readOnly,
    unattended: !!turn.unattended,
    abilities: {
      canAsk: !turn.unattended,
      canEdit: context.policy.offers('edit'),
      canHandOver: reachableAgents(context).some(({ name }) => name === 'code'),
    },
  };
  const tools = caller.tools.flatMap((tool) => {
    const description = context.policy.offers(tool.permission, tool.mcp?.server) ? tool.describe(context) : undefined;
    if (description === undefined) return [];
    return [{ name: tool.name, description, parameters: tool.parameters(context), server: tool.mcp?.server }];
  });
  const fromServers = serverInstructions(caller.tools, tools);
  const systemWith = (held: readonly string[]) => systemPrompt({ ...situation, sections: held }) + fromServers;
  return { tools, sections, systemWith };
}

/** A subagent lives within one call, during which nothing is read anew, so it needs no record in the log. */
function systemFor(offer: ToolOffer, config: Config): string {
  const { caller, texts, lateServers } = offer;
  const { sections, systemWith } = texts;
  if (caller.thread.delegation) return systemWith(sections);
  return systemWith(standingSections(caller.thread, { sections, lateServers, cacheKey: cacheKeyOf(offer, config) }));
}

function cacheKeyOf({ caller: { thread, agent, model }, texts, lateServers = [] }: ToolOffer, config: Config): string {
  const parts = [
    [agent, model.name, model.contextLimit, thread.session.services.workspace.root, !!config.ignoresProject],
    texts.tools.map(({ name }) => name),
    thread.entries.findLast(({ type }) => type === 'compaction')?.id,
    ...lateServers,
  ];
  return digest(JSON.stringify(parts), 16);
}

async function modelFor(thread: Thread, agent: Agent, config: Config): Promise<Model> {
  const { session, delegation, message } = thread;
  if (!delegation)
    return resolveModel(message?.model ?? sessionModel(session.history.projection, agent, config), thread, config);
  try {
    return await resolveModel(agent.model ?? delegation.model, thread, config);
  } catch (error) {
    if (!(error instanceof ReinsError) || (agent.model ?? delegation.model) === delegation.model) throw error;
    thread.warn(
      `The ${agent.name} subagent uses ${delegation.model}, since its own model cannot be used. ${error.message}`,
    );
    return resolveModel(delegation.model, thread, config);
  }
}

const waitingError = (what: string) =>
  new ReinsError(
    'config',
    `${what} is set up in config that counts only once you confirm it with "Reins: Review Project Config".`,
    { awaitsReview: true },
  );

export async function resolveModel(
  name: string | undefined,
  { session, turn }: Thread,
  config: Config,
): Promise<Model> {
  if (!name)
    throw config.waiting?.hasModel ? waitingError('The model') : noModelError(session.services.models.hostKind);
  const provider = name.split('/')[0] ?? '';
  const needsPrice = turn.limits.cost !== undefined;
  const model = await session.services.models.resolve(name, config, { needsPrice }).catch((error: unknown) => {
    throw error instanceof ReinsError && config.waiting?.providers.includes(provider)
      ? waitingError(`The provider "${provider}"`)
      : error;
  });
  if (needsPrice && !model.info.hasPrice) {
    const message = `A cost limit cannot work, because the price of ${name} is unknown. Give the model a "cost" in config, or limit steps or time instead.`;
    throw new ReinsError('config', message);
  }
  return model;
}
