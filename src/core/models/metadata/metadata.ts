import type { LanguageModelV4Usage } from '@ai-sdk/provider';
import type { Tokens, Usage } from '../../../protocol/entries';
import type { ModelConfig } from '../../base/config';
import { objectOf, positive } from '../../base/json';
import type { ModelInfo } from '../model';
import { promptTokens } from '../request/size';

type Price = NonNullable<ModelConfig['cost']>;

/** What config, the catalogue or the server says of a model. */
export interface ModelMetadata extends Pick<ModelConfig, 'name' | 'limit' | 'attachment' | 'reasoning' | 'modalities'> {
  cost?: Price & { context_over_200k?: Price };
}

/** Takes each field from the first source that has it. */
export function mergeMetadata(...sources: (ModelMetadata | undefined)[]): ModelMetadata {
  const first = <T>(pick: (metadata: ModelMetadata) => T | undefined) =>
    sources.map((metadata) => metadata && pick(metadata)).find((value) => value !== undefined);
  return {
    name: first((metadata) => metadata.name),
    limit: {
      context: first((metadata) => positive(metadata.limit?.context)),
      input: first((metadata) => positive(metadata.limit?.input)),
      output: first((metadata) => positive(metadata.limit?.output)),
    },
    cost: first((metadata) => metadata.cost),
    attachment: first((metadata) => metadata.modalities?.input?.includes('image') ?? metadata.attachment),
    reasoning: first((metadata) => metadata.reasoning),
  };
}

export function infoOf(name: string, id: string, { limit, cost, attachment }: ModelMetadata): ModelInfo {
  return {
    name,
    contextLimit: limit?.context ?? limit?.input,
    inputLimit: limit?.input,
    outputLimit: limit?.output,
    hasPrice: cost !== undefined,
    // If image support is unknown, images are sent until the server refuses one.
    takesImages: attachment ?? true,
    prefersPatches: Number(/(?:^|[/.])gpt-(\d)(?!\d)/i.exec(id)?.[1]) >= 5,
  };
}

const count = (value: number | undefined) => positive(value) ?? 0;

/** `estimate` gives input and output where the server counted nothing, so that a cost limit still works. */
export function usageOf(
  usage: LanguageModelV4Usage | undefined,
  prices: ModelMetadata['cost'],
  estimate?: () => [number, number],
): Usage {
  const [read, write] = [count(usage?.inputTokens.cacheRead), count(usage?.inputTokens.cacheWrite)];
  const reasoning = count(usage?.outputTokens.reasoning);
  const tokens = {
    input: count(usage?.inputTokens.noCache ?? count(usage?.inputTokens.total) - read - write),
    output: count(usage?.outputTokens.text ?? count(usage?.outputTokens.total) - reasoning),
    reasoning,
    cache: { read, write },
  };
  if (estimate && usage?.inputTokens.total === undefined) [tokens.input, tokens.output] = estimate();
  // OpenRouter says what it charged.
  const { cost } = objectOf(usage?.raw);
  return !prices && typeof cost === 'number' ? { tokens, cost } : withCost(tokens, prices);
}

export function withCost(tokens: Tokens, prices: ModelMetadata['cost']): Usage {
  const price = (promptTokens(tokens) > 200_000 && prices?.context_over_200k) || prices;
  if (!price) return { tokens };
  const { read, write } = tokens.cache;
  const inputCost =
    tokens.input * price.input + read * (price.cache_read ?? price.input) + write * (price.cache_write ?? price.input);
  return { tokens, cost: (inputCost + (tokens.output + tokens.reasoning) * price.output) / 1e6 };
}
