// Providers take less of JSON Schema than MCP servers write, and refuse the whole request for one tool.
// What is dropped here is still enforced: the server checks each call against its own schema.
import type { Json, JsonObject } from '../../../protocol/entries';
import { isObject, objectOf, objectsOf, textOf } from '../../base/json';

const SCHEMA_MAPS = ['properties', 'patternProperties', '$defs', 'definitions'];
const SCHEMA_LISTS = ['anyOf', 'oneOf', 'allOf', 'prefixItems'];
const NOT_AT_TOP = ['$schema', '$ref', 'anyOf', 'oneOf', 'allOf', 'not', 'enum', 'const', 'if', 'then', 'else'];
/** References can form a cycle. */
const DEEPEST = 5;

const mapValues = (object: JsonObject, change: (value: Json | undefined) => Json) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
const requiredOf = ({ required }: JsonObject) =>
  Array.isArray(required) ? required.flatMap((n) => textOf(n) ?? []) : [];

/** One plain object at the top, and an object wherever a schema is expected. */
export function portableSchema(schema: JsonObject): JsonObject {
  const { properties, required, alternatives } = folded(schema, schema, 0);
  const kept = Object.entries(schema).filter(([key]) => key !== 'required' && !NOT_AT_TOP.includes(key));
  const hint =
    alternatives.length > 1 && `Give one of: ${alternatives.map((names) => names.join(' and ')).join('; ')}.`;
  return withObjectSchemas({
    ...Object.fromEntries(kept),
    type: 'object',
    properties,
    ...(required.length > 0 && { required }),
    ...(hint && { description: [textOf(schema.description), hint].filter(Boolean).join(' ') }),
  });
}

/** Follows a reference within the tool's own schema. */
function resolved(schema: JsonObject, root: JsonObject): JsonObject {
  const { $ref, ...rest } = schema;
  if (typeof $ref !== 'string' || !$ref.startsWith('#')) return rest;
  const path = $ref.split('/').slice(1);
  return { ...path.reduce((parent, key) => objectOf(parent[key]), root), ...rest };
}

interface Folded {
  properties: JsonObject;
  required: string[];
  /** What each branch of anyOf or oneOf requires beyond that. */
  alternatives: string[][];
}

function folded(given: JsonObject, root: JsonObject, depth: number): Folded {
  const schema = resolved(given, root);
  const branches = (list: Json | undefined) =>
    depth < DEEPEST ? objectsOf(list).map((branch) => folded(branch, root, depth + 1)) : [];
  const [all, some] = [branches(schema.allOf), [...branches(schema.anyOf), ...branches(schema.oneOf)]];
  const inEvery = some[0]?.required.filter((name) => some.every((branch) => branch.required.includes(name))) ?? [];
  const required = [...new Set([...requiredOf(schema), ...all.flatMap((branch) => branch.required), ...inEvery])];
  const variants = Map.groupBy(
    some.flatMap((branch) => Object.entries(branch.properties)),
    ([name]) => name,
  );
  const offered = [...variants].map(([name, entries]) => {
    const distinct = [...new Map(entries.map(([, value]) => [JSON.stringify(value), value ?? {}])).values()];
    return [name, distinct.length > 1 ? { anyOf: distinct } : distinct[0]];
  });
  const fixed = [...all.map((branch) => branch.properties), objectOf(schema.properties)].flatMap(Object.entries);
  return {
    properties: Object.fromEntries([...offered, ...fixed]),
    required,
    alternatives: some
      .map((branch) => branch.required.filter((name) => !required.includes(name)))
      .filter((names) => names.length > 0),
  };
}

/** `true` is a valid schema, but llama.cpp and Ollama refuse it. OpenAI and Gemini refuse an array without `items`. */
function withObjectSchemas(given: Json | undefined): JsonObject {
  const schema = { ...objectOf(given) };
  for (const [key, value] of Object.entries(schema)) {
    if (value === null && key !== 'default' && key !== 'const') delete schema[key];
    else if (SCHEMA_MAPS.includes(key)) {
      const allowed = Object.entries(objectOf(value)).filter(([, inner]) => inner !== false);
      schema[key] = mapValues(Object.fromEntries(allowed), withObjectSchemas);
    } else if (Array.isArray(value)) {
      if (key === 'items' || SCHEMA_LISTS.includes(key)) schema[key] = value.map(withObjectSchemas);
    } else if (key === 'items' || (key === 'additionalProperties' && isObject(value))) {
      schema[key] = withObjectSchemas(value);
    }
  }
  if (schema.type === 'array' && !schema.prefixItems) schema.items ??= {};
  return schema;
}

/** The part of JSON Schema that every provider takes: types, names, choices of text and descriptions. */
export function simplifiedSchema(given: JsonObject, root = given, references = 0): JsonObject {
  const depth = references + (given.$ref ? 1 : 0);
  if (depth > 2) return {};
  const own = resolved(given, root);
  const branches = [own.anyOf, own.oneOf, own.allOf].flatMap(objectsOf).filter(({ type }) => type !== 'null');
  const simplify = (inner: Json | undefined) => simplifiedSchema(objectOf(inner), root, depth);
  const description = textOf(own.description);
  if (!own.type && branches.length === 1) return { ...simplify(branches[0]), ...(description && { description }) };
  const types = [own.type].flat().filter((type) => type !== 'null');
  const type = types.length === 1 ? textOf(types[0]) : undefined;
  const choices = Array.isArray(own.enum) && own.enum.every((choice) => textOf(choice)) ? own.enum : undefined;
  const properties = mapValues(objectOf(own.properties), simplify);
  const required = requiredOf(own).filter((name) => Object.hasOwn(properties, name));
  return {
    ...(type && { type }),
    ...(description && { description }),
    ...(choices && { enum: choices }),
    ...(type === 'array' && { items: simplify(own.items) }),
    ...(type === 'object' && { properties, ...(required.length > 0 && { required }) }),
  };
}
