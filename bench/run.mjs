// Usage: npm run bench -- [NAME] [ARGUMENTS], where NAME is a file of this folder, by default "steps".
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { dist, root } from '../scripts/lib/paths.mjs';
import { run } from '../scripts/lib/programs.mjs';
import { withSetUp } from '../scripts/lib/setup.mjs';

const given = process.argv.slice(2);
const [name, ...args] = given[0] && !given[0].startsWith('-') ? given : ['steps', ...given];

/** Bundles the sources, and leaves the scripts and the test tools where they are, since they look at their own paths. */
const keepInPlace = {
  name: 'keep-in-place',
  setup(build) {
    build.onResolve({ filter: /scripts\/lib\/.*\.mjs$/ }, ({ resolveDir, path }) => ({
      path: pathToFileURL(join(resolveDir, path)).href,
      external: true,
    }));
    build.onResolve({ filter: /^(esbuild|playwright-core)$/ }, ({ path }) => ({
      path: import.meta.resolve(path),
      external: true,
    }));
  },
};

await withSetUp(async () => {
  const names = readdirSync(join(root, 'bench')).flatMap((file) => /^(.*)\.ts$/.exec(file)?.[1] ?? []);
  if (!names.includes(name)) throw new Error(`There is no benchmark "${name}". Choose one of: ${names.join(', ')}.`);
  if (!process.env.REINS_BUILT) await (await import('../scripts/lib/vsix.mjs')).packageExtension();

  const outfile = join(dist, 'bench', `${name}.mjs`);
  await (await import('esbuild')).build({
    entryPoints: [join(root, 'bench', `${name}.ts`)],
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    mainFields: ['module', 'main'],
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
    define: { __filename: 'import.meta.filename' },
    plugins: [keepInPlace],
  });
  run(process.execPath, [outfile, ...args]);
});
