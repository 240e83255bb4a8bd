import { cpSync, existsSync, mkdirSync, readdirSync, realpathSync, unlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { root } from './paths.mjs';

/**
 * To prepare `npm install -g GIT_URL`, npm runs `npm install` in a temporary clone, and that inherits `-g`. It puts a
 * link to the clone where the package and its dependencies were being unpacked, and npm then deletes the clone.
 * This puts a real folder back, with ripgrep, before npm unpacks the package into it.
 */
export function mendGlobalGitInstall() {
  const { npm_config_global_prefix: prefix, _PACOTE_NO_PREPARE_: isInnerInstall } = process.env;
  if (!prefix || isInnerInstall || !basename(root).startsWith('git-clone')) return;
  const installed = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'reins');
  if (!existsSync(installed) || realpathSync(installed) !== realpathSync(root)) return;
  unlinkSync(installed);
  mkdirSync(installed);
  const scope = join('node_modules', '@vscode');
  for (const name of readdirSync(join(root, scope)).filter((each) => each.startsWith('ripgrep'))) {
    cpSync(join(root, scope, name), join(installed, scope, name), { recursive: true });
  }
}
