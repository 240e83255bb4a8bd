import { ReinsError } from '../base/errors';
import { withLf } from '../text/lines';
import { MissingSnapshot } from './errors';
import type { PathContent, Snapshot } from './ledger/change';
import type { Move } from './replay';
import type { TextCodec } from './text-codec';

/** The user's files as they are now, and the recorded contents. */
export interface FileVersions extends TextCodec {
  /** Throws where a file is there but cannot be read. */
  item(path: string): PathContent | undefined;
  pathsIn(folder: string): string[];
  unsavedText(path: string): string | undefined;
  content(hash: string): Uint8Array | undefined;
}

/** With `unsaved`, both sides are a buffer's text in UTF-8. With `underBuffer`, only the disk is changed. */
export type RecordedMove = Move & { unsaved?: boolean; underBuffer?: boolean };

export const textItem = (text: string): PathContent => ({ kind: 'file', bytes: Buffer.from(text) });

export function itemOf(path: string, snapshot: Snapshot | undefined, contents: Pick<FileVersions, 'content'>) {
  if (snapshot?.kind !== 'file') return snapshot;
  const bytes = contents.content(snapshot.hash);
  if (!bytes) throw new MissingSnapshot(path);
  return { kind: 'file', bytes, mode: snapshot.mode } satisfies PathContent;
}

/** Converts both sides to UTF-8 text with the line endings of `buffer`, since a buffer has only one kind. */
export async function asText(path: string, move: RecordedMove, buffer: string, codec: TextCodec): Promise<Move> {
  const convert = async (item?: PathContent): Promise<PathContent | undefined> => {
    if (item?.kind !== 'file') return item;
    const text = move.unsaved ? Buffer.from(item.bytes).toString() : await codec.decode(path, item.bytes);
    if (text === undefined) return { kind: 'file', bytes: item.bytes };
    return textItem(buffer.includes('\r\n') ? withLf(text).replaceAll('\n', '\r\n') : withLf(text));
  };
  return { from: await convert(move.from), to: await convert(move.to) };
}

/** Converts a move that was recorded in a buffer to the encoding of the file on disk. */
export async function asBytes(path: string, move: RecordedMove, onDisk: PathContent | undefined, codec: TextCodec) {
  if (!move.unsaved || onDisk?.kind !== 'file') return move;
  const convert = async (item?: PathContent): Promise<PathContent | undefined> => {
    if (item?.kind !== 'file') return item;
    const bytes = await codec.encode(path, Buffer.from(item.bytes).toString(), onDisk.bytes);
    if (!bytes)
      throw new ReinsError('usage', `The encoding of ${path} cannot hold its earlier text, so no file was changed.`);
    return { ...onDisk, bytes };
  };
  return { from: await convert(move.from), to: await convert(move.to) };
}
