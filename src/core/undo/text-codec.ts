import type { Files } from '../base/files';
import { unencodable } from '../text/codec';
import { decodeText, encodingOf } from '../text/encoding';

export interface TextCodec {
  /** The text of a file's bytes, as an editor shows it. Undefined for a binary file. */
  decode(path: string, bytes: Uint8Array): Promise<string | undefined>;
  /** The bytes of `text` in the encoding of `like`. Undefined where that cannot hold it. */
  encode(path: string, text: string, like: Uint8Array): Promise<Uint8Array | undefined>;
}

/** Converts between what is on disk and what an editor's buffer holds. */
export function textCodec(files: Pick<Files, 'encodingOf'>): TextCodec {
  return {
    decode: async (path, bytes) => decodeText(bytes, files.encodingOf(path)),
    async encode(path, text, like) {
      const encoding = encodingOf(like, files.encodingOf(path));
      if (!encoding || unencodable(text, encoding.codec)) return undefined;
      return Buffer.concat([like.subarray(0, encoding.mark), encoding.codec.encode(text)]);
    },
  };
}
