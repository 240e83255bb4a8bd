import { ToolError } from '../base/errors';
import type { Language, SourceLocation } from './language';

export interface Wanted {
  symbol?: string;
  /** Both from 1. */
  line?: number;
  character?: number;
}

type Located = SourceLocation & { name: string };

const WORD = /[\p{L}\p{N}_$]+/gu;

/** Finds the symbol that the model means: at a position, on a line, where the file declares it, or at its first use. */
export async function locate(path: string, text: string, wanted: Wanted, language: Language): Promise<Located> {
  const lines = text.split('\n');
  // Of `Cart.total`, the last name is the symbol.
  const name = wanted.symbol?.match(WORD)?.at(-1);
  if (name === undefined) return atPosition(path, lines, wanted);

  const on = (line: number) => columnsOf(name, lines[line] ?? '').map((character) => ({ path, line, character, name }));
  if (wanted.line !== undefined) {
    const uses = on(wanted.line - 1);
    const use = uses.findLast(({ character }) => character < (wanted.character ?? 0)) ?? uses[0];
    if (use) return use;
    throw new ToolError(`"${name}" is not on line ${wanted.line}. Read the file again, or leave out line.`);
  }
  const declared = (await language.symbols(path)).filter((symbol) => symbol.name.match(WORD)?.[0] === name);
  const declarations = [...new Set(declared.map(({ line }) => line))];
  if (declarations.length > 1) {
    const where = declarations.map((line) => line + 1).join(', ');
    throw new ToolError(`"${name}" is declared on lines ${where}. Give the line that you mean.`);
  }
  const uses = [...declarations, ...lines.keys()].flatMap(on);
  const use = uses.find(({ line }) => !/^\s*(\/\/|\/?\*|# )/.test(lines[line] ?? '')) ?? uses[0];
  if (!use) throw new ToolError(`"${name}" is not in this file. Give a file that declares or uses it.`);
  return use;
}

function atPosition(path: string, lines: readonly string[], { line, character }: Wanted): Located {
  if (line === undefined || character === undefined) throw new ToolError('Give symbol, or line and character.');
  const words = [...(lines[line - 1] ?? '').matchAll(WORD)];
  const word = words.find(({ index, 0: name }) => index < character && character - 1 <= index + name.length);
  if (!word) throw new ToolError(`There is no name at line ${line}, character ${character}. Give symbol and line.`);
  return { path, line: line - 1, character: word.index, name: word[0] };
}

function columnsOf(name: string, line: string): number[] {
  if (!line.includes(name)) return [];
  return [...line.matchAll(WORD)].filter(([word]) => word === name).map(({ index }) => index);
}
