import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { policyFor } from '../../../support/policy';

const COMMIT = 'git -c user.name=a -c user.email=a@example.com commit -qm first';
const DENY_SECRETS = { read: { 'secrets/*': 'deny' } };

test.each(['2', '4'])('a diff is judged by the files that it prints, with an index of version %s', async (version) => {
  const project = policyFor({ permission: DENY_SECRETS });
  project.shell(
    `git init -q && git add notes.txt lib secrets && ${COMMIT} && git update-index --index-version ${version}`,
  );
  const verdicts = () =>
    Promise.all(
      ['git diff', 'git diff -- lib', 'git diff --stat', 'git show', 'git show HEAD:notes.txt'].map(project.bash),
    );
  project.write({ 'notes.txt': 'changed\n' });
  expect(await verdicts()).toEqual(['allow', 'allow', 'allow', 'person', 'allow']);
  project.write({ 'secrets/key.txt': 'changed\n' });
  expect(await verdicts()).toEqual(['person', 'allow', 'allow', 'person', 'allow']);
  project.shell('rm -r secrets');
  expect(await project.bash('git diff')).toBe('person');
});

test('an object named by its hash or a tag may be a denied file, unless it is a commit', async () => {
  const project = policyFor({ permission: { bash: 'allow', ...DENY_SECRETS } });
  project.shell(`git init -q && git add notes.txt lib secrets && ${COMMIT}`);
  project.shell('git -c user.name=a -c user.email=a@example.com tag -am note old HEAD:secrets/key.txt');
  const [blob, tree, commit] = ['HEAD:secrets/key.txt', 'HEAD:secrets', 'HEAD'].map((name) =>
    execFileSync('git', ['rev-parse', '--short', name], { cwd: project.root }).toString().trim(),
  );
  project.write({ 'secrets/key.txt': 'changed\n' });
  project.shell(`git add secrets && ${COMMIT}`);
  const printing = [
    `git show --stat ${blob}`,
    `git show -s HEAD ${blob}`,
    `git show ${blob} -- lib`,
    `git -C lib show --name-only ${blob}`,
    'git show --stat old',
    'git show --stat $(git rev-parse old)',
    `git diff ${blob} -- notes.txt`,
    `git grep key ${blob} -- lib`,
    `git show ${tree}:key.txt`,
    `git cat-file -p ${tree}:key.txt`,
    `git archive ${tree} -- key.txt`,
    `git unpack-file ${blob}`,
    'git diff HEAD:secrets HEAD~:secrets',
  ];
  for (const line of printing) expect(await project.bash(line), line).toMatch(/person|deny/);
  const harmless = [
    `git show --stat ${commit}`,
    `git show ${commit}:notes.txt`,
    `git diff ${commit}..HEAD -- lib`,
    `git diff $(git merge-base ${commit} HEAD) -- lib`,
    `git cat-file -t ${blob}`,
    'git grep old lib',
  ];
  for (const line of harmless) expect(await project.bash(line), line).toBe('allow');
});

test.each([
  ["git diff -- . ':!secrets'", 'allow'],
  ["git diff HEAD -- ':(exclude)secrets/'", 'allow'],
  ["git log -p -- . ':^secrets/key.txt'", 'allow'],
  ["git diff -- . ':!secret'", 'person'],
  ["git diff -- . ':!secrets/key.txt/'", 'person'],
  ["git grep -v -- ':!secrets'", 'person'],
  ["git diff -- . ':!Secrets'", 'person'],
  ["git -C lib diff -- :/ ':!secrets'", 'person'],
  ["git --literal-pathspecs diff -- . ':!secrets'", 'person'],
  ["git log -p --full-diff -- . ':!secrets'", 'person'],
])('with a denied file changed, %s gets %s', async (line, outcome) => {
  const project = policyFor({ permission: DENY_SECRETS });
  project.shell(`git init -q && git add notes.txt lib secrets && ${COMMIT} && echo more >> secrets/key.txt`);
  expect(await project.bash(line)).toBe(outcome);
});

test('a tracked .env makes a diff ask only once it has changed', async () => {
  const project = policyFor();
  project.shell(`git init -q && git add .env && ${COMMIT}`);
  expect([await project.bash('git diff'), await project.bash('git diff HEAD')]).toEqual(['allow', 'allow']);
  project.write({ '.env': 'TOKEN=2\n' });
  expect([await project.bash('git diff'), await project.bash('git diff HEAD')]).toEqual(['ask', 'ask']);
});

test('an alias is seen from a linked worktree and in an included file', async () => {
  const project = policyFor({
    permission: { external_directory: 'allow', bash: { '*': 'allow', 'git push *': 'deny' } },
    files: { 'team.gitconfig': '[alias]\n  ship = push\n' },
  });
  project.shell(`git init -q && git add notes.txt && ${COMMIT} && git worktree add -q ../linked`);
  project.shell('git config alias.up push && git config include.path ../team.gitconfig');
  const lines = ['cd ../linked && git up', 'git ship', 'cd ../linked && git status'];
  expect(await Promise.all(lines.map(project.bash))).toEqual(['deny', 'deny', 'allow']);
});

test('an ignored .env is not taken for a tracked file with a like name', async () => {
  const project = policyFor({ files: { 'bin/unlink': '', 'sample.env': '' } });
  project.shell('git init -q && git add bin sample.env');
  expect([await project.bash('git grep x'), await project.bash('git ls-files | xargs wc -l')]).toEqual([
    'allow',
    'allow',
  ]);
});

test('ripgrep does not reach a denied folder that git ignores, unless something makes it', async () => {
  const project = policyFor({ permission: { bash: 'allow', ...DENY_SECRETS }, files: { '.gitignore': 'secrets/\n' } });
  expect(await project.bash('rg key')).toBe('person');
  project.shell('git init -q');
  expect(await project.bash('rg key')).toBe('allow');
  const reaching = ['rg -u key', 'rg --no-ignore-vcs key', "rg -g '*' key", 'rm .gitignore; rg key', 'grep -r key .'];
  expect(await Promise.all(reaching.map(project.bash))).toEqual(reaching.map(() => 'person'));
  project.write({ '.ignore': '!secrets/\n' });
  expect(await project.bash('rg key')).toBe('person');
});

test('a FIFO as HEAD means no branch', () => {
  const project = policyFor({ files: { '.git/config': '' } });
  project.shell('mkfifo .git/HEAD');
  expect(project.workspace.repository).toMatchObject({ top: project.root });
  expect(project.workspace.repository?.branch()).toBeUndefined();
});
