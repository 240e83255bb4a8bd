import { setTimeout as sleep } from 'node:timers/promises';
import type { LanguageModelV4, LanguageModelV4CallOptions } from '@ai-sdk/provider';
import type { JsonObject, ModelOrigin, Usage } from '../../protocol/entries';
import { ReinsError } from '../errors';
import { callOptions, outputLimitFor } from './call-options';
import { type Conversation, conversationOf, imageCount } from './conversation';
import { Draft } from './draft';
import { usageOf } from './facts';
import { failureFor, type Party, reasonOf, retryAfter, shownFault } from './failures';
import { type Fault, statedWindow } from './faults';
import type { Knowledge } from './knowledge';
import { Lessons, type Mend, remedyFor } from './mends';
import { digest } from './messages';
import type { Model, ModelRequest, Reply, ReplyListener } from './model';
import type { Dialect } from './packages';
import { PromptWriter } from './prompt';
import { promptTokens, sizeOf, tokensIn } from './size';
import { streamInto, type TimeLimits } from './stream';

export interface Connection {
  language: LanguageModelV4;
  origin: ModelOrigin;
  dialect: Dialect;
  party: Party;
  limits: TimeLimits;
  knowledge: Knowledge;
  options?: JsonObject;
  redact(text: string): string;
}

const MISTRAL = /mistral|mixtral|(dev|code|magi|mini|pix)stral/i;

/** A model of any provider: builds each request, sends it, and mends or repeats it within bounds. */
export class ProviderModel implements Model {
  private readonly writer = new PromptWriter();
  private readonly lessons: Lessons;
  private warnedOfTruncation = false;

  constructor(private readonly connection: Connection) {
    const { provider, model } = connection.origin;
    this.lessons = new Lessons(MISTRAL.test(`${provider}/${model}`) ? ['alternate-roles', 'short-ids'] : []);
  }

  get info() {
    return this.connection.knowledge.info;
  }

  async reply(request: ModelRequest, listener: ReplyListener): Promise<Reply> {
    const { language, limits, party, knowledge } = this.connection;
    const origin = { ...this.connection.origin, prefix: this.prefixOf(request) };
    const conversation = conversationOf(request.history);
    const size = sizeOf(request);
    const trying = new Map<Mend, string | undefined>();
    let attempt = 1;

    while (!request.signal.aborted) {
      const draft = new Draft(listener);
      const mends = new Set([...this.lessons.lasting, ...trying.keys()]);
      const options = this.build(request, conversation, origin, size.used, mends);
      try {
        const streaming = streamInto(draft, language, options, limits, request.signal);
        knowledge.requestSent();
        await streaming;
        const finished = draft.finished();
        await knowledge.replyCame(request.signal);
        for (const [mend, warning] of trying) {
          this.lessons.learn(mend, conversation.entries);
          if (warning) listener.warn(`${this.info.name} ${warning}.`);
        }
        const usage = usageOf(draft.usage, knowledge.facts.cost, () => [size.used, tokensIn(finished.parts)]);
        this.warnOfTruncation(conversation, size.estimated, usage, listener);
        return { origin, ...finished, usage };
      } catch (error) {
        if (request.signal.aborted)
          return { origin, parts: draft.interrupted(), finish: 'interrupted', usage: this.unbilled() };
        if (error instanceof ReinsError) throw error;
        const fault = shownFault(error, this.connection.redact);
        if (fault.kind === 'refusal') {
          listener.warn(`${reasonOf(fault, party)}.`);
          return { origin, parts: draft.interrupted(), finish: 'refusal', usage: this.unbilled() };
        }
        const remedy = draft.interrupted().length === 0 && remedyFor(fault, conversation.entries, request, mends);
        if (remedy) trying.set(remedy.mend, remedy.warning);
        else await this.pause(fault, attempt++, listener, request.signal);
      }
    }
    return { origin, parts: [], finish: 'interrupted', usage: this.unbilled() };
  }

  private prefixOf({ system, tools }: ModelRequest): string | undefined {
    return this.connection.dialect.signsPrefix ? digest(JSON.stringify([system, tools]), 16) : undefined;
  }

  private build(
    request: ModelRequest,
    conversation: Conversation,
    origin: ModelOrigin,
    used: number,
    mends: ReadonlySet<Mend>,
  ): LanguageModelV4CallOptions {
    const { lessons, info } = this;
    const images = info.takesImages && !mends.has('drop-old-images');
    const reasoning = !mends.has('no-reasoning') && !mends.has('drop-old-reasoning');
    const prompt = this.writer.write(request.system, conversation, {
      origin,
      dialect: this.connection.dialect,
      shortIds: mends.has('short-ids'),
      alternates: mends.has('alternate-roles'),
      getsImages: (entry) => images && !lessons.withoutImages.has(entry),
      getsReasoning: (entry) => reasoning && !lessons.withoutReasoning.has(entry),
      variant: [origin.prefix, images, lessons.count, ...mends].join(),
    });
    return { prompt, ...callOptions(request, this.connection, outputLimitFor(info, used), mends) };
  }

  /** Waits in view for the next attempt, or throws where there is to be none. */
  private async pause(fault: Fault, attempt: number, listener: ReplyListener, signal: AbortSignal): Promise<void> {
    const { party, knowledge } = this.connection;
    if (fault.kind === 'overflow') knowledge.windowIsAtMost(statedWindow(fault));
    const retry = retryAfter(fault, attempt);
    if (!retry) throw failureFor(fault, party, attempt);
    const { attempts, wait } = retry;
    listener.retrying({ attempt: attempt + 1, attempts, at: Date.now() + wait, reason: reasonOf(fault, party) });
    await sleep(wait, undefined, { signal }).catch(() => {});
  }

  private unbilled(): Usage {
    return usageOf(undefined, this.connection.knowledge.facts.cost);
  }

  /** Ollama drops what does not fit its window without a word; the count that it reports gives it away. */
  private warnOfTruncation({ entries }: Conversation, sent: number, { tokens }: Usage, listener: ReplyListener): void {
    const counted = promptTokens(tokens);
    // Windows are powers of two, so such a count needs less of a shortfall to be suspect.
    const plausible = sent * (Number.isInteger(Math.log2(counted)) ? 0.9 : 0.5);
    if (this.warnedOfTruncation || counted < 1000 || counted > plausible || entries.some(imageCount)) return;
    this.warnedOfTruncation = true;
    listener.warn(
      `${this.info.name} counted ${counted} prompt tokens of about ${sent} that were sent, so the server probably ` +
        'truncated the prompt, and the model may have lost its tools or task. Raise the context window on the server ' +
        '(for Ollama, OLLAMA_CONTEXT_LENGTH), and give it as limit.context in config.',
    );
  }
}
