import { mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createVSIX } from '@vscode/vsce';
import { bundle } from './bundle.mjs';
import { vsix } from './paths.mjs';
import { stageExtension } from './stage.mjs';

const LARGEST_BYTES = 3_000_000;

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
