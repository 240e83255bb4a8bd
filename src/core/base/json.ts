import type { Json, JsonObject } from '../../protocol/entries';

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** These read what a server or a config file gave, where a value of the wrong type counts as none. */
export const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const objectsOf = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.filter(isObject) : []);
export const textOf = (value: unknown) => (typeof value === 'string' && value !== '' ? value : undefined);
export const positive = (value: unknown) => (typeof value === 'number' && value > 0 ? value : undefined);

export function textsOf(value: unknown): Record<string, string> {
  const fields = Object.entries(objectOf(value));
  return Object.fromEntries(fields.filter((field): field is [string, string] => typeof field[1] === 'string'));
}

export function parsedOrNothing(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
