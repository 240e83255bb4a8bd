// Rolldown bundles the code that Node runs, since it can split CommonJS: that is what the extension host loads, and it
// starts sooner than modules do. esbuild bundles the chat, since it also takes CSS and fonts.
import { join } from 'node:path';
import { root } from './scripts/lib/paths.mjs';

const sourcemap = process.env.REINS_SOURCE_MAPS ? 'inline' : false;

/** The sources `require` these where they cannot wait for an `import()`. Each is a file that is read only then. */
const REQUIRED_LATE = ['iconv-lite', 'ignore', 'jschardet', 'yaml'];

const lateAsOwnFiles = {
  name: 'late-as-own-files',
  resolveId: (id, _importer, { kind }) =>
    kind === 'require-call' && REQUIRED_LATE.includes(id) ? { id: `./${id}.cjs`, external: true } : null,
};

/** The extension's entry stays tiny: its `import('./app')` becomes a `require` of the second bundle. */
const appAsOwnBundle = {
  name: 'app-as-own-bundle',
  resolveId: (id) => (id === './app' ? { id: './app/app.cjs', external: true } : null),
};

/** The AI SDK re-exports all of zod, which would bring its messages in every language. */
const zodInEnglish = {
  name: 'zod-in-english',
  load: {
    filter: { id: /zod.v4.locales.index\.js$/ },
    handler: () => 'export { default as en } from "./en.js";',
  },
};

/** @returns {import('rolldown').BuildOptions} */
export const nodeBundle = ({ input, dir, buildId, plugins = [], split = true }) => ({
  cwd: root,
  input,
  platform: 'node',
  external: ['vscode', '@vscode/ripgrep'],
  makeAbsoluteExternalsRelative: false,
  // The `main` of jsonc-parser is a UMD file whose requires a bundler cannot follow.
  resolve: { mainFields: ['module', 'main'] },
  transform: { target: 'node22', define: { REINS_BUILD_ID: JSON.stringify(buildId) } },
  checks: {
    mixedExports: false,
    ineffectiveDynamicImport: false,
    ineffectiveChunkOptimization: false,
    pluginTimings: false,
  },
  plugins: [zodInEnglish, ...plugins],
  output: {
    dir,
    format: 'cjs',
    strict: true,
    entryFileNames: '[name].cjs',
    chunkFileNames: '[name]-[hash].cjs',
    dynamicImportInCjs: false,
    minifyInternalExports: false,
    // All that an entry needs at once is one file, since Node spends time on each file that it loads.
    codeSplitting: split && { groups: [{ name: 'start', tags: ['$initial'] }] },
    // Names stay, so that a stack trace can be read. One letter beyond ASCII would double a file's size in memory.
    minify: !sourcemap && { mangle: false, compress: true, codegen: { asciiOnly: true } },
    comments: false,
    sourcemap,
  },
});

export function nodeBundles({ dist, buildId }) {
  const withEngine = (folder, input) => [
    nodeBundle({ input, dir: join(dist, folder), buildId, plugins: [lateAsOwnFiles] }),
    ...REQUIRED_LATE.map((name) =>
      nodeBundle({ input: { [name]: name }, dir: join(dist, folder), buildId, split: false }),
    ),
  ];
  return [
    ...withEngine('cli', 'src/cli/main.ts'),
    ...withEngine('app', 'src/vscode/app.ts'),
    nodeBundle({ input: 'src/vscode/extension.ts', dir: dist, buildId, plugins: [appAsOwnBundle], split: false }),
  ];
}

/** @returns {import('esbuild').BuildOptions} */
export const chatBundle = ({ dist, buildId }) => ({
  absWorkingDir: root,
  entryPoints: ['webview/main.tsx'],
  outdir: join(dist, 'webview'),
  bundle: true,
  metafile: true,
  platform: 'browser',
  target: 'es2022',
  format: 'esm',
  splitting: true,
  minify: true,
  legalComments: 'none',
  sourcemap,
  logLevel: 'warning',
  define: { REINS_BUILD_ID: JSON.stringify(buildId) },
  jsx: 'automatic',
  jsxImportSource: 'preact',
  loader: { '.ttf': 'file', '.svg': 'dataurl' },
  assetNames: '[name]',
});
