import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { transform } from 'esbuild';

const OWN_URL = '"use strict";const bundleUrl=require("node:url").pathToFileURL(__filename).href;';

function asCommonJs(code, { minifyWhitespace, sourcemap }) {
  return transform(code, {
    format: 'cjs',
    target: 'node22',
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'bundleUrl' },
    banner: code.includes('import.meta.url') ? OWN_URL : '"use strict";',
    minifyWhitespace,
    sourcemap,
  });
}

/**
 * esbuild splits only ES modules, and the extension host loads CommonJS, so each chunk is converted as it is written.
 * One unsplit bundle would be parsed whole at the first use, and esbuild can leave zod uninitialised in it.
 * @type {import('esbuild').Plugin}
 */
export const commonJsChunks = {
  name: 'commonjs-chunks',
  setup(build) {
    Object.assign(build.initialOptions, {
      format: 'esm',
      splitting: true,
      write: false,
      outExtension: { '.js': '.cjs' },
    });
    build.onEnd(async ({ outputFiles = [] }) => {
      const write = async ({ path, text }) => {
        const { code } = await asCommonJs(text, build.initialOptions);
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, code);
      };
      await Promise.all(outputFiles.map(write));
    });
  },
};
