import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dist, root } from './paths.mjs';

const FROM_ROOT = ['LICENSE', 'media/icon.png', 'media/reins.svg', 'media/walkthrough'];
const FROM_DIST = ['extension.cjs', 'app', 'webview', 'config.schema.json', 'THIRD-PARTY-NOTICES.txt'];
const NPM_ONLY_FIELDS = ['bin', 'files', 'scripts', 'dependencies', 'devDependencies'];

/** Lays the built extension out in `folder`. Only what is listed gets in, so neither the command line nor the demo can. */
export function stageExtension(folder) {
  for (const name of FROM_ROOT) cpSync(join(root, name), join(folder, name), { recursive: true });
  for (const name of FROM_DIST) cpSync(join(dist, name), join(folder, 'dist', name), { recursive: true });
  // The editor's page for an extension shows no image from a relative path, so the screenshots stay out.
  const readme = readFileSync(join(root, 'README.md'), 'utf8');
  writeFileSync(join(folder, 'README.md'), readme.replace(/^!\[.*\]\(media\/screenshots\/.*\n\n/gm, ''));
  const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  for (const field of NPM_ONLY_FIELDS) delete manifest[field];
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest, null, 2));
}
