import { chmodSync, copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build as esbuild } from 'esbuild';
import { build as rolldown } from 'rolldown';
import { chatBundle, nodeBundles } from '../../build.config.mjs';
import { buildId } from './build-id.mjs';
import { importSource } from './import-source.mjs';
import { thirdPartyNotices } from './notices.mjs';
import { dist, root } from './paths.mjs';

async function configSchema() {
  const { configJsonSchema } = await importSource('src/core/config/json-schema.ts');
  return `${JSON.stringify(configJsonSchema(), null, 2)}\n`;
}

/** Each builder resolves with the files that have a byte in its output. */
async function buildForNode(options) {
  const { output } = await rolldown(options);
  return output.flatMap(({ modules = {} }) => Object.keys(modules).filter((path) => modules[path].renderedLength > 0));
}

async function buildChat(options) {
  const { metafile } = await esbuild(options);
  return Object.values(metafile.outputs).flatMap(({ inputs }) =>
    Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0),
  );
}

/** Builds the command line, the extension and the chat into the dist folder. */
export async function bundle() {
  const id = buildId();
  // Chunk names carry a hash, so those of earlier builds would pile up.
  for (const folder of ['cli', 'app', 'webview']) rmSync(join(dist, folder), { recursive: true, force: true });
  mkdirSync(dist, { recursive: true });
  const target = { dist, buildId: id };
  const inputs = await Promise.all([...nodeBundles(target).map(buildForNode), buildChat(chatBundle(target))]);
  copyFileSync(join(root, 'scripts', 'cli-launcher.cjs'), join(dist, 'cli.js'));
  // The launcher is CommonJS, which starts sooner than a module and loads on any Node.
  writeFileSync(join(dist, 'package.json'), '{ "type": "commonjs" }\n');
  chmodSync(join(dist, 'cli.js'), 0o755);
  writeFileSync(join(dist, 'THIRD-PARTY-NOTICES.txt'), thirdPartyNotices(inputs.flat()));
  writeFileSync(join(dist, 'config.schema.json'), await configSchema());
  console.log(`Built ${id} into ${dist}`);
}
