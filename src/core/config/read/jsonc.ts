import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import type { Environment } from '../../base/workspace';
import { type ConfigNode, configError, lineFinder, MAX_DEPTH } from './config-node';

const CAUSES: Record<string, string> = {
  PropertyNameExpected: 'a key in double quotes is missing',
  ValueExpected: 'a value is missing',
  ColonExpected: 'a colon is missing',
  CommaExpected: 'a comma is missing before this',
  CloseBraceExpected: 'a closing } is missing',
  CloseBracketExpected: 'a closing ] is missing',
  EndOfFileExpected: 'there is more text after the closing }',
  UnexpectedEndOfComment: 'a /* comment is never closed',
  UnexpectedEndOfString: 'a closing quote is missing',
  InvalidEscapeCharacter: 'a backslash in a string must be doubled',
  InvalidUnicode: 'a backslash in a string must be doubled',
  InvalidCharacter: 'a tab or control character in a string must be escaped',
};

/** By the first character of what could not be read. The text itself is never quoted, since it may be a key. */
const SYMBOL_CAUSES: [RegExp, string][] = [
  [/['‘’“”„]/, 'strings need plain double quotes'],
  [/#/, 'comments start with //'],
  [/[<=>]/, 'this looks like a merge conflict'],
  [/[\u00a0\u2000-\u200f\u202f\u3000\ufeff]/, 'there is an invisible character, such as a no-break space'],
];

const STRING_COMMENT_OR_TOKEN = /"(?:[^"\\\n]|\\.)*"?|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|\{env:([^}\s]+)\}/g;

/** Parses JSON with comments and trailing commas. A file with nothing but comments is an empty map. */
export function parseJsonc(file: string, source: string, env: Environment | undefined): ConfigNode {
  const text = env ? withBareTokensFilled(source, env) : source;
  const lineOf = lineFinder(text);
  const tooDeep = (line?: number) => configError(file, line, `Values are nested more than ${MAX_DEPTH} deep.`);

  function written(node: Node, depth: number): ConfigNode {
    const [line, children] = [lineOf(node.offset), node.children ?? []];
    if (depth > MAX_DEPTH) throw tooDeep(line);
    if (node.type === 'array') return { kind: 'list', line, items: children.map((item) => written(item, depth + 1)) };
    if (node.type !== 'object') return { kind: 'scalar', line, value: node.value };
    const fields = children.flatMap(({ children: [key, value] = [] }) =>
      key && value ? [{ key: String(key.value), line: lineOf(key.offset), value: written(value, depth + 1) }] : [],
    );
    return { kind: 'map', line, fields };
  }

  try {
    const errors: ParseError[] = [];
    const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [error] = errors;
    if (error) throw configError(file, lineOf(error.offset), `This is not valid JSON: ${causeOf(error, text)}.`);
    return tree ? written(tree, 0) : { kind: 'map', fields: [] };
  } catch (error) {
    throw error instanceof RangeError ? tooDeep() : error;
  }
}

function causeOf({ error, offset }: ParseError, text: string): string {
  const known =
    CAUSES[printParseErrorCode(error)] ?? SYMBOL_CAUSES.find(([start]) => start.test(text.charAt(offset)))?.[1];
  return known ?? 'keys and text need double quotes';
}

/** opencode fills tokens in before it parses, so `"timeout": {env:TIMEOUT}` is valid there. */
function withBareTokensFilled(text: string, env: Environment): string {
  if (!text.includes('{env:')) return text;
  return text.replace(STRING_COMMENT_OR_TOKEN, (match, name?: string) =>
    name === undefined ? match : env[name]?.replace(/[\r\n]/g, ' ') || 'null',
  );
}
