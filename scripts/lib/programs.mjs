import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { root } from './paths.mjs';

const ENDINGS = process.platform === 'win32' ? ['.exe', '.cmd', '.bat'] : [''];

/** The full path of a program on PATH. */
export function findProgram(name) {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .filter(Boolean)
    .flatMap((folder) => ENDINGS.map((ending) => join(folder, name + ending)))
    .find((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

/** Runs a program in the project's root, with its output shown, and throws if it fails. */
export function run(program, args, options = {}) {
  const settings = { cwd: root, stdio: 'inherit', ...options };
  // Windows starts a batch file only through its shell.
  const { status, error } = /\.(cmd|bat)$/.test(program)
    ? spawnSync([program, ...args].map((word) => `"${word}"`).join(' '), { ...settings, shell: true })
    : spawnSync(program, args, settings);
  if (status !== 0)
    throw new Error(`${basename(program)} ${args[0] ?? ''} failed: ${error?.message ?? `exit code ${status}`}`);
}

export function runNpm(args, options) {
  const caller = process.env.npm_execpath;
  if (caller?.endsWith('npm-cli.js')) run(process.execPath, [caller, ...args], options);
  else run(findProgram('npm') ?? 'npm', args, options);
}
