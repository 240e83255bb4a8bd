import { replyText, type ToolCall } from '../../protocol/entries';
import { CUT_OFF } from '../../protocol/transcript';
import { ReinsError, ToolError } from '../base/errors';
import { type Delegate, runCall } from '../gate/call';
import type { Caller } from '../gate/caller';
import { stopHooks } from '../hooks/lifecycle';
import { ADVICE } from '../models/errors/advice';
import { Thread } from '../thread/thread';
import { askModel } from './ask-model';
import { Corrections } from './corrections';
import { fallBack } from './fallback';
import { prepareStep } from './step';

const MOST_CALLS_AT_ONCE = 8;

export interface Inbox {
  readonly hasPrompts: boolean;
  deliver(thread: Thread): Promise<void>;
}

/** Asks the model and runs its calls until it answers in words. Resolves with that answer. */
export async function runLoop(thread: Thread, inbox?: Inbox): Promise<string> {
  const { signal } = thread.turn;
  const corrections = new Corrections(thread);
  for (;;) {
    announceEndedJobs(thread);
    signal.throwIfAborted();
    if (thread.delegation && thread.hasPendingSwitch())
      throw new ToolError('The subagent was ended, because the user switched to a read-only agent.');
    await inbox?.deliver(thread);
    if (!thread.turn.promptContext) thread.showWorking('instructions and MCP servers');
    const step = await prepareStep(thread);
    const reply = await askModel(step).catch((error) => fallBack(error, step));
    if (!reply) continue;
    const { parts, finish } = reply;
    const calls = parts.filter((part) => part.type === 'call');
    await runCalls(calls, step.caller);
    signal.throwIfAborted();
    if (finish === 'refusal') {
      const { otherModel } = ADVICE[thread.session.services.models.hostKind];
      throw new ReinsError('refusal', `The model refused to answer. Reword the request, or ${otherModel}.`);
    }
    if (calls.length > 0) corrections.sawCalls();
    if (calls.length > 0 || inbox?.hasPrompts) continue;
    const text = replyText(parts);
    if (corrections.asksAgain(text, finish, step)) continue;
    if (finish === 'length') {
      thread.append({ type: 'note', audience: 'both', text: CUT_OFF });
    }
    return text;
  }
}

function announceEndedJobs(thread: Thread): void {
  const text = thread.session.services.shells.jobs.takeEndNotices(thread.id).join('\n');
  if (text) thread.append({ type: 'note', audience: 'model', text });
}

/** Gives each call exactly one result, also after Stop. */
export async function runCalls(calls: readonly ToolCall[], caller: Caller): Promise<void> {
  const { thread } = caller;
  thread.repeats.replyStarts(calls);
  for (const { batch, overlap } of batchesOf(calls, caller)) {
    const results = batch.map((call) => runCall(call, caller, runSubagent));
    // A finished subagent is logged at once; quick reads keep their order.
    if (overlap === 'tasks') await Promise.all(results.map(async (result) => thread.append(await result)));
    else for (const result of results) thread.append(await result);
  }
  if (!caller.handover || thread.hasPendingSwitch()) return;
  const { agent, reason } = caller.handover;
  thread.switchTo(agent, `You are now the ${agent} agent (${reason}). Go on with the task under its instructions.`);
}

function batchesOf(calls: readonly ToolCall[], { tools }: Caller) {
  const batches: { batch: ToolCall[]; overlap?: string }[] = [];
  for (const call of calls) {
    const overlap = tools.find(({ name }) => name === call.name)?.overlaps;
    const last = batches.at(-1);
    if (overlap && last?.overlap === overlap && last.batch.length < MOST_CALLS_AT_ONCE) last.batch.push(call);
    else batches.push({ batch: [call], overlap });
  }
  return batches;
}

const runSubagent: Delegate = async ({ caller, above, callId, agent, description, prompt }) => {
  const { session, turn, delegation } = caller.thread;
  const ancestors = [...(delegation?.ancestors ?? []), above];
  const thread = new Thread(session, turn, { callId, description, ancestors, model: caller.model.name });
  thread.append({ type: 'user', agent: agent.name, text: prompt });
  try {
    const goesOn = stopHooks(thread);
    for (;;) {
      const answer = await runLoop(thread);
      if (!(await goesOn(answer))) return answer;
    }
  } catch (error) {
    const parentCanGoOn = error instanceof ReinsError && ['provider', 'refusal', 'key'].includes(error.kind);
    throw parentCanGoOn ? new ToolError(`The subagent failed: ${error.message}`) : error;
  }
};
