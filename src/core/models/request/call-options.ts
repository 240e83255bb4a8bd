import type { JSONObject, JSONSchema7, LanguageModelV4CallOptions } from '@ai-sdk/provider';
import type { JsonObject, ModelOrigin } from '../../../protocol/entries';
import type { Workaround } from '../errors/workarounds';
import type { ModelMetadata } from '../metadata/metadata';
import type { ModelInfo, ModelRequest } from '../model';
import type { Dialect } from '../providers/packages';

/** The cap on output tokens, unless config gives `limit.output`. */
const MOST_OUTPUT = 32_000;
/** Options that would overrule the effort which the person chose. */
const EFFORT_OPTIONS = ['reasoningEffort', 'reasoning_effort', 'effort', 'thinking'];

/** The output limit where the window leaves room for it. */
export function fullOutputLimit({ outputLimit }: ModelInfo, configured: ModelMetadata | undefined): number | undefined {
  return outputLimit && (configured?.limit?.output ? outputLimit : Math.min(outputLimit, MOST_OUTPUT));
}

/** Some servers refuse a request whose input and output limit together exceed the window. */
export function outputLimitFor({ contextLimit }: ModelInfo, full: number | undefined, used: number) {
  if (full === undefined) return undefined;
  const room = contextLimit ? Math.max(contextLimit - used * 1.15, contextLimit / 16) : full;
  return Math.floor(Math.min(full, room));
}

/** All of a request but its prompt. */
export function callOptions(
  request: ModelRequest,
  model: { origin: ModelOrigin; dialect: Dialect; options?: JsonObject; reasons?: boolean },
  maxOutputTokens: number | undefined,
  workarounds: ReadonlySet<Workaround>,
): Omit<LanguageModelV4CallOptions, 'prompt'> {
  const { dialect } = model;
  const reasoning = request.effort === 'default' || workarounds.has('no-effort') ? undefined : request.effort;
  const defaults = dialect.defaults?.({
    cacheKey: request.cacheKey,
    effort: reasoning ?? 'default',
    model: model.origin.model,
    reasons: model.reasons ?? Boolean(reasoning ?? request.options?.reasoningEffort ?? model.options?.reasoningEffort),
    showsThinking: !workarounds.has('no-thinking-display'),
  });
  const options = Object.entries({
    ...defaults,
    ...model.options,
    ...request.options,
    ...(workarounds.has('no-usage') && { includeUsage: false }),
    ...(workarounds.has('empty-reasoning') && { missingReasoning: '' }),
    ...(workarounds.has('filler-reasoning') && { missingReasoning: 'No thinking was recorded for this step.' }),
  }).filter(([name]) => !(reasoning && EFFORT_OPTIONS.includes(name)));
  const tools = request.tools.map(({ name, description, parameters }) => ({
    type: 'function' as const,
    name,
    description: description.toWellFormed(),
    inputSchema: parameters as JSONSchema7,
  }));
  return {
    reasoning,
    ...(tools.length > 0 && { tools, toolChoice: { type: request.textOnly ? 'none' : 'auto' } }),
    ...(!workarounds.has('no-sampling') && { temperature: request.temperature, topP: request.topP }),
    ...(!workarounds.has('no-output-limit') && { maxOutputTokens }),
    ...(options.length > 0 && { providerOptions: { [dialect.namespace]: Object.fromEntries(options) as JSONObject } }),
  };
}
