import { deeper, note, type Scope } from '../analysis';
import { type Arg, quoted } from '../options';
import { freshState, type State, type Value, withVariable } from './state';

const HARMLESS =
  /^(CI|NO_COLOR|FORCE_COLOR|CLICOLOR(_FORCE)?|COLORTERM|TERM|COLUMNS|LINES|LANG|LANGUAGE|LC_[A-Z]+|TZ|NODE_ENV|NODE_NO_WARNINGS|DEBUG|RUST_BACKTRACE|RUST_LOG|CARGO_TERM_COLOR|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE|GIT_TERMINAL_PROMPT|GIT_OPTIONAL_LOCKS)=|^(GIT_)?PAGER=(cat)?$|^(\w+_)?PORT=\d+$|^HOST=(localhost|127\.0\.0\.1)$|^(LOG_LEVEL|VERBOSE|PYTHONHASHSEED|PYTHONUTF8|CGO_ENABLED)=\w*$|^(APP|RAILS|RACK|FLASK|MIX)_ENV=(test|testing|dev|development)$/;

/** They change which program a name stands for, or what a program loads and runs. */
const AFFECTS_PROGRAMS =
  /^(PATH|CDPATH|HOME|ENV|SHELL|SHELLOPTS|EXECIGNORE|PROMPT_COMMAND|PS[0-4]|IFS|ZDOTDIR|(MAN)?PAGER|EDITOR|VISUAL|LESS\w*|BASH\w*|LD_\w+|DYLD_\w+|GCONV_PATH|GIT_\w+|SSH_\w+|XDG_\w+|NODE_(OPTIONS|PATH)|PYTHON(PATH|HOME|STARTUP)|PERL5\w+|RUBY(OPT|LIB)|RIPGREP_CONFIG_PATH|MAKEFLAGS|(npm_config|NPM_CONFIG)_\w+)$/;

/** Some program runs their value. */
const NAMES_COMMAND =
  /^(PROMPT_COMMAND|(GIT_|MAN)?PAGER|(GIT_|GIT_SEQUENCE_)?EDITOR|VISUAL|GIT_(EXTERNAL_DIFF|SSH|SSH_COMMAND|ASKPASS)|SSH_ASKPASS|BROWSER)$/;

/** The shell expands their value, or makes commands of it. */
const HOLDS_CODE = /^(PS[0-4]|BASH_ENV|ENV)$/;
const DEFINES_COMMANDS = /^(BASH_(ALIASES|CMDS|FUNC_.*)|GIT_CONFIG_(PARAMETERS|KEY_\d+))$/;

/** `variable` is `NAME=value`. */
export const isHarmless = ({ value }: Arg) => value !== undefined && HARMLESS.test(value);

/** Bash runs a substitution in an array subscript even where it arrives as quoted text. */
export const hidesSubstitution = (text: string) =>
  /\w\[/.test(text) && /\$[({]|`/.test(text.slice(text.search(/\w\[/)));

export const HIDDEN_SUBSTITUTION = 'It holds a quoted substitution in a place where the shell runs it anyway.';

export const variableArg = (name: string, value: Value, shown?: string): Arg =>
  typeof value === 'string'
    ? { value: `${name}=${value}`, shown: shown ?? `${name}=${value && quoted(value)}` }
    : { shown: shown ?? `${name}=…`, start: `${name}=` };

/** Judges the code that a variable's value stands for. */
export function inspectValue(name: string, value: Value, state: State, scope: Scope): void {
  const { shown } = variableArg(name, value);
  const text = typeof value === 'string' ? value : undefined;
  if (text !== undefined && hidesSubstitution(text)) note(shown, state, scope, { unknown: HIDDEN_SUBSTITUTION });
  else if (DEFINES_COMMANDS.test(name) || (HOLDS_CODE.test(name) && /\$[({]|`/.test(text ?? '`'))) {
    note(shown, state, scope, { unknown: 'Its value is run as code.' });
  } else if (NAMES_COMMAND.test(name) && text) {
    scope.walkText(text, freshState(state.folder, {}), deeper(scope, { incidental: true }));
  }
}

/** Sets a variable for the rest of the line. Setting one that steers programs is judged as a command. */
export function assign(name: string, value: Value, state: State, scope: Scope, shown?: string): State {
  const variable = variableArg(name, value, shown);
  const reachesPrograms = (AFFECTS_PROGRAMS.test(name) && name !== 'IFS') || Object.hasOwn(state.env, name);
  if (reachesPrograms && !isHarmless(variable)) note(variable.shown, state, scope, { key: name });
  inspectValue(name, value, state, scope);
  return withVariable(state, name, value);
}
