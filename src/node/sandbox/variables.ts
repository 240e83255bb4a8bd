import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment, Workspace } from '../../core/base/workspace';
import { realPathOf } from './git/git-folders';
import type { Layout } from './layout';

interface PackageCache {
  path: string;
  /** Only for a cache whose loss costs nothing but time. */
  variable?: string;
}

/** Only folders of downloaded packages. Those beside them hold config, credentials and programs on PATH. */
function packageCaches({ home, env, platform }: Workspace): PackageCache[] {
  const cache = platform === 'darwin' ? join(home, 'Library/Caches') : env.XDG_CACHE_HOME || join(home, '.cache');
  const movable = (variable: string, usual: string) => ({ variable, path: env[variable] || usual });
  const fixed = [
    join(cache, 'yarn'),
    join(cache, 'pnpm'),
    join(home, '.yarn/berry/cache'),
    join(home, '.local/share/pnpm/store'),
    join(env.CARGO_HOME || join(home, '.cargo'), 'registry'),
    join(home, 'go/pkg'),
    join(home, '.m2/repository'),
    join(home, '.nuget/packages'),
  ];
  return [
    movable('npm_config_cache', join(home, '.npm')),
    movable('PIP_CACHE_DIR', join(cache, 'pip')),
    movable('UV_CACHE_DIR', join(cache, 'uv')),
    movable('GOCACHE', join(cache, 'go-build')),
    ...fixed.map((path) => ({ path })),
  ];
}

/** Those of the package managers that this user has. */
export function cacheFolders(workspace: Workspace): string[] {
  const hasOwnParent = (path: string) => !/\/(\.cache|Caches)$/.test(dirname(path)) && existsSync(dirname(path));
  return packageCaches(workspace)
    .filter(({ path, variable }) => path.startsWith('/') && (existsSync(path) || (!variable && hasOwnParent(path))))
    .map(({ path }) => path);
}

/** Some programs fail outright on a read-only cache, so they get one that lasts for the session. */
export function cacheVariables(workspace: Workspace, layout: Layout, temp: string): Environment {
  const moved = packageCaches(workspace).flatMap(({ path, variable }) =>
    variable && layout.accessTo(realPathOf(path) ?? join('/', path)) !== 'write'
      ? [[variable, join(temp, '.cache', variable)]]
      : [],
  );
  return Object.fromEntries(moved);
}

/** Node 22 warns on every start that NODE_USE_ENV_PROXY is experimental. Older versions reject `--disable-warning`. */
const QUIET_NODE = `const { emit } = process;
process.emit = function (name, warning) {
  return !(name === 'warning' && warning.code === 'UNDICI-EHPA') && emit.apply(this, arguments);
};
`;

/** `direct` are the names that bypass the proxy. `folder` must be readable in the sandbox. */
export function proxyVariables(port: number, direct: string[], folder: string, env: Environment): Environment {
  const preload = join(folder, 'quiet.cjs');
  if (!existsSync(preload)) writeFileSync(preload, QUIET_NODE);
  const url = `http://127.0.0.1:${port}`;
  const variables = { HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NO_PROXY: direct.join(',') };
  const lowerCase = Object.entries(variables).map(([name, value]) => [name.toLowerCase(), value]);
  return {
    ...variables,
    ...Object.fromEntries(lowerCase),
    npm_config_proxy: url,
    npm_config_https_proxy: url,
    npm_config_noproxy: variables.NO_PROXY,
    NODE_USE_ENV_PROXY: '1',
    NODE_OPTIONS: `--require ${JSON.stringify(preload)} ${env.NODE_OPTIONS ?? ''}`.trim(),
  };
}
