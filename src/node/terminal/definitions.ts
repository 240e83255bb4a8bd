import type { Environment } from '../../core/base/workspace';
import type { Definitions, UserShell } from '../../core/shell/shell';

/** The editor's shell integration, and the handler that would run, unjudged, for any unknown name. */
const NOT_CARRIED = /^(__vsc|__update(Env|_env)|command_not_found_handle$)/;
const SET_BY_BASH =
  /^(_|__n|vsc_\w+|VSCODE_\w+|BASH\w*|COMP_\w+|DIRSTACK|EPOCH\w+|FUNCNAME|GROUPS|HIST\w+|HOST(NAME|TYPE)|IFS|LINENO|LINES|COLUMNS|MACHTYPE|MAILCHECK|OLDPWD|PWD|OPT(ARG|ERR|IND)|OSTYPE|PIPESTATUS|PROMPT_COMMAND|PS\d|S?RANDOM|SECONDS|SHLVL|SHELLOPTS|TMOUT|CDPATH|(GLOB|EXEC)IGNORE|POSIXLY_CORRECT)$/;

const ALIAS_NAME = /^[^\s/$`='"\\;&|()<>]+$/;
/** Syntax that zsh or fish has and bash lacks, or reads differently. */
const NOT_SIMPLE = /[(){}`\\]|\$argv|(^|[;&|])\s*(and|or|not|begin|end|noglob|nocorrect|whence|set|setopt|print)\b/;

const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

/** Reads what `alias -p` prints. */
function bashAliases(listing: string): [string, string][] {
  return [...listing.matchAll(/^alias (?:-- )?([^=\n]+)=((?:'[^']*'|\\')+)$/gm)].map(([, name = '', value = '']) => [
    name,
    value.replace(/'([^']*)'|\\(')/g, '$1$2'),
  ]);
}

/** `fields` holds a kind, a name and a text for each entry. */
export function definitionsIn(fields: string[]): Pick<UserShell, 'definitions' | 'declarations'> {
  const entriesOf = (kind: string) =>
    fields.flatMap((field, at): [string, string][] => {
      const [name = '', text = ''] = fields.slice(at + 1, at + 3);
      return at % 3 === 0 && field === kind ? [[name, text]] : [];
    });
  const foreignFunctions = new Map(entriesOf('foreign'));
  // An alias that calls one of zsh's own functions would only fail in bash.
  const isSimple = ([, text]: [string, string]) =>
    !NOT_SIMPLE.test(text) &&
    !text.split(/[;&|]+/).some((command) => foreignFunctions.has(command.trim().split(' ')[0] ?? ''));
  const aliases = [
    ...entriesOf('aliases').flatMap(([, listing]) => bashAliases(listing)),
    ...entriesOf('alias').filter(isSimple),
  ];
  const variables = entriesOf('variable').filter(
    ([name, text]) => !SET_BY_BASH.test(name) && /^declare -[-aAi]+ /.test(text),
  );
  return {
    definitions: {
      aliases: new Map(aliases.filter(([name]) => ALIAS_NAME.test(name))),
      functions: new Map(entriesOf('function')),
    },
    declarations: Object.fromEntries([...variables, ...entriesOf('completions')]),
  };
}

/** A bash script that gives a new shell these names. Each function is read alone, so that one bad one spoils no other. */
export function startupScript({ aliases, functions }: Definitions, declarations: Record<string, string>): string {
  return [
    'shopt -s extglob',
    ...[...Object.entries(declarations), ...functions].flatMap(([name, text]) =>
      NOT_CARRIED.test(name) ? [] : `builtin eval -- ${quote(text)}`,
    ),
    'builtin shopt -u extglob',
    ...[...aliases].map(([name, text]) => `builtin alias -- ${quote(`${name}=${text}`)}`),
    '',
  ].join('\n');
}

/** Statements that turn one set of exported variables into another. Git Bash would misread its own PATH if it inherited it. */
export function exportsFor(from: Environment, to: Environment): string {
  const names = Object.keys({ ...from, ...to }).filter(
    (name) =>
      /^[a-z_]\w*$/i.test(name) &&
      from[name] !== to[name] &&
      !SET_BY_BASH.test(name) &&
      !name.startsWith('REINS_TERMINAL_'),
  );
  return names
    .map((name) => (to[name] === undefined ? `builtin unset ${name}\n` : `builtin export ${name}=${quote(to[name])}\n`))
    .join('');
}
