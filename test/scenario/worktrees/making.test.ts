import { readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { link } from '../../support/scratch';
import { bash, call, say } from '../../support/scripted-model';
import { COMMIT_ALL, LINES, repository } from '../../support/worktrees';

test('it starts from staged, unstaged, untracked and deleted files, and changes none of them', async () => {
  const p = await repository({ files: { 'gone.txt': 'x', 'local.txt': 'x', '.gitignore': 'out\n', 'was/file': 'x' } });
  p.write({ 'a.txt': 'STAGED', 'new/ü b.txt': 'NEW', 'run.sh': '#!/bin/sh', alias: link('a.txt'), 'out/x': 'x' });
  p.shell('git add a.txt; echo MORE >> a.txt; rm -r gone.txt was; echo FILE > was');
  p.shell('git update-index --skip-worktree local.txt; echo LOCAL > local.txt');
  const look = 'git status --porcelain; git diff --cached; git stash list; git rev-parse HEAD';
  const before = p.shell(look);
  const w = await p.start();
  expect(w.shell('cat alias new/* was local.txt; ./run.sh')).toBe('STAGEDMORE\nNEWFILE\nLOCAL\n');
  expect([w.exists('gone.txt'), w.exists('out')]).toEqual([false, false]);
  expect(await w.api.preview()).toEqual({ files: [], conflicts: [], left: [] });
  expect(p.shell(look)).toBe(before);
});

test('the prompt, Doctor and the history name the true root, branch and project', async () => {
  const p = await repository();
  const w = await p.start();
  await w.run([]);
  const branch = w.shell('git branch --show-current').trim();
  expect(w.session.state.worktree).toMatchObject({ project: p.root, branch, status: 'ready' });
  for (const text of [p.model.sent(), await w.session.doctor({ prompt: false, unattended: true })])
    for (const fact of [w.root, branch, p.root]) expect(text).toContain(fact);
  expect(p.engine.history.list({ roots: [p.root] }).map(({ id }) => id)).toEqual([w.session.id]);
});

test('no hook, filter or monitor runs, and a filtered file arrives as it is on disk', async () => {
  const p = await repository({
    files: {
      '.gitattributes': '*.big filter=rot\n',
      'one.big': 'plain\n',
      '../outside/spy': '#!/bin/sh\necho "$0" >> ~/ran\n',
    },
    prepare: `git init -q && for way in clean smudge; do git config filter.rot.$way 'echo f >> ~/ran; tr a-z n-za-m'; done
      git config filter.rot.required true && git add -A && git commit -qm First
      for hook in post-checkout reference-transaction post-index-change pre-commit; do cp ../outside/spy .git/hooks/$hook; done
      git config core.fsmonitor "$PWD/../outside/spy"; rm ~/ran`,
  });
  const w = await p.start();
  expect(w.text('one.big')).toBe('plain\n');
  w.write({ 'one.big': 'plain\nmore\n' });
  await expect(w.api.keepAsBranch('mine')).rejects.toThrow('one.big needs a git filter');
  await w.api.apply();
  await w.api.update();
  await w.api.discard();
  expect([p.text('one.big'), p.exists('../home/ran')]).toEqual(['plain\nmore\n', false]);
});

test('ignored files are brought, and the set-up runs once and is not work to apply', async () => {
  const p = await repository({
    files: { '.gitignore': '.env*\ndeps\nruns\n', '.env.local': 'E', 'deps/x/y': 'D' },
    config: {
      worktree: { copy: ['.env*', 'deps', 'absent'], setup: 'cat deps/x/y .env.local >> runs; echo L > lock' },
    },
  });
  const w = await p.start();
  await w.run([], { autoApprove: false });
  await w.run([]);
  expect([w.text('runs'), p.exists('runs'), (await w.api.preview()).files]).toEqual(['DE', false, []]);
});

test('the model is told of a set-up that failed', async () => {
  const p = await repository({ config: { worktree: { setup: 'echo NO-$((1+1)); false' } } });
  expect((await (await p.start()).run([])).outcome).toBe('done');
  expect(p.model.sent()).toMatch(/set-up command failed.*NO-2/);
});

test.each([
  ['is not in a git repository', { prepare: 'true' }, '.'],
  ['has no commit yet', { prepare: 'git init -q' }, '.'],
  ['REINS_DISABLE_WORKTREES', { env: { REINS_DISABLE_WORKTREES: 'true' } }, '.'],
  ['ignores', { files: { '.gitignore': 'out\n', 'out/x': '' } }, 'out'],
  ['has a submodule, lib', { prepare: `git init -q lib; git -C lib commit -q --allow-empty -m L; ${COMMIT_ALL}` }, '.'],
  ['inside the project', { config: { worktree: { copy: ['../x'] } } }, '.'],
])('it is refused, and leaves nothing: %s', async (reason, setting, folder) => {
  const p = await repository(setting);
  await expect(p.start(folder)).rejects.toThrow(reason);
  expect(p.shell('ls ~/.local/share/reins-worktrees .git/worktrees 2>/dev/null | grep -v : || true').trim()).toBe('');
});

test("a root below the repository's top works in the same folder of the worktree", async () => {
  const p = await repository({ files: { 'web/b.txt': 'b' } });
  const w = await p.start('web');
  await w.run([bash('echo B > b.txt; echo A > ../a.txt')]);
  expect((await w.api.apply()).files.map(({ name }) => name)).toEqual(['../a.txt', 'b.txt']);
  expect([basename(w.root), p.text('web/b.txt'), p.text('a.txt')]).toEqual(['web', 'B\n', 'A\n']);
});

test("denies hold in the worktree, in the project and in another session's worktree", async () => {
  const p = await repository({ files: { 'secrets/key': 'HIDDEN-1', 'private/key': 'HIDDEN-2', open: 'OPEN-TEXT' } });
  p.write({ 'reins.json': { permission: { read: { 'secrets/*': 'deny', [p.path('private/*')]: 'deny' } } } });
  const [w, other] = [await p.start(), await p.start()];
  const paths = [w.root, p.root, other.root].flatMap((root) =>
    ['secrets/key', 'private/key'].map((name) => join(root, name)),
  );
  await w.run([
    ...paths.flatMap((filePath) => [call('read', { filePath }), bash(`cat ${filePath}`)]),
    ...[p.root, other.root].flatMap((path) => [
      call('grep', { pattern: 'HIDDEN', path }),
      bash(`grep -r HIDDEN ${path}`),
    ]),
    call('read', { filePath: p.path('open') }),
  ]);
  expect(p.model.sent()).not.toContain('HIDDEN-');
  expect(p.model.sent()).toContain('OPEN-TEXT');
});

test("the project's grants count, and an attached file of the project means the worktree's copy", async () => {
  const p = await repository();
  p.engine.create({ root: p.root }).permissions.grantInWorkspace({ name: 'edit', pattern: '*' });
  const w = await p.start();
  w.write({ 'a.txt': 'OWN-COPY' });
  const write = (filePath: string) => call('write', { filePath, content: 'x' });
  const prompt = { text: 'Go.', attachments: [{ kind: 'file' as const, path: p.path('a.txt') }] };
  await w.run([write('in.txt'), write(p.path('out.txt'))], { autoApprove: false, prompt });
  expect([w.exists('in.txt'), p.exists('out.txt')]).toEqual([true, false]);
  expect(p.model.sent()).toContain('OWN-COPY');
});

test('in the sandbox it can commit, and reaches neither the project nor other worktrees', {
  tags: ['bubblewrap'],
}, async () => {
  const p = await repository({
    files: { 'secrets/key': 'HIDDEN-1', 'x.pem': 'HIDDEN-2' },
    userConfig: { sandbox: { enabled: true }, permission: { read: { 'secrets/*': 'deny', '*.pem': 'deny' } } },
  });
  const [w, other] = [await p.start(), await p.start()];
  const reads = [w.root, p.root, other.root].map((root) => `cat ${root}/secrets/key ${root}/x.pem`).join('\n');
  w.write({
    'try.sh': `${reads}\necho X > ${p.root}/a.txt\necho new > b.txt; git add b.txt; git commit -qm Sandboxed`,
  });
  await w.run([bash('bash try.sh')], { autoApprove: false });
  expect(p.model.sent()).not.toContain('HIDDEN-');
  expect([p.text('a.txt'), w.shell('git log -1 --format=%s')]).toEqual([LINES, 'Sandboxed\n']);
});

test('one with nothing new is removed on close, and made anew for the next turn', async () => {
  const p = await repository();
  const w = await p.start();
  await w.run([say('An answer.')]);
  await w.session.close();
  expect([w.exists(), p.branches()]).toEqual([false, ['main']]);
  p.write({ 'a.txt': 'LATER' });
  const again = await p.reopen(w.session.id);
  await again.run([]);
  expect(again.text('a.txt')).toBe('LATER');
  expect(p.model.sent()).toContain('made anew');
});

test('one that a fork still uses, or that was opened as a folder, is not cleaned up', async () => {
  const p = await repository();
  const [w, pinned] = [await p.start(), await p.start()];
  await w.run([]);
  await (await p.reopen(p.engine.history.fork(w.session.id))).run([]);
  await pinned.api.pin();
  await Promise.all([w.session.close(), pinned.session.close()]);
  expect([w.exists(), pinned.exists()]).toEqual([true, true]);
});

test('what the user wrote there before any message can be applied after a reload, and undone', async () => {
  const p = await repository();
  const w = await p.start();
  w.write({ 'a.txt': 'by hand\n' });
  await expect(w.api.keepAsBranch('main')).rejects.toThrow('main');
  await w.session.close();
  expect(p.engine.history.list()).toEqual([]);
  expect(p.engine.worktrees([p.root])).toMatchObject([{ sessions: [w.session.id] }]);
  const again = await p.reopen(w.session.id);
  await again.api.apply();
  expect([again.root, p.text('a.txt')]).toEqual([w.root, 'by hand\n']);
  await again.session.close();
  expect(p.engine.history.list()).toMatchObject([{ id: w.session.id, root: p.root }]);
  await (await p.reopen(w.session.id)).undo();
  expect(p.text('a.txt')).toBe(LINES);
});

test('a first message after a reload goes to a new worktree, and not to the project', async () => {
  const p = await repository();
  const w = await p.start();
  await w.session.close();
  expect(w.exists()).toBe(false);
  const again = await p.reopen(w.session.id);
  await again.run([bash('touch made')]);
  expect([again.exists('made'), p.exists('made')]).toEqual([true, false]);
});

test('a worktree that was removed by hand says so, and its commits stay', async () => {
  const p = await repository();
  const w = await p.start();
  await w.run([bash('echo B > a.txt; git commit -qam Work')]);
  const branch = w.session.state.worktree?.branch;
  rmSync(w.root, { recursive: true });
  expect((await w.run([])).failure?.message).toContain(`outside Reins. Its commits are still on the branch ${branch}`);
  await expect(w.api.apply()).rejects.toThrow('removed or moved outside Reins');
  expect(await w.api.discard()).toContain(`${branch} stays`);
  expect(p.shell(`git show ${branch}:a.txt; git worktree list | wc -l`)).toBe('B\n1\n');
});

test('a worktree whose record is damaged is left alone', async () => {
  const p = await repository();
  const w = await p.start();
  w.write({ 'work.txt': 'x' });
  const records = join(p.home, '.local/share/reins/worktrees', basename(w.root));
  p.write({ [join(records, 'record.json')]: '{' });
  expect((await w.run([])).failure?.message).toContain('cannot read its record');
  await w.session.close();
  expect(readdirSync(w.root)).toContain('work.txt');
});

test('a branch that was deleted by hand says so, and the files can still be applied', async () => {
  const p = await repository();
  const w = await p.start();
  w.write({ 'b.txt': 'B' });
  const commit = w.shell('git add -A && git commit -qm Work && git rev-parse HEAD').trim();
  p.shell(`git update-ref -d refs/heads/${w.session.state.worktree?.branch}`);
  expect((await w.run([])).failure?.message).toMatch(
    new RegExp(`was deleted outside Reins.*git branch \\S+ ${commit}`),
  );
  expect((await w.api.apply()).files).toEqual([{ name: 'b.txt', kind: 'added' }]);
});

test("a hook's ignored script runs in the worktree, where the agent cannot change it unasked", async () => {
  const p = await repository({
    files: { '.gitignore': 'local\n', 'local/hook.sh': '#!/bin/sh\npwd > ~/hooked\n' },
    config: { hooks: { PreToolUse: [{ hooks: [{ type: 'command', command: './local/hook.sh' }] }] } },
  });
  const w = await p.start();
  const filePath = 'local/hook.sh';
  const { wantedPerson } = await w.run([call('read', { filePath }), call('write', { filePath, content: 'x' })]);
  expect([wantedPerson, p.text('../home/hooked'), w.text(filePath)]).toEqual([true, `${w.root}\n`, p.text(filePath)]);
});

test('a change to a copied ignored file is work, which a discard does not drop and an apply brings', async () => {
  const files = { '.gitignore': '*.local\n', 'k.local': 'K=1\n' };
  const p = await repository({ files, config: { worktree: { copy: ['*.local'] } } });
  const w = await p.start();
  await w.run([bash('echo L=2 >> k.local')]);
  await expect(w.api.discard()).rejects.toThrow('k.local');
  await w.api.apply();
  expect(p.text('k.local')).toBe('K=1\nL=2\n');
});

test("in the sandbox it commits under an imported deny, and cannot touch the project's index or HEAD", {
  tags: ['bubblewrap'],
}, async () => {
  const p = await repository({
    files: { '.claude/settings.json': { permissions: { deny: ['Read(./.env)', 'Read(./secrets/**)'] } } },
    userConfig: { sandbox: { enabled: true } },
  });
  p.shell('echo staged >> a.txt && git add a.txt');
  const w = await p.start();
  w.write({ 'try.sh': `git add -A; git commit -qm Sandboxed; cd ${p.root}; git reset -q; git switch -qc other` });
  await w.run([bash('bash try.sh')], { autoApprove: false });
  expect([w.shell('git log -1 --format=%s'), p.shell('git status -sb')]).toEqual([
    'Sandboxed\n',
    '## main\nM  a.txt\n',
  ]);
});
