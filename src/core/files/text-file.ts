import { ToolError } from '../base/errors';
import { type Codec, sameBytes, UTF8, unencodable } from '../text/codec';
import { type Encoding, encodingOf } from '../text/encoding';
import { type Replacement, replaced, withLf } from '../text/lines';
import { narrowed } from '../text/narrow';

/** A file's content as the model reads and edits it. */
export interface Content {
  /** With every line ending as LF, and no byte order mark. */
  readonly text: string;
  readonly bytes: Uint8Array;
  /** Brings text from the model into the form of `text`. */
  normalise(text: string): string;
  /** The replacements are in order and do not overlap. */
  edited(replacements: readonly Replacement[]): Content;
}

const LONGEST_CHARACTER = 4;

/** Edits are spliced into the stored bytes, so nothing else is ever encoded again. */
export class TextFile implements Content {
  /** With the line endings as stored. */
  readonly raw: string;
  readonly text: string;

  constructor(
    readonly bytes: Uint8Array,
    readonly encoding: Encoding,
    /** What the text will be saved in, where that differs from `bytes`. */
    private readonly savedAs: Codec = encoding.codec,
  ) {
    this.raw = encoding.codec.decode(bytes.subarray(encoding.mark));
    this.text = withLf(this.raw);
  }

  static decode(bytes: Uint8Array, setting?: string): TextFile | undefined {
    const encoding = encodingOf(bytes, setting);
    return encoding && new TextFile(bytes, encoding);
  }

  static ofBuffer(text: string, savedAs?: Codec): TextFile {
    return new TextFile(UTF8.encode(text), { codec: UTF8, mark: 0 }, savedAs);
  }

  normalise(text: string): string {
    const bare = this.encoding.mark > 0 ? text.replace(/^\uFEFF/, '') : text;
    // A file with no line ending has none to keep, and takes the model's.
    if (!this.text.includes('\n')) return bare;
    return /\r(?!\n)/.test(this.raw) ? withLf(bare) : bare.replaceAll('\r\n', '\n');
  }

  edited(replacements: readonly Replacement[]): TextFile {
    // In plain UTF-8 with LF, equal text has equal bytes, so the replacements need no narrowing.
    const isPlain = this.encoding.codec === UTF8 && this.savedAs === UTF8 && !/[\r\uFFFD]/.test(this.raw);
    const splices = isPlain ? replacements : this.inRaw(narrowed(this.text, replacements));
    const missing = unencodable(splices.map(({ text }) => text).join(''), this.savedAs);
    if (missing) {
      const code = missing.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
      const guess = this.encoding.guessed ? " (a guess, which the user's setting files.encoding overrides)" : '';
      throw new ToolError(
        `The file is in ${this.savedAs.label}${guess}, which cannot hold "${missing.toWellFormed()}" (U+${code}). Use an escape sequence or another character.`,
      );
    }
    const file = new TextFile(this.spliced(splices), this.encoding, this.savedAs);
    if (file.raw === replaced(this.raw, splices)) return file;
    throw new ToolError('The change would join stray bytes (\uFFFD) to the text beside them. Replace them as well.');
  }

  /** Moves replacements from `text` to `raw`, and gives new lines the ending of the line where they go. */
  private inRaw(replacements: readonly Replacement[]): readonly Replacement[] {
    const { raw } = this;
    if (!raw.includes('\r')) return replacements;
    let [shift, nextPair] = [0, raw.indexOf('\r\n')];
    const rawOffset = (offset: number) => {
      for (; nextPair >= 0 && nextPair < offset + shift; shift++) nextPair = raw.indexOf('\r\n', nextPair + 2);
      return offset + shift;
    };
    return replacements.map(({ start, end, text }) => {
      const range = { start: rawOffset(start), end: rawOffset(end) };
      return { ...range, text: text.includes('\n') ? text.replaceAll('\n', endingNear(raw, range.start)) : text };
    });
  }

  private spliced(splices: readonly Replacement[]): Uint8Array {
    const { bytes, raw, encoding } = this;
    const parts = [bytes.subarray(0, encoding.mark)];
    let [character, byte] = [0, encoding.mark];
    const takeUpTo = (offset: number) => {
      const taken = storedForm(raw.slice(character, offset), bytes.subarray(byte), encoding.codec);
      [character, byte] = [offset, byte + taken.length];
      return taken;
    };
    for (const { start, end, text } of splices) {
      parts.push(takeUpTo(start), encoding.codec.encode(text));
      takeUpTo(end);
    }
    return Buffer.concat([...parts, bytes.subarray(byte)]);
  }
}

/** A new line takes the ending of the line above it. A break inside a line takes that line's ending. */
function endingNear(raw: string, offset: number): string {
  const [above] = /(\r\n|\r|\n)$/.exec(raw.slice(Math.max(0, offset - 2), offset)) ?? [];
  const [own] = /\r\n|\r|\n/.exec(raw.slice(offset)) ?? [];
  if (above ?? own) return above ?? own ?? '\n';
  return endingNear(raw, Math.max(raw.lastIndexOf('\n'), raw.lastIndexOf('\r')) + 1);
}

/** The start of `bytes` that decodes to `text`. */
function storedForm(text: string, bytes: Uint8Array, codec: Codec): Uint8Array {
  const usual = codec.encode(text);
  if (sameBytes(usual, bytes.subarray(0, usual.length))) return usual;
  // There are stray bytes, or characters with two spellings. Half a character decodes to one more, so the longest
  // start that is not too long ends between two characters.
  let [low, high] = [0, Math.min(bytes.length, text.length * LONGEST_CHARACTER)];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (codec.decode(bytes.subarray(0, middle)).length <= text.length) low = middle;
    else high = middle - 1;
  }
  return bytes.subarray(0, low);
}
