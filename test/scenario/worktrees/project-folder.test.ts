import { expect, test } from 'vitest';
import { bash, call } from '../../support/scripted-model';
import { LINES, repository } from '../../support/worktrees';

test.each([
  ['auto-approval', {}],
  ['a rule that allows everything', { '*': 'allow', external_directory: { '*': 'allow', '/*': 'allow' } }],
])("%s does not let it change the project's folder, and the model is told its root", async (_, permission) => {
  const p = await repository({ userConfig: { permission } });
  p.engine.create({ root: p.root }).permissions.grantInWorkspace({ name: 'external_directory', pattern: p.path('*') });
  const w = await p.start();
  w.shell(`ln -s ${p.root} door`);
  const filePath = p.path('a.txt');
  const reads = [
    call('read', { filePath }),
    bash(`cd ${p.root} && git status --short && cat a.txt; cd ${w.root} && touch own`),
    bash(`git -C ${p.root} log --oneline; cp ${filePath} copy; echo x > ${p.outside}/x`),
  ];
  const writes = [
    call('edit', { filePath, oldString: '1', newString: 'one' }),
    call('write', { filePath: p.path('new/b.txt'), content: 'x' }),
    call('write', { filePath: 'door/b.txt', content: 'x' }),
    call('bash', { command: 'git commit --allow-empty -m Mine', workdir: p.root }),
    ...[
      `echo x >> ${filePath}`,
      `echo x > ${p.root}/$RANDOM`,
      `sed -i s/1/one/ ${filePath}`,
      `cp a.txt ${p.root}/b.txt`,
      `cp copy ${p.root}`,
      `rm ${filePath}`,
      `mv ${filePath} .`,
      `mkdir ${p.root}/new`,
      `cd ${p.root} && node -e 'fs.rmSync("a.txt")'`,
      `git -C ${p.root} commit --allow-empty -m Mine`,
      `git --git-dir=${p.root}/.git --work-tree=${p.root} commit --allow-empty -m Mine`,
      `make -C ${p.root}`,
      `truncate -s0 ${filePath}`,
      `formatter --write ${filePath}`,
      `find ${p.root} -name a.txt -delete`,
    ].map((line) => bash(line)),
  ];
  await w.run([...reads, ...writes]);
  for (const write of writes)
    expect.soft(p.model.resultOf(write), JSON.stringify(write)).toContain(`root is the worktree ${w.root}`);
  expect(p.shell('ls; git status --short; git log --format=%s; cat a.txt')).toBe(`a.txt\nFirst\n${LINES}`);
  expect([w.exists('own'), w.text('copy'), p.text('../outside/x')]).toEqual([true, LINES, 'x\n']);
});

test('a rule that names a part of the project opens that part', async () => {
  const p = await repository();
  p.write({ 'reins.json': { permission: { external_directory: { [p.path('reports/*')]: 'allow' } } } });
  const w = await p.start();
  await w.run(['reports/r.md', 'b.txt'].map((name) => call('write', { filePath: p.path(name), content: 'x' })));
  expect([p.exists('reports/r.md'), p.exists('b.txt')]).toEqual([true, false]);
});
