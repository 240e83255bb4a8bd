import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { run } from './programs.mjs';
import { ensureCodeServer } from './setup.mjs';

function command(profile) {
  const [program, ...first] = ensureCodeServer();
  const folders = ['--user-data-dir', join(profile, 'user-data'), '--extensions-dir', join(profile, 'extensions')];
  return { program, args: [...first, '--config', join(profile, 'config.yaml'), ...folders] };
}

/** Installs a .vsix into a profile: a folder that holds code-server's config, user data and extensions. */
export function installExtension(profile, vsix) {
  const { program, args } = command(profile);
  run(program, [...args, '--install-extension', vsix, '--force'], {
    env: { ...process.env, EXTENSIONS_GALLERY: '{}' },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}

function listeningAddress(server) {
  return new Promise((resolve, reject) => {
    let output = '';
    const collect = (chunk) => {
      output = (output + chunk).slice(-10_000);
      const address = /HTTP server listening on (http:\S+?)\/?\s/.exec(output)?.[1];
      if (address) resolve(address);
    };
    server.stdout.on('data', collect);
    server.stderr.on('data', collect);
    server.on('error', reject);
    server.on('exit', () => reject(new Error(`code-server ended before it listened:\n${output}`)));
  });
}

/**
 * Starts code-server on loopback, by default on any free port. `nodeFlags` count only if it runs on this very Node.
 * @param {{ profile: string, flags: string[], env: NodeJS.ProcessEnv, port?: number, nodeFlags?: string[] }} options
 * @returns {Promise<{ url: string, stop(): Promise<void> }>}
 */
export async function startCodeServer({ profile, flags, env, port = 0, nodeFlags = [] }) {
  const { program, args } = command(profile);
  if (program === process.execPath) args.unshift(...nodeFlags);
  const quiet = ['--disable-telemetry', '--disable-update-check', '--disable-getting-started-override'];
  const server = spawn(program, [...args, '--bind-addr', `127.0.0.1:${port}`, ...quiet, ...flags], {
    env: { ...env, EXTENSIONS_GALLERY: '{}' },
    stdio: ['ignore', 'pipe', 'pipe'],
    // A group of its own, so that its extension hosts end with it.
    detached: true,
  });
  const exited = once(server, 'exit');
  const signal = (name) => {
    try {
      process.kill(-server.pid, name);
    } catch {
      // The group is already gone.
    }
  };
  const terminate = () => signal('SIGTERM');
  process.once('exit', terminate);
  return {
    url: await listeningAddress(server),
    async stop() {
      process.off('exit', terminate);
      terminate();
      const force = setTimeout(signal, 3000, 'SIGKILL');
      await exited;
      clearTimeout(force);
      signal('SIGKILL');
    },
  };
}
