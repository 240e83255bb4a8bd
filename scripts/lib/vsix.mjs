import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createVSIX } from '@vscode/vsce';
import { bundle } from './bundle.mjs';
import { dist, root, vsix } from './paths.mjs';

const FROM_ROOT = ['LICENSE', 'README.md', 'media'];
const FROM_DIST = ['extension.cjs', 'app.cjs', 'webview', 'config.schema.json', 'THIRD-PARTY-NOTICES.txt'];
const NPM_ONLY_FIELDS = ['bin', 'files', 'scripts', 'dependencies', 'devDependencies'];
const LARGEST_BYTES = 3_000_000;

/** Lays the built extension out in `folder`. Only what is listed gets in, so neither the command line nor the demo can. */
export function stageExtension(folder) {
  for (const name of FROM_ROOT)
    if (existsSync(join(root, name))) cpSync(join(root, name), join(folder, name), { recursive: true });
  for (const name of FROM_DIST)
    if (existsSync(join(dist, name))) cpSync(join(dist, name), join(folder, 'dist', name), { recursive: true });
  const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  for (const field of NPM_ONLY_FIELDS) delete manifest[field];
  if (!existsSync(join(folder, manifest.icon))) delete manifest.icon; // TEMP
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest, null, 2));
}

/** Builds everything, and packs the extension. */
export async function packageExtension() {
  await bundle();
  const folder = mkdtempSync(join(tmpdir(), 'reins-vsix-'));
  try {
    stageExtension(folder);
    writeFileSync(join(folder, '.vscodeignore'), '');
    await createVSIX({
      cwd: folder,
      packagePath: vsix,
      dependencies: false,
      allowMissingRepository: true,
      rewriteRelativeLinks: false,
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
  const { size } = statSync(vsix);
  if (size > LARGEST_BYTES) throw new Error(`${vsix} has ${size} bytes, and may have ${LARGEST_BYTES} at most.`);
}
