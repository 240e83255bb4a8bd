import type { JsonObject } from '../../../protocol/entries';
import { objectOf, positive, textOf } from '../../base/json';
import type { ModelMetadata } from './metadata';

/** Limits and prices from models.dev. */
export interface Catalogue {
  /** From the cache alone, however old. */
  cached(provider: string): ReadonlyMap<string, ModelMetadata> | undefined;
  /** Fetches the catalogue where the cache is missing or old. Never rejects. */
  current(provider: string): Promise<ReadonlyMap<string, ModelMetadata> | undefined>;
}

/** Keeps what Reins uses of a provider's `models` in the catalogue, or in a cache of the same shape. */
export function metadataByModel(models: unknown): Map<string, ModelMetadata> {
  return new Map(Object.entries(objectOf(models)).map(([id, model]) => [id, metadataOf(objectOf(model))]));
}

function metadataOf(model: JsonObject): ModelMetadata {
  const limit = objectOf(model.limit);
  const inputs = objectOf(model.modalities).input;
  const flag = (value: unknown) => (typeof value === 'boolean' ? value : undefined);
  const price = priceOf(objectOf(model.cost));
  return {
    name: textOf(model.name),
    limit: { context: positive(limit.context), input: positive(limit.input), output: positive(limit.output) },
    cost: price && { ...price, context_over_200k: priceOf(objectOf(objectOf(model.cost).context_over_200k)) },
    attachment: Array.isArray(inputs) ? inputs.includes('image') : flag(model.attachment),
    reasoning: flag(model.reasoning),
  };
}

function priceOf(cost: JsonObject): ModelMetadata['cost'] {
  const [input, output, cache_read, cache_write] = [cost.input, cost.output, cost.cache_read, cost.cache_write].map(
    (dollars) => (typeof dollars === 'number' && dollars >= 0 ? dollars : undefined),
  );
  return input === undefined || output === undefined ? undefined : { input, output, cache_read, cache_write };
}
