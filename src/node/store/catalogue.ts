import { join } from 'node:path';
import { isObject, objectOf, parsedOrNothing, positive } from '../../core/base/json';
import type { Workspace } from '../../core/base/workspace';
import { type Catalogue, metadataByModel } from '../../core/models/metadata/catalogue';
import { readPrivateJson, writePrivateJson } from './private-file';

const CACHE_VERSION = 1;
const USUAL_URL = 'https://models.dev/api.json';
const FRESH_FOR = 24 * 3600_000;
const REST_AFTER_FAILURE = 10 * 60_000;
const TIME_LIMIT = 10_000;

interface Cache {
  url: string;
  time: number;
  /** Each provider's models as JSON text, so that a start parses only the one that it uses. */
  providers: Record<string, unknown>;
}

/** REINS_MODELS_URL moves the catalogue, or with "off" turns it off. */
export function openCatalogue(
  { env, store }: Pick<Workspace, 'env' | 'store'>,
  fetch: typeof globalThis.fetch,
): Catalogue {
  const url = env.REINS_MODELS_URL || USUAL_URL;
  const file = join(store, 'cache', 'models.json');
  let cache: Cache | undefined;
  let refresh: { started: number; done: Promise<void> } | undefined;

  function cached(provider: string) {
    if (url === 'off') return undefined;
    cache ??= readCache(file, url);
    const models = cache?.providers[provider];
    return typeof models === 'string' ? metadataByModel(parsedOrNothing(models)) : undefined;
  }

  async function download(): Promise<void> {
    const response = await fetch(url, { signal: AbortSignal.timeout(TIME_LIMIT) });
    const body: unknown = await response.json();
    if (!response.ok || !isObject(body)) return;
    const providers = Object.entries(body)
      .map(([id, provider]) => [id, metadataByModel(objectOf(provider).models)] as const)
      .filter(([, models]) => models.size > 0)
      .map(([id, models]) => [id, JSON.stringify(Object.fromEntries(models))]);
    if (providers.length === 0) return;
    cache = { url, time: Date.now(), providers: Object.fromEntries(providers) };
    writePrivateJson(file, CACHE_VERSION, cache);
  }

  return {
    cached,
    async current(provider) {
      if (url === 'off') return undefined;
      cache ??= readCache(file, url);
      const now = Date.now();
      if (now - (cache?.time ?? 0) > FRESH_FOR && now - (refresh?.started ?? 0) > REST_AFTER_FAILURE) {
        // Without the catalogue, limits and prices stay unknown and are shown as such.
        refresh = { started: now, done: download().catch(() => {}) };
      }
      await refresh?.done;
      return cached(provider);
    },
  };
}

function readCache(file: string, url: string): Cache | undefined {
  const stored = readPrivateJson<Cache>(file, CACHE_VERSION);
  if (stored?.url !== url) return undefined;
  return { url, time: positive(stored.time) ?? 0, providers: objectOf(stored.providers) };
}
