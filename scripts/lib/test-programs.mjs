// The real programs that the tests run. Each is used where it is installed, and otherwise fetched into a prefix of its
// own under .tools/. Only the program itself is linked into .tools/links, so its dependencies hide none of the system's.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { findChromium } from './chromium.mjs';
import { links, root, tools } from './paths.mjs';
import { findProgram, run, runNpm } from './programs.mjs';
import { installFromCondaForge } from './setup.mjs';

const isLinux = process.platform === 'linux';
const WINDOWS_RIPGREP = '@vscode/ripgrep-win32-x64';

/**
 * A name is also the Vitest tag of the tests that need the program.
 * `linked` names the real program where the one in bin/ is a script that does not work through a link.
 * `large` ones are fetched only by `npm test -- --all`, in the versions that the docs name. Only Wine is taken from PATH.
 */
const PROGRAMS = [
  { name: 'git', commands: ['git'], conda: ['git'], debian: ['git'], required: true },
  { name: 'openssl', commands: ['openssl'], conda: ['openssl'], debian: ['openssl'], required: true },
  { name: 'procps', commands: ['ps'], conda: ['procps-ng'], debian: ['procps'], required: true },
  { name: 'ripgrep', commands: ['rg'], conda: ['ripgrep'], debian: ['ripgrep'] },
  { name: 'git-lfs', commands: ['git-lfs'], conda: ['git-lfs'], debian: ['git-lfs'] },
  { name: 'zsh', commands: ['zsh'], conda: ['zsh'], debian: ['zsh'] },
  { name: 'fish', commands: ['fish'], conda: ['fish'], debian: ['fish'] },
  { name: 'powershell', commands: ['pwsh'], conda: ['powershell'], linked: { pwsh: 'powershell/pwsh' } },
  {
    name: 'openssh',
    commands: ['sshd', 'ssh', 'ssh-keygen'],
    conda: ['openssh', ...(isLinux ? ['nss_wrapper'] : [])],
    debian: ['openssh-server', 'openssh-client'],
  },
  { name: 'bubblewrap', commands: ['bwrap'], conda: ['bubblewrap'], debian: ['bubblewrap'], linuxOnly: true },
  { name: 'debugpy', commands: ['debugpy-adapter'], conda: ['debugpy', 'python=3.12'] },
  { name: 'chromium', debian: ['chromium', 'fonts-dejavu-core'] },
  // The two servers bring different builds of libggml, and Ollama crashes where they share a prefix.
  { name: 'llama-cpp', commands: ['llama-server'], conda: ['llama.cpp=9222=cpu*'], large: true },
  { name: 'ollama', commands: ['ollama'], conda: ['ollama=0.24.0=cpu*'], large: true },
  {
    name: 'mcp-old',
    commands: ['python'],
    conda: ['mcp=1.9.1', 'python=3.12', 'pydantic<2.12', 'pydantic-settings<2.11'],
    large: true,
  },
  { name: 'mcp-current', commands: ['python'], conda: ['mcp=1.28.1', 'python=3.12'], large: true },
  { name: 'wine', commands: ['wine', 'wineserver'], debian: ['wine', 'wine64'], large: true, linuxOnly: true },
  { name: 'windows-node', file: 'node.exe', conda: ['nodejs=22'], platform: 'win-64', large: true, linuxOnly: true },
  {
    name: 'windows-ripgrep',
    file: `node_modules/${WINDOWS_RIPGREP}/bin/rg.exe`,
    npm: WINDOWS_RIPGREP,
    large: true,
    linuxOnly: true,
  },
];

export const fetchedProgram = (name, command) => join(tools, name, 'bin', command);

/** Installed programs come first. sshd lies in a folder that only root has on PATH. */
export function extendPath() {
  const folders = (process.env.PATH ?? '').split(delimiter);
  process.env.PATH = [...new Set([...folders, '/usr/sbin', links])].join(delimiter);
}

const appliesHere = ({ linuxOnly }) => isLinux || !linuxOnly;

/** A program for Windows, which is one file. */
export const fetchedFile = (name) => join(tools, name, PROGRAMS.find((program) => program.name === name).file);

function isPresent({ name, commands, file, conda, large }) {
  if (file) return existsSync(fetchedFile(name));
  if (name === 'chromium') return findChromium() !== undefined;
  return commands.every((command) =>
    large && conda ? existsSync(fetchedProgram(name, command)) : findProgram(command),
  );
}

/** Vitest's tags. A test that is tagged with a missing program is skipped. */
export const programTags = () =>
  PROGRAMS.map((program) => ({
    name: program.name,
    ...(!(appliesHere(program) && isPresent(program)) && { skip: true }),
  }));

function link(target, command) {
  mkdirSync(links, { recursive: true });
  rmSync(join(links, command), { force: true });
  symlinkSync(target, join(links, command));
}

function fromCondaForge({ name, commands, conda, platform, large, linked }) {
  if (!conda) return;
  installFromCondaForge(
    [...conda, ...(platform ? ['--platform', platform] : [])],
    `Install ${name}`,
    join(tools, name),
  );
  const target = (command) => (linked ? join(tools, name, linked[command]) : fetchedProgram(name, command));
  if (!large) for (const command of commands) link(target(command), command);
}

/** In the version that the lock file names. `--force` lets npm install it for another system. */
function fromNpm({ name, npm }) {
  if (!npm) return;
  const { version } = JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8')).packages[`node_modules/${npm}`];
  const quiet = ['--no-save', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  runNpm(['install', '--prefix', join(tools, name), '--force', ...quiet, `${npm}@${version}`]);
}

function fromDebian({ debian }) {
  if (!debian || process.getuid?.() !== 0 || !findProgram('apt-get')) return;
  console.log(`Installing ${debian.join(' ')} with apt-get`);
  const options = {
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
    stdio: ['ignore', 'ignore', 'inherit'],
  };
  run('apt-get', ['update', '-qq'], options);
  run('apt-get', ['install', '-qq', '--no-install-recommends', ...debian], options);
}

function fromPlaywright({ name }) {
  if (name !== 'chromium') return;
  const env = { ...process.env, PLAYWRIGHT_BROWSERS_PATH: join(tools, name) };
  run(process.execPath, ['node_modules/playwright-core/cli.js', 'install', 'chromium', '--no-shell'], { env });
  const locate = ['--print', "require('playwright-core').chromium.executablePath()"];
  const browser = execFileSync(process.execPath, locate, { cwd: root, env, encoding: 'utf8' }).trim();
  // The download lacks the system libraries that it needs, so it counts only if it starts.
  run(browser, ['--version']);
  link(browser, name);
}

function fetchProgram(program) {
  for (const source of [fromCondaForge, fromNpm, fromDebian, fromPlaywright]) {
    if (isPresent(program)) return;
    try {
      source(program);
    } catch (error) {
      console.error(error.message);
    }
  }
}

function commandThatAdds({ debian, large }, all) {
  if (debian) return `sudo apt-get install ${debian.join(' ')}`;
  if (!large) return 'npm test, with micromamba on PATH and conda-forge in reach';
  return `npm test -- --all${all ? ', with micromamba on PATH and conda-forge in reach' : ''}`;
}

/**
 * Fetches what is missing, and returns what still is. `wanted` is false for a large program that was not asked for.
 * @returns {{ name: string, command: string, wanted: boolean }[]}
 */
export function setUpPrograms({ all }) {
  extendPath();
  const isWanted = ({ large }) => all || !large;
  const programs = PROGRAMS.filter(appliesHere);
  for (const program of programs.filter(isWanted)) fetchProgram(program);
  const missing = programs.filter((program) => !isPresent(program));
  const vital = missing.find(({ required }) => required);
  if (vital) throw new Error(`Most tests need ${vital.name}. Install it; on Debian: ${commandThatAdds(vital)}`);
  return missing.map((program) => ({
    name: program.name,
    command: commandThatAdds(program, all),
    wanted: isWanted(program),
  }));
}
