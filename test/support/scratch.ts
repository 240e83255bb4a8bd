import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

/** Without these, the clouds' libraries would ask a metadata address for a login. */
export const NO_CLOUD_METADATA = { AWS_EC2_METADATA_DISABLED: 'true', METADATA_SERVER_DETECTION: 'none' };

class Link {
  constructor(readonly target: string) {}
}

/** As a file's content: a symbolic link. */
export const link = (target: string) => new Link(target);

/** Text, bytes, a link, or anything else as JSON. A text that starts with #! is made executable. */
export type Tree = Record<string, unknown>;

export function writeTree(folder: string, tree: Tree): void {
  for (const [name, content] of Object.entries(tree)) {
    const path = resolve(folder, name);
    fs.mkdirSync(dirname(path), { recursive: true });
    if (content instanceof Link) fs.symlinkSync(content.target, path);
    else if (content instanceof Uint8Array) fs.writeFileSync(path, content);
    else if (typeof content === 'string')
      fs.writeFileSync(path, content, { mode: content.startsWith('#!') ? 0o755 : 0o644 });
    else fs.writeFileSync(path, JSON.stringify(content, null, 2));
  }
}

export type Scratch = ReturnType<typeof makeScratch>;

const unremoved = new Set<string>();

function remove(base: string): void {
  unremoved.delete(base);
  fs.rmSync(base, { recursive: true, force: true, maxRetries: 3 });
}

export function removeScratches(): void {
  for (const base of unremoved) remove(base);
}

/** A project folder with a home folder of its own. Names are relative to the project; "../outside" lies beside it. */
export function makeScratch(files: Tree = {}) {
  const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'reins-test-')));
  unremoved.add(base);
  const folder = (name: string) => {
    fs.mkdirSync(join(base, name));
    return join(base, name);
  };
  const [root, home, outside] = [folder('project'), folder('home'), folder('outside')];
  const env: Record<string, string> = {
    PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
    HOME: home,
    TMPDIR: folder('tmp'),
    SHELL: '/bin/bash',
    REINS_MODELS_URL: 'off',
    ...NO_CLOUD_METADATA,
    REINS_CLAUDE_MANAGED_DIR: join(base, 'managed'),
    LANG: 'C.UTF-8',
    GIT_AUTHOR_NAME: 'Test',
    GIT_AUTHOR_EMAIL: 'test@example.com',
    GIT_COMMITTER_NAME: 'Test',
    GIT_COMMITTER_EMAIL: 'test@example.com',
  };
  const path = (name: string) => resolve(root, name);
  writeTree(root, files);
  return {
    root,
    home,
    outside,
    env,
    path,
    write: (more: Tree) => writeTree(root, more),
    writeUserConfig: (config: unknown) => writeTree(home, { '.config/reins/reins.json': config }),
    exists: (name: string) => fs.existsSync(path(name)),
    text: (name: string) => fs.readFileSync(path(name), 'utf8'),
    bytes: (name: string) => fs.readFileSync(path(name)),
    /** Runs a line in plain bash, as the user would. */
    shell: (line: string) =>
      execFileSync('bash', ['-c', line], { cwd: root, env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] }),
    remove: () => remove(base),
  };
}

export function isAlive(pid: number): boolean {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).includes('Z');
  } catch {
    return false;
  }
}
