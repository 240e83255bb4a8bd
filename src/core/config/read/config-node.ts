import type { Json } from '../../../protocol/entries';
import { ReinsError } from '../../base/errors';

/** A value as it stands in a file. Unlike an object, it keeps lines, repeated keys and the order of keys such as "7". */
export type ConfigNode = { line?: number } & (
  | { kind: 'scalar'; value: string | number | boolean | null }
  | { kind: 'list'; items: ConfigNode[] }
  | { kind: 'map'; fields: Field[] }
);

export interface Field {
  key: string;
  line?: number;
  value: ConfigNode;
}

export const MAX_DEPTH = 64;

export const isNull = (written: ConfigNode) => written.kind === 'scalar' && written.value === null;

export const fieldsNamed = (written: ConfigNode, ...keys: string[]): Field[] =>
  written.kind === 'map' ? written.fields.filter(({ key, value }) => keys.includes(key) && !isNull(value)) : [];

export function configError(file: string, line: number | undefined, cause: string): ReinsError {
  return new ReinsError('config', `${line ? `${file}:${line}` : file}: ${cause}`, { file, line });
}

/** Converts a node to plain JSON. As in Kilo, a field that is null is left out. */
export function plainOf(written: ConfigNode, fill: (text: string, line?: number) => string = (text) => text): Json {
  if (written.kind === 'list') return written.items.map((item) => plainOf(item, fill));
  if (written.kind === 'scalar') {
    return typeof written.value === 'string' ? fill(written.value, written.line) : written.value;
  }
  const fields = written.fields.filter(({ value }) => !isNull(value));
  return Object.fromEntries(fields.map(({ key, line, value }) => [fill(key, line), plainOf(value, fill)]));
}

/** Converts a plain value to a node without line numbers. */
export function nodeOf(value: unknown): ConfigNode {
  if (Array.isArray(value)) return { kind: 'list', items: value.map(nodeOf) };
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') {
    return { kind: 'scalar', value };
  }
  if (typeof value !== 'object' || value === null) return { kind: 'scalar', value: null };
  return { kind: 'map', fields: Object.entries(value).map(([key, inner]) => ({ key, value: nodeOf(inner) })) };
}

/** The line of the value at the path, or of its nearest ancestor that exists. */
export function lineAt(written: ConfigNode, [step, ...rest]: readonly PropertyKey[]): number | undefined {
  const item = written.kind === 'list' && typeof step === 'number' ? written.items[step] : undefined;
  const inner = item ?? (typeof step === 'string' ? fieldsNamed(written, step).at(-1)?.value : undefined);
  return inner ? lineAt(inner, rest) : written.line;
}

/** Returns a function from an offset in the text to its line, from 1. */
export function lineFinder(text: string): (offset: number) => number {
  const starts = Array.from(text.matchAll(/\n/g), ({ index }) => index + 1);
  return (offset) => {
    let [low, high] = [0, starts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  };
}
