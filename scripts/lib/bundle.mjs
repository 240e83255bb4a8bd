import { chmodSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { bundles } from '../../esbuild.config.mjs';
import { buildId } from './build-id.mjs';
import { importSource } from './import-source.mjs';
import { thirdPartyNotices } from './notices.mjs';
import { dist, root } from './paths.mjs';

async function configSchema() {
  const { configJsonSchema } = await importSource('src/core/config/json-schema.ts');
  return `${JSON.stringify(configJsonSchema(), null, 2)}\n`;
}

/** Builds the command line, the extension and the chat into the dist folder. */
export async function bundle() {
  const id = buildId();
  // Chunk names carry a hash, so those of earlier builds would pile up.
  for (const folder of ['cli', 'app', 'webview']) rmSync(join(dist, folder), { recursive: true, force: true });
  mkdirSync(dist, { recursive: true });
  const results = await Promise.allSettled(
    bundles({ dist, buildId: id }).map((options) => build({ ...options, absWorkingDir: root })),
  );
  // The launcher is CommonJS, which starts sooner than a module and loads on any Node.
  writeFileSync(join(dist, 'package.json'), '{ "type": "commonjs" }\n');
  chmodSync(join(dist, 'cli.js'), 0o755);
  if (results.some(({ status }) => status === 'rejected')) throw new Error('The build failed: see the errors above.');
  writeFileSync(join(dist, 'THIRD-PARTY-NOTICES.txt'), thirdPartyNotices(results.map(({ value }) => value.metafile)));
  writeFileSync(join(dist, 'config.schema.json'), await configSchema());
  console.log(`Built ${id} into ${dist}`);
}
