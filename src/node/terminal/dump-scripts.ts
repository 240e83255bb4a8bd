// Scripts that make the user's own shell write down what it has. Each writes `names` and then `env.json`, into the
// folder that $REINS_DUMP names. `names` holds a kind, a name and a text for each entry, and each ends in a NUL.

export type ShellFamily = 'bash' | 'zsh' | 'fish' | 'sh' | 'powershell';

/** Node writes the variables, since it also gets them from Git Bash in the form that Windows programs need. */
export const WRITE_ENVIRONMENT = `
const fs = require('fs');
fs.writeFileSync(__dirname + '/env.tmp', JSON.stringify(process.env));
fs.renameSync(__dirname + '/env.tmp', __dirname + '/env.json');`;

const RUN_NODE = 'ELECTRON_RUN_AS_NODE=1 NODE_OPTIONS= "$REINS_NODE" "$REINS_DUMP/env.cjs"';
const KEEP_NODE_OPTIONS = 'REINS_NODE_OPTIONS="$NODE_OPTIONS"';
const POSIX_END = `${KEEP_NODE_OPTIONS} ${RUN_NODE}\n`;

// In the scripts below, @{…} stands for ${…}. Where no prompt has been shown, its hooks are run, for direnv and mise.

const BASH = String.raw`
builtin set +eu; builtin unset HISTFILE; IFS=$'\n'
if [[ $REINS_NO_PROMPT ]]; then for __n in "@{PROMPT_COMMAND[@]}"; do builtin eval "$__n"; done; fi
builtin set -f; IFS=$'\n'
{
  builtin printf 'aliases\0\0'; builtin alias -p; builtin printf '\0'
  for __n in $(builtin compgen -A function); do
    builtin printf 'function\0%s\0' "$__n"; builtin declare -f -- "$__n"; builtin printf '\0'
  done
  for __n in $(builtin compgen -v); do
    builtin printf 'variable\0%s\0' "$__n"; builtin declare -p -- "$__n"; builtin printf '\0'
  done
  builtin printf 'completions\0\0'; builtin complete -p; builtin printf '\0'
} > "$REINS_DUMP/names"
`;

const ZSH = String.raw`
unset HISTFILE
if [[ -n $REINS_NO_PROMPT ]]; then for __n in $precmd_functions; do $__n; done; fi
emulate zsh
{
  for __n in @{(k)aliases}; do builtin printf 'alias\0%s\0%s\0' "$__n" "$aliases[$__n]"; done
  for __n in @{(k)functions}; do builtin printf 'foreign\0%s\0\0' "$__n"; done
} > "$REINS_DUMP/names"
`;

const FISH = String.raw`
set -q REINS_NO_PROMPT; and emit fish_prompt
for line in (alias)
  echo $line | read --local --list --tokenize words
  printf 'alias\0%s\0%s\0' $words[2] $words[3]
end > "$REINS_DUMP/names"
`;

const POWERSHELL = `
if ($env:REINS_NO_PROMPT) { $null = prompt }
[IO.File]::WriteAllText("$env:REINS_DUMP/env.tmp", (ConvertTo-Json ([Environment]::GetEnvironmentVariables())))
[IO.File]::Move("$env:REINS_DUMP/env.tmp", "$env:REINS_DUMP/env.json")`;

interface DumpScript {
  text: string;
  /** Runs the script, which lies at $REINS_DUMP/dump. */
  line: string;
  /** Make the shell read its start-up files, and run the argument that follows. */
  flags: string[];
}

const posix = (text: string, source: string): DumpScript => ({
  text: text.replaceAll('@{', '${') + POSIX_END,
  line: `${source} "$REINS_DUMP/dump"`,
  flags: ['-i', '-c'],
});

export const DUMP_SCRIPTS: Record<ShellFamily, DumpScript> = {
  bash: posix(BASH, 'builtin source'),
  zsh: posix(ZSH, 'builtin source'),
  fish: posix(FISH, 'source'),
  sh: posix('', '.'),
  // Not run as a file, which the execution policy may forbid.
  powershell: {
    text: POWERSHELL,
    line: "Invoke-Expression ([IO.File]::ReadAllText($env:REINS_DUMP + '/dump'))",
    flags: ['-NoLogo', '-Command'],
  },
};
