import { mkdirSync } from 'node:fs';

/** Makes the folder before a command redirects into it. Where it cannot be made, that command's own error says so. */
export function makeScratchFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch {}
}
