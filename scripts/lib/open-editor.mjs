import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { installExtension, startCodeServer } from './code-server.mjs';
import { vsix } from './paths.mjs';
import { findProgram, run } from './programs.mjs';

const CODE_ON_MACOS = '/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code';
/** The browser keeps the editor's state and stored keys by address, so the port should stay the same. */
const USUAL_PORT = 8326;

/** For a new profile, where VS Code's own chat would otherwise be taken for Reins. */
const FIRST_SETTINGS = {
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
  'telemetry.telemetryLevel': 'off',
};

const hasDisplay = process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);

export function desktopCode() {
  return hasDisplay ? (findProgram('code') ?? [CODE_ON_MACOS].find(existsSync)) : undefined;
}

function prepareProfile(profile) {
  const folder = join(profile, 'user-data', 'User');
  if (existsSync(folder)) return;
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'settings.json'), JSON.stringify(FIRST_SETTINGS, null, 2));
}

/** Without a `profile`, Reins is installed into the person's own VS Code. */
export function openInDesktop(code, { folder, file, profile, env }) {
  if (profile) prepareProfile(profile);
  const own = profile ? ['user-data', 'extensions'].map((name) => `--${name}-dir=${join(profile, name)}`) : [];
  const trust = profile ? ['--disable-workspace-trust'] : [];
  run(code, [...own, '--install-extension', vsix, '--force'], { env });
  run(code, [...own, ...trust, '--new-window', folder, ...(file ? [file] : [])], { env });
}

function isFree(port) {
  return new Promise((resolve) => {
    const probe = createServer().on('error', () => resolve(false));
    probe.listen(port, '127.0.0.1', () => probe.close(() => resolve(true)));
  });
}

function openBrowser(url) {
  const opener = hasDisplay && findProgram(process.platform === 'darwin' ? 'open' : 'xdg-open');
  if (opener) spawn(opener, [url], { stdio: 'ignore', detached: true }).unref();
}

/** Serves the editor behind code-server's own password, and gives the running server. */
export async function openInBrowser({ folder, file, profile, env, flags = [] }) {
  prepareProfile(profile);
  installExtension(profile, vsix);
  const port = (await isFree(USUAL_PORT)) ? USUAL_PORT : 0;
  const server = await startCodeServer({ profile, env, flags, port });
  const query = new URLSearchParams({ folder });
  if (file) query.set('payload', JSON.stringify([['openFile', `vscode-remote://${new URL(server.url).host}${file}`]]));
  const url = `${server.url}/?${query}`;
  const stored = /^password: (.*)$/m.exec(readFileSync(join(profile, 'config.yaml'), 'utf8'))?.[1];
  const password = env.PASSWORD || env.HASHED_PASSWORD ? 'the one set in your environment' : stored;
  console.log(`\nReins is at ${url}\nPassword: ${password}`);
  openBrowser(url);
  return server;
}

export async function untilInterrupted() {
  console.log('Press Ctrl+C to stop.');
  // The listeners stay: npm passes Ctrl+C on, so a second one comes while the editor is being stopped.
  await new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
  });
}
