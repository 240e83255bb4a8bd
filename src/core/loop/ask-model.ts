import type { ReplyEntry, ReplyPart, Unstamped } from '../../protocol/entries';
import { compactNow, replyWithinWindow } from '../context/compaction/compaction';
import { afterCompaction, beforeCompaction } from '../hooks/lifecycle';
import { directCall } from '../mcp/late';
import type { ReplyListener } from '../models/model';
import { sizeOf } from '../models/request/size';
import type { Thread } from '../thread/thread';
import type { Tool } from '../tool-api/tool';
import type { Step } from './step';

const LAST_STEP = 'You have used all your steps. Call no more tools; say what is done and what is left.';
const PRUNED = 'To make room, old images and the middle of large old results are no longer sent to the model.';

export async function askModel(step: Step): Promise<Unstamped<ReplyEntry>> {
  const { thread, agent, tools } = step.caller;
  const { session } = thread;
  thread.turn.takeStep();
  thread.steps++;
  if (step.request.textOnly) thread.append({ type: 'note', audience: 'model', text: LAST_STEP });
  const showWaitingFor = (waitsFor?: string) =>
    session.show({
      activity: { kind: 'working', since: Date.now(), waitsFor },
      ...(!thread.delegation && { contextLimit: step.model.info.contextLimit }),
    });
  showWaitingFor(step.model.info.name);
  session.emit({ type: 'step-start', thread: thread.id || undefined });

  const reply = await replyWithinWindow(exchangeOf(step, 'auto')).catch((error) => {
    session.emit({ type: 'reply-dropped', thread: thread.id || undefined });
    throw error;
  });
  showWaitingFor(undefined);
  const mayCall = !step.request.textOnly && reply.finish !== 'refusal';
  const corrected = (part: ReplyPart): ReplyPart[] => {
    if (part.type !== 'call') return [part];
    if (!mayCall) return [];
    const call = directCall(part);
    return [{ ...call, id: session.history.claimCallId(call.id), name: intendedName(call.name, tools) }];
  };
  const entry = { type: 'reply', agent, ...reply, parts: reply.parts.flatMap(corrected) } as const;
  thread.append(entry);
  if (reply.finish !== 'interrupted') keepDefaultModel(step);
  return entry;
}

export function compact(step: Step): Promise<void> {
  return compactNow(exchangeOf(step, 'manual'));
}

function exchangeOf(
  { caller: { thread }, model, request, prefix }: Step,
  trigger: 'manual' | 'auto',
): Parameters<typeof replyWithinWindow>[0] {
  return {
    model,
    request,
    listener: listenerFor(thread, model.info.name),
    hooks: {
      pruned(entry) {
        thread.append(entry);
        thread.warn(PRUNED);
      },
      async compacting() {
        await beforeCompaction(thread, trigger);
        thread.session.show({ activity: { kind: 'compacting', since: Date.now() } });
      },
      async compacted(entry) {
        const { used } = sizeOf({ ...request, history: [...request.history, { ...entry, id: '', time: 0 }] });
        thread.append({ ...entry, tokensAfter: used });
        // The notes on changed instructions and late tools may be gone now, so the system prompt and tools take them in.
        if (!thread.turn.signal.aborted) Object.assign(request, prefix());
        await afterCompaction(thread);
        thread.showWorking(model.info.name);
      },
    },
  };
}

function listenerFor(thread: Thread, model: string): ReplyListener {
  const { emit, show } = thread.session;
  const id = thread.id || undefined;
  let isRetrying = false;
  return {
    delta(part, text) {
      if (isRetrying) thread.showWorking(model);
      isRetrying = false;
      emit({ type: 'delta', thread: id, part, text });
    },
    retrying(retry) {
      isRetrying = true;
      emit({ type: 'reply-dropped', thread: id });
      show({ activity: { kind: 'retrying', ...retry } });
    },
    warn: (text) => thread.append({ type: 'note', audience: 'person', text }),
    discarded(usage) {
      emit({ type: 'reply-dropped', thread: id });
      if (!usage.cost) return;
      const text = `A reply that could not be used is counted at about $${usage.cost.toFixed(4)}.`;
      thread.append({ type: 'note', audience: 'person', text, usage });
      thread.turn.checkCost();
    },
  };
}

function intendedName(given: string, tools: readonly Tool[]): string {
  const name = given.trim();
  if (tools.some((tool) => tool.name === name)) return name;
  const [match, ...others] = tools.filter((tool) => tool.name.toLowerCase() === name.toLowerCase());
  return match && others.length === 0 ? match.name : name;
}

function keepDefaultModel({ caller: { thread }, model: { info } }: Step): void {
  const { history, services } = thread.session;
  const { model, defaultModel } = history.projection.choices;
  if (model || defaultModel || info.name !== services.config.current().model) return;
  history.append({ type: 'choices', choices: { defaultModel: info.name } });
}
