import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { installExtension } from '../../../scripts/lib/code-server.mjs';
import { dist, vsix } from '../../../scripts/lib/paths.mjs';
import { run } from '../../../scripts/lib/programs.mjs';

const NEEDS_VSIX = ['e2e', 'install'];

/** Vitest's global set-up for the tests of the built product. REINS_BUILT says that the build is fresh. */
export function setup({ name }: TestProject): void {
  const script = NEEDS_VSIX.includes(name) ? 'scripts/package.mjs' : 'scripts/build.mjs';
  if (!process.env.REINS_BUILT) run(process.execPath, [script], { stdio: ['ignore', 'ignore', 'inherit'] });
  if (name !== 'e2e') return;
  rmSync(join(dist, 'installed'), { recursive: true, force: true });
  installExtension(join(dist, 'installed'), vsix);
}
