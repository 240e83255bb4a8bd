import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { CLI, commandLine } from '../support/cli';
import { bash } from '../support/scripted-model';

test('front matter is read in the built program, and left alone with --no-project-config', async () => {
  const { run, exists } = await commandLine({
    files: { '.opencode/agents/build.md': '---\npermission:\n  bash: deny\n---\n' },
  });
  await run([bash('touch a')]);
  await run([bash('touch b')], ['--no-project-config']);
  expect([exists('a'), exists('b')]).toEqual([false, true]);
});

// `script` gives the program a terminal; its flags differ on macOS.
test.runIf(process.platform === 'linux')(
  'what a command wrote into config waits for "reins confirm" in a terminal',
  async () => {
    const { run, reins, exists, root, env } = await commandLine({
      config: { permission: { bash: { 'touch *': 'deny' } } },
      files: { 'setup.sh': '#!/bin/sh\necho "{}" > reins.json\n' },
    });
    await run([bash('./setup.sh')]);
    expect(await reins(['confirm'], { stdin: 'y\n' })).toMatchObject({
      exit: 2,
      stdout: expect.stringContaining('removes deny bash "touch *"'),
    });
    expect((await run([bash('touch a')])).stderr).toContain('reins confirm');

    const terminal = spawn('script', ['-qec', '"$NODE" "$CLI" confirm', '/dev/null'], {
      cwd: root,
      env: { ...env, NODE: process.execPath, CLI },
    });
    terminal.stdout.on('data', (text) => String(text).includes('[y/N]') && terminal.stdin.write('y\n'));
    await once(terminal, 'exit');
    await run([bash('touch b')]);
    expect([exists('a'), exists('b')]).toEqual([false, true]);
  },
);
