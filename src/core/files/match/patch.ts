import { ToolError } from '../../base/errors';
import { oneLine } from '../../base/strings';

export interface PatchHunk {
  /** Lines such as a function's first, each below the one before, after which the hunk lies. */
  anchors: string[];
  lines: { sign: ' ' | '-' | '+'; text: string }[];
  atEnd: boolean;
}

export type FilePatch =
  | { kind: 'add'; path: string; text: string }
  | { kind: 'delete'; path: string }
  | { kind: 'update'; path: string; moveTo?: string; hunks: PatchHunk[] };

interface Line {
  number: number;
  text: string;
}

const FILE_HEADER = /^\*\*\* (Add|Delete|Update) File:(.*)$/s;
const MOVE = '*** Move to:';

function syntaxError({ number, text }: Line, problem: string): ToolError {
  return new ToolError(`Nothing was changed. Line ${number} of the patch, "${oneLine(text, 80)}": ${problem}`);
}

/** Reads the patch format that OpenAI's models are trained on. */
export function parsePatch(patchText: string): FilePatch[] {
  const sections: { header: Line; body: Line[] }[] = [];
  for (const line of insideEnvelope(patchText)) {
    const section = sections.at(-1);
    if (FILE_HEADER.test(line.text)) sections.push({ header: line, body: [] });
    else if (section) section.body.push(line);
    else if (line.text.trim())
      throw syntaxError(line, 'expected "*** Add File: PATH", "*** Update File:" or "*** Delete File:".');
  }
  if (sections.length === 0) throw new ToolError('The patch names no file. Add a "*** Update File: PATH" section.');
  return sections.map(({ header, body }) => filePatch(header, body));
}

/** A heredoc or a code fence around the patch is passed over. */
function insideEnvelope(patchText: string): Line[] {
  const lines = patchText.split(/\r?\n/).map((text, index) => ({ number: index + 1, text }));
  const begin = lines.findIndex(({ text }) => text.trim() === '*** Begin Patch');
  const end = lines.findLastIndex(({ text }) => text.trim() === '*** End Patch');
  if (begin < 0 || end < begin) {
    throw new ToolError('Nothing was changed. A patch starts with "*** Begin Patch" and ends with "*** End Patch".');
  }
  const outside = [...lines.slice(0, begin), ...lines.slice(end)].find(({ text }) => FILE_HEADER.test(text));
  if (outside) throw syntaxError(outside, 'it lies outside "*** Begin Patch" and "*** End Patch".');
  return lines.slice(begin + 1, end);
}

function filePatch(header: Line, all: Line[]): FilePatch {
  const [, verb, name = ''] = FILE_HEADER.exec(header.text) ?? [];
  const path = name.trim();
  if (!path) throw syntaxError(header, 'the path is missing.');
  const body = all.slice(0, all.findLastIndex(({ text }) => text !== '') + 1);
  const [first] = body;
  if (verb === 'Add') return { kind: 'add', path, text: body.map(addedLine).join('') };
  if (verb === 'Delete') {
    if (first) throw syntaxError(first, 'nothing follows "*** Delete File:".');
    return { kind: 'delete', path };
  }
  const moveTo = first?.text.startsWith(MOVE) ? first.text.slice(MOVE.length).trim() : undefined;
  if (first && moveTo === '') throw syntaxError(first, 'the path is missing.');
  const hunks = hunksOf(moveTo ? body.slice(1) : body);
  if (hunks.length === 0 && !moveTo)
    throw syntaxError(header, 'no change follows. Add "@@" and lines that start with - or +.');
  return { kind: 'update', path, moveTo, hunks };
}

function addedLine(line: Line): string {
  if (line.text !== '' && !line.text.startsWith('+'))
    throw syntaxError(line, 'each line of a new file starts with "+".');
  return `${line.text.slice(1)}\n`;
}

function hunksOf(body: readonly Line[]): PatchHunk[] {
  const hunks: PatchHunk[] = [];
  const open = () => {
    const hunk: PatchHunk = { anchors: [], lines: [], atEnd: false };
    hunks.push(hunk);
    return hunk;
  };
  let hunk = open();
  for (const [index, line] of body.entries()) {
    const { text } = line;
    const sign = text[0] ?? ' ';
    const onlySeparates = text === '' && (hunk.lines.length === 0 || body[index + 1]?.text.startsWith('@@'));
    if (onlySeparates || text.startsWith('\\ No newline')) continue;
    if (text.startsWith('@@')) {
      if (hunk.lines.length > 0) hunk = open();
      const anchor = text.replace(/^@@( -\d+(,\d+)? \+\d+(,\d+)? @@)?/, '').trim();
      if (anchor) hunk.anchors.push(anchor);
    } else if (text.trimEnd() === '*** End of File') {
      hunk.atEnd = true;
      hunk = open();
    } else if (sign === ' ' || sign === '-' || sign === '+') {
      hunk.lines.push({ sign, text: text.slice(1) });
    } else {
      throw syntaxError(line, 'each line of a hunk starts with a space, "-" or "+".');
    }
  }
  const changes = ({ lines }: PatchHunk) => lines.some(({ sign }) => sign !== ' ');
  return hunks.some(changes) ? hunks.filter(({ lines }) => lines.length > 0) : [];
}
