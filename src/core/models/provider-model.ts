import { setTimeout as sleep } from 'node:timers/promises';
import type { LanguageModelV4CallOptions as CallOptions, LanguageModelV4 } from '@ai-sdk/provider';
import type { JsonObject, ModelOrigin, Usage } from '../../protocol/entries';
import { ReinsError } from '../base/errors';
import { asSentence } from './errors/advice';
import { failureFor, type ProviderLabel, reasonOf, redactedError, retryAfter, WindowOverflow } from './errors/failures';
import { type ProviderError, statedWindow } from './errors/provider-error';
import {
  blamesTools,
  describeFallback,
  nextFallback,
  offeredTools,
  quotesSchema,
  type ToolFallback,
} from './errors/tool-fallback';
import { looksTruncated, SMALLEST_WINDOW, truncatingWindow } from './errors/truncation';
import { guessWorkaround, LearnedWorkarounds, type Workaround, workaroundForMessage } from './errors/workarounds';
import { usageOf, withCost } from './metadata/metadata';
import type { MetadataCache } from './metadata/metadata-cache';
import type { Model, ModelRequest, Reply, ReplyListener, SearchResult } from './model';
import type { Dialect } from './providers/packages';
import { callOptions, fullOutputLimit, outputLimitFor } from './request/call-options';
import { type Conversation, conversationOf, expiredImageCount, imageCount } from './request/conversation';
import { digest } from './request/messages';
import { PromptWriter } from './request/prompt';
import { ReplyBuilder } from './request/reply-builder';
import { BYTES_A_TOKEN, promptTokens, type RequestSize, sizeOf, tokensIn } from './request/size';
import { streamInto, TimedOut, type TimeLimits } from './request/stream';
import type { SearchApi } from './search/apis';

export interface ModelConnection {
  language: LanguageModelV4;
  origin: ModelOrigin;
  dialect: Dialect;
  providerLabel: ProviderLabel;
  limits: TimeLimits;
  metadataCache: MetadataCache;
  options?: JsonObject;
  search?: SearchApi;
  redact(text: string): string;
}

const MISTRAL = /mistral|mixtral|(dev|code|magi|mini|pix)stral/i;

/** A server's count can stop a few tokens short of the window that ended the reply. */
const WINDOW_SLACK = 16;

/** One request, through its attempts. */
interface Exchange {
  request: ModelRequest;
  listener: ReplyListener;
  conversation: Conversation;
  size: RequestSize;
  /** The workarounds being tried, each with the warning to show if it works. */
  trying: Map<Workaround, string | undefined>;
  tools: ToolFallback;
  /** The provider's error message that led to `tools`. */
  toolRefusal?: string;
}

/** Builds and sends each request to a provider, and retries it or applies a workaround when it fails. */
export class ProviderModel implements Model {
  private readonly writer = new PromptWriter();
  private readonly learned: LearnedWorkarounds;
  private readonly warned = new Set<string>();

  constructor(private readonly connection: ModelConnection) {
    const { provider, model } = connection.origin;
    this.learned = new LearnedWorkarounds(MISTRAL.test(`${provider}/${model}`) ? ['alternate-roles', 'short-ids'] : []);
  }

  get info() {
    return this.connection.metadataCache.info;
  }

  async prepare(listener: Pick<ReplyListener, 'warn'>, signal: AbortSignal): Promise<void> {
    const { metadataCache } = this.connection;
    await metadataCache.askServer(signal);
    this.warnOnce(listener, metadataCache.windowWarning());
  }

  async reply(request: ModelRequest, listener: ReplyListener): Promise<Reply> {
    const { language, limits, providerLabel, metadataCache, dialect } = this.connection;
    const { signal } = request;
    const [conversation, size] = [conversationOf(request.history), sizeOf(request)];
    const exchange: Exchange = { request, listener, conversation, size, trying: new Map(), tools: this.learned.tools };
    this.warnOfImages(exchange);
    let attempt = 1;

    while (!signal.aborted) {
      const builder = new ReplyBuilder(listener, dialect);
      const { origin, options } = this.build(exchange);
      try {
        const streaming = streamInto(builder, language, options, limits, signal);
        metadataCache.requestSent();
        await streaming;
        return { origin, ...(await this.complete(exchange, builder, options)) };
      } catch (error) {
        // An error in place of a reply is not billed; a reply that had begun, or was being waited for, is.
        const isBilled = builder.hasContent || (builder.isAccepted && (signal.aborted || error instanceof TimedOut));
        const usage = isBilled ? this.usageSoFar(exchange, builder) : usageOf(undefined, metadataCache.metadata.cost);
        if (signal.aborted) return { origin, parts: builder.interrupted(), finish: 'interrupted', usage };
        const problem = error instanceof ReinsError ? undefined : redactedError(error, this.connection.redact);
        if (problem?.kind === 'refusal') {
          listener.warn(`${reasonOf(problem, providerLabel)}.`);
          return { origin, parts: builder.interrupted(), finish: 'refusal', usage };
        }
        if (isBilled) listener.discarded?.(usage);
        if (!problem) throw error;
        if (builder.interrupted().length > 0 || !this.tryWorkaround(problem, exchange))
          await this.pause(problem, attempt++, exchange);
      }
    }
    const usage = usageOf(undefined, metadataCache.metadata.cost);
    return { origin: this.connection.origin, parts: [], finish: 'interrupted', usage };
  }

  async search(query: string, signal: AbortSignal): Promise<SearchResult> {
    const { search: api, language, metadataCache, providerLabel, redact } = this.connection;
    if (!api) throw new ReinsError('provider', `${this.info.name} cannot search the web.`);
    const { search } = await import('./search/search');
    return search(api, { query, language, signal, prices: metadataCache.metadata.cost }).catch((error) => {
      throw error instanceof ReinsError ? error : failureFor(redactedError(error, redact), providerLabel, 1);
    });
  }

  private workaroundsOf({ trying }: Exchange): Set<Workaround> {
    return new Set([...this.learned.lasting, ...trying.keys()]);
  }

  private build(exchange: Exchange): { origin: ModelOrigin; options: CallOptions } {
    const { learned, info } = this;
    const { dialect, metadataCache } = this.connection;
    const { conversation, size } = exchange;
    const request = { ...exchange.request, tools: offeredTools(exchange.request.tools, exchange.tools) };
    const workarounds = this.workaroundsOf(exchange);
    const prefix = dialect.signsPrefix ? prefixOf(request, conversation) : undefined;
    const origin = { ...this.connection.origin, prefix };
    const images = info.takesImages && !workarounds.has('drop-old-images');
    const reasoning = !workarounds.has('no-reasoning') && !workarounds.has('drop-old-reasoning');
    const prompt = this.writer.write(request.system, conversation, {
      origin,
      dialect,
      shortIds: workarounds.has('short-ids'),
      alternates: workarounds.has('alternate-roles'),
      getsImages: (entry) => images && !learned.withoutImages.has(entry),
      expiredImages: conversation.expiredImages,
      getsReasoning: (entry) => reasoning && !learned.withoutReasoning.has(entry),
      variant: [
        prefix,
        images,
        expiredImageCount(conversation),
        conversation.prunedCount,
        learned.count,
        ...workarounds,
      ].join(),
    });
    const outputLimit = outputLimitFor(info, fullOutputLimit(info, metadataCache.configured), size.used);
    const model = { ...this.connection, reasons: metadataCache.configured?.reasoning };
    return { origin, options: { prompt, ...callOptions(request, model, outputLimit, workarounds) } };
  }

  /** Finishes a reply whose stream has ended. Throws if it is incomplete or if the server truncated the prompt. */
  private async complete(exchange: Exchange, builder: ReplyBuilder, options: CallOptions) {
    const { metadataCache } = this.connection;
    const { request, listener, size } = exchange;
    const finished = builder.finished();
    if (builder.isFromOllama) metadataCache.server?.markAsOllama();
    if ((builder.usage?.inputTokens.total ?? 0) >= SMALLEST_WINDOW)
      await metadataCache.server?.probeForOllama(request.signal);
    await metadataCache.replyCame(request.signal);
    this.warnOnce(listener, metadataCache.windowWarning());
    this.learn(exchange);
    for (const warning of builder.warnings) this.warnOnce(listener, `${this.info.name}: ${warning}`);
    const usage = usageOf(builder.usage, metadataCache.metadata.cost, () => [size.used, tokensIn(finished.parts)]);
    await this.checkPromptWasWhole(exchange, options, usage);
    if (finished.finish !== 'length') return { ...finished, usage };

    const { contextLimit = Number.POSITIVE_INFINITY } = this.info;
    const outputLimit = options.maxOutputTokens;
    const written = usage.tokens.output + usage.tokens.reasoning;
    const fullLimit = fullOutputLimit(this.info, metadataCache.configured) ?? 0;
    // The output limit is lowered where the prompt leaves little room, and then the window is to blame too.
    const wasLowered = outputLimit !== undefined && outputLimit < Math.min(fullLimit, contextLimit / 4);
    const windowFull =
      builder.saysWindowIsFull ||
      promptTokens(usage.tokens) + written >= contextLimit - WINDOW_SLACK ||
      (wasLowered && written >= outputLimit - WINDOW_SLACK);
    return { ...finished, usage, ...(windowFull && { windowFull }) };
  }

  private learn({ trying, conversation, listener, request, tools, toolRefusal }: Exchange): void {
    for (const [workaround, warning] of trying) {
      this.learned.learn(workaround, conversation.entries);
      if (warning) listener.warn(`${this.info.name} ${warning}.`);
    }
    if (!toolRefusal) return;
    this.learned.tools = { ...tools, serversTried: 0 };
    const change = describeFallback(request.tools, tools);
    listener.warn(`${this.info.name} refused the tools (${toolRefusal}), so ${change}.`);
  }

  /** Changes the request for another attempt, and says whether there was a change to make. */
  private tryWorkaround(problem: ProviderError, exchange: Exchange): boolean {
    const { conversation, request } = exchange;
    const trial = { entries: conversation.entries, request, tried: this.workaroundsOf(exchange) };
    // Gemini says no more than "invalid argument" of a schema that it cannot take.
    const mayBeTools =
      blamesTools(problem) || (problem.kind === 'rejected' && /invalid argument/i.test(problem.message));
    const tools = mayBeTools ? nextFallback(problem, request.tools, exchange.tools, this.learned.tools) : undefined;
    // A quoted schema can hold any of the words by which a remedy is chosen.
    const named = tools && quotesSchema(problem) ? undefined : workaroundForMessage(problem, trial);
    const rule = named ?? (tools && blamesTools(problem) ? undefined : guessWorkaround(problem, trial));
    if (rule) exchange.trying.set(rule.workaround, rule.warning);
    else if (tools) Object.assign(exchange, { tools, toolRefusal: problem.message });
    return Boolean(rule ?? tools);
  }

  /** Announces the retry and waits for it. Throws if the request should not be retried. */
  private async pause(problem: ProviderError, attempt: number, { listener, request }: Exchange): Promise<void> {
    const { signal } = request;
    const { providerLabel, metadataCache } = this.connection;
    if (signal.aborted) return;
    if (problem.kind === 'overflow') metadataCache.windowIsAtMost(statedWindow(problem));
    const retry = retryAfter(problem, attempt);
    if (!retry) throw failureFor(problem, providerLabel, attempt, metadataCache.server && this.info.moreRoom);
    const { attempts, wait } = retry;
    const reason = reasonOf(problem, providerLabel);
    listener.retrying({ attempt: attempt + 1, attempts, at: Date.now() + wait, reason });
    await sleep(wait, undefined, { signal }).catch(() => {});
  }

  /** The provider's count where it came before the reply ended, and otherwise an estimate. */
  private usageSoFar({ size, conversation }: Exchange, builder: ReplyBuilder): Usage {
    const { cost } = this.connection.metadataCache.metadata;
    if (builder.usage?.inputTokens.total) return usageOf(builder.usage, cost);
    const before = conversation.entries.findLast((entry) => entry.type === 'reply')?.usage.tokens;
    const cached = before && before.cache.read + before.cache.write > 0 ? promptTokens(before) : 0;
    const output = Math.ceil(builder.characters / BYTES_A_TOKEN);
    const read = Math.min(cached, size.used);
    return withCost({ input: size.used - read, output, reasoning: 0, cache: { read, write: 0 } }, cost);
  }

  /** Throws if the server truncated the prompt, since a model that has lost its task or tools may do anything. */
  private async checkPromptWasWhole(exchange: Exchange, options: CallOptions, { tokens }: Usage): Promise<void> {
    const { metadataCache } = this.connection;
    const { conversation, size, request, listener } = exchange;
    const [sent, counted] = [size.estimated, promptTokens(tokens)];
    const sizes = { conversation, sent, counted, options };
    const window = metadataCache.server && (await truncatingWindow(sizes, metadataCache.server, request.signal));
    if (window) {
      metadataCache.windowIsAtMost(window);
      const advice = asSentence(metadataCache.server?.advice ?? '');
      const warning = `The server cut the prompt to its window, so the reply of ${this.info.name} was not used.`;
      this.warnOnce(listener, `${warning} ${advice}`);
      throw new WindowOverflow(`The request does not fit the window of ${window} tokens. ${advice}`);
    }
    if (!looksTruncated(sizes)) return;
    const warning =
      `${this.info.name} counted ${counted} prompt tokens of about ${sent} that were sent, so the server probably ` +
      'truncated the prompt, and the model may have lost its tools or task. Raise the context window on the server ' +
      '(for Ollama, OLLAMA_CONTEXT_LENGTH).';
    this.warnOnce(listener, warning, 'truncation');
  }

  private warnOfImages({ conversation, listener }: Exchange): void {
    const { name, takesImages } = this.info;
    const latest = conversation.entries.findLast((entry) => entry.type === 'user' && imageCount(entry) > 0);
    if (!takesImages && latest) this.warnOnce(listener, `${name} takes no images, so they are left out.`, latest.id);
    if (takesImages && conversation.expiredImages)
      this.warnOnce(listener, 'The conversation holds many images, so the oldest are no longer sent to the model.');
  }

  private warnOnce(listener: Pick<ReplyListener, 'warn'>, warning: string | undefined, key = warning ?? ''): void {
    if (!warning || this.warned.has(key)) return;
    this.warned.add(key);
    listener.warn(warning);
  }
}

/** A hash of the parts of the prompt that can change later. Providers reject a reasoning signature if they have. */
function prefixOf({ system, tools }: ModelRequest, conversation: Conversation): string {
  const { compaction, prunedCount } = conversation;
  const rewrites = [compaction?.id, expiredImageCount(conversation), prunedCount && `${prunedCount} pruned`].filter(
    Boolean,
  );
  return digest(JSON.stringify([system, tools, ...rewrites]), 16);
}
