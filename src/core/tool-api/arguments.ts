import { isDeepStrictEqual } from 'node:util';
import type { Json, JsonObject } from '../../protocol/entries';
import { isObject, objectOf, parsedOrNothing } from '../base/json';
import { oneLine } from '../base/strings';

/**
 * Other agents' parameter names. Each maps to our name, or to a function that gives our parameters for a value:
 * `{}` where the value asks for what the tool does anyway, undefined where the tool cannot do it.
 */
export type Synonyms = Record<string, string | ((value: Json) => JsonObject | undefined)>;

export const FILE_PATH_SYNONYMS: Synonyms = {
  path: 'filePath',
  file: 'filePath',
  filename: 'filePath',
  target_file: 'filePath',
  absolute_path: 'filePath',
};

export const FOLDER_SYNONYMS: Synonyms = { dir: 'path', directory: 'path', dir_path: 'path', cwd: 'path' };

/** For a parameter that only describes the call. */
export const ignored = () => ({});

/** Parameters that describe a call and change nothing about it, in any tool. */
const LABELS: Synonyms = {
  description: ignored,
  explanation: ignored,
  justification: ignored,
  reason: ignored,
  summary: ignored,
  title: ignored,
  task_progress: ignored,
  requires_approval: ignored,
};

/** `file_path`, `FilePath` and `filePath` are one name. Flags keep their case, since `-c` is not `-C`. */
const spellingOf = (name: string) => (/^-\w$/.test(name) ? name : name.replace(/[-_]/g, '').toLowerCase());

function lookUp<Value>(table: Record<string, Value>, name: string): [string, Value] | undefined {
  return Object.entries(table).find(([key]) => spellingOf(key) === spellingOf(name));
}

/**
 * Brings a call's arguments to the names and types of a JSON Schema, at any depth. `faults` names each parameter that
 * could not be placed, and a call that has any must not run.
 */
export function normaliseArguments(
  input: JsonObject,
  schema: JsonObject,
  synonyms: Synonyms = {},
): { input: JsonObject; faults: string[] } {
  const faults = new Set<string>();

  function translate(name: string, value: Json, properties: JsonObject): JsonObject | undefined {
    const [, synonym] = lookUp(synonyms, name) ?? [];
    const renamed = typeof synonym === 'string' ? { [synonym]: value } : synonym?.(value);
    if (renamed && Object.keys(renamed).every((key) => key in properties)) return renamed;
    const [own] = lookUp(properties, name) ?? [];
    if (own) return { [own]: value };
    return lookUp(LABELS, name) && {};
  }

  function normaliseObject(given: JsonObject, properties: JsonObject): JsonObject {
    const result: JsonObject = {};
    const givenAs = new Map<string, string>();
    for (const [name, value] of Object.entries(given)) {
      // Models often send null for a parameter that they mean to leave out.
      if (value === null || value === undefined) continue;
      const translated = translate(name, value, properties);
      if (!translated) faults.add(`${oneLine(name, 60)}: unknown parameter`);
      for (const [own, raw = null] of Object.entries(translated ?? {})) {
        const typed = normaliseValue(raw, objectOf(properties[own]));
        if (givenAs.has(own) && !isDeepStrictEqual(result[own], typed))
          faults.add(`${givenAs.get(own)} and ${name} both give ${own}, with different values`);
        givenAs.set(own, name);
        result[own] = typed;
      }
    }
    return result;
  }

  function normaliseValue(given: Json, { type, items, properties }: JsonObject): Json {
    const value = type === 'string' || type === undefined ? given : parsedIfText(given);
    if (Array.isArray(value) && isObject(items)) return value.map((item) => normaliseValue(item, items));
    return isObject(value) && isObject(properties) ? normaliseObject(value, properties) : value;
  }

  return { input: normaliseObject(input, objectOf(schema.properties)), faults: [...faults] };
}

/** Some servers pass every argument as a string, and a template written in Python spells `True`. */
export function parsedIfText(value: Json): Json {
  if (typeof value !== 'string') return value;
  return parsedOrNothing(/^(True|False)$/.test(value) ? value.toLowerCase() : value) ?? value;
}
