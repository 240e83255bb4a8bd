// The built command line on Node for Windows. One file, so that Wine's prefix is made once.
import { connect } from 'node:net';
import { buildSync } from 'esbuild';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { root } from '../../scripts/lib/paths.mjs';
import { makeScratch } from '../support/scratch';
import { call, say, together } from '../support/scripted-model';
import { ON_WINDOWS, windowsCommandLine, windowsNode } from '../support/windows/wine';

const read = (filePath: string) => call('read', { filePath });
const write = (filePath: string, content = 'new\n') => call('write', { filePath, content });

const isListening = (port: number) =>
  new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1', () => resolve(!!socket.destroy())).on('error', () => resolve(false));
  });

describe('on Windows', ON_WINDOWS, () => {
  test('a file is reached by every spelling of its path, and so is its rule', async () => {
    const c = await windowsCommandLine({
      files: { 'src/é a.txt': 'open\n', 'secrets/key.txt': 'hidden\n', '../outside/far.txt': 'hidden\n' },
      config: {
        permission: { read: { 'secrets/*': 'deny' }, edit: { 'locked/*': 'deny' }, external_directory: 'deny' },
      },
    });
    const spellings = (path: string) => {
      const absolute = `${c.windowsRoot}\\${path.replace('/', '\\')}`;
      const gitBash = `/${absolute[0].toLowerCase()}${absolute.slice(2).replaceAll('\\', '/')}`;
      return [path, `.\\${path.replace('/', '\\')}`, path.toUpperCase(), absolute, absolute.toLowerCase(), gitBash];
    };
    const allowed = spellings('src/é a.txt').map((path, at) => call('read', { filePath: path, limit: 10 + at }));
    const denied = [
      ...[
        ...spellings('secrets/key.txt'),
        'secrets.\\key.txt',
        'src\\..\\secrets\\key.txt',
        '..\\outside\\far.txt',
      ].map(read),
      ...['LOCKED\\a.txt', 'src\\nul', 'con.txt'].map((path) => write(path)),
    ];
    await c.run([together(...allowed, ...denied), say('Done.')]);
    for (const step of allowed) expect(c.model.resultOf(step)).toContain('open');
    for (const step of denied) expect(c.model.resultOf(step)).toMatch(/denied|reserve|device/i);
    expect(['LOCKED', 'locked', 'con.txt'].filter(c.exists)).toEqual([]);
  });

  test('search finds files and lines, and leaves out ignored and denied ones', async () => {
    const files = {
      'src/a.ts': 'needle é\r\n',
      'out/b.ts': 'needle\n',
      'secrets/c.ts': 'needle\n',
      '.gitignore': 'out\r\n',
    };
    const c = await windowsCommandLine({ files, config: { permission: { read: { 'secrets/*': 'deny' } } } });
    const [grep, glob] = [
      call('grep', { pattern: 'needle é?$', include: '*.ts' }),
      call('glob', { pattern: 'src/**/*.ts' }),
    ];
    await c.run([together(grep, glob), say('Done.')]);
    expect(c.model.resultOf(grep)).toMatch(/src[\\/]a\.ts[\s\S]*needle é/);
    expect(c.model.resultOf(grep)).not.toMatch(/[bc]\.ts/);
    expect(c.model.resultOf(glob)).toMatch(/src[\\/]a\.ts/);
  });

  test('edits keep line endings, the session goes on, and undo and redo restore every byte', async () => {
    const before = '\ufeffone\r\ntwo\r\n';
    const c = await windowsCommandLine({ files: { 'src/a.txt': before } });
    const edit = call('edit', { filePath: 'SRC\\a.txt', oldString: 'one\ntwo', newString: 'one\n2\nthree' });
    const first = await c.run([read('src/a.txt'), edit, write('new\\deep\\b.txt'), say('First.')]);
    expect([first.exit, c.text('src/a.txt'), c.text('new/deep/b.txt')]).toEqual([
      0,
      '\ufeffone\r\n2\r\nthree\r\n',
      'new\n',
    ]);

    await c.run([say('Second.')], '--continue');
    expect(c.model.requests.at(-1).raw).toContain('First.');
    const listed = await c.reins('sessions', '--format', 'json', '--dir', c.windowsRoot.toLowerCase());
    expect(listed.stdout).toContain(/session (ses_\w+)/.exec(first.stderr)[1]);

    expect((await c.reins('undo')).exit).toBe(0);
    expect([c.text('src/a.txt'), c.exists('new')]).toEqual([before, false]);
    await c.reins('undo', '--redo');
    expect([c.text('src/a.txt'), c.exists('new/deep/b.txt')]).toEqual(['\ufeffone\r\n2\r\nthree\r\n', true]);
  });

  test('a session is locked while it runs, and free once its process is killed', async () => {
    const c = await windowsCommandLine();
    const holder = c.run([{ text: 'Thinking', end: 'stall' }]);
    const asked = vi.waitUntil(() => c.model.requests.length > 0, { timeout: 60_000 });
    expect(await Promise.race([asked, holder])).toBe(true);
    const second = await c.reins('run', '--continue', 'Again.');
    expect([second.exit === 0, c.model.requests.length]).toEqual([false, 1]);
    expect(second.stderr).toMatch(/another|in use|running/);
    holder.kill();
    await holder;
    expect(await c.run([say('Free.')], '--continue')).toMatchObject({
      exit: 0,
      stdout: expect.stringContaining('Free.'),
    });
  });

  // Under Wine, Git Bash hangs and PowerShell crashes.
  if (process.platform === 'win32') {
    test('a command gives its exit code, and its output in UTF-8', async () => {
      const c = await windowsCommandLine();
      const step = call('bash', { command: 'cmd //c echo é; exit 3' });
      await c.run([step, say('Done.')]);
      expect(c.model.resultOf(step)).toBe('é\n[Exit code 3]');
    });
  }

  test('stopping a command ends its children too', async () => {
    const scratch = makeScratch({
      'child.cjs': `const server = require('net').createServer().listen(0, '127.0.0.1', () => require('fs').writeFileSync('port', String(server.address().port)))`,
      'parent.cjs': `require('child_process').spawn(process.execPath, ['child.cjs'], { stdio: 'ignore' })`,
    });
    onTestFinished(scratch.remove);
    // Neither Git Bash nor PowerShell runs under Wine, so the command is started one level below the shell.
    const contents = `
      import { existsSync } from 'node:fs';
      import { setTimeout as sleep } from 'node:timers/promises';
      import { Processes } from './src/node/shell/processes';
      import { TempFolder } from './src/node/shell/temp-folder';
      const launch = { file: process.execPath, args: ['parent.cjs'], env: process.env, folder: process.cwd(), onOutput() {} };
      const command = new Processes(new TempFolder(), undefined).start(launch);
      while (!existsSync('stop')) await sleep(20);
      await command.stop();
      await command.ended;
      while (!existsSync('exit')) await sleep(20);`;
    const banner = {
      js: `import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);`,
    };
    const outfile = scratch.path('main.mjs');
    buildSync({
      stdin: { contents, resolveDir: root },
      bundle: true,
      platform: 'node',
      format: 'esm',
      banner,
      outfile,
    });
    const running = windowsNode(['main.mjs'], scratch.root);
    const port = await vi.waitUntil(() => scratch.exists('port') && Number(scratch.text('port')), { timeout: 60_000 });
    expect(await isListening(port)).toBe(true);
    scratch.write({ stop: '' });
    await vi.waitUntil(async () => !(await isListening(port)), { timeout: 30_000 });
    scratch.write({ exit: '' });
    expect(await running).toMatchObject({ exit: 0, stderr: '' });
  });
});
