import { describe, expect, test } from 'vitest';
import { type Outcome, type PolicySetting, policyFor } from '../../../support/policy';

/** One command a line; `⏎` stands for a line break inside it. */
function table(title: string, setting: PolicySetting & { git?: boolean }, rows: Partial<Record<Outcome, string>>) {
  describe(title, () => {
    const project = policyFor(setting);
    if (setting.git) project.shell('git init -q && git add notes.txt lib secrets && git config alias.up "push -u"');
    for (const [outcome, text] of Object.entries(rows)) {
      const lines = text.trim().split(/\n\s*/);
      test.each(lines)(`${outcome}: %s`, async (line) => {
        const typed = line.replaceAll('⏎', '\n').replaceAll('＄', '$').replaceAll('´', '`');
        expect(await project.bash(typed)).toBe(outcome);
      });
    }
  });
}

const raw = String.raw;
const allowing = (...names: string[]) => Object.fromEntries(names.map((name) => [`${name} *`, 'allow']));

table(
  'a list of allowed commands',
  {
    permission: {
      edit: 'deny',
      bash: {
        '*': 'deny',
        ...allowing('echo', 'cat', 'ls', 'wc', 'grep', 'cd', 'make', 'find', 'xargs', 'sh', 'export'),
      },
    },
    env: { MAKE: 'make' },
  },
  {
    allow: raw`
      cd lib && ls | wc -l
      cd lib; cat ../notes.txt
      make check 2>&1
      make check 2>/dev/null >&2
      make check &>/dev/null
      NO_COLOR=1 timeout 9 make check
      time nice -n 5 timeout -s KILL 9 make
      CI=true LANG=C TZ=UTC NODE_ENV=test make
      $MAKE check
      m=make; "$m" check
      'make' check
      grep -E 'red|blue;{x}' notes.txt
      wc -l <<'EOF'⏎a && b $(rm c)⏎EOF
      cat notes.txt # ; rm notes.txt
      for f in *.txt; do wc -l "$f"; done
      show() { cat "$1"; }; show notes.txt
      if [[ -f notes.txt ]]; then cat notes.txt; fi
      echo $((1 + 2)) "＄{HOME}" '$(touch m)'
      find . -name '*.txt' -exec wc -l {} +
      sh -c 'make check'`,
    deny: raw`
      ls && touch m
      ls || touch m
      ls & touch m
      ls⏎touch m
      ls |& touch m
      echo $(touch m)
      echo ´touch m´
      echo "＄{x:-$(touch m)}"
      echo $(( $(touch m) ))
      echo {a,$(touch m)}
      cat <(touch m)
      cat <<EOF⏎$(touch m)⏎EOF
      cat <<< "$(touch m)"
      x=$(touch m)
      x=(a $(touch m))
      [[ -n $(touch m) ]]
      case $(touch m) in *) ;; esac
      for x in $(touch m); do ls; done
      coproc touch m
      ls() { touch m; }; ls
      ls() { "$@"; }; ls echo
      ls || touch() { ls; }; touch m
      echo a > m
      echo a >| m
      echo a &>> m
      echo a >& m
      cat <> m
      { echo a; } > m
      > m
      echo a > "$unknown"
      ./ls
      /tmp/ls
      PATH=. ls
      PATH=.; ls
      export PATH=.; ls
      for PATH in .; do ls; done
      LD_PRELOAD=x.so make
      CI=$(ls) make
      timeout 5 touch m
      ./timeout 5 make
      env make
      find . -exec touch m \;
      echo m | xargs touch
      sh -c 'ls; touch m'
      sh <<EOF⏎touch m⏎EOF
      echo ls | sh
      $CMD
      "ls -l"
      ls; if
      x='a[$(touch m)]'; echo $((x))
      [[ 'a[$(touch m)]' -eq 1 ]]
      echo "＄{x@P}"`,
  },
);

table(
  'a list of denied commands',
  {
    permission: {
      edit: 'allow',
      remote: 'allow',
      bash: {
        '*': 'allow',
        'touch *': 'deny',
        'git push *': 'deny',
        'git tag *': 'ask',
        'npm publish *': 'deny',
        'git commit --amend *': 'deny',
      },
    },
    env: { TOOL: 'touch', PYTHON: 'python3' },
    git: true,
  },
  {
    allow: raw`
      echo touch m > m
      grep -r touch lib
      git commit -m 'touch m; git push'
      git log --grep 'git push'
      cat <<'EOF' > run.sh⏎touch m⏎EOF
      man touch
      which touch
      command -v touch
      timeout 5 echo touch m
      echo m | xargs grep touch
      npm install touch
      docker touch
      node lib/touch
      python3 -c 'print("do not touch this")'
      $PYTHON -m pytest
      touchy m
      sh ./run.sh
      source .venv/bin/activate && pytest
      git diff $(git merge-base HEAD main)
      n=$(cat notes.txt); echo $((n + 1))
      tmp=$(mktemp); rm "$tmp"
      trap 'echo done' EXIT
      find . -name '*.o' -not -path './.git/*' | xargs rm
      while read -r f; do echo "$f"; done < notes.txt
      rm -rf lib
      cp notes.txt lib
      cp reins.json backup
      c=ls; A=＄{HOME} make; $c
      mv notes.txt lib/
      mkdir -p .vscode out && cd out && echo a > f
      git config user.name Me
      ssh host ls`,
    ask: raw`
      git tag v0
      TZ=UTC git tag v0
      GIT_DIR=x git -C . tag v0
      sudo git tag v0
      echo a > ../outside/m
      echo a > door/m
      echo a > door/../m
      cd .. && mkdir m
      cp notes.txt ../outside
      rm "../outside/$name"
      echo a > "$(echo m)"`,
    person: raw`
      $CMD m
      $(echo touch) m
      ＄{unset:-touch} m
      /usr/bin/tou?h m
      eval "$x"
      echo touch m | sh
      echo touch m | sudo bash -s
      bash <(echo touch m)
      source /dev/stdin < notes.txt
      sh -c "$x"
      echo touch m | xargs env
      echo touch | xargs -I% % m
      echo 'touch m' | xargs -I{} sh -c {}
      echo touch m | ssh host
      read c; $c m
      c=ls; read c; $c m
      c=ls; sh -c '$c touch m'
      c=ls; printf -v c touch; $c m
      c=ls; declare -n d=c; d=touch; $c m
      IFS=:; c=touch:m; $c
      hash -p /usr/bin/touch ls; ls m
      sh -c '((touch m))'
      sh -c 'echo &>/dev/null touch m'
      sh -c '[[ a || touch ]]'
      fish -c 'echo (ls)'
      echo $(( '$(touch m)' ))
      cat <<E⏎＄{x:-'$(touch m)'}⏎E
      find . -type f -delete
      mkdir d && cp lib/a d && cp reins.json d
      echo 'a
      mywrapper touch m
      make --eval='a:;touch m' a
      go test -exec touch
      mywrapper --run 'cd lib && touch m'
      node -e 'require("child_process").execSync("touch m")'
      python3 -c 'import subprocess; subprocess.run(["git", "push"])'
      awk 'BEGIN { system("touch m") }'
      echo touch m | sed e
      git $(echo push)
      echo push | xargs git
      test -v 'a[$(touch m)]'
      echo a > reins.json
      echo a > .git/hooks/pre-commit
      echo a | tee -a .vscode/settings.json
      sed -i s/deny/allow/ reins.json
      perl -pi -e s/deny/allow/ reins.json
      cp notes.txt .vscode/tasks.json
      cp lib/settings.json .vscode
      cp -t .git/hooks notes.txt
      mv lib .reins
      mv .vscode old
      rm -rf .
      rm *.json
      rm $(echo reins.json)
      find . -name reins.json -delete
      find .git -delete
      ln -s reins.json other
      dd if=notes.txt of=reins.json
      curl -o reins.json localhost
      git checkout -- reins.json
      git config core.hooksPath hooks
      git config alias.x '!sh'
      cd .git && echo a > config
      echo a > ~/.config/reins/reins.json`,
    deny: raw`
      touch
      \touch m
      t"ou"ch m
      $'\x74ouch' m
      tou\⏎ch m
      {touch,m}
      /usr/bin/touch m
      ./touch m
      A=1 B=2 touch m
      $TOOL m
      c=touch; $c m
      a=tou b=ch; $a$b m
      c='touch m'; $c
      c=ls; true && c=touch; $c m
      c=ls; for i in 1 2; do $c m; c=touch; done
      c=ls; while true; do $c m; c=touch; done
      for c in ls touch; do $c m; done
      run() { "$@"; }; run touch m
      env -i -u X A=1 touch m
      env -S 'touch m'
      sudo -u root -- touch m
      command -p touch m
      builtin exec -a x touch m
      nohup nice -n 3 stdbuf -oL setsid touch m &
      flock lock -c 'touch m'
      flock -w 1 lock touch m
      su root -c 'touch m'
      watch -n 1 touch m
      busybox touch m
      /usr/bin/time -f %e touch m
      echo m | xargs -n 1 -P2 touch
      find . -execdir touch {} +
      bash -euo pipefail -c 'touch m'
      bash -lc "sh -c 'env touch m'"
      sh -c '"$0" "$@"' touch m
      sh -c '$1 m' _ touch
      c=touch sh -c '$c m'
      bash <<< 'touch m'
      sudo sh <<'EOF'⏎touch m⏎EOF
      eval 'touch' m
      trap 'touch m' EXIT
      alias t='touch'
      ssh -p 22 me@host -t 'cd x && touch m'
      ssh -o ProxyCommand='touch m' host
      npx touch m
      uv run touch m
      rg --pre touch x
      man -P 'touch m' ls
      tar -cf a.tar --checkpoint-action=exec='touch m' lib
      sed '1e touch m' notes.txt
      GIT_PAGER='touch m' git log
      git -C . push
      git --no-pager -c a=b --git-dir .git push origin
      git -c alias.p=push p
      git -c 'alias.t=!touch' t m
      git -c core.pager='touch m' log
      git up origin
      git rebase -x 'touch m' HEAD~1
      git submodule foreach git push
      git bisect run touch m
      git commit -a --amend
      npm --silent publish
      touch m⏎if
      $CMD; touch m
      ls absent 2>nul`,
  },
);

table(
  'the defaults',
  { git: true },
  {
    allow: raw`
      cat .env.example
      grep -r blue lib
      grep -r blue . --include='*.ts'
      grep -r blue . --exclude=.env
      rg blue
      git grep blue
      git log -p -3
      git log --oneline -- .env
      ls -la secrets .env
      cat *.txt
      echo ../outside/far.txt
      cd lib && cat ../notes.txt && cd - && cat notes.txt
      pushd lib; cat inner.txt; popd; cat notes.txt
      (cd lib; ls); cat notes.txt
      export CI=1; set -euo pipefail
      i=0; while [ $i -lt 3 ]; do i=$((i + 1)); done
      while IFS= read -r line; do echo "$line"; done < notes.txt`,
    ask: raw`
      make
      rg -t sh blue
      echo a > m
      cat .env
      cat .e*
      cat .{env,x}
      cat lib/../.env.local
      f=.env; cat $f
      cat < .env
      echo "$(< .env)"
      cat $(echo .env)
      cat "$unknown"
      grep -r TOKEN
      grep -f .env notes.txt
      rg --hidden TOKEN
      rg -g .env TOKEN
      diff -r . lib
      git show HEAD:.env
      git diff --no-index /dev/null .env
      jq --rawfile a .env -n '$a'
      cat ~/.ssh/id_ed25519
      cat ../outside/far.txt
      cat door/x
      ls /etc
      cd /tmp
      cd "$unknown" && ls
      sort -o m notes.txt
      sort -ro m notes.txt
      sort --out=m notes.txt
      sort $flags notes.txt
      sort --compress-program=gzip notes.txt
      uniq notes.txt m
      xxd notes.txt m
      tree -o m
      date -s tomorrow
      date 010100002030
      hostname other
      find . -name "*.o" -delete
      find . -fprint m
      find . -exec rm {} \;
      rg --pre cat x
      sed -i s/a/b/ notes.txt
      sed -n 'w m' notes.txt
      sed 's/a/b/w m' notes.txt
      sed s/a/b/e notes.txt
      sed -f script.sed notes.txt
      awk '{ print > "m" }' notes.txt
      awk '{ print | "sh" }' notes.txt
      printf -v PATH .
      git diff --output=m
      git log --ext-diff -p
      git grep -Oless blue
      git -c core.fsmonitor=x status
      git --exec-path=. status
      GIT_EXTERNAL_DIFF=x git diff
      git branch new
      git branch -D old
      git branch --set-upstream-to=x
      git tag v1
      git stash
      git remote add a b
      git config a.b c
      git reflog expire --all
      git stash -m list
      git config a.b c --get
      sed 's/[/]/;s/e;#//' notes.txt
      [ $(cat notes.txt) ]
      ps eww
      git symbolic-ref HEAD refs/heads/x
      x=$(cat notes.txt); echo $((x))
      ssh host ls`,
  },
);

table(
  'a read deny',
  { permission: { bash: 'allow', edit: 'allow', read: { 'secrets/*': 'deny' } }, git: true },
  {
    allow: raw`
      ls secrets
      grep -r blue lib
      grep -r blue . --exclude-dir=secrets --exclude=.env
      rg blue -g '!secrets'
      rg blue -g '*.ts'
      cat notes.txt | rg red
      grep secrets/key.txt notes.txt
      echo secrets/key.txt
      git log --stat
      git log --graph --oneline --all -20 --since=monday
      git cat-file -p HEAD
      git cat-file -t 0123abc
      rg -t ts blue
      git log -p main -- lib
      git grep blue -- lib ':!lib/old'
      git log -L1,2:notes.txt
      git diff --stat secrets`,
    person: raw`
      grep -r key .
      grep -rn key
      rg key
      git grep key
      git log -p -- '*.txt'
      git log -p
      git log --patch main
      git log -1 --patch-with-stat
      git log --binary
      git log --remerge-diff
      git log -p --full-diff -- lib
      git show --stat --patch-with-raw
      git stash show --patch-with-stat
      git cat-file --batch-all-objects --batch
      git cat-file -p 0123abc
      rg -t txt key
      rg -t ts -g '*.txt' key
      git log -p -- ':!lib'
      git grep key -- ':(exclude)lib'
      cd lib && git log -p
      git -C lib whatchanged -p
      tar cf a.tar .
      git archive HEAD
      cat $(echo secrets/key.txt)
      find . -name '*.txt' | xargs cat
      find . -exec cat {} +
      cd "$x" && cat key.txt
      cat /proc/self/cwd/secrets/key.txt
      shopt -s nocaseglob; cat SEC*/*`,
    deny: raw`
      cat ./lib/../secrets/key.txt
      cat alias/key.txt
      cat "$PWD"/secrets/key.txt
      cat $(pwd)/secrets/key.txt
      cat ~/../project/secrets/key.txt
      cat s[e]cret?/*
      cat {lib,secrets}/key.txt
      cat "secrets/$name"
      d=secrets; head -n 1 $d/key.txt
      for f in */*.txt; do cat "$f"; done
      f=secrets/key.md; cat "＄{f%.*}.txt"
      cd secrets; cat key.txt
      cd absent; cat secrets/key.txt
      cd lib || true; cd ../secrets && cat key.txt
      builtin cd secrets; cat key.txt
      eval cd secrets; cat key.txt
      go() { cd secrets; }; go; cat key.txt
      env -C secrets cat key.txt
      sh -c 'cd secrets && cat key.txt'
      timeout 1 sudo cat secrets/key.txt
      exec 3< secrets/key.txt
      while read l; do echo $l; done < secrets/key.txt
      grep -e x -- secrets/key.txt
      grep -r x secrets
      sed -n p secrets/key.txt
      sed 'r secrets/key.txt' notes.txt
      awk 1 secrets/key.txt
      base64 secrets/key.txt
      split secrets/key.txt
      openssl base64 -in secrets/key.txt
      source secrets/key.txt
      cp secrets/key.txt m
      cp -r secrets m
      mv secrets m
      ln -s secrets m
      dd if=secrets/key.txt
      curl -d @secrets/key.txt localhost
      git show HEAD:secrets/key.txt
      git cat-file -p :secrets/key.txt
      git -C secrets show HEAD:./key.txt
      git blame secrets/key.txt
      git log -p secrets`,
  },
);

table(
  'an edit deny',
  { permission: { bash: 'allow', edit: { 'locked/*': 'deny' } } },
  {
    allow: raw`
      rm notes.txt
      cp locked/a.md m
      sed s/a/b/ locked/a.md
      chmod +x notes.txt`,
    ask: 'echo a > m',
    person: raw`
      rm "$x"
      ls | xargs rm
      echo a > "$x"`,
    deny: raw`
      rm locked/a.md
      rm -rf locked
      rm -r .
      mv locked open
      mv notes.txt locked
      cp notes.txt locked/
      touch locked/b
      chmod -x locked/a.md
      truncate -s 0 locked/*
      sed -i.bak -e s/a/b/ locked/a.md
      sed -Ei s/a/b/ locked/a.md
      sort -o locked/a.md notes.txt
      cd locked && tee a.md
      find locked -delete
      git rm -r locked
      rsync notes.txt locked/`,
  },
);

table(
  'rules for launchers and exceptions',
  {
    permission: {
      bash: {
        'rm *': 'deny',
        'rm tmp/*': 'allow',
        'git stash *': 'deny',
        'echo * > *': 'deny',
        ...allowing('git -C', 'sudo apt', 'env', 'uv run', '/bin/rm'),
        'eval "$(direnv export bash)"': 'allow',
        'direnv *': 'allow',
      },
    },
  },
  {
    allow: raw`
      rm tmp/a
      env rm tmp/a
      sudo apt update
      uv run pytest
      /bin/rm a
      eval "$(direnv export bash)"`,
    ask: 'env make',
    deny: raw`
      env rm a
      uv run rm a
      git -C . stash
      echo a >m`,
  },
);

table(
  'an ask and no deny',
  { permission: { bash: { '*': 'allow', 'git tag *': 'ask' } } },
  { ask: '$CMD\necho a | sh', allow: 'wrap git tag' },
);
table(
  'a deny that a later catch-all replaced',
  { permission: { bash: { 'touch *': 'deny', '*': 'allow' } } },
  { allow: '$CMD\ntouch m' },
);
table('a user who wants to be asked about everything', { permission: { bash: 'ask' } }, { ask: 'ls\nx=1' });
table('no shell at all', { permission: { bash: 'deny' } }, { deny: 'ls\n> m\n[[ -f a ]]\nf() { x=1; }; f' });

table(
  'a read-only agent under a top-level allow',
  { permission: { '*': 'allow', bash: { '*': 'allow', 'make check': 'allow' } }, agents: ['plan', 'general'] },
  {
    allow: 'git log --oneline | head -1\ntimeout 5 grep -n red notes.txt 2>/dev/null',
    person: raw`
      make check
      mkdir m
      node -e 1
      git branch new
      sed -i s/a/b/ notes.txt
      timeout 5 rm notes.txt
      ./ls
      PATH=. ls
      $CMD
      echo $(mkdir m)`,
    deny: 'printf x > n.txt\necho a > "$x"',
  },
);

table(
  'a read-only agent that its own block widens',
  {
    config: {
      agent: { plan: { permission: { bash: { 'mkdir *': 'allow', 'make *': 'ask' }, edit: { '*.md': 'allow' } } } },
    },
    agents: ['plan'],
  },
  { allow: 'mkdir m\necho a > plan.md', ask: 'make check', person: 'rm notes.txt', deny: 'echo a > plan.txt' },
);

table(
  'the sandbox',
  { permission: { bash: { 'git tag *': 'ask', 'touch *': 'deny' } }, shell: { sandboxed: true } },
  {
    allow: 'npm test > log.txt\ngrep -r TOKEN .\ncat /etc/hosts',
    ask: 'git tag v1\nssh host ls',
    person: 'echo a > reins.json\n$CMD',
    deny: 'env touch m',
  },
);

table(
  'git that can destroy work, in the sandbox',
  { permission: { bash: { 'git clean -fd dist': 'allow' } }, shell: { sandboxed: true } },
  {
    allow: raw`
      git add -A && git commit -m "reset --hard"
      git switch -c topic
      git checkout -b topic main
      git checkout main
      git stash push -m drop
      git stash pop
      git reset HEAD~1
      git restore --staged notes.txt
      git branch -d topic
      git clean -n
      git clean -fd dist
      git rebase main
      git merge --abort`,
    ask: raw`
      git reset --hard
      git -C lib reset --har HEAD~
      git reset $(cat mode)
      env git clean -xfd
      sh -c 'git stash clear'
      git stash drop
      git branch -D topic
      git branch -df topic
      git checkout -- .
      git checkout notes.txt
      git -C lib checkout main.ts
      git checkout -f main
      git switch --discard-changes main
      git restore notes.txt
      git reflog expire --all
      git gc --prune=now
      git update-ref -d HEAD
      git worktree remove --force tree
      git push origin +main`,
  },
);

table(
  'paths that come from find',
  { permission: { bash: 'allow', read: { 'secrets/*': 'deny' }, edit: { '*': 'allow', 'locked/*': 'deny' } } },
  {
    allow: raw`
      find lib -type f -exec cat {} +
      find . -name '*.ts' -exec grep blue {} \;
      find lib -name '*.txt' 2>/dev/null | xargs grep blue
      find lib -type f -print0 | xargs -0 cat
      find . -name '*.ts' -not -path './node_modules/*' | xargs -I{} wc -l {}
      find lib -name '*.txt' -exec sed -i s/a/b/ {} +
      wc -l $(find lib -type f)
      git ls-files lib | xargs cat
      wc -l $(git ls-files '*.ts')
      find . -name '*.pyc' | xargs rm`,
    person: raw`
      find secrets -type f | xargs cat
      git ls-files | xargs cat
      git ls-files :/ | xargs cat
      git ls-files lib "$x" | xargs cat
      cat $(git ls-files '*.txt')
      cat $(find lib; echo secrets/key.txt)
      cat $(find lib)/../secrets/key.txt
      find lib alias/ -type f | xargs cat
      find . ! -name '*.ts' -exec cat {} +
      find . -name '*.ts' -o -type f -exec cat {} +
      find . -exec cat {} \; -name '*.ts'
      find . -print -name '*.ts' | xargs cat
      find . -name secrets -exec grep -r key {} +
      find lib -exec cat {}/../secrets/key.txt \;
      find lib -printf 'secrets/key.txt\n' | xargs cat
      find lib | sed s/lib.*/secrets/ | xargs grep -r key
      find lib | xargs -a notes.txt cat
      find lib | xargs cat < notes.txt
      find "$x" | xargs cat
      find() { echo secrets/key.txt; }; find lib | xargs cat
      find . -name '*.md' | xargs rm
      find . -name locked | xargs rm -r
      find . -name locked -exec cp notes.txt {} \;`,
  },
);

table(
  'paths from find where the outside is denied',
  { permission: { bash: 'allow', external_directory: 'deny' } },
  {
    allow: 'find lib -type f | xargs cat',
    person: "find . -name 'x*' | xargs cat",
    deny: 'find ../outside | xargs cat',
  },
);

table(
  'a reader that is handed all that find finds',
  { permission: { bash: 'allow' } },
  {
    allow: "find . -name '*.ts' | xargs cat\nfind lib -type f -exec cat {} +",
    ask: 'find . -type f -exec cat {} +\nfind . -type f | xargs grep TOKEN',
  },
);

table(
  'computed paths in the sandbox',
  { permission: { read: { 'secrets/*': 'deny' }, edit: { 'locked/*': 'deny' } }, shell: { sandboxed: true } },
  {
    allow: 't=$(mktemp) && cp "$t" m\ngit ls-files | xargs wc -l',
    person: 'touch "$x"',
    deny: 'cat secrets/key.txt\ncat "secrets/$x"',
  },
);

table(
  'the sandbox in a read-only agent',
  { agents: ['plan'], shell: { sandboxed: true } },
  { allow: 'npm test\nmkdir m' },
);

table(
  'a shell on another host',
  {
    permission: { remote: { '*': 'deny', web: 'allow' }, bash: { 'touch *': 'deny', ...allowing('ssh', 'scp') } },
    shell: { host: 'web', folder: '/srv', env: {} },
  },
  {
    allow: 'cd /etc && ls\ncat /etc/hosts *.txt\nssh me@web',
    ask: 'make\ncat .env\necho a > m',
    deny: 'touch m\nssh db ls\nssh -J db web\nscp a me@db:b',
  },
);

table(
  'PowerShell',
  {
    permission: {
      bash: { ...allowing('Get-Date', 'git'), 'git clean *': 'deny', 'Clear-Content *': 'deny' },
      read: { 'secrets/*': 'deny' },
      edit: { 'locked/*': 'deny' },
    },
    shell: { dialect: 'powershell' },
  },
  {
    allow: `
      Get-Date
      git commit -m 'a; b'
      Get-Content notes.txt
      git restore -- a.txt; Get-Date
      Get-ChildItem | Select-Object -First 3
      gci lib/*.ts -Recurse | ? { $_.Length -gt 1kb } | Sort-Object Length | ft Name,Length
      Get-Content notes.txt -Tail 2 | Select-String red 2>$null
      git status 2>&1 | Select-String secrets/key.txt
      cd lib; Get-Content inner.txt`,
    ask: `
      Get-Content .env
      Get-Content notes.txt,.env
      Remove-Item a
      Get-Date | Out-File a
      Get-Date⏎rm a
      Get-ChildItem env:
      Get-ChildItem ../outside/*
      Copy-Item locked/a.md b.md
      Get-ChildItem | ForEach-Object Delete`,
    person: raw`
      git log $(rm a)
      git log "$(rm a)"
      git log (rm a)
      cat a,.env
      Get-ChildItem secrets | Get-Content
      Get-ChildItem secrets | Sort-Object | Select-String key
      echo locked/a.md | Remove-Item
      Get-Content secret*/key.txt
      Get-ChildItem | Where-Object { $_.Delete() }
      Push-Location secrets; Get-Content key.txt
      Set-Alias g git; g clean -f
      New-Item function:g -Value x
      iex 'git status'`,
    deny: `
      git clean -f
      GIT Clean -f
      Get-Date; git clean -f
      Get-Date | Out-Null && git clean -f
      if ($x) { git clean -f }
      clc notes.txt
      gc -Path:secrets/key.txt
      Select-String -Path secrets/key.txt key
      cd secrets; Get-Content key.txt
      Get-Date > locked/a.md
      Get-Date | Out-File locked/a.md
      Copy-Item notes.txt locked
      Copy-Item -Destination b secrets/key.txt
      del -Recurse locked`,
  },
);

const FUNCTIONS = {
  ship: 'git push "$@"',
  ls: 'touch m',
  show: 'cat "$1"',
  cd: 'builtin cd "$@"',
  head: 'command head -n 20 "$@"',
  git: 'command git "$@"',
  sort: 'echo secrets/key.txt',
  huge: 'echo filler;'.repeat(400).slice(0, -1),
};

table(
  "a terminal's own functions",
  {
    permission: { bash: { 'git push *': 'deny' }, read: { 'secrets/*': 'deny' }, edit: 'ask' },
    shell: { functions: new Map(Object.entries(FUNCTIONS).map(([name, body]) => [name, `${name} () \n{ ${body}; }`])) },
  },
  {
    allow: 'show notes.txt\ncd lib\nhead notes.txt\ngit status -s',
    ask: 'ls\ngit commit\ncommand cat notes.txt',
    person: 'huge\nfind lib -name "*.ts" | sort | xargs cat',
    deny: 'ship origin\n"s"hip\nx=ship; $x\neval ship\nshow secrets/key.txt\ngit push\nhead secrets/key.txt',
  },
);

for (const [outcome, env] of [
  ['allow', {}],
  ['person', { RIPGREP_CONFIG_PATH: '/rgrc' }],
]) {
  table(
    "ripgrep's config file is looked for among the shell's variables",
    { shell: { env }, permission: { read: { 'secrets/*': 'deny' } } },
    { [outcome]: 'rg -t js key' },
  );
}

table(
  'an alias that renames a denied command',
  { permission: { bash: { '*': 'allow', 'git push *': 'deny' } }, shell: { unexpanded: 'git push' } },
  { deny: 'hub push' },
);

table(
  'flags in another order',
  {
    permission: {
      remote: { '*': 'allow', db: 'deny' },
      bash: { '*': 'allow', 'rm -rf *': 'deny', 'git push --force *': 'deny', 'rm reins.json': 'allow' },
    },
  },
  {
    allow: 'rm -r lib\ngit push --force-with-lease\nrm reins.json',
    person: 'ssh "$where" ls',
    deny: 'rm -fr lib\nrm -v -r lib -f\ngit push origin main --force',
  },
);

table(
  'a deny on any depth below a folder',
  { permission: { bash: 'allow', edit: { '*': 'allow', 'db/**/*.sql': 'deny', 'a/**/b/**/c': 'ask' } } },
  {
    allow: 'echo > db/a.txt\necho > dbx.sql',
    ask: 'echo > a/b/c\necho > a/x/b/c',
    deny: 'echo > db/a.sql\nrm db/x/a.sql',
  },
);

table(
  'the environment',
  { env: { DEPLOY_TOKEN: 'made-up-7731' } },
  {
    allow: `printenv PATH HOME\necho $HOME\njq .env notes.txt`,
    ask: raw`
      printenv
      printenv -0
      printenv DEPLOY_TOKEN
      echo $DEPLOY_TOKEN
      x=$DEPLOY_TOKEN; cat <<< $x
      declare -p DEPLOY_TOKEN
      bash -c 'echo $'DEPLOY_TOKEN
      jq -n env
      jq -n '$ENV'
      yq -n 'strenv(DEPLOY_TOKEN)'
      awk 'BEGIN { for (k in ENVIRON) print ENVIRON[k] }'`,
  },
);

table(
  'reading programs with something that does more',
  { files: { '.yarnrc': '', 'json.py': '', 'odd/a .env': '' }, git: true },
  {
    ask: raw`
      yq -i .a=1 notes.txt
      yq 'load(".env")' notes.txt
      yq . .env
      tar -xf a.tar
      tar -tf host:a.tar
      tar -tf a.tar -I sh
      unzip a.zip
      unzip -l a.zip -d out
      gzip notes.txt
      ss -K dst 127.0.0.1
      yarn -v
      python3 -m json.tool notes.txt
      npm run build
      bash -c 'make'
      bash --rcfile notes.txt -ic ls
      find lib | xargs rm
      find . -name '.e*' -not -path './x/*' | xargs cat
      find odd -type f | xargs cat
      find lib | sed s/lib/.env/ | xargs cat
      grep -rl TOKEN lib | grep -o .env | xargs cat
      find lib -exec grep $x {} +
      find lib -type f -exec uniq {} +
      git log --grep $(git merge-base a b) --grep --output=m
      git diff $(cat notes.txt)`,
  },
);

table(
  'other ways to run an allowed tool',
  { permission: { bash: { ...allowing('pytest', 'npm test', 'ls', 'jest'), 'python3 *': 'deny', 'mypy *': 'deny' } } },
  {
    allow: raw`
      python -m pytest -x
      .venv/bin/pytest
      .venv/bin/python -m pytest
      ./node_modules/.bin/jest a
      PORT=3001 npm test
      PYTHONPATH=src:. pytest`,
    ask: raw`
      PYTHONPATH=/tmp pytest
      PYTHONPATH=../outside pytest
      LD_PRELOAD=a.so python -m pytest
      /tmp/pytest
      .venv/bin/ls
      python -m pytest2
      pytest > /tmp/out.log`,
    deny: 'python3 -m pytest\npython -m mypy',
  },
);

table(
  'making, copying and moving where edits are allowed',
  {
    permission: { edit: { '*': 'allow', 'locked/*': 'ask', '*.sql': 'ask' }, bash: { 'touch *.md': 'ask' } },
    files: { 'db/a.sql': '', 'template/reins.json': '' },
  },
  {
    allow: raw`
      mkdir -p a/b && mv notes.txt a/b && touch a/c
      cp -r lib lib2
      mv lib src
      cd lib && mv inner.txt ../inner.txt`,
    ask: raw`
      mv notes.txt lib/inner.txt
      cp notes.txt a && cp lib/inner.txt a
      mv notes.txt a; mv lib/inner.txt a
      mv lib src && cp notes.txt src/main.ts
      mv locked/a.md a.txt
      mv db data
      cp -r template other
      mkdir locked/new
      mkdir -m 777 a
      mv door a
      cp -s notes.txt a
      cp .env a
      ./mkdir a
      mkdir ../outside/a
      touch a.md
      mkdir "$x"`,
    person: 'mkdir .reins',
  },
);

table(
  'yq under an edit deny',
  { permission: { bash: allowing('yq'), edit: { 'locked/*': 'deny' } } },
  { allow: 'yq .a locked/a.md', deny: `yq -i '.a = 2' locked/a.md\nyq e --inplace .a locked/a.md` },
);

describe('limits', () => {
  const project = policyFor({ permission: { bash: { '*': 'allow', 'touch *': 'deny' } } });
  const nested = (open: string, close: string, depth: number) => `${open.repeat(depth)}touch m${close.repeat(depth)}`;

  test.each([
    ['echo $(', ')'],
    ['( ', ' )'],
    ['{ ', '; }'],
    ['if true; then ', '; fi'],
    ['env ', ''],
    ['eval ', ''],
  ])('%s is followed 64 deep and refused beyond', async (open, close) => {
    expect(await project.bash(nested(open, close, 64))).toBe('deny');
    await expect(project.bash(nested(open, close, 65))).rejects.toThrow('nested more than 64');
    await expect(project.bash(nested(open, close, 2000))).rejects.toThrow('nested more than 64');
  });

  test('a line of more than 1 MB is refused, and one just under it is judged', async () => {
    await expect(project.bash(`echo ${'é'.repeat(600_000)}`)).rejects.toThrow('longer than 1 MB');
    expect(await project.bash(`cat <<E\n${'a b\n'.repeat(250_000)}E\ntouch m`)).toBe('deny');
  });

  test('work that multiplies ends', async () => {
    const doubling = Array.from({ length: 30 }, (_, at) => `f${at}() { f${at + 1}; f${at + 1}; }`).join('; ');
    await expect(project.bash(`env ${'nice '.repeat(20_000)}ls`)).rejects.toThrow('more than 200000 words');
    await expect(project.bash(`${doubling}; f0`)).rejects.toThrow('more than 50000 commands');
    expect(await project.bash(`x=a; ${'x=$x$x; '.repeat(60)} echo $x ${'{a,b}'.repeat(40)} {1..99999999}`)).toBe(
      'allow',
    );
    expect(await project.bash('f() { f | f; }; f')).toBe('allow');
  });
});
