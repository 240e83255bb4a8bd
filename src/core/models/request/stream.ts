import type { LanguageModelV4, LanguageModelV4CallOptions } from '@ai-sdk/provider';
import type { JsonObject } from '../../../protocol/entries';
import { positive } from '../../base/json';
import type { ReplyBuilder } from './reply-builder';

/** In milliseconds, and infinite where a limit is off. */
export interface TimeLimits {
  /** From the request to the first token. */
  headerTimeout: number;
  /** From one piece of content to the next. */
  chunkTimeout: number;
  /** For the whole reply. */
  timeout: number;
  /** Without a first-token limit of the user's own, the idle limit starts with the headers, as in opencode. */
  idleFromHeaders: boolean;
}

const USUAL_LIMIT = 300_000;
/** While the model thinks and the server sends pings, a reply may be silent for this many idle limits. */
const THINKING_ALLOWANCE = 12;
/** A longer delay makes a timer fire at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

export function timeLimitsOf(options: JsonObject): TimeLimits {
  const given = (name: string) => (options[name] === false ? Number.POSITIVE_INFINITY : positive(options[name]));
  const usual = Math.max(USUAL_LIMIT, given('timeout') ?? 0);
  return {
    headerTimeout: given('headerTimeout') ?? Math.max(usual, positive(options.chunkTimeout) ?? 0),
    chunkTimeout: given('chunkTimeout') ?? usual,
    timeout: given('timeout') ?? Number.POSITIVE_INFINITY,
    idleFromHeaders: given('headerTimeout') === undefined,
  };
}

type LimitName = Exclude<keyof TimeLimits, 'idleFromHeaders'>;

const WAITED: Record<LimitName, string> = {
  headerTimeout: 'no first token came within',
  chunkTimeout: 'the reply stalled for',
  timeout: 'the reply took longer than',
};

export class TimedOut extends Error {
  constructor(
    readonly option: LimitName,
    milliseconds: number,
  ) {
    super(`${WAITED[option]} ${milliseconds / 1000} s`);
  }
}

/** Sends one request and reads its stream into the builder. Rejects at once on an abort or a timeout. */
export function streamInto(
  builder: ReplyBuilder,
  model: LanguageModelV4,
  options: LanguageModelV4CallOptions,
  limits: TimeLimits,
  signal: AbortSignal,
): Promise<void> {
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  const attempt = new AbortController();
  const fail = (reason: unknown) => {
    reject(reason);
    attempt.abort();
  };
  const onAbort = () => fail(signal.reason);
  const timer = (name: LimitName) =>
    setTimeout(() => fail(new TimedOut(name, limits[name])), Math.min(limits[name], LONGEST_TIMER));
  const [whole, first] = [timer('timeout'), timer('headerTimeout')];
  let idle: NodeJS.Timeout | undefined;

  function progress(): void {
    clearTimeout(first);
    idle = idle?.refresh() ?? timer('chunkTimeout');
  }

  async function read(): Promise<void> {
    const { stream } = await model.doStream({ ...options, abortSignal: attempt.signal });
    builder.isAccepted = true;
    let lastContent = performance.now();
    if (limits.idleFromHeaders && !attempt.signal.aborted) progress();
    for await (const part of stream) {
      if (attempt.signal.aborted) return;
      if (builder.add(part)) {
        lastContent = performance.now();
        progress();
      } else if (part.type === 'ping' && builder.isThinking) {
        if (performance.now() - lastContent < limits.chunkTimeout * THINKING_ALLOWANCE) progress();
      }
    }
  }

  signal.addEventListener('abort', onAbort);
  read().then(resolve, fail);
  return promise.finally(() => {
    signal.removeEventListener('abort', onAbort);
    for (const pending of [whole, first, idle]) clearTimeout(pending);
  });
}
