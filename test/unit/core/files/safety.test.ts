import { lstatSync, readdirSync, statSync, watch } from 'node:fs';
import { buildSync } from 'esbuild';
import { expect, onTestFinished, test, vi } from 'vitest';
import { link } from '../../../support/scratch';
import { project } from './project';

test('an edit goes through links and keeps the inode and mode', async () => {
  const { edit, shell, text, path, writes } = project({
    'real.sh': '#!/bin/sh\necho 100\n',
    'soft.sh': link('real.sh'),
  });
  shell('ln real.sh hard.sh');
  await edit('soft.sh', '100', '2');
  expect(text('hard.sh')).toBe('#!/bin/sh\necho 2\n');
  expect([lstatSync(path('soft.sh')).isSymbolicLink(), statSync(path('real.sh')).mode & 0o777]).toEqual([true, 0o755]);
  expect(writes).toMatchObject([{ path: path('real.sh') }]);
});

test.runIf(process.platform === 'linux')('a new file has all of its content from the moment it appears', async () => {
  const { overwrite, path, root } = project({});
  const events = [];
  const watcher = watch(root, (event, name) => events.push(`${event} ${name}`));
  onTestFinished(() => watcher.close());
  await overwrite('new', 'content');
  await overwrite('later', 'content');
  await vi.waitFor(() => expect(events).toContain('rename later'));
  expect(events.filter((event) => event.endsWith(' new'))).toEqual(['rename new']);
  expect(readdirSync(root).sort()).toEqual(['later', 'new']);
  expect(statSync(path('new')).mode & 0o777).toBe(0o666 & ~process.umask());
});

test('a write through a dangling link makes its target', async () => {
  const { overwrite, path, text } = project({ soft: link('sub/target') });
  await overwrite('soft', 'content');
  expect([lstatSync(path('soft')).isSymbolicLink(), text('sub/target')]).toEqual([true, 'content']);
});

test('a file that changed since it was read must be read again', async () => {
  const { read, edit, overwrite, patch, write, text } = project({ f: 'x = 1\n' });
  await read('f');
  write({ f: 'x = 10\n' });
  for (const result of [
    await edit('f', 'x = 1', 'x = 2'),
    await overwrite('f', ''),
    await patch('*** Delete File: f'),
  ]) {
    expect(result.output).toMatch(/has changed since you read it/);
  }
  await read('f');
  await edit('f', '10', '20');
  await overwrite('f', `${text('f')}y\n`);
  expect(text('f')).toBe('x = 20\ny\n');
});

test('write needs a read in the same conversation, and an edit does not stand in for one', async () => {
  const { call, edit, overwrite, text } = project({ f: 'a b\n' });
  await call('read', { filePath: 'f' }, { thread: 'subagent' });
  await edit('f', 'a', 'A');
  expect((await overwrite('f', 'new')).output).toMatch(/you have not read it/);
  expect(text('f')).toBe('A b\n');
});

test.each([
  ['the top', [{ limit: 2 }], 3],
  ['the end', [{ offset: 3 }], 1],
  ['both ends', [{ limit: 1 }, { offset: 3 }], 2],
])('write is refused after a read of only %s, until the rest is read', async (_, pages, offset) => {
  const { call, overwrite, text } = project({ f: 'a\nb\nc\nd' });
  for (const page of pages) await call('read', { filePath: 'f', ...page });
  expect((await overwrite('f', 'new')).output).toMatch(`read on from offset ${offset}.`);
  expect(text('f')).toBe('a\nb\nc\nd');
  await call('read', { filePath: 'f', offset });
  await call('read', { filePath: 'f', limit: 1 });
  await overwrite('f', 'new');
  await overwrite('f', 'newer');
  expect(text('f')).toBe('newer');
});

test.each([
  ['more lines than a read shows', `top\n${'x\n'.repeat(2000)}`],
  ['a line that a read cuts', `top\n${'x'.repeat(2001)}\n`],
])('a file with %s can be edited, but not overwritten', async (_, content) => {
  const { read, edit, overwrite, text } = project({ f: content });
  await read('f');
  expect((await overwrite('f', 'new')).output).toMatch(/only part of f/);
  await edit('f', 'top', 'TOP');
  expect((await overwrite('f', 'new')).output).toMatch(/only part of f/);
  expect(text('f')).toBe(content.replace('top', 'TOP'));
});

test.each([
  ['is changed', 'f', 'echo user > f'],
  ['is deleted', 'f', 'rm f'],
  ['is created', 'new', 'echo user > new'],
  ['becomes a link', 'f', 'ln -sf ../outside/twin f'],
  ['gets a link for its folder', 'dir/new', 'ln -s ../outside dir'],
])('nothing is written where the file %s while the approval is open', async (_, filePath, meanwhile) => {
  const { read, prepare, run, shell } = project({ f: 'old\n', '../outside/twin': 'old\n' });
  await read('f');
  const action = await prepare('write', { filePath, content: 'model' });
  shell(meanwhile);
  expect((await run(action)).failed).toBe(true);
  expect(shell('grep -rl model .. || true')).toBe('');
});

test('of two writers that planned on the same text, one wins and the other is told', async () => {
  const { prepare, run, text } = project({ f: 'a b', soft: link('f') });
  const actions = [
    await prepare('edit', { filePath: 'f', oldString: 'a', newString: 'A' }),
    await prepare('edit', { filePath: 'soft', oldString: 'b', newString: 'B' }),
  ];
  expect((await Promise.all(actions.map(run))).map(({ failed }) => failed)).toEqual([undefined, true]);
  expect(text('f')).toBe('A b');
});

test('no result quotes a file that may not be read', async () => {
  const { edit, patch } = project({ '.env': '  KEY=hunter2\n  A=1\n  B=2\n' });
  const results = [
    await edit('.env', 'KEY=hunter3', 'x'),
    await patch('*** Update File: .env', '-KEY=hunter3'),
    await edit('.env', 'A=1\nB=2', 'A=1\nB=3'),
  ];
  expect(results.map(({ failed }) => failed)).toEqual([true, true, undefined]);
  expect(JSON.stringify(results)).not.toContain('hunter2');
});

test.each([
  ['f', true],
  ['.env', false],
  ['../outside/f', false],
])('whether a miss in %s is told before the gate: %s', async (filePath, told) => {
  const action = await project({ [filePath]: 'a' }).prepare('edit', { filePath, oldString: 'b', newString: 'c' });
  expect([action.failure !== undefined, action.needs]).toEqual([
    told,
    [{ kind: 'path', name: 'edit', path: filePath }],
  ]);
});

test('results say that they are local while the terminal is elsewhere', async () => {
  const { read } = project({ f: 'a' }, { remoteHost: () => 'build-box' });
  for (const path of ['f', 'absent']) expect((await read(path)).output).toMatch(/local machine.*build-box/);
});

test('a model is offered patches, or edit and write, within a small budget', () => {
  const offered = (prefersPatches: boolean) => {
    const { tools, context } = project({}, { model: { prefersPatches } });
    return tools.flatMap((tool) => {
      const description = tool.describe(context);
      const bytes = JSON.stringify({ name: tool.name, description, parameters: tool.parameters(context) }).length;
      return description ? [{ name: tool.name, bytes }] : [];
    });
  };
  expect(offered(true).map(({ name }) => name)).toEqual(['read', 'glob', 'grep', 'apply_patch']);
  const budgets = { read: 550, glob: 400, grep: 500, edit: 750, write: 400 };
  expect(offered(false)).toEqual(
    Object.entries(budgets).map(([name, most]) => ({
      name,
      bytes: expect.toSatisfy((bytes: number) => bytes <= most),
    })),
  );
});

// A limit on file size makes real writes fail part-way, as a full disk does.
test.each([
  ['grows', 500, 9000],
  ['is overwritten', 9000, 9000],
  ['shrinks', 9000, 8000],
  ['is new', undefined, 9000],
])('a write that fails leaves the old content, where the file %s', (_, oldSize, newSize) => {
  const old = oldSize === undefined ? {} : { f: 'o'.repeat(oldSize) };
  const { shell, path, exists, text, env } = project(old);
  const contents = `import { diskFiles } from './src/node/disk-files';
    diskFiles.writeBytes('f', Buffer.alloc(${newSize}, 'n')).catch((error) => console.log(error.code));`;
  buildSync({
    stdin: { contents, resolveDir: process.cwd() },
    bundle: true,
    platform: 'node',
    outfile: path('write.cjs'),
  });
  expect(shell('ulimit -f 4; node write.cjs')).toBe('EFBIG\n');
  expect(exists('f') ? { f: text('f') } : {}).toEqual(old);
  expect(readdirSync(env.TMPDIR ?? '')).toEqual([]);
  expect(readdirSync(path('.')).sort()).toEqual([...Object.keys(old), 'write.cjs']);
});
