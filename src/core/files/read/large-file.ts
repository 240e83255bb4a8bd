import { setImmediate } from 'node:timers/promises';
import type { Files } from '../../base/files';
import { bufferOf } from '../../text/codec';
import { encodingOf, notesOnEncoding } from '../../text/encoding';
import { withLf } from '../../text/lines';
import type { Page } from './page';

const PART_BYTES = 1 << 20;
const MAX_SCANNED_BYTES = 1 << 30;

/** Pages through a file that is too large to hold, no further than needed. Undefined for a binary file. */
export async function readLargeFile(
  file: { path: string; setting?: string; files: Files; signal: AbortSignal },
  page: Page,
): Promise<string | undefined> {
  const { path, files, signal } = file;
  const encoding = encodingOf(await files.readPart(path, 0, PART_BYTES), file.setting);
  if (!encoding) return undefined;
  const lineBreak = encoding.codec.encode('\n');
  const render = (isWhole: boolean) => [page.render(isWhole), ...notesOnEncoding(encoding)].join('\n');
  let heldBack = '';
  for (let at = encoding.mark; !page.isFull && at < MAX_SCANNED_BYTES; ) {
    const part = await files.readPart(path, at, PART_BYTES);
    const isLast = part.length < PART_BYTES;
    const length = isLast ? part.length : lengthOfWholeLines(part, lineBreak);
    const text = heldBack + encoding.codec.decode(part.subarray(0, length));
    heldBack = !isLast && text.endsWith('\r') ? '\r' : '';
    page.add(withLf(text.slice(0, text.length - heldBack.length)));
    if (isLast) return render(true);
    at += length;
    await setImmediate(undefined, { signal });
  }
  return render(false);
}

/** Cutting after a line break keeps characters whole. A part without one lies in a line that is cut short anyway. */
function lengthOfWholeLines(part: Uint8Array, lineBreak: Uint8Array): number {
  const at = bufferOf(part).lastIndexOf(lineBreak);
  return at < 0 || at % lineBreak.length !== 0 ? part.length : at + lineBreak.length;
}
