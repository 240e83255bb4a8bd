import pTimeout from 'p-timeout';
import type { ResultEntry, ResultStatus, ToolCall, Unstamped } from '../../protocol/entries';
import type { Agent } from '../agents/agent';
import { messageOf, ReinsError, ToolError } from '../base/errors';
import { newId } from '../base/ids';
import { configuredFolders } from '../base/workspace';
import { hasHooks, hooksFor } from '../hooks/hooks';
import { startingServers, toolOnceStarted } from '../mcp/late';
import { LATE_CALLER } from '../mcp/tools';
import type { Decision, RequiredPermission } from '../permissions/decision';
import type { Action, RunContext, Tool, ToolContext, ToolResult } from '../tool-api/tool';
import { AgentChanged, asCheck, askApproval, expectSameAgent, isAccepted, Refusal } from './approval';
import type { CallHooks } from './call-hooks';
import { ANY_MODEL, type Attempt, type Caller, contextOf } from './caller';
import { oversightOf } from './oversight';
import { bounded, withInstructions } from './results';
import { runnableParts } from './runnable-parts';

/** After Stop, a call has this long to return its partial result. */
const GRACE_MS = 3000;

export type Delegate = (task: {
  caller: Caller;
  above: Agent;
  callId: string;
  agent: Agent;
  description: string;
  prompt: string;
}) => Promise<string>;

type Result = Unstamped<ResultEntry>;

/** Prepares, permits, runs and bounds one call. Never rejects: whatever goes wrong is its result. */
export async function runCall(call: ToolCall, caller: Caller, delegate?: Delegate): Promise<Result> {
  const attempt: Attempt = { call, caller, title: call.name };
  const started = Date.now();
  const outcome = await perform(attempt, delegate).catch((error) => outcomeOf(error, attempt));
  caller.thread.repeats.record(call, outcome.output);
  if (outcome.status !== 'done' && isEdit(attempt))
    caller.missingEdit ??= attempt.title === call.name ? call.name : `${call.name} ${attempt.title}`;
  return { type: 'result', callId: call.id, title: attempt.title, started, ...outcome };
}

function isEdit({ call, caller }: Attempt): boolean {
  const tool = caller.tools.find(({ name }) => name === call.name);
  // Models also reach for other agents' editing tools, which do not exist here.
  if (!tool) return /(?<!todo_?)(edit|write|patch|replace)/i.test(call.name);
  if (call.name === 'lsp') return call.input.operation === 'rename';
  return tool.permission === 'edit';
}

type CallOutcome = Omit<Result, 'type' | 'callId' | 'title' | 'started'>;

async function perform(attempt: Attempt, delegate?: Delegate): Promise<CallOutcome> {
  const { call, caller } = attempt;
  const { session, turn } = caller.thread;
  if (turn.signal.aborted) return { status: 'interrupted', output: 'Not run: the turn was stopped first.' };
  expectSameAgent(caller);
  if (caller.thread.repeats.isLooping(call)) await permitRepeat(attempt);

  const context = contextOf(caller);
  const tool = await usableTool(attempt, context);
  const hooks = takesHooks(attempt, context)
    ? new (await import('./call-hooks')).CallHooks(attempt, tool, context)
    : undefined;
  const action = await (hooks?.prepare() ?? turn.waitFor(() => tool.prepare(call.input, context)));
  attempt.title = action.title;
  if (caller.missingEdit && action.needs.some(({ kind }) => kind === 'command')) {
    const output = `Not run: "${caller.missingEdit}" earlier in this reply did not go through. Settle that, then call this again if it still fits.`;
    return { status: 'interrupted', output };
  }
  const decision = await permit(attempt, action, context, hooks);
  turn.signal.throwIfAborted();
  expectSameAgent(caller);
  session.emit({ type: 'call-start', callId: call.id, title: action.title });

  attempt.hasStarted = true;
  const running = withinGrace(
    action.run(runContextFor(attempt, context, { ...decision, needs: action.needs }, delegate)),
    turn.signal,
  );
  // Wait until undo has recorded a command's changes. Later, the user's own saves could be mistaken for them.
  const { failed, ...result } = await (hooks?.around(running) ?? running).finally(() =>
    session.services.journal.caughtUp(),
  );
  const status: ResultStatus = failed ? (turn.signal.aborted ? 'interrupted' : 'failed') : 'done';
  return { status, ...(await withInstructions(bounded(result, caller.model), caller.thread, context)) };
}

/** The files of a prompt and the user's checks are no calls of the model's, so hooks do not see them. */
function takesHooks({ call, caller }: Attempt, { config, workspace }: ToolContext): boolean {
  const isAttachment = caller.model === ANY_MODEL && call.name === 'read';
  if (isAttachment || caller.runsCheck) return false;
  const folders = configuredFolders(workspace);
  const hooks = folders.length > 1 ? hooksFor(caller.thread, folders) : config.hooks;
  return hasHooks({ hooks }, 'PreToolUse', 'PermissionRequest', 'PostToolUse', 'PostToolUseFailure');
}

/** The gate: every action passes here, and only here is a verdict acted on. Throws a `Refusal`. */
async function permit(
  attempt: Attempt,
  action: Omit<Action, 'run'>,
  context = contextOf(attempt.caller),
  hooks?: CallHooks,
): Promise<Decision> {
  const { session, turn } = attempt.caller.thread;
  const judge = async ({ policy }: ToolContext) => {
    const decision = await policy.decide(action.needsNow?.() ?? action.needs);
    return attempt.caller.runsCheck ? asCheck(decision) : (hooks?.amend(decision) ?? decision);
  };
  const judgeAgain = () => judge(contextOf(attempt.caller));
  let decision = await turn.waitFor(() => judge(context));
  if (hooks && decision.verdict === 'ask' && !isAccepted(decision, attempt.caller))
    decision = await hooks.answerAsk(decision);
  session.emit({ type: 'judged', callId: attempt.call.id, findings: decision.findings });

  if (decision.verdict === 'ask' && !isAccepted(decision, attempt.caller)) {
    if (turn.unattended) {
      turn.wantedPerson = true;
      throw Refusal.forWantOfPerson(decision, await partsThatMayRun(attempt, action.needs, decision));
    }
    if (action.failure) throw new ToolError(action.failure);
    await askApproval(attempt, action, decision, judgeAgain);
    // A deny that was written while the card was open still counts.
    decision = await judgeAgain();
  }
  if (decision.verdict === 'deny')
    throw Refusal.byRule(decision, await partsThatMayRun(attempt, action.needs, decision));
  return decision;
}

function partsThatMayRun(
  { caller }: Attempt,
  needs: readonly RequiredPermission[],
  refused: Decision,
): Promise<string[]> {
  const passes = (part: Decision) =>
    part.verdict === 'allow' ||
    (part.verdict === 'ask' && (!caller.thread.turn.unattended || isAccepted(part, caller)));
  return runnableParts(needs, refused, contextOf(caller).policy, passes);
}

async function permitRepeat(attempt: Attempt): Promise<void> {
  const { name } = attempt.call;
  const { turn, repeats } = attempt.caller.thread;
  const reason = 'This call, alone or in a short cycle, has had the same input and result three times in a row.';
  const needs: RequiredPermission[] = [{ kind: 'person', name: 'doom_loop', subject: name, reason }];
  try {
    await permit(attempt, {
      title: `Repeat ${name}`,
      needs,
      preview: () => ({ kind: 'text', text: JSON.stringify(attempt.call.input, null, 2) }),
    });
    repeats.forgive();
  } catch (error) {
    if (error instanceof Refusal && (turn.unattended || error.status === 'denied')) {
      turn.fail(
        new ReinsError(
          'limit',
          `Stopped a loop: the model called ${name}, alone or in a short cycle, with the same input and result three times in a row.`,
        ),
      );
    }
    throw error;
  }
}

async function usableTool({ call, caller }: Attempt, context: ToolContext): Promise<Tool> {
  const { policy } = context;
  const { mcp } = caller.thread.session.services;
  const mayBeLate = () =>
    caller.tools.some(({ name }) => name === LATE_CALLER) && caller.thread.session.history.projection.lastEnd;
  const tool =
    caller.tools.find(({ name }) => name === call.name) ??
    (mayBeLate() ? await toolOnceStarted(call.name, mcp, context) : undefined);
  if (!tool) {
    const starting = startingServers(mcp.status()).map((server) => ` The MCP server ${server} is still starting.`);
    const offered = caller.tools.filter(
      (known) => policy.offers(known.permission, known.mcp?.server) && known.describe(context) !== undefined,
    );
    throw new ToolError(
      `There is no tool "${call.name}". Use one of: ${offered.map(({ name }) => name).join(', ')}.${starting.join('')}`,
    );
  }
  const server = tool.mcp?.server;
  if (!caller.runsCheck && !policy.offers(tool.permission, server)) {
    const decision = await policy.decide([{ kind: 'subject', name: tool.permission, subject: '*', server }]);
    caller.thread.session.emit({ type: 'judged', callId: call.id, findings: decision.findings });
    throw Refusal.byRule(decision);
  }
  if (call.fault) throw new ToolError(call.fault);
  return tool;
}

function runContextFor(
  attempt: Attempt,
  context: ToolContext,
  decision: Decision & Pick<Action, 'needs'>,
  delegate?: Delegate,
): RunContext {
  const { call, caller } = attempt;
  const { session, turn, delegation } = caller.thread;
  const { config, journal } = session.services;
  const line = decision.needs.find((need) => need.kind === 'command')?.line ?? '';
  return {
    oversight: oversightOf(attempt, decision, line),
    showOutput: (tail) => session.emit({ type: 'call-output', callId: call.id, tail }),
    async commandStarts(options) {
      if (!decision.onlyReads) turn.writingCalls.add(call.id);
      const command = { line, paths: decision.changedPaths };
      const warn = (text: string) => caller.thread.append({ type: 'note', audience: 'person', text });
      const start = options.background ? options : { ...options, command, warn };
      const ends = [decision.onlyReads ? undefined : await journal.commandStarts(start), config.commandStarts()];
      return () => {
        for (const end of ends) end?.();
      };
    },
    permit: async (title, needs) => void (await permit(attempt, { title, needs })),
    async ask(questions, withdrawn) {
      if (turn.unattended) return { kind: 'dismiss' };
      const asking = { id: newId('req'), callId: call.id, agent: caller.agent, task: delegation?.description };
      const signal = withdrawn ? AbortSignal.any([turn.signal, withdrawn]) : turn.signal;
      const answer = await session.requests.ask({ kind: 'question', ...asking, questions }, signal);
      return answer.kind === 'answers' ? answer : { kind: 'dismiss' };
    },
    switchAgent({ name }, reason) {
      if (caller.handover)
        throw new ToolError(`This reply has already switched to ${caller.handover.agent}. Go on as that agent.`);
      caller.handover = { agent: name, reason };
    },
    delegate(agent, description, prompt) {
      if (!delegate) throw new ToolError('No subagent can be started here.');
      return delegate({ caller, above: context.agent, callId: call.id, agent, description, prompt });
    },
  };
}

/** After Stop, a tool has a short time to report what it did. */
function withinGrace(result: Promise<ToolResult>, signal: AbortSignal): Promise<ToolResult> {
  return pTimeout(result, { milliseconds: Number.POSITIVE_INFINITY, signal }).catch((error) => {
    if (!signal.aborted) throw error;
    return pTimeout(result, { milliseconds: GRACE_MS, fallback: () => Promise.reject(signal.reason) });
  });
}

function outcomeOf(error: unknown, { call, caller, hasStarted }: Attempt): CallOutcome {
  const { turn } = caller.thread;
  if (error instanceof AgentChanged) return { status: 'interrupted', output: error.message };
  if (error instanceof Refusal) {
    const byHook = error.findings.some(({ name }) => name === 'hook');
    const advice = byHook ? undefined : caller.tools.find(({ name }) => name === call.name)?.whenDenied;
    return {
      status: error.status,
      ...bounded({ output: advice ?? error.message }, caller.model),
      findings: error.findings,
    };
  }
  if (error instanceof ReinsError) turn.fail(error);
  if (turn.signal.aborted) {
    return {
      status: 'interrupted',
      output: `${hasStarted ? 'Interrupted, perhaps after running in part.' : 'Not run.'} ${messageOf(turn.signal.reason)}`,
    };
  }
  const output =
    error instanceof ToolError ? error.message : `${call.name} failed: ${messageOf(error)}. Try another way.`;
  return { status: 'failed', ...bounded({ output }, caller.model) };
}
