// Reads the plain part of PowerShell: commands with literal arguments, in pipelines and lists. A test holds it against
// PowerShell's own parser. Whatever else a line has makes the whole of it unknown.

export interface PowerShellWord {
  text: string;
  /** Absent for a script block. */
  value?: string;
  isQuoted: boolean;
  /** A comma joins it to the word before. */
  followsComma: boolean;
}

export interface PowerShellCommand {
  words: PowerShellWord[];
  /** The files that its output is redirected to. */
  targets: string[];
  /** It takes the output of the command before. */
  isPiped: boolean;
}

const LONGEST_LINE = 8192;

// PowerShell also takes typographic quotes for quotes.
const SINGLE_QUOTED = String.raw`'(?:[^'\u2018-\u201b]|'')*'`;
const DOUBLE_QUOTED = String.raw`"[^"$\x60\u201c-\u201e]*"`;
const BARE = String.raw`[\p{L}\p{N}_./\\:=+~*?%-]+`;
const WORD = `(?:${SINGLE_QUOTED}|${DOUBLE_QUOTED}|${BARE})`;
/** A block that only compares properties of its input, as in `{ $_.Length -gt 1kb }`. */
const COMPARISON = '-(?:[ci]?(?:eq|ne|gt|ge|lt|le|(?:not)?(?:like|match|contains|in))|and|or|not)';
const TERM = String.raw`(?:\$(?:_(?:\.\w+)*|true|false|null)|${COMPARISON})`;
const BLOCK = String.raw`\{ *${TERM}(?: +(?:${TERM}|\d+(?:[kmg]b)?|${SINGLE_QUOTED}|${DOUBLE_QUOTED}))* *\}`;
const ENDS = String.raw`(?=[ \t\r\n;|,]|&&|$)`;

const TOKEN = new RegExp(
  String.raw`[ \t]*(?:(?<separator>\|\||&&|[|;\r\n])|(?<comma>,)|(?<merge>(?:[2-6*]>&1|[1-6*]?> *\$null))${ENDS}|[1-6*]?>>? *(?<target>${WORD})${ENDS}|(?<word>${WORD}|${BLOCK})${ENDS})`,
  'giuy',
);

const KEYWORD =
  /^(begin|break|catch|class|clean|configuration|continue|data|define|do|dynamicparam|else|elseif|end|enum|exit|filter|finally|for|foreach|from|function|hidden|if|in|inlinescript|parallel|param|process|return|sequence|static|switch|throw|trap|try|until|using|var|while|workflow)$/i;
/** Not a number or an operator, and none of the functions that change the folder, such as `D:` and `cd..`. */
const PROGRAM = /^(?!cd[.\\~]|\w+:$)([a-z]|\.{1,2}[\\/])[\w./\\:-]*$/i;

const unquoted = (text: string) =>
  text.startsWith("'") ? text.slice(1, -1).replaceAll("''", "'") : text.replace(/^"|"$/g, '');

/** Undefined for a line that is not plain. */
export function parsePowerShell(given: string): PowerShellCommand[] | undefined {
  const line = given.trim();
  if (line.length > LONGEST_LINE) return undefined;
  const commands: PowerShellCommand[] = [];
  let current: PowerShellCommand | undefined;
  /** The operator or comma that still needs something after it. */
  let open = '';
  let end = 0;
  for (const { 0: token, groups = {} } of line.matchAll(TOKEN)) {
    const { separator, comma, target, word } = groups;
    end += token.length;
    if (word !== undefined) {
      if (isSplit(word, current) || (!current && !isProgram(word, open))) return undefined;
      if (!current) {
        current = { words: [], targets: [], isPiped: open === '|' };
        commands.push(current);
      }
      const value = word.startsWith('{') ? undefined : unquoted(word);
      current.words.push({ text: word, value, isQuoted: /^['"]/.test(word), followsComma: open === ',' });
      open = '';
    } else if (separator && !/[|&]/.test(separator)) {
      if (open && (separator === ';' || open === ',')) return undefined;
      current = undefined;
    } else if (!current || open || (comma && !mayPrecedeComma(current, line.slice(0, end - token.length)))) {
      return undefined;
    } else {
      if (target) current.targets.push(unquoted(target));
      if (separator) current = undefined;
      open = separator ?? comma ?? '';
    }
  }
  return end === line.length && !open ? commands : undefined;
}

/** PowerShell cuts `-a.b` in two, and `-a:b` after `--`, and joins `-a:` to the next word. It passes on the text after `--%` unparsed. */
const isSplit = (word: string, before: PowerShellCommand | undefined) =>
  word === '--%' ||
  /^-([^-:\d][^:]*\.|.*:$)/.test(word) ||
  (/^-.*:/.test(word) && !!before?.words.some(({ text }) => text === '--'));

/** After a pipe, `foreach`, `%` and `?` name cmdlets. */
const isProgram = (word: string, after: string) =>
  (after === '|' && /^(foreach|%|\?)$/i.test(word)) || (PROGRAM.test(word) && !KEYWORD.test(word));

function mayPrecedeComma({ words }: PowerShellCommand, before: string): boolean {
  const last = words.at(-1)?.text ?? '';
  return words.length > 1 && !last.startsWith('-') && before.endsWith(last);
}
