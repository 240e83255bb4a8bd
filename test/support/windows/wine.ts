import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';
import { fetchedFile } from '../../../scripts/lib/test-programs.mjs';
import { CLI } from '../cli';
import { type Setting, stage } from '../scenario';
import { writeTree } from '../scratch';
import type { ScriptStep } from '../scripted-model';
import { forwardingDll } from './forwarding-dll';

/** The tags of a test that runs on Windows: under Wine on Linux, and directly on Windows itself. */
const isWindows = process.platform === 'win32';
export const ON_WINDOWS = { tags: isWindows ? [] : ['wine', 'windows-node', 'windows-ripgrep'] };

const windowsPath = (path: string) => (isWindows ? path : `Z:${path.replaceAll('/', '\\')}`);

let prefix: string | undefined;
let outputs = 0;

/** No display, no downloads of Mono or Gecko, and no entries in the desktop's menus. */
const wineEnv = () => ({
  PATH: process.env.PATH,
  HOME: prefix,
  LANG: 'C.UTF-8',
  WINEPREFIX: join(prefix, 'prefix'),
  WINEDEBUG: '-all',
  WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=',
  WINEPATH: ['windows-node', 'windows-ripgrep'].map((name) => windowsPath(dirname(fetchedFile(name)))).join(';'),
});

function setUp(): void {
  if (prefix) return;
  prefix = mkdtempSync(join(tmpdir(), 'reins-wine-'));
  if (isWindows) return;
  // Node refuses to start on the Windows 7 that Wine 8 presents by default.
  const { status } = spawnSync('wine', ['winecfg', '-v', 'win10'], { env: wineEnv(), stdio: 'ignore' });
  if (status !== 0) throw new Error(`Wine could not make its prefix (exit code ${status}).`);
  const random = forwardingDll('ProcessPrng', 'advapi32.SystemFunction036');
  writeTree(prefix, { 'prefix/drive_c/windows/system32/bcryptprimitives.dll': random });
}

afterAll(() => {
  if (!prefix) return;
  // This ends the processes of this prefix alone.
  if (!isWindows) for (const flag of ['-k', '-w']) spawnSync('wineserver', [flag], { env: wineEnv(), stdio: 'ignore' });
  rmSync(prefix, { recursive: true, force: true, maxRetries: 5 });
}, 60_000);

/** Node for Windows cannot write to a Unix pipe, nor stat a Unix file, so this gives the program Windows pipes. */
const RELAY = `
  const { status, output } = require('child_process').spawnSync(process.execPath, process.argv.slice(1), { stdio: ['ignore'] });
  for (const descriptor of [1, 2]) require('fs').writeSync(descriptor, output[descriptor]);
  process.exit(status);`;

export function windowsNode(args: string[], cwd: string) {
  setUp();
  const files = ['out', 'err'].map((name) => join(prefix, `${name}-${++outputs}`));
  const stdio = ['ignore', ...files.map((file) => openSync(file, 'w'))];
  const child = isWindows
    ? spawn(process.execPath, args, { cwd, stdio })
    : spawn('wine', [fetchedFile('windows-node'), '-e', RELAY, '--', ...args], { cwd, env: wineEnv(), stdio });
  for (const descriptor of stdio.slice(1)) closeSync(descriptor);
  const ended = once(child, 'exit').then(([exit]) => {
    const [stdout, stderr] = files.map((file) => readFileSync(file, 'utf8'));
    return { exit, stdout, stderr };
  });
  return Object.assign(ended, { kill: () => child.kill('SIGKILL') });
}

/** The built command line on a stage, on Windows. */
export async function windowsCommandLine(setting: Setting = {}) {
  const staged = await stage(setting);
  const folders = { XDG_CONFIG_HOME: '.config', XDG_DATA_HOME: '.local/share', XDG_CACHE_HOME: '.cache' };
  // Wine keeps some variables from its programs, so they are set from within.
  const env = Object.fromEntries(
    Object.entries(folders).map(([name, path]) => [name, windowsPath(join(staged.home, path))]),
  );
  const variables = { ...env, USERPROFILE: windowsPath(staged.home), REINS_MODELS_URL: 'off' };
  writeTree(staged.home, { 'variables.cjs': `Object.assign(process.env, ${JSON.stringify(variables)});` });
  const preload = ['--require', windowsPath(join(staged.home, 'variables.cjs'))];
  const reins = (...args: string[]) => windowsNode([...preload, windowsPath(CLI), ...args], staged.root);
  function run(script: ScriptStep[], ...args: string[]) {
    staged.model.script(...script);
    return reins('run', ...args, 'Do the task.');
  }
  return { ...staged, reins, run, windowsRoot: windowsPath(staged.root) };
}
