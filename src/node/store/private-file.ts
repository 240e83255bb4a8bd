import { mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { messageOf, ReinsError } from '../../core/base/errors';

// Node ignores this signal, so a file beyond `ulimit -f` is an error. The library's exit hook would make it fatal.
process.on('SIGXFSZ', () => {});

/** Replaces a small file of the store in one step, so that no reader sees half of it. */
export function writePrivateJson(file: string, version: number, content: object): void {
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileAtomic.sync(file, `${JSON.stringify({ version, ...content })}\n`, { mode: 0o600, fsync: false });
  } catch (error) {
    throw new ReinsError(
      'store',
      `${file} could not be saved (${messageOf(error)}). Check that its folder is writable.`,
      { file },
    );
  }
}

/** Undefined where the file is missing, damaged or of none of these versions. */
export function readPrivateJson<Content>(file: string, ...versions: number[]): Partial<Content> | undefined {
  try {
    const content = JSON.parse(readFileSync(file, 'utf8'));
    return versions.includes(content.version) ? content : undefined;
  } catch {
    return undefined;
  }
}
