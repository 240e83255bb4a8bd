import type { Command, Word } from 'unbash';
import { ToolError } from '../base/errors';

const MOST_EXPANSIONS = 1000;

type Aliases = ReadonlyMap<string, string>;

/**
 * The line with its aliases replaced, as bash would replace them. Reins does this itself and turns the shell's own
 * expansion off, so that the text which is judged and shown is the text that runs.
 */
export async function expandAliases(line: string, aliases: Aliases | undefined): Promise<string> {
  if (!aliases || !line.split(/[\s;&|()<>`]+/).some((word) => aliases.has(word))) return line;
  const { parse } = await import('unbash');
  let expansions = 0;

  /** `active` are the aliases whose text this is. Bash does not expand those again. */
  const expand = (text: string, active: string[]): string => {
    const edits = new Map<number, Word>();
    for (const { name, suffix } of commandsIn(parse(text))) {
      for (const word of name ? [name, ...suffix] : []) {
        if (word.type !== 'Word' || active.includes(word.text) || !aliases.has(word.text)) break;
        // Positions inside nested backquotes refer to the unescaped text.
        if (text.slice(word.pos, word.end) === word.text) edits.set(word.pos, word);
        // After an alias that ends in a blank, as `sudo ` does, the next word is looked up too.
        if (!/[ \t]$/.test(aliases.get(word.text) ?? '')) break;
      }
    }
    expansions += edits.size;
    if (expansions > MOST_EXPANSIONS) throw new ToolError(`Not run: the line expands over ${MOST_EXPANSIONS} aliases.`);
    return [...edits.values()]
      .sort((a, b) => b.pos - a.pos)
      .reduce((result, { pos, end, text: name }) => {
        return result.slice(0, pos) + expand(aliases.get(name) ?? '', [...active, name]) + result.slice(end);
      }, text);
  };
  return expand(line, []);
}

const commandsIn = (tree: object) =>
  [...nodesOf(tree)].filter((node): node is Command => 'type' in node && node.type === 'Command');

/** Every object in a syntax tree. */
export function* nodesOf(node: unknown): Generator<object> {
  if (typeof node !== 'object' || node === null) return;
  yield node;
  // `parts` and `script` are getters, which Object.values leaves out.
  const { parts, script }: { parts?: unknown; script?: unknown } = node;
  for (const child of new Set([...Object.values(node), parts, script])) yield* nodesOf(child);
}
