import type * as Yaml from 'yaml';
import { type ConfigNode, configError, type Field, lineFinder, MAX_DEPTH } from './config-node';

const OPENING = /^\s*---[ \t]*(?:ya?ml)?[ \t]*\n/;
const CLOSING = /^(?:---|\.\.\.)[ \t]*$/m;
/** Aliases can make a few lines stand for millions of values. */
const MAX_VALUES = 100_000;
const LONGEST_YAML = 200_000;

export function splitMarkdown(file: string, text: string): { head?: string; body: string } {
  const opening = OPENING.exec(text)?.[0];
  if (opening === undefined) return { body: text.trim() };
  const rest = text.slice(opening.length);
  const closing = CLOSING.exec(rest);
  if (!closing) throw configError(file, 1, 'The front matter has no closing "---" line.');
  return {
    // Blank lines replace the opening `---`, so that YAML's line numbers match the file's.
    head: opening.replace(/[^\n]/g, '') + rest.slice(0, closing.index),
    body: rest.slice(closing.index + closing[0].length).trim(),
  };
}

export function parseMarkdown(file: string, text: string): { head: ConfigNode; body: string } {
  const { head, body } = splitMarkdown(file, text);
  return { head: plainFields(head ?? '') ?? parseYaml(file, head ?? ''), body };
}

/** Most skills and commands have only lines of `key: some words`, which need no parser to be loaded. */
function plainFields(head: string): ConfigNode | undefined {
  const fields: Field[] = [];
  for (const [index, text] of head.split('\n').entries()) {
    if (text === '') continue;
    const [, key, value] = /^([a-z][\w-]*): +(?!(?:true|false|null) *$)([a-z][^#\t]*)$/i.exec(text) ?? [];
    if (key === undefined || value === undefined) return undefined;
    fields.push({ key, line: index + 1, value: { kind: 'scalar', line: index + 1, value: value.trimEnd() } });
  }
  return { kind: 'map', fields };
}

function parseYaml(file: string, source: string): ConfigNode {
  if (source.length > LONGEST_YAML)
    throw configError(file, 1, `The front matter is longer than ${LONGEST_YAML} characters. Move text below it.`);
  // YAML reads a no-break space as part of a key, so a rule indented with one would fall out of its block.
  const oddSpace = source.search(/^ *(?:[\w-]+:)?[\u00a0\u2000-\u200b\u202f\u3000]/m);
  if (oddSpace >= 0) {
    throw configError(file, lineFinder(source)(oddSpace), 'This line has a no-break space. Use plain spaces.');
  }
  // Config is read synchronously, and most runs never need the library.
  const yaml: typeof Yaml = require('yaml');
  function parse(text: string) {
    const lineOf = lineFinder(text);
    // The library builds a document by recursion, and V8 can abort the process when that fills the stack.
    const parser = new yaml.Parser();
    for (const token of new yaml.Lexer().lex(text)) {
      Array.from(parser.next(token));
      if (parser.stack.length > 2 * MAX_DEPTH)
        throw configError(file, lineOf(parser.offset), `The front matter is not valid YAML: ${TOO_LARGE}.`);
    }
    return { document: yaml.parseDocument(text, { uniqueKeys: false, prettyErrors: false }), lineOf };
  }
  const strict = parse(source);
  const { document, lineOf } = strict.document.errors.length ? parse(withProseQuoted(source)) : strict;
  const invalid = (offset: number, cause: string) =>
    configError(file, lineOf(offset), `The front matter is not valid YAML: ${cause}.`);
  const [error] = document.errors;
  if (error) {
    const startsWithStar = /^\s*\*/.test(source.split('\n')[lineOf(error.pos[0]) - 1] ?? '');
    throw invalid(error.pos[0], startsWithStar ? QUOTE_STARS : error.message);
  }

  let values = 0;
  function written(node: unknown, depth: number): ConfigNode {
    if (!yaml.isNode(node)) return { kind: 'scalar', value: null };
    const offset = node.range?.[0] ?? 0;
    const line = lineOf(offset);
    if (depth > MAX_DEPTH || ++values > MAX_VALUES) throw invalid(offset, TOO_LARGE);
    if (yaml.isAlias(node)) {
      const target = node.resolve(document);
      if (!target) throw invalid(offset, QUOTE_STARS);
      return written(target, depth + 1);
    }
    if (yaml.isSeq(node)) return { kind: 'list', line, items: node.items.map((item) => written(item, depth + 1)) };
    if (yaml.isMap(node))
      return { kind: 'map', line, fields: node.items.flatMap((pair) => fields(pair, depth, offset)) };
    const { value } = node;
    const plain = value === null || typeof value === 'number' || typeof value === 'boolean';
    return { kind: 'scalar', line, value: plain ? value : String(value) };
  }

  function fields(pair: Yaml.Pair, depth: number, mapOffset: number): Field[] {
    const offset = (yaml.isNode(pair.key) ? pair.key.range?.[0] : undefined) ?? mapOffset;
    if (!yaml.isScalar(pair.key)) throw invalid(offset, 'this key needs quotes');
    const key = pair.key.source ?? String(pair.key.value);
    const value = written(pair.value, depth + 1);
    if (key !== '<<') return [{ key, line: lineOf(offset), value }];
    return (value.kind === 'list' ? value.items : [value]).flatMap((map) => (map.kind === 'map' ? map.fields : []));
  }

  return document.contents ? written(document.contents, 0) : { kind: 'map', fields: [] };
}

const TOO_LARGE = 'it is too large or too deeply nested';
const QUOTE_STARS = 'a pattern that starts with * needs quotes';

/** Other agents accept `description: Use when: …`, which is invalid YAML. Only prose is repaired, never rules. */
function withProseQuoted(text: string): string {
  return text.replace(
    /^(description|argument-hint|name|title):[ \t]+([^\s|>"'].*)$/gm,
    (_, key: string, value: string) => `${key}: ${JSON.stringify(value.trim())}`,
  );
}
