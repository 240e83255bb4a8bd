import { ToolError } from '../../base/errors';
import type { Position, RenamedFile } from '../../language/language';
import { lineStarts } from '../../text/lines';
import { TextFile } from '../text-file';
import type { Editing } from './plan';

/** Turns a language server's edits into ours, after checking that it saw the text that we see. */
export function renaming({ path, edits }: RenamedFile, oldName: string): Editing {
  return (content) => {
    const starts = lineStarts(content.text);
    const offsetOf = ({ line, character }: Position) => (starts[line] ?? content.text.length) + character;
    const replacements = edits
      .map(({ start, end, text }) => ({ start: offsetOf(start), end: offsetOf(end), text: content.normalise(text) }))
      .sort((a, b) => a.start - b.start || a.end - b.end);
    const fits = replacements.every(
      ({ start, end }, index) =>
        start >= (replacements[index - 1]?.end ?? 0) &&
        end <= content.text.length &&
        (start === end || content.text.slice(start, end).includes(oldName)),
    );
    if (fits && content instanceof TextFile) return { replacements };
    throw new ToolError(`The language server's changes do not fit ${path}. Try again, or rename with edits.`);
  };
}
