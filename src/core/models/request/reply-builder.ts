import type {
  LanguageModelV4StreamPart,
  LanguageModelV4Usage,
  SharedV4ProviderMetadata,
  SharedV4Warning,
} from '@ai-sdk/provider';
import type { FinishReason, JsonObject, ProviderData, ReplyPart, ToolCall } from '../../../protocol/entries';
import { messageOf } from '../../base/errors';
import { isObject } from '../../base/json';
import type { ReplyListener } from '../model';
import { splitAtClosingTag, ThinkTagSplitter } from './think-tags';

type Words = Exclude<ReplyPart, ToolCall>;
type Finish = Extract<LanguageModelV4StreamPart, { type: 'finish' }>;

/** The reply ended, or stopped coming, before it was whole. */
export class BrokenReply extends Error {}

const SPLIT_IT = 'Split the work into smaller calls, such as a short write and then edits.';
const CUT_OFF = `The reply was cut off at the output limit, so this call was not run. ${SPLIT_IT}`;
/** Reasons that the packages report as "other", although the reply is not whole. */
const FAILED =
  /error|abort|cancel|insufficient|malformed|unexpected_tool_call|too_many_tool_calls|missing_thought_signature/i;
/** Anthropic's and Mistral's words for a window that filled during the reply. */
const WINDOW_FULL = ['model_context_window_exceeded', 'model_length'];

/** Assembles a reply from the parts of its stream. */
export class ReplyBuilder {
  usage?: LanguageModelV4Usage;
  /** What the package says that it could not send as asked. */
  warnings: string[] = [];
  /** The provider has begun to answer. */
  isAccepted = false;
  /** The length of all that the model has written, calls included. */
  characters = 0;
  private readonly thinkTags?: ThinkTagSplitter;
  private readonly parts: ReplyPart[] = [];
  /** Parts that have begun and not ended, by their kind and id. */
  private readonly open = new Map<string, ReplyPart>();
  private end?: Finish;

  constructor(
    private readonly listener: Pick<ReplyListener, 'delta'>,
    { thinkTags = false } = {},
  ) {
    if (thinkTags) this.thinkTags = new ThinkTagSplitter();
  }

  get hasContent(): boolean {
    return this.parts.length > 0 || this.characters > 0;
  }

  get isThinking(): boolean {
    return [...this.open.values()].some(({ type }) => type === 'reasoning');
  }

  get saysWindowIsFull(): boolean {
    return WINDOW_FULL.includes(this.end?.finishReason.raw ?? '');
  }

  get isFromOllama(): boolean {
    return this.end?.providerMetadata?.server?.fingerprint === 'fp_ollama';
  }

  /** Returns whether the part counts as progress for the idle timeout. A keep-alive or an empty delta does not. */
  add(part: LanguageModelV4StreamPart): boolean {
    if ('delta' in part) this.characters += part.delta.length;
    if (this.thinkTags && part.type.startsWith('text-')) return this.addTagged(part, this.thinkTags);
    switch (part.type) {
      case 'stream-start':
        this.warnings = part.warnings.flatMap(warningText);
        return false;
      case 'text-start':
      case 'reasoning-start':
      case 'text-delta':
      case 'reasoning-delta':
      case 'text-end':
      case 'reasoning-end': {
        const type = part.type.startsWith('text') ? 'text' : 'reasoning';
        const words = this.words(type, part.id);
        keep(words, part.providerMetadata);
        if (part.type.endsWith('-end')) this.open.delete(`${type} ${part.id}`);
        // Hidden reasoning has no text, so the end of a block is all that shows its progress.
        if (!('delta' in part) || part.delta === '') return part.type === 'reasoning-end';
        words.text += part.delta;
        this.listener.delta(type, part.delta);
        return true;
      }
      case 'tool-input-start':
        if (!part.providerExecuted) this.call(part.id, part.toolName);
        return true;
      case 'tool-input-delta':
        return part.delta !== '';
      case 'tool-call': {
        if (part.providerExecuted) return true;
        const call = this.call(part.toolCallId, part.toolName);
        this.open.delete(`call ${part.toolCallId}`);
        delete call.fault;
        keep(Object.assign(call, argumentsOf(part.input)), part.providerMetadata);
        return true;
      }
      case 'finish':
        this.end = part;
        this.usage = part.usage;
        return false;
      case 'error':
        throw part.error;
      default:
        return false;
    }
  }

  private addTagged(part: LanguageModelV4StreamPart, splitter: ThinkTagSplitter): boolean {
    const delta = part.type === 'text-delta' ? part.delta : '';
    for (const { type, text } of part.type === 'text-end' ? splitter.flush() : splitter.push(delta)) {
      if (!text) continue;
      this.words(type, 'tagged').text += text;
      this.listener.delta(type, text);
    }
    if (part.type === 'text-end') this.open.delete('text tagged');
    return delta !== '';
  }

  /** The text and reasoning so far. The calls and signatures of an unfinished reply are dropped. */
  interrupted(): ReplyPart[] {
    return this.parts.flatMap((part) =>
      part.type !== 'call' && part.text ? [{ type: part.type, text: part.text }] : [],
    );
  }

  finished(): { parts: ReplyPart[]; finish: FinishReason } {
    const { unified = 'other', raw } = this.end?.finishReason ?? {};
    if (unified === 'content-filter') return { parts: this.interrupted(), finish: 'refusal' };
    if (unified === 'error' || unified === 'interrupted' || (unified === 'other' && (!raw || FAILED.test(raw)))) {
      throw new BrokenReply(raw ? `the reply ended with "${raw}"` : 'the reply broke off');
    }
    const split = this.thinkTags && splitAtClosingTag(this.parts);
    const parts = [...this.detailsPart(Boolean(split || this.thinkTags?.found)), ...(split || this.parts)].filter(
      (part) => part.type === 'call' || part.text || part.providerData,
    );
    const calls = parts.filter((part) => part.type === 'call');
    if (unified !== 'length' && raw !== 'max_tokens' && !this.saysWindowIsFull) {
      return { parts, finish: calls.length > 0 ? 'tool-calls' : 'stop' };
    }
    for (const call of calls) call.fault = CUT_OFF;
    return { parts, finish: 'length' };
  }

  /** What a compatible server gave for the message as a whole: signatures, and the form in which its thinking came. */
  private detailsPart(wasTagged: boolean): ReplyPart[] {
    const details = wasTagged ? { reasoningForm: 'tags' } : this.end?.providerMetadata?.openaiCompatible;
    if (!details) return [];
    const part: Words = { type: 'reasoning', text: '' };
    keep(part, { openaiCompatible: details });
    return [part];
  }

  private words(type: Words['type'], id: string): Words {
    const known = this.open.get(`${type} ${id}`);
    return known && known.type !== 'call' ? known : this.begin(`${type} ${id}`, { type, text: '' });
  }

  private call(id: string, name: string): ToolCall {
    const known = this.open.get(`call ${id}`);
    const fault = `The arguments were cut off, so this call was not run. ${SPLIT_IT}`;
    return known?.type === 'call' ? known : this.begin(`call ${id}`, { type: 'call', id, name, input: {}, fault });
  }

  private begin<Part extends ReplyPart>(key: string, part: Part): Part {
    this.parts.push(part);
    this.open.set(key, part);
    return part;
  }
}

function warningText(warning: SharedV4Warning): string[] {
  if (warning.type === 'deprecated') return [];
  const words = warning.type === 'other' ? warning.message : (warning.details ?? `${warning.feature} is not supported`);
  return [words.replace('Set maxOutputTokens explicitly', 'Set limit.output in config')];
}

function keep(part: ReplyPart, metadata: SharedV4ProviderMetadata | undefined): void {
  for (const [provider, data] of Object.entries((metadata ?? {}) as ProviderData)) {
    const known = part.providerData?.[provider];
    const given = Object.entries(data).filter(([key, value]) => value != null || known?.[key] == null);
    if (given.length > 0)
      part.providerData = { ...part.providerData, [provider]: { ...known, ...Object.fromEntries(given) } };
  }
}

function argumentsOf(text: string): { input: JsonObject; fault?: string } {
  try {
    const input: unknown = JSON.parse(text.trim() || '{}');
    if (isObject(input)) return { input };
    return { input: {}, fault: 'The arguments must be one JSON object, so this call was not run. Send it again.' };
  } catch (error) {
    const advice = text.trimEnd().endsWith('}') ? '' : ` If they were cut off: ${SPLIT_IT}`;
    const fault = `The arguments are not valid JSON (${messageOf(error)}), so this call was not run. Send it again.${advice}`;
    return { input: {}, fault };
  }
}
