import { execFile } from 'node:child_process';
import type { Environment } from '../../../core/base/workspace';

const TIME_LIMIT_MS = 60_000;

/** For git commands that only read. They use the repository of their folder, write nothing and start no other program. */
export function gitOptions(cwd: string, env: Environment, more: Environment = {}) {
  const inherited = Object.entries(env).filter(([name]) => !name.startsWith('GIT_'));
  const own = {
    GIT_OPTIONAL_LOCKS: '0',
    GIT_NO_LAZY_FETCH: '1',
    GIT_NO_REPLACE_OBJECTS: '1',
    GIT_CONFIG_COUNT: '2',
    GIT_CONFIG_KEY_0: 'core.fsmonitor',
    GIT_CONFIG_VALUE_0: '',
    GIT_CONFIG_KEY_1: 'protocol.allow',
    GIT_CONFIG_VALUE_1: 'never',
  };
  const limits = { maxBuffer: 2 ** 30, timeout: TIME_LIMIT_MS, windowsHide: true };
  return { cwd, env: { ...Object.fromEntries(inherited), ...own, ...more }, ...limits };
}

type GitOptions = ReturnType<typeof gitOptions>;

/** Undefined where git fails or is not installed. */
export function gitOutput(args: string[], options: GitOptions, input = ''): Promise<Buffer | undefined> {
  return new Promise((resolve) => {
    const child = execFile('git', args, { ...options, encoding: 'buffer' }, (error, stdout) =>
      resolve(error ? undefined : stdout),
    );
    child.stdin?.on('error', () => {}).end(input);
  });
}
