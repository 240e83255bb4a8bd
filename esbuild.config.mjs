import { join } from 'node:path';
import { commonJsChunks } from './scripts/lib/commonjs-chunks.mjs';

/** The extension's entry stays tiny: its `import('./app')` becomes a `require` of the second bundle. */
const appAsOwnBundle = {
  name: 'app-as-own-bundle',
  setup(build) {
    build.onResolve({ filter: /^\.\/app$/ }, () => ({ path: './app.cjs', external: true }));
  },
};

/** The AI SDK re-exports all of zod, which would bring its messages in every language. */
const zodInEnglish = {
  name: 'zod-in-english',
  setup(build) {
    build.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};

const anyBundle = (buildId) => ({
  bundle: true,
  metafile: true,
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: 'none',
  sourcemap: process.env.REINS_SOURCE_MAPS ? 'inline' : false,
  logLevel: 'warning',
  define: { REINS_BUILD_ID: JSON.stringify(buildId) },
});

const nodeBundle = (buildId) => ({
  ...anyBundle(buildId),
  platform: 'node',
  target: 'node22',
  // The `main` of jsonc-parser is a UMD file whose requires a bundler cannot follow.
  mainFields: ['module', 'main'],
  plugins: [zodInEnglish],
});

/**
 * Options for code that runs in the extension host.
 * @returns {import('esbuild').BuildOptions}
 */
export const editorBundle = (buildId) => ({
  ...nodeBundle(buildId),
  external: ['vscode', '@vscode/ripgrep'],
  chunkNames: 'app/[name]-[hash]',
  plugins: [zodInEnglish, commonJsChunks],
});

/** Every bundle of the product, as esbuild options. */
export function bundles({ dist, buildId }) {
  const [common, node, editor] = [anyBundle(buildId), nodeBundle(buildId), editorBundle(buildId)];
  return [
    {
      ...node,
      entryPoints: ['scripts/cli-launcher.cjs'],
      outfile: join(dist, 'cli.js'),
      bundle: false,
      target: 'node14',
    },
    {
      ...node,
      entryPoints: ['src/cli/main.ts'],
      outdir: join(dist, 'cli'),
      external: ['@vscode/ripgrep'],
      // As a module it would start later: importing node:http, for one, loads all that it offers lazily.
      plugins: [zodInEnglish, commonJsChunks],
    },
    {
      ...editor,
      entryPoints: ['src/vscode/extension.ts'],
      outdir: dist,
      plugins: [appAsOwnBundle, commonJsChunks],
    },
    { ...editor, entryPoints: ['src/vscode/app.ts'], outdir: dist },
    {
      ...common,
      entryPoints: ['webview/main.tsx'],
      outdir: join(dist, 'webview'),
      platform: 'browser',
      target: 'es2022',
      format: 'esm',
      splitting: true,
      minify: true,
      jsx: 'automatic',
      jsxImportSource: 'preact',
      loader: { '.ttf': 'file', '.svg': 'dataurl' },
      assetNames: '[name]',
    },
  ];
}
