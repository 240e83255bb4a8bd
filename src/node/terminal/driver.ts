// The shell's half of the protocol. It uses only the terminal's own stream, so it works the same through ssh.
//
//   shell: prompt    Reins types a short line that fetches the command
//   shell: asks      Reins sends the command's text, encoded
//   shell: begins    the command's output follows
//   shell: prompt    with the exit code, the folder, the variables, and any change to aliases and functions
//
// The text is never typed at a prompt, so history expansion, completion and line limits cannot touch it, and it is
// only sent once the very shell that it was approved for has asked for it.
import { unattendedVariables } from '../../core/shell/environment';
import { markerStart } from './markers';

export interface DriverOptions {
  nonce: string;
  /** Tells this shell from those on other hosts in the same terminal. */
  shell: string;
  prompt: string;
}

const CHARACTERS_A_MARKER = 3000;
const EVALUATE_DRIVER = 'eval "$REINS_DRIVER"';
export const BASH_ARGUMENTS = ['--noprofile', '--norc', '-i'];
export const CLEAR_LINE = '\x05\x15';

/** For `printf %b`. No shell gives these characters a meaning inside quotes, and no terminal does at all. */
const encoded = (text: string) => Buffer.from(text).toString('hex').replace(/../g, '\\x$&');

// In the bash below, @{…} stands for ${…}.

// Each marker is one short write, so that the output of a background job cannot land inside it.
const MARK = String.raw`
__reins_mark() {
  local __f __t=
  for __f; do
    __f=@{__f//\%/%25}; __f=@{__f//;/%3B}; __f=@{__f//$'\n'/%0A}; __f=@{__f//$'\r'/%0D}
    __f=@{__f//$'\t'/%09}; __f=@{__f//$'\e'/%1B}; __f=@{__f//$'\a'/%07}
    __t+=";$__f"
  done
  builtin printf '%b%s\a' "$__reins_start" "@{__t#;}"
}
__reins_mark_long() {
  local __at __all=@{#3} __size=${CHARACTERS_A_MARKER}
  __reins_mark "$1" "$2" "@{3:0:__size}"
  for (( __at = __size; __at < __all; __at += __size )); do __reins_mark more "$2" "@{3:__at:__size}"; done
}`;

// The rules must know what each name stands for, whoever defined it.
const NAMES = `
__reins_names() {
  local __s=$__reins_separator __n
  set -f
  builtin printf %s "aliases$__s$__s"; builtin alias -p
  for __n in $(builtin compgen -A function); do
    [[ $__n == __reins* ]] && continue
    builtin printf %s "@{__s}function$__s$__n$__s"; builtin declare -f -- "$__n"
  done
}`;

const REPORT = String.raw`
__reins_report() {
  __reins_status=@{__reins_failure:-$1} __reins_failure=
  local IFS=$'\n' __n __v
  set +euvx -o emacs
  # Input that the command did not read must not run as the next command.
  if [[ $__reins_sent && $__reins_bash -ge 4 ]]; then
    while builtin read -t 0 && builtin read -rs -t 1 __v; do :; done
  elif [[ $__reins_sent ]] && __v=$(command -p stty -g); then
    # Apple's bash 3.2 cannot poll with read, so the terminal is set to report the end of input once it is empty.
    command -p stty -icanon min 0 time 0 && command -p cat >/dev/null
    command -p stty "$__v"
  fi
  [[ $__reins_back ]] && builtin cd -- "$__reins_back" && OLDPWD=$__reins_before
  builtin eval -- "$__reins_restore"
  [[ $__reins_sent && ! $__reins_ended ]] && __reins_mark interrupted
  __reins_sent= __reins_back= __reins_restore=
  # With links resolved, ".." means the same to cd, to programs and to the permission rules.
  __v=$OLDPWD; builtin cd -P . && OLDPWD=$__v
  for __n in $(builtin compgen -e); do __reins_mark_long variable "$__n" "@{!__n}"; done
  __v=$(__reins_names)
  [[ $__v == "$__reins_known" ]] || __reins_mark_long names "$__reins_separator" "$__v"
  __reins_known=$__v __v=$PWD
  [[ $__reins_shell == local && ($OSTYPE == msys || $OSTYPE == cygwin) ]] && __v=$(builtin pwd -W)
  __reins_mark prompt "$__reins_shell" "$__reins_status" "$__v" "$(builtin jobs -p)"
}`;

const TAKE = `
__reins_take() {
  local __t __d __l __n
  __reins_line=
  [[ $1 == "$__reins_shell"-* ]] || return
  IFS=: builtin read -rs -d , -p "$(__reins_mark asks "$1")" __t __d __l 2>/dev/tty
  [[ $__t == "$1" ]] || return
  # The line must expand as it did for the permission rules, whatever an earlier one changed.
  builtin unset GLOBIGNORE CDPATH; IFS=$' \\t\\n'
  builtin shopt -u expand_aliases dotglob nocaseglob nullglob cdable_vars
  builtin shopt -u globstar autocd 2>/dev/null
  __reins_sent=1 __reins_ended=
  # Pagers and editors are off for this command, and on again for what the user types.
  for __t in ${Object.entries(unattendedVariables)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ')}; do
    __n=@{__t%%=*}
    if [[ @{!__n+set} ]]; then builtin printf -v __n 'builtin export %s=%q' "$__n" "@{!__n}"; else __n="builtin unset $__n"; fi
    __reins_restore+="$__n;"
    builtin export "$__t"
  done
  __reins_mark begins >/dev/tty
  if [[ $__d ]]; then
    builtin printf -v __d %b "$__d"
    [[ $__d == '~' || $__d == '~/'* ]] && __d=$HOME@{__d:1}
    __reins_back=$PWD __reins_before=$OLDPWD
    builtin cd -- "$__d" || { __reins_line=false; return; }
  fi
  builtin printf -v __reins_line %b "$__l"
  return "$__reins_status"
}`;

// An interrupt makes bash drop the rest of the line. Without these traps, a failure under `set -e` would end the
// whole shell, and Stop would only skip to the next command where a program handles Ctrl+C itself.
const ABANDON_LINE = `
set -E
trap '{ __reins_code=$?; [[ $- == *e* && $BASH_SUBSHELL == 0 ]] && { set +e; __reins_failure=$__reins_code; builtin kill -INT $$; }; } 2>/dev/null' ERR
trap '[[ $__reins_sent ]] && builtin kill -INT $$' USR1`;

// From bash 5.1 on, PROMPT_COMMAND is a list. The report takes a late place in it, which leaves the first to the user,
// and takes it again after each command of the agent's and each sourced file. Before 5.1 it can only be made read-only.
const HOOK = `
__reins_prompt='{ __reins_report $?; } >/dev/tty 2>/dev/null'
if (( BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501 )); then
  __reins_hook() { PROMPT_COMMAND[99]=$__reins_prompt; }
  __reins_hook
  trap '{ __reins_hook; } 2>/dev/null' RETURN
else
  __reins_hook() { :; }
  readonly PROMPT_COMMAND=$__reins_prompt
fi
__reins_end() { __reins_hook; builtin shopt -s expand_aliases; __reins_ended=1; return "$1"; }`;

function driver({ nonce, shell, prompt }: DriverOptions): string {
  return `
unset REINS_DRIVER PROMPT_COMMAND HISTFILE TMOUT MAILCHECK PS0 PS1
HISTCONTROL=ignoreboth PS1='${prompt}'
bind '"\\C-e": end-of-line'; bind '"\\C-u": unix-line-discard'
__reins_start='${encoded(markerStart(nonce))}' __reins_shell=${shell} __reins_bash=$BASH_VERSINFO
__reins_separator='<${nonce}>'
builtin shopt -u expand_aliases
${[MARK, NAMES, REPORT, TAKE, HOOK].join('').replaceAll('@{', '${')}
[[ $REINS_STARTUP ]] && builtin source "$REINS_STARTUP" 2>/dev/null
builtin unset REINS_STARTUP
${ABANDON_LINE}
builtin shopt -s expand_aliases
__reins_report 0 2>/dev/null`;
}

/** The variables that make an interactive bash load the driver, with no file on any disk. */
export const driverVariables = (options: DriverOptions) => ({
  REINS_DRIVER: driver(options),
  PROMPT_COMMAND: EVALUATE_DRIVER,
});

/** The same as one command for another host. Its login shell may be any, and its profile still sets PATH. */
export function remoteDriverCommand(options: DriverOptions): string {
  const variables = Object.entries(driverVariables(options)).map(
    ([name, value]) => `${name}=$(printf %b "${encoded(value)}")`,
  );
  return `exec bash -lc '${variables.join(' ')} exec bash ${BASH_ARGUMENTS.join(' ')}'`;
}

/** A ticket names one command for one shell. Any other shell ignores it. */
export const ticketFor = (shell: string, serial: number) => `${shell}-${serial}`;

export const fetchLine = (ticket: string) =>
  `${CLEAR_LINE} __reins_take ${ticket}; builtin eval -- "$__reins_line"; { __reins_end $?; } 2>/dev/null\r`;

/** An interrupted line does not turn the user's aliases on again, and bash undoes it where a prompt hook does. */
export const ALIASES_ON = `${CLEAR_LINE} shopt -s expand_aliases\r`;

/** Has no line end: should it reach a prompt, because a connection dropped, nothing runs. */
export const commandText = (ticket: string, line: string, workdir = '') =>
  `${ticket}:${encoded(workdir)}:${encoded(line)},`;

/** The answer to a fetch line whose command has since been cancelled. */
export const NO_COMMAND = ',';
