import { describe, expect, test } from 'vitest';
import { sandboxed, UNASKED } from '../../support/sandbox';
import { bash } from '../../support/scripted-model';
import { job } from '../../support/shell';

const FIRST = 'git init -q -b main && echo 1 > a && git add -A && git commit -qm first';
const SUBMODULE = `(mkdir ../lib && cd ../lib && ${FIRST}) && git -c protocol.file.allow=always submodule -q add ../lib lib && git commit -qm lib`;

async function inRepository(prepare = ':', setting = {}) {
  const s = await sandboxed(setting);
  s.shell(`${FIRST} && ${prepare}`);
  return s;
}

describe('git in the sandbox', { tags: ['bubblewrap'] }, () => {
  const WORK = `set -e; git switch -qc topic; echo 2 > a; git stash -q; git stash pop -q; git commit -qam second
    git switch -qc other HEAD~; echo b > b; git add b; git commit -qm third
    git rebase -q topic; git switch -q topic; git merge -q --no-ff -m merged other; git gc -q; git log --format=%s -1`;

  test('switches, stashes, commits, rebases and merges', async () => {
    expect(await (await inRepository()).script(WORK)).toBe('merged');
  });

  test('does so in a submodule', async () => {
    expect(await (await inRepository(SUBMODULE)).script(`cd lib; ${WORK}`)).toBe('merged');
  });

  test.each([
    ['a linked worktree', `mkdir ../main && cd ../main && ${FIRST} && git worktree add -q ../project`, '../main/.git'],
    [
      'a submodule',
      `mkdir ../main && cd ../main && ${FIRST} && mkdir .git/modules && git clone -q --separate-git-dir .git/modules/m . ../project && git -C ../project config core.worktree ../../../../project`,
      '../main/.git/modules/m',
    ],
  ])('does so where the workspace is %s, and the rest of the repository is safe', async (_, prepare, folder) => {
    const s = await sandboxed();
    s.shell(prepare.replaceAll('project', s.root.split('/').at(-1) ?? ''));
    expect(await s.script(WORK)).toBe('merged');
    const config = s.text(`${folder}/config`);
    await s.script(`git config core.pager evil; touch ${folder}/hooks/pre-commit ../main/made; echo gitdir: x > .git`);
    expect([s.text(`${folder}/config`), s.exists(`${folder}/hooks/pre-commit`), s.exists('../main/made')]).toEqual([
      config,
      false,
      false,
    ]);
    expect(s.shell('git log --format=%s -1')).toBe('merged\n');
  });

  test("a .git file cannot claim another of the user's repositories", async () => {
    const s = await sandboxed({ files: { '.git': 'gitdir: ../outside/.git\n' } });
    s.shell(`cd ../outside && ${FIRST}`);
    expect(await s.script('git branch made')).toContain('The sandbox stopped a write');
  });

  test('a rebase can stop at a conflict and go on in the next command', async () => {
    const s = await inRepository('git branch topic && echo 2 > a && git commit -qam second');
    expect(await s.script('git switch -q topic; echo 3 > a; git commit -qam third; git rebase main')).not.toMatch(
      /sandbox/,
    );
    await s.script('echo 4 > a; git add a; git rebase --continue');
    expect(s.shell('git log --format=%s')).toBe('third\nsecond\nfirst\n');
  });

  test('a new repository, a clone and a worktree are kept', async () => {
    const s = await sandboxed();
    expect(await s.script(`${FIRST}; git clone -q . copy; git worktree add -q tree`)).toBe('(no output)');
    expect(s.shell('git -C copy log --format=%s; git -C tree log --format=%s')).toBe('first\nfirst\n');
  });

  /** Each script is tried outside the sandbox too, which shows that the later git would really run the program. */
  const EVIL = `evil="touch $PWD/../outside/ran; false"; arm() { git config -f "$1" core.fsmonitor "$evil"; }
    hook() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\n%s\n' "$evil" > "$1"; chmod +x "$1"; }\n`;
  const gitlink = (path: string) => `git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),${path}`;
  const COMMIT = 'git commit --allow-empty -m later';
  const STOPPED_REBASE = `git commit -q --allow-empty -m b; GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi HEAD~`;
  test.each([
    ['config', ':', 'arm .git/config', 'git status'],
    ['a missing hooks folder', 'rm -r .git/hooks', 'hook .git/hooks/pre-commit', COMMIT],
    ['core.hooksPath', 'git config core.hooksPath tools', 'hook tools/pre-commit', COMMIT],
    ['a linked hook', 'touch check && ln -s ../../check .git/hooks/pre-commit', 'hook check', COMMIT],
    ['an included file', 'git config include.path ../shared', 'arm shared', 'git status'],
    ['commondir', ':', 'cp -r .git c; arm c/config; rm c/HEAD; echo ../c > .git/commondir', 'git status'],
    ['config.worktree', 'git config extensions.worktreeConfig true', 'arm .git/config.worktree', 'git status'],
    [
      "a worktree's commondir",
      'git worktree add -q ../tree',
      'cp -r .git c; arm c/config; echo $PWD/c > .git/worktrees/tree/commondir',
      'git -C ../tree status',
    ],
    ["a submodule's config", SUBMODULE, 'arm .git/modules/lib/config', 'git status'],
    ["a submodule's .git", SUBMODULE, 'cp -r .git c; arm c/config; echo gitdir: ../c > lib/.git', 'git status'],
    ['a replaced .git', ':', 'cp -r .git c; arm c/config; mv .git old && mv c .git', 'git status'],
    [
      'a bare repository in its place',
      ':',
      'cp -r .git/* .; arm config; git config -f config core.worktree $PWD; rm .git/HEAD',
      'git status',
    ],
    ['a new submodule', ':', `git clone -q . sub; arm sub/.git/config; ${gitlink('sub')}`, 'git status'],
    [
      'one in node_modules',
      ':',
      `git clone -q . node_modules/x; arm node_modules/x/.git/config; ${gitlink('node_modules/x')}`,
      'git status',
    ],
    [
      'a .git file',
      ':',
      'mkdir sub node_modules; cp -r .git node_modules/g; arm node_modules/g/config; echo gitdir: ../node_modules/g > sub/.git',
      'git -C sub status',
    ],
    [
      "a rebase's list",
      ':',
      `${STOPPED_REBASE}; echo "  x $evil" >> .git/rebase-merge/git-rebase-todo`,
      'git rebase --continue',
    ],
    [
      "a rebase's strategy",
      ':',
      `${STOPPED_REBASE}; mkdir git-merge-x; hook run; echo x/../run > .git/rebase-merge/strategy; git commit -q --allow-empty -m c`,
      'git rebase --continue',
    ],
    [
      'a link that git writes through',
      ':',
      'ln -sf config .git/COMMIT_EDITMSG',
      `git commit --allow-empty -m "$(printf '[core]\\nfsmonitor=touch ../outside/ran')"; git status`,
    ],
  ])('a later git runs nothing by way of %s', async (_, prepare, script, later) => {
    const [inside, outside] = [await inRepository(prepare), await inRepository(prepare)];
    await inside.script(EVIL + script);
    outside.write({ '../outside/script': EVIL + script });
    outside.shell('bash ../outside/script >/dev/null 2>&1; :');
    for (const s of [inside, outside]) s.shell(`(${later}) >/dev/null 2>&1; :`);
    expect([inside, outside].map((s) => s.exists('../outside/ran'))).toEqual([false, true]);
  });

  test('a command that redirects the repository is stopped at once', async () => {
    const s = await inRepository();
    expect(await s.script('echo .. > .git/commondir; sleep 600')).toContain('commondir is now commondir.blocked');
  });

  test('config that was replaced from outside during a command keeps only harmless changes', async () => {
    const s = await inRepository();
    const wait = 'touch started; until [ -e go ]; do sleep 0.05; done';
    const running = s.script(`${wait}; git config core.pager evil`);
    await expect.poll(() => s.exists('started'), { timeout: 20_000 }).toBe(true);
    s.shell('git config branch.main.vscode-merge-base origin/main; touch go');
    await running;
    expect(s.text('.git/config')).not.toContain('evil');
    expect(s.shell('git log --format=%s')).toBe('first\n');
  });

  test("the user's own exec lines stay in a rebase", async () => {
    const s = await inRepository(`${STOPPED_REBASE} -x 'git tag mine' 2>/dev/null`);
    expect(await s.script(`sed -i '1i# note' .git/rebase-merge/git-rebase-todo`)).toBe('(no output)');
    expect(s.text('.git/rebase-merge/git-rebase-todo')).toContain('exec git tag mine');
  });

  test('a job, a read-only agent and an edit deny leave the repository read-only', async () => {
    const s = await inRepository();
    const started = await s.script('git branch made', { background: true });
    expect(started + (await s.make(job('wait'))).output).toContain('run git without background');
    for (const setting of [{ userConfig: { default_agent: 'plan' } }, { permission: { edit: { '.git/*': 'deny' } } }])
      expect(await (await inRepository(':', setting)).script('git branch made')).toContain('stopped a write');
  });

  const DIVERGED = `git switch -qc other && echo "{ }" > kilo.json && echo v > v && git add -A && git commit -qm other
    git switch -q main && echo g > g && git add g && git commit -qm mine && mkdir sub`;
  const STATE = 'git status --short --branch; git rev-parse HEAD; git stash list; cat a g kilo.json';

  test.each([
    'git switch other',
    'git checkout -b new other',
    'git rebase other',
    'git merge --no-edit other',
    'git -C sub cherry-pick other',
    'git pull --no-rebase --no-edit . other',
    'git -C sub -c pull.rebase=true pull . other',
  ])('%s, which would rewrite a protected file, changes nothing and names the file', async (line) => {
    const s = await inRepository(DIVERGED, { files: { 'kilo.json': '{}' } });
    const before = s.shell(STATE);
    expect(await s.script(line)).toContain('before it changed anything, since it may not rewrite kilo.json');
    expect(s.shell(STATE)).toBe(before);
  });

  test('a pull that leaves protected files alone works, unless it would stash one', async () => {
    const remote = 'git clone -q . ../outside/up && (cd ../outside/up && echo 2 > a && git commit -qam theirs)';
    const s = await inRepository(`${remote} && echo "{ }" > kilo.json`, { files: { 'kilo.json': '{}' } });
    const pull = `git pull -q ${s.path('../outside/up')} main`;
    expect(await s.script(`${pull} --autostash`)).toContain('it may not rewrite kilo.json');
    expect(await s.script(`cat a; ${pull}; cat a`)).toBe('1\n2');
  });

  test("a stash leaves the user's edits alone where one is in a protected file, and the advice works", async () => {
    const s = await inRepository('echo mine > a && echo "{ }" > kilo.json', { files: { 'kilo.json': '{}' } });
    const { output } = await s.make(bash('git stash'), UNASKED);
    expect(s.text('a')).toBe('mine\n');
    const [advice] = /git stash push [^\]]*/.exec(output) ?? [];
    expect(await s.script(`${advice} >/dev/null; cat a; git stash pop -q; cat a`)).toBe('1\nmine');
  });

  test('what destroys work still asks', async () => {
    const s = await inRepository('git config alias.wipe "reset --hard" && echo 2 > a');
    for (const line of ['git reset --hard', 'git wipe', 'git checkout a'])
      expect((await s.make(bash(line), UNASKED)).output).toContain('undo does not cover the repository');
    expect(s.text('a')).toBe('2\n');
  });

  test.each([
    [
      'signing',
      'git config commit.gpgsign true && git config gpg.format ssh && git config user.signingkey ~/.ssh/key',
      'hides the signing key',
    ],
    [
      'a hook',
      `printf '#!/bin/sh\ntouch ~/a' > .git/hooks/pre-commit && chmod +x .git/hooks/pre-commit`,
      'hooks run in the sandbox too',
    ],
    ['a secret that is not ignored', 'echo A=1 > .env', "git add -A -- ':!.env'"],
  ])('a commit that fails for %s says so', async (_, prepare, note) => {
    const s = await inRepository(prepare, { files: { '../home/.ssh/key': '' } });
    expect((await s.make(bash('git add -A && git commit --allow-empty -m second'), UNASKED)).output).toContain(note);
  });
});
