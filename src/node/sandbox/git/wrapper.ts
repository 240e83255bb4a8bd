import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { quoted } from '../../../core/permissions/bash/options';

/**
 * Git changes the working tree file by file, so a rebase or a stash that meets a read-only file stops halfway, with
 * the user's other files already changed. This wrapper refuses such a command before it starts. It prevents accidents
 * only: the mounts are what protects the files.
 */
const wrapperFor = (git: string) => `#!/bin/sh
git=${quoted(git)}

# Started by a pull: see the end.
if [ -n "$REINS_GIT_EXEC_PATH" ]; then export GIT_EXEC_PATH="$REINS_GIT_EXEC_PATH"; unset REINS_GIT_EXEC_PATH; fi

# Prints the files that the command would rewrite.
changed() {
  verb=$1; shift
  case " $* " in *" --abort "*|*" --continue "*|*" --skip "*|*" --quit "*) return ;; esac
  if [ "$verb" = stash ]; then
    case $1 in
      pop|apply)
        ref=stash
        for word; do case $word in stash@*) ref=$word ;; [0-9]*) ref="stash@{$word}" ;; esac; done
        names "$ref^" "$ref" ;;
      ''|push|save|-*)
        while [ $# -gt 0 ] && [ "$1" != -- ]; do shift; done
        names HEAD "$@" ;;
    esac
    return
  fi
  case " $* " in *" -- "*) return ;; esac
  case "$verb $* " in
    *" --no-autostash "*) ;;
    *" --autostash "*) names HEAD -- ;;
    merge*|rebase*) [ "$("$git" config --bool "$verb.autoStash")" = true ] && names HEAD -- ;;
  esac
  [ $# = 0 ] && [ "$verb" != checkout ] && set -- '@{upstream}'
  for word; do
    case $word in -) word='@{-1}' ;; -*) continue ;; esac
    case $verb in
      merge) names "HEAD...$word" -- ;;
      rebase) names HEAD "$word" -- && "$git" log --format= --name-only --no-renames "$word..HEAD" -- ;;
      cherry-pick|revert) "$git" show --format= --name-only --no-renames "$word" -- ;;
      switch|checkout) names HEAD "$word" -- || names HEAD "origin/$word" -- ;;
    esac
  done
}
names() { "$git" -c core.quotePath=false diff --name-only --no-renames --no-relative "$@"; }

# Prints the first of those that a mount, and not its own mode, makes read-only.
locked() {
  while [ "$1" = -C ] || [ "$1" = -c ] || [ "$1" = --no-pager ]; do
    [ "$1" = -C ] && { cd "$2" || return; }
    [ "$1" = --no-pager ] || shift
    shift
  done
  top=$("$git" rev-parse --show-toplevel) || return
  # A job or a read-only agent cannot change the repository at all, and git says so itself.
  [ -w "$("$git" rev-parse --git-dir)" ] || return
  changed "$@" | while read -r file; do
    [ -f "$top/$file" ] && [ ! -w "$top/$file" ] && [ -n "$(find "$top/$file" -perm -u+w)" ] && echo "$file" && break
  done
}

is_pull() {
  while case $1 in -C|-c) shift ;; -*) ;; *) false ;; esac && [ $# -gt 0 ]; do shift; done
  [ "$1" = pull ]
}

# What a pull changes is known only after its fetch. It looks for the git that then merges or rebases in its exec path.
if is_pull "$@"; then
  REINS_GIT_EXEC_PATH=$("$git" --exec-path) GIT_EXEC_PATH=$(dirname "$0") exec "$git" "$@"
fi

case " $* " in
  *" stash "*|*" switch "*|*" checkout "*|*" merge "*|*" rebase "*|*" cherry-pick "*|*" revert "*)
    file=$(locked "$@" 2>/dev/null </dev/null)
    [ -z "$file" ] || { echo "${REFUSAL}$file" >&2; exit 1; } ;;
esac
exec "$git" "$@"
`;

const REFUSAL = 'git was not run, since it would have to rewrite the read-only file ';

export const refusedFileIn = (output: string) =>
  output
    .split('\n')
    .find((line) => line.startsWith(REFUSAL))
    ?.slice(REFUSAL.length);

/** `folder` must be readable in the sandbox, and come first on its PATH. */
export function writeGitWrapper(folder: string, git: string): void {
  if (!existsSync(join(folder, 'git'))) writeFileSync(join(folder, 'git'), wrapperFor(git), { mode: 0o755 });
}
