import type { CompactionEntry, PruningEntry, Unstamped } from '../../../protocol/entries';
import { ReinsError } from '../../base/errors';
import { WindowOverflow } from '../../models/errors/failures';
import type { Model, ModelInfo, ModelRequest, Reply, ReplyListener } from '../../models/model';
import { sizeOf } from '../../models/request/size';
import { planCompaction } from './plan';
import { planPruning } from './pruning';
import { summarise } from './summary';

export interface WindowedRequest {
  model: Model;
  /** Its `history` is the live array, to which `hooks.pruned` and `hooks.compacted` append. */
  request: ModelRequest;
  listener: ReplyListener;
  hooks: {
    pruned(entry: Unstamped<PruningEntry>): unknown;
    compacting(): unknown;
    compacted(entry: Unstamped<CompactionEntry>): unknown;
  };
}

/** Compact when the conversation fills this share of its room. The rest is for the reply and for errors of estimate. */
const FULL_AT = 0.8;
/** Below this share of the room, a summary would cost more than it gains. */
const LEAST_GAIN = 0.1;
/** Pruning costs the provider's cache, so it must bring the conversation down to this share of its room. */
const PRUNED_TO = 0.5;
const MOST_OVERFLOWS = 3;

const wayOut = ({ moreRoom = 'choose a model with a larger window' }: ModelInfo) => moreRoom;

/** The most tokens that a request may hold and still leave room for a short reply. */
function inputLimitOf({ contextLimit, inputLimit }: ModelInfo): number {
  const unknown = Number.POSITIVE_INFINITY;
  return Math.floor(Math.min(inputLimit ?? unknown, (contextLimit ?? unknown) * (15 / 16)));
}

/** One reply, with the conversation compacted first where it nears the window, or after it overflowed. */
export async function replyWithinWindow(job: WindowedRequest): Promise<Reply> {
  await job.model.prepare(job.listener, job.request.signal);
  await makeRoom(job);
  for (let overflows = 1; ; overflows++) {
    const window = job.model.info.contextLimit;
    try {
      const { windowFull, ...reply } = await job.model.reply(job.request, job.listener);
      if (!windowFull || !(await retriesAfterFullWindow(job, reply, overflows))) return reply;
    } catch (error) {
      if (!(error instanceof WindowOverflow) || overflows > MOST_OVERFLOWS) throw error;
      checkFixedPart(job);
      const compacted = await compact(job, { leastGain: 0, overflowed: true });
      // If the error revealed a smaller context window, retry with a lower output limit.
      if (!compacted && window === job.model.info.contextLimit && !job.request.signal.aborted) {
        throw new ReinsError('provider', `Compaction cannot shrink this conversation any further. ${error.message}`);
      }
    }
  }
}

/** Compacts if the window filled up during a reply. If that cannot help, the partial reply is kept. */
async function retriesAfterFullWindow(job: WindowedRequest, reply: Reply, overflows: number): Promise<boolean> {
  const { info } = job.model;
  const window = info.contextLimit ? ` (${info.contextLimit} tokens)` : '';
  const message = `The context window of ${info.name}${window} filled up during the reply. For more room, ${wayOut(info)}.`;
  const options = { leastGain: LEAST_GAIN, overflowed: true };
  const canCompact = overflows <= MOST_OVERFLOWS && planFor(job, options) !== undefined;
  if (!canCompact && reply.parts.some((part) => part.type === 'text' && part.text.trim())) {
    job.listener.warn(message);
    return false;
  }
  job.listener.discarded?.(reply.usage);
  if (!canCompact) throw new ReinsError('provider', message);
  await compact(job, options);
  return true;
}

export async function compactNow(job: WindowedRequest): Promise<void> {
  await job.model.prepare(job.listener, job.request.signal);
  checkFixedPart(job);
  if ((await compact(job, { leastGain: 0 })) || job.request.signal.aborted) return;
  job.listener.warn('Nothing was compacted: the conversation is too short for a summary to shrink it.');
}

async function makeRoom(job: WindowedRequest): Promise<void> {
  const { model, request } = job;
  const limit = inputLimitOf(model.info);
  const { fixed, used } = sizeOf(request);
  if (used <= limit && used <= fixed + (limit - fixed) * FULL_AT) return;
  checkFixedPart(job);
  const { ids, gain } = planPruning(request.history, limit - fixed);
  if (used - gain <= fixed + (limit - fixed) * PRUNED_TO) return void job.hooks.pruned({ type: 'pruning', ids });
  await compact(job, { leastGain: used > limit ? 0 : LEAST_GAIN });
  const { estimated } = sizeOf(request);
  if (estimated <= limit || request.signal.aborted) return;
  throw new ReinsError(
    'provider',
    `The latest message does not fit the context window of ${model.info.name} (${model.info.contextLimit} tokens): ` +
      `the request takes about ${estimated}, and compaction cannot shrink it. Send less text or fewer attachments, or ${wayOut(model.info)}.`,
  );
}

/** Fails before a summary is paid for if the prompt and tools alone do not fit. */
function checkFixedPart({ model: { info }, request }: WindowedRequest): void {
  const { fixed } = sizeOf(request);
  if (fixed < inputLimitOf(info)) return;
  throw new ReinsError(
    'provider',
    `The instructions and tools alone take about ${fixed} tokens, which leaves no room in the context window of ` +
      `${info.name} (${info.contextLimit} tokens). Shorten AGENTS.md or turn off MCP servers, or ${wayOut(info)}.`,
  );
}

interface CompactOptions {
  leastGain: number;
  overflowed?: boolean;
}

/** The plan, and the window that the request for a summary may fill. Undefined where too little would be gained. */
function planFor({ model, request }: WindowedRequest, options: CompactOptions) {
  const { fixed, estimated, used } = sizeOf(request);
  const limit = inputLimitOf(model.info);
  // The sizes below are estimates. If the provider counted more, the limit is lowered in proportion.
  const scaled = limit * Math.max(0.5, estimated / used);
  const room = Math.max(0, Math.min(scaled, estimated) - fixed);
  const plan = planCompaction(request.history, { room, limit: limit - fixed });
  if (!plan || plan.gain < room * options.leastGain) return undefined;
  return { plan, window: options.overflowed ? Math.min(scaled, estimated) : scaled };
}

async function compact(job: WindowedRequest, options: CompactOptions): Promise<boolean> {
  const planned = planFor(job, options);
  if (!planned) return false;
  await job.hooks.compacting();
  const written = await summarise(job, planned.plan, planned.window);
  if (!written) return false;
  await job.hooks.compacted({ type: 'compaction', ...written, keptFrom: planned.plan.keptFrom });
  return true;
}
