import { createHash } from 'node:crypto';
import type { LanguageModelV4Message, LanguageModelV4ToolResultOutput } from '@ai-sdk/provider';
import type { Image, Json, ModelOrigin, ReplyEntry, ResultEntry, ToolCall } from '../../../protocol/entries';
import { isObject } from '../../base/json';
import type { Dialect } from '../providers/packages';
import { type InputEntry, imagesOf, type ModelVisibleEntry, wordsOf } from './conversation';

export type Message = LanguageModelV4Message;
type AssistantContent = Extract<Message, { role: 'assistant' }>['content'];

/** The model that a request is written for. */
export interface TargetModel {
  origin: ModelOrigin;
  dialect: Dialect;
  /** Nine letters or digits, as Mistral demands and every other server takes. */
  shortIds: boolean;
  getsImages(entry: ModelVisibleEntry): boolean;
  expiredImages?: ReadonlyMap<ModelVisibleEntry, number>;
  getsReasoning(entry: ReplyEntry): boolean;
}

const SHORT_ID = /^[a-zA-Z0-9]{9}$/;
const NO_RESULT = 'This call was interrupted and has no result. Check whether it took effect before you repeat it.';
const IMAGE_LEFT_OUT = '[An image is left out here: this model could not take it.]';

export const textPart = (text: string) => ({ type: 'text' as const, text: text.toWellFormed() });
const imagePart = ({ mediaType, base64 }: Image) => ({
  type: 'file' as const,
  mediaType,
  data: { type: 'data' as const, data: base64 },
});

export const digest = (text: string, length: number) =>
  createHash('sha256').update(text).digest('hex').slice(0, length);

/** The images of an entry that are sent, and what the model is told of the others. */
function imagesFor(entry: ModelVisibleEntry, target: TargetModel): { shown: readonly Image[]; notice?: string } {
  const images = imagesOf(entry);
  if (images.length > 0 && !target.getsImages(entry)) return { shown: [], notice: IMAGE_LEFT_OUT };
  const expired = target.expiredImages?.get(entry);
  if (!expired) return { shown: images };
  const notice = `[Older images are no longer sent; ${expired} stood here. Read the file again, or ask, if you need one.]`;
  return { shown: images.slice(expired), notice };
}

export function userMessages(entry: InputEntry, target: TargetModel): Message[] {
  const { shown, notice } = imagesFor(entry, target);
  const text = [wordsOf(entry), notice].filter(Boolean).join('\n\n');
  const content = [...(text ? [textPart(text)] : []), ...shown.map(imagePart)];
  return content.length > 0 ? [{ role: 'user', content }] : [];
}

/** A reply, then exactly one result for each of its calls. `taken` holds the ids of the calls before it. */
export function stepMessages(
  reply: ReplyEntry,
  results: readonly ResultEntry[],
  target: TargetModel,
  taken: Set<string>,
): { messages: Message[]; ids: string[] } {
  const { content, calls } = assistantContent(reply, target, taken);
  if (content.every((part) => part.type === 'reasoning')) return { messages: [], ids: [] };
  const details = sendsReasoning(reply, target) && reply.parts.find((part) => part.providerData?.openaiCompatible);
  const messages: Message[] = [
    { role: 'assistant', content, ...(details && { providerOptions: details.providerData }) },
  ];
  const waiting = [...results];
  const answers = calls.map(({ call, toolCallId, toolName }) => {
    const at = waiting.findIndex((result) => result.callId === call.id);
    const [result] = at < 0 ? [] : waiting.splice(at, 1);
    return { type: 'tool-result' as const, toolCallId, toolName, output: outputOf(result, target) };
  });
  if (answers.length > 0) messages.push({ role: 'tool', content: answers }, ...imagesAfter(results, target));
  return { messages, ids: calls.map(({ toolCallId }) => toolCallId) };
}

function isOwn({ origin }: ReplyEntry, target: TargetModel): boolean {
  const { provider, package: npm, model } = target.origin;
  return origin.provider === provider && origin.package === npm && origin.model === model;
}

/** Whether the reply's reasoning and signatures may be sent back to this model. */
function sendsReasoning(reply: ReplyEntry, target: TargetModel): boolean {
  const samePrefix = !target.dialect.signsPrefix || reply.origin.prefix === target.origin.prefix;
  return isOwn(reply, target) && samePrefix && reply.finish !== 'interrupted' && target.getsReasoning(reply);
}

function assistantContent(reply: ReplyEntry, target: TargetModel, taken: Set<string>) {
  const withReasoning = sendsReasoning(reply, target);
  const content: AssistantContent = [];
  const calls: { call: ToolCall; toolCallId: string; toolName: string }[] = [];
  for (const part of reply.parts) {
    const providerOptions = withReasoning ? part.providerData : undefined;
    if (part.type === 'call') {
      const toolCallId = idFor(part, isOwn(reply, target), target, taken);
      const written = part.via ?? part;
      const toolName = written.name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';
      calls.push({ call: part, toolCallId, toolName });
      const input = isObject(written.input) ? wellFormed(written.input) : {};
      content.push({ type: 'tool-call', toolCallId, toolName, input, providerOptions });
    } else if (part.type === 'text' ? part.text.trim() : withReasoning && (part.text || providerOptions)) {
      content.push({ type: part.type, text: part.text.toWellFormed(), providerOptions });
    }
  }
  return { content, calls };
}

/** A replacement derives from the id alone, so that every later request repeats it. */
function idFor(call: ToolCall, own: boolean, { dialect, shortIds }: TargetModel, taken: Set<string>): string {
  const anyShape = own && dialect.keepsOwnIds && !shortIds && call.id !== '' && call.id.isWellFormed();
  let id = anyShape || (shortIds ? SHORT_ID : dialect.validId).test(call.id) ? call.id : digest(call.id, 9);
  while (taken.has(id)) id = digest(id, 9);
  taken.add(id);
  return id;
}

function wellFormed(value: Json | undefined): Json | undefined {
  if (typeof value === 'string') return value.toWellFormed();
  if (Array.isArray(value)) return value.map((item) => wellFormed(item) ?? null);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key.toWellFormed(), wellFormed(item)]));
}

function outputOf(result: ResultEntry | undefined, target: TargetModel): LanguageModelV4ToolResultOutput {
  if (!result) return { type: 'error-text', value: NO_RESULT };
  const { shown, notice } = imagesFor(result, target);
  const output = result.output.trim() ? result.output.toWellFormed() : '(no output)';
  const text = notice ? `${output}\n${notice}` : output;
  if (shown.length > 0 && target.dialect.imagesInResults)
    return { type: 'content', value: [textPart(text), ...shown.map(imagePart)] };
  return { type: result.status === 'done' ? 'text' : 'error-text', value: text };
}

/** Where a result can hold text alone, its images follow in a user message. */
function imagesAfter(results: readonly ResultEntry[], target: TargetModel): Message[] {
  if (target.dialect.imagesInResults) return [];
  const content = results.flatMap((result) => {
    const { shown } = imagesFor(result, target);
    return shown.length > 0 ? [textPart(`From the tool result for ${result.title}:`), ...shown.map(imagePart)] : [];
  });
  return content.length > 0 ? [{ role: 'user', content }] : [];
}
