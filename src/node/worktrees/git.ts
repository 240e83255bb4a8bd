import { execFile } from 'node:child_process';
import { devNull } from 'node:os';
import { codeOf, ReinsError } from '../../core/base/errors';
import type { Environment } from '../../core/base/workspace';
import { gitOptions } from '../undo/git/git';

const TIME_LIMIT_MS = 600_000;

type Settings = [key: string, value: string][];

const FIXED: Settings = [
  ['core.fsmonitor', ''],
  ['core.hooksPath', devNull],
  ['protocol.allow', 'never'],
  ['submodule.recurse', 'false'],
  ['checkout.workers', '0'],
];

/** Runs git in one work tree with its hooks and filters off, since nobody has approved those programs. */
export class Git {
  private constructor(
    readonly folder: string,
    private readonly env: Environment,
    private readonly variables: Environment,
    private readonly settings: Settings,
  ) {}

  /** With `gitFolder`, git does not search for the repository, and so cannot find another one. */
  static async at(folder: string, env: Environment, gitFolder?: string): Promise<Git> {
    const variables = gitFolder ? { GIT_DIR: gitFolder, GIT_WORK_TREE: folder } : {};
    const plain = new Git(folder, env, variables, FIXED);
    const { stdout } = await plain.attempt(['config', '-z', '--name-only', '--get-regexp', '^(filter|hook)\\..+\\.']);
    const sections = new Set(namesIn(stdout).map((key) => key.slice(0, key.lastIndexOf('.'))));
    return new Git(folder, env, variables, [...FIXED, ...[...sections].flatMap(turnedOff)]);
  }

  with(variables: Environment): Git {
    return new Git(this.folder, this.env, { ...this.variables, ...variables }, this.settings);
  }

  /** Rejects only where git did not run to its end. */
  attempt(args: string[], input: string | Buffer = ''): Promise<{ code: number; stdout: Buffer; stderr: string }> {
    const settings = this.settings.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, value],
    ]);
    const variables = {
      ...this.variables,
      ...Object.fromEntries(settings),
      GIT_CONFIG_COUNT: `${this.settings.length}`,
    };
    const options = { ...gitOptions(this.folder, this.env, variables), timeout: TIME_LIMIT_MS };
    return new Promise((resolve, reject) => {
      const child = execFile('git', args, { ...options, encoding: 'buffer' }, (error, stdout, stderr) => {
        const code = error ? error.code : 0;
        if (typeof code === 'number') resolve({ code, stdout, stderr: stderr.toString().trim() });
        else if (codeOf(error) === 'ENOENT')
          reject(
            new ReinsError('usage', `git cannot be started in ${this.folder}. Worktrees need git and that folder.`),
          );
        else reject(new ReinsError('store', `git ${args[0]} was cut short in ${this.folder}.`));
      });
      child.stdin?.on('error', () => {}).end(input);
    });
  }

  async bytes(args: string[], input?: string | Buffer): Promise<Buffer> {
    const { code, stdout, stderr } = await this.attempt(args, input);
    if (code === 0) return stdout;
    throw new ReinsError('store', `git ${args[0]} failed in ${this.folder}: ${stderr}`);
  }

  line = async (args: string[], input?: string) => (await this.bytes(args, input)).toString().replace(/\n$/, '');

  /** For a command with `-z`. */
  names = async (args: string[]) => namesIn(await this.bytes(args));

  succeeds = async (args: string[]) => (await this.attempt(args)).code === 0;

  async commitOf(revision: string): Promise<string | undefined> {
    const { stdout } = await this.attempt(['rev-parse', '--quiet', '--verify', `${revision}^{commit}`]);
    return stdout.toString().trim() || undefined;
  }

  /** The paths that differ from HEAD, staged or not, and the untracked ones. */
  async uncommitted(): Promise<string[]> {
    const status = ['status', '--porcelain', '-z', '--untracked-files=all', '--no-renames', '--ignore-submodules=all'];
    return (await this.names(status)).map((line) => line.slice(3));
  }

  async blobs(ids: readonly string[]): Promise<Buffer[]> {
    if (ids.length === 0) return [];
    const output = await this.bytes(['cat-file', '--batch'], `${ids.join('\n')}\n`);
    let at = 0;
    return ids.map((id) => {
      const start = output.indexOf('\n', at) + 1;
      const size = Number(output.toString('latin1', at, start).split(' ')[2]);
      if (Number.isNaN(size)) throw new ReinsError('store', `The repository has lost the object ${id}.`);
      at = start + size + 1;
      return output.subarray(start, start + size);
    });
  }
}

export const namesIn = (output: Buffer) => output.toString().split('\0').filter(Boolean);

export const asInput = (names: readonly string[]) => names.map((name) => `${name}\0`).join('');

function turnedOff(section: string): Settings {
  if (section.startsWith('hook.')) return [[`${section}.enabled`, 'false']];
  return ['clean', 'smudge', 'process', 'required'].map((key) => [
    `${section}.${key}`,
    key === 'required' ? 'false' : '',
  ]);
}
