import { fstatSync } from 'node:fs';
import { plainText } from '../../engine/light';
import { usageError } from '../arguments';
import { tell } from '../console';

const SILENCE_MS = 3000;
const LARGEST_INPUT_MB = 10;

/** An `optional` pipe is ignored if it stays silent for the first few seconds. */
export function readPipedInput({ optional, signal }: { optional: boolean; signal: AbortSignal }): Promise<string> {
  if (optional && !isPipeOrFile()) return Promise.resolve('');
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const giveUp = () => {
      tell(
        'reins: warning: nothing came from standard input within 3 s, so it is ignored. Redirect it from /dev/null to skip the wait.',
      );
      finish();
    };
    const timer = optional ? setTimeout(giveUp, SILENCE_MS) : undefined;
    const finish = (error?: unknown) => {
      clearTimeout(timer);
      process.stdin.destroy();
      if (error) reject(error);
      else resolve(plainText(Buffer.concat(chunks)));
    };
    signal.addEventListener('abort', () => finish(signal.reason));
    process.stdin.on('end', finish).on('error', () => finish());
    process.stdin.on('data', (chunk: Buffer) => {
      clearTimeout(timer);
      chunks.push(chunk);
      size += chunk.length;
      if (size <= LARGEST_INPUT_MB * 2 ** 20) return;
      finish(
        usageError(
          `The piped input is over ${LARGEST_INPUT_MB} MB. Save it to a file and name the file in the prompt.`,
        ),
      );
    });
  });
}

export function isPipeOrFile(): boolean {
  try {
    return !fstatSync(0).isCharacterDevice();
  } catch {
    return false;
  }
}
