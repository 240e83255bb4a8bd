import { readFile } from 'node:fs/promises';

const SWAPS = [
  [
    'if (headers instanceof Headers) headers.forEach',
    'if (typeof headers.getSetCookie === "function") headers.forEach',
  ],
  ['new Headers(normalizeHeaders(headers))', 'new Map(Object.entries(normalizeHeaders(headers)))'],
];

/**
 * The first use of `Headers` loads all of Node's own fetch, a seventh of the time to the first request. The AI SDK
 * touches it only to add to the user agent, which a Map does as well, so the load can wait until the request is out.
 * @type {import('esbuild').Plugin}
 */
export const sdkPlainHeaders = {
  name: 'sdk-plain-headers',
  setup(build) {
    build.onLoad({ filter: /@ai-sdk[\\/]provider-utils[\\/]dist[\\/]index\.js$/ }, async ({ path }) => {
      let contents = await readFile(path, 'utf8');
      for (const [from, to] of SWAPS) {
        if (!contents.includes(from))
          throw new Error(`The AI SDK no longer has "${from}". Update or drop this plugin.`);
        contents = contents.replace(from, to);
      }
      return { contents };
    });
  },
};
