import { execFile } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { buildId } from '../../scripts/lib/build-id.mjs';
import { dist, root } from '../../scripts/lib/paths.mjs';
import { findProgram, runNpm } from '../../scripts/lib/programs.mjs';
import { stage } from '../support/scenario';
import { writeTree } from '../support/scratch';
import { bash, call, say } from '../support/scripted-model';

/** Packs the build under test with the real manifest, but for the script that would build it again. */
function installGlobally(folder: string): string {
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const [cwd, prefix] = [join(folder, 'package'), join(folder, 'prefix')];
  writeTree(cwd, { 'package.json': manifest });
  cpSync(dist, join(cwd, 'dist'), { recursive: true });
  const quietly = { cwd, stdio: ['ignore', 'ignore', 'inherit'] };
  runNpm(['pack', '--loglevel=error'], quietly);
  const flags = ['--global', `--prefix=${prefix}`, '--prefer-offline', '--no-audit', '--no-fund'];
  runNpm(['install', ...flags, `./reins-${manifest.version}.tgz`], quietly);
  return join(prefix, 'bin');
}

test('the npm tarball, installed globally, does the main job with no ripgrep on PATH', async () => {
  const project = await stage({
    files: {
      'sum.js': 'exports.sum = (a, b) => a - b;\n',
      'check.js': "console.log('sum is', require('./sum.js').sum(2, 3));\n",
    },
  });
  const bin = installGlobally(project.outside);
  for (const name of ['node', 'bash', 'git']) symlinkSync(findProgram(name) ?? name, join(bin, name));
  const starting = { cwd: project.root, env: { ...project.env, PATH: bin } };
  const reins = (...args: string[]) => {
    const running = promisify(execFile)(join(bin, 'reins'), args, starting);
    running.child.stdin?.end();
    return running;
  };
  const [search, check] = [call('grep', { pattern: 'a - b' }), bash('node check.js')];
  project.model.script(
    search,
    call('read', { filePath: 'sum.js' }),
    call('edit', { filePath: 'sum.js', oldString: 'a - b', newString: 'a + b' }),
    check,
    say('Fixed.'),
  );

  expect((await reins('run', 'the tests fail, fix them')).stdout).toContain('Fixed.');
  expect(project.model.resultOf(search)).toContain('sum.js');
  expect(project.model.resultOf(check)).toBe('sum is 5');
  expect((await reins('doctor')).stdout).toContain(buildId());
});
