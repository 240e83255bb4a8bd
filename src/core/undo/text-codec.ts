import { unencodable } from '../files/codec';
import { decodeText, encodingOf } from '../files/encoding';
import type { Files } from '../files/files';
import type { Surroundings } from './plan';

/** Converts between what is on disk and what an editor's buffer holds. */
export function textCodec(files: Files): Pick<Surroundings, 'decode' | 'encode'> {
  return {
    decode: (path, bytes) => decodeText(bytes, files.encodingOf(path)),
    async encode(path, text, like) {
      const encoding = await encodingOf(like, files.encodingOf(path));
      if (!encoding || unencodable(text, encoding.codec)) return undefined;
      return Buffer.concat([like.subarray(0, encoding.mark), encoding.codec.encode(text)]);
    },
  };
}
