import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { policyFor } from '../../../support/policy';

/** Lines of the kind that models send while they study a project. Model-written. */
const EVERYDAY = String.raw`ls
ls -la
ls -R lib | head -50
ls lib/*.ts 2>/dev/null
ls -d lib/*/
pwd
tree -L 2 -I node_modules
cat notes.txt
cat -n lib/main.ts
cat package.json | head -40
cat lib/inner.txt notes.txt
cat README.md 2>/dev/null || echo "no readme"
head -n 20 notes.txt
head -c 200 lib/*.ts
tail -50 notes.txt
tail -n +10 notes.txt | head -20
wc -l lib/*.ts
wc -l < notes.txt
nl -ba lib/main.ts | sed -n '10,40p'
sed -n '1,120p' lib/main.ts
sed -n '/^import/,/^$/p' lib/main.ts
sed 's/red/blue/g' notes.txt
sed -e '/^#/d' -e 's|a|b|' notes.txt
awk '{print $1}' notes.txt
awk -F, 'NR>1 {sum+=$2} END {print sum}' notes.txt
cut -d: -f1 notes.txt | sort | uniq -c | sort -rn | head
sort -u notes.txt
tr -d '\r' < notes.txt | wc -c
diff notes.txt lib/inner.txt
diff -u <(sort notes.txt) <(sort lib/inner.txt)
cmp notes.txt lib/inner.txt
grep -n red notes.txt
grep -rn "TODO" lib
grep -rn "TODO" . --include="*.ts"
grep -rn "TODO" .
grep -rlE 'foo|bar' lib/ | head
grep -c "" lib/main.ts
grep -A3 -B3 -i error notes.txt
grep -v '^\s*#' notes.txt | grep .
rg "function \w+" lib
rg -n --type ts "import" -g '!*.test.ts'
rg --files | head -100
rg -l TODO | wc -l
find . -name "*.ts" -not -path "*/node_modules/*"
find lib -type f | sort
find . -maxdepth 2 -type d
find . \( -name '*.js' -o -name '*.ts' \) -newer notes.txt
find lib -name '*.ts' | xargs wc -l
fd -e ts
du -sh lib
du -h --max-depth=1 . | sort -h
df -h
stat notes.txt
file lib/*
realpath lib
basename "$(pwd)"
dirname lib/main.ts
sha256sum notes.txt
xxd notes.txt | head
jq '.scripts' package.json
jq -r '.dependencies | keys[]' package.json
echo "$PATH"
echo "exit: $?"
printf '%s\n' lib/*
date +%Y-%m-%d
uname -a
whoami
which node npm
command -v python3
node --version && npm -v
python3 --version
npm ls --depth=0
ps aux | grep node
env | grep NODE
test -f notes.txt && echo yes || echo no
[ -d lib ] && ls lib
for f in lib/*.ts; do echo "== $f"; head -5 "$f"; done
cd lib && ls -la
git status
git status --short --branch
git diff
git diff --stat HEAD~3
git diff --cached -- lib/main.ts
git diff main...HEAD --name-only
git log --oneline -20
git log --since="2 weeks ago" --pretty=format:'%h %an %s'
git log -p -3 -- lib/main.ts
git --no-pager log --graph --all --decorate
git -C lib log -1
git show HEAD --stat
git show HEAD~1:lib/main.ts
git blame -L 1,20 lib/main.ts
git branch -a
git branch --show-current
git remote -v
git tag --list 'v*'
git stash list
git rev-parse --show-toplevel
git ls-files | head
git config --get user.name`.split('\n');

test('of 100 everyday lines that only read, at most 3 ask under the defaults', async () => {
  const project = policyFor();
  const asking: string[] = [];
  for (const line of EVERYDAY) if ((await project.bash(line)) !== 'allow') asking.push(line);
  expect(EVERYDAY).toHaveLength(100);
  expect(asking).toEqual([
    // It would print .env.
    'grep -rn "TODO" .',
    'env | grep NODE',
  ]);
});

const SOURCES = ['src/app.ts', 'src/main.py', 'tests/test_app.py', 'logs/app.log', 'dist/app.bin', 'package.json'];

/** reading-commands.txt is model-written, and was fixed before the list of reading programs was fitted to it. */
test.each(['code', 'plan'])('of 200 more such lines, few ask in %s', async (agent) => {
  const lines = readFileSync(new URL('reading-commands.txt', import.meta.url), 'utf8')
    .trim()
    .split(/\r?\n/);
  const files = { ...Object.fromEntries(SOURCES.map((path) => [path, 'x\n'])), '.gitignore': '.env\ndist\n' };
  const project = policyFor({ files, agents: [agent] });
  // The link leads out of the workspace, which rightly asks.
  project.shell('rm door && git init -q && git add .');
  const asking: string[] = [];
  for (const line of lines) if ((await project.bash(line)) !== 'allow') asking.push(line);
  expect(lines).toHaveLength(200);
  expect(asking).toEqual([
    // A tag's name could be an option.
    'git log $(git describe --tags --abbrev=0)..HEAD --oneline',
    // These two may download packages and write a lock file.
    'go list ./...',
    'cargo tree --depth 1',
    // These two may print secrets.
    'docker logs --tail 50 web',
    'env | sort',
  ]);
});

test.each([
  ["docker ps -a --format 'table {{.Names}}\\t{{.Status}}'", 'allow'],
  ['docker ps -n 5 -f status=exited', 'allow'],
  ["docker images --format '{{.Repository}} {{.Size}}' node:22", 'allow'],
  ['docker ps -H example.com', 'ask'],
  ['kubectl get secret db -o yaml', 'ask'],
  ['npm view react version', 'ask'],
])('%s gets %s', async (line, outcome) => expect(await policyFor().bash(line)).toBe(outcome));
