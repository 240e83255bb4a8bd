import { basename, dirname, join, parse } from 'node:path';
import * as z from 'zod';
import { ToolError } from '../../base/errors';
import { shownPath } from '../../base/paths';
import type { FileServices } from '../../files/file-services';
import { onLookAlikes } from '../../files/look-alike';
import {
  checkStillLeadsThere,
  encodingSetting,
  MAX_FILE_BYTES,
  type OpenFile,
  openFile,
  sizeText,
  type Target,
  targetOf,
} from '../../files/open-file';
import { inspectImage } from '../../files/read/image';
import { readLargeFile } from '../../files/read/large-file';
import { Page } from '../../files/read/page';
import { TextFile } from '../../files/text-file';
import { bufferOf } from '../../text/codec';
import { notesOnEncoding, notesOnSetting } from '../../text/encoding';
import { FILE_PATH_SYNONYMS, parsedIfText, type Synonyms } from '../../tool-api/arguments';
import { defineTool, type Tool, type ToolContext, type ToolResult } from '../../tool-api/tool';

const DESCRIPTION = `Read a text file, image or notebook, or list a folder. Shows up to 2000 lines, each after its \
number and "|", which are not part of the file.`;

const count = (least: number) => z.int().min(least).optional();

const schema = z.object({
  filePath: z.string().min(1),
  offset: count(0).describe('First line, from 1'),
  limit: count(1).describe('Number of lines'),
  /** The last line; -1 for the end of the file. */
  endLine: count(-1),
});

const synonyms: Synonyms = {
  ...FILE_PATH_SYNONYMS,
  start_line: 'offset',
  line_start: 'offset',
  line_end: 'endLine',
  max_lines: 'limit',
  view_range(value) {
    const range = parsedIfText(value);
    return Array.isArray(range) && range.length === 2 ? { offset: range[0], endLine: range[1] } : undefined;
  },
};

const MAX_ENTRIES = 500;
const MAX_SUGGESTIONS = 3;

interface Reading {
  target: Target;
  first: number;
  limit?: number;
  context: ToolContext;
  services: FileServices;
}

export function readTool(services: FileServices): Tool {
  return defineTool({
    name: 'read',
    permission: 'read',
    overlaps: 'reads',
    schema,
    synonyms,
    unlisted: () => ['endLine'],
    describe: () => DESCRIPTION,
    prepare(input, context) {
      const { filePath, offset } = input;
      const { workspace } = context;
      const limit = lineLimitOf(input);
      return onLookAlikes('read', [filePath], { workspace, disk: services.disk }, (actual) => {
        const target = targetOf(actual(filePath), workspace, services);
        return {
          title: target.shown,
          needs: [{ kind: 'path', name: 'read', path: actual(filePath) }],
          async run() {
            checkStillLeadsThere(target, services);
            const result = await read({ target, first: offset || 1, limit, context, services });
            return { ...result, display: { kind: 'file', path: target.path, ...(offset && { line: offset }) } };
          },
        };
      });
    },
  });
}

function lineLimitOf({ offset, limit, endLine = -1 }: z.output<typeof schema>): number | undefined {
  if (endLine === -1) return limit;
  const lines = endLine - (offset || 1) + 1;
  if (lines < 1) throw new ToolError(`The range ends at line ${endLine}, before it starts. Give offset and limit.`);
  if (limit !== undefined && limit !== lines) {
    throw new ToolError(`The range has ${lines} lines but limit is ${limit}, so nothing was read. Give one of them.`);
  }
  return lines;
}

async function read(reading: Reading): Promise<ToolResult> {
  const { target, context, services } = reading;
  const info = services.disk.info(target.real);
  if (info?.kind === 'folder') return { output: listing(reading) };
  if (info?.kind === 'file' && info.size > MAX_FILE_BYTES) return readLarge(reading, info.size);

  const file = await openFile(target, context.workspace, services);
  const { bytes, content } = file;
  if (!bytes) throw missing(reading);
  const image = asImage(reading, bytes, bytes.length);
  if (image) return image;
  if (!content) throw binary(target, bytes.length);

  const page = new Page(reading.first, reading.limit, context.model.contextLimit);
  page.add(content.text);
  const output = [page.render(true), ...notesOn(file, services)].join('\n');
  const mark = services.seen.note(context.thread, target.real, content.text, page.shownInFull);
  return { output, seen: { [target.real]: mark } };
}

function notesOn({ path, content, unsaved, setting }: OpenFile, { files }: FileServices): string[] {
  const notes =
    content instanceof TextFile
      ? notesOnEncoding(content.encoding)
      : ['(A notebook, shown by cell and without its outputs.)'];
  if (unsaved !== undefined) {
    notes.push("(This is the editor's text, with unsaved changes. The disk differs, and commands see the disk.)");
  } else if (files.unsavedPaths().includes(path)) {
    notes.push('(This is the disk. The editor has unsaved changes that are not shown.)');
  }
  return [...notes, ...notesOnSetting(setting)];
}

async function readLarge(reading: Reading, size: number): Promise<ToolResult> {
  const { target, context, services } = reading;
  const { files } = services;
  const image = asImage(reading, await files.readPart(target.real, 0, 16), size);
  if (image) return image;
  const setting = await encodingSetting(target, context.workspace, services);
  const page = new Page(reading.first, reading.limit, context.model.contextLimit);
  const output = await readLargeFile({ path: target.real, setting, files, signal: context.signal }, page);
  if (output === undefined) throw binary(target, size);
  return { output: [output, ...notesOnSetting(setting)].join('\n') };
}

function asImage({ target, context }: Reading, bytes: Uint8Array, size: number): ToolResult | undefined {
  const image = inspectImage(bytes, size);
  if (!image) return undefined;
  const { mediaType } = image;
  const what = `${target.shown} is an image (${mediaType}, ${sizeText(size)})`;
  const fault = context.model.takesImages ? image.fault : 'this model takes no images';
  if (fault) throw new ToolError(`${what} that cannot be shown: ${fault}.`);
  return { output: `${what}.`, images: [{ mediaType, base64: bufferOf(bytes).toString('base64') }] };
}

function binary({ shown }: Target, size: number): ToolError {
  return new ToolError(`${shown} is a binary file (${sizeText(size)}). Look into it with a program, through bash.`);
}

function listing({ target, first, limit = MAX_ENTRIES, services }: Reading): string {
  const names = services.disk.list(target.real).map(({ name, kind }) => (kind === 'folder' ? `${name}/` : name));
  const last = first - 1 + Math.min(limit, MAX_ENTRIES);
  const shown = names.sort().slice(first - 1, last);
  const more = last < names.length ? [`(Continue with offset ${last + 1}.)`] : [];
  const size = `${names.length} ${names.length === 1 ? 'entry' : 'entries'}`;
  return [`${target.shown} is a folder with ${size}.`, ...shown, ...more].join('\n');
}

function missing({ target, context, services }: Reading): ToolError {
  const folder = dirname(target.path);
  const stemOf = (name: string) => parse(name).name.normalize().toLowerCase();
  const stem = stemOf(basename(target.path));
  const similar = services.disk
    .list(folder)
    .filter(({ name }) => stemOf(name).startsWith(stem) && name !== basename(target.path))
    .slice(0, MAX_SUGGESTIONS)
    .map(({ name }) => join(folder, name))
    .filter((path) => context.policy.mayRead(path))
    .map((path) => shownPath(path, context.workspace));
  const advice = similar.length > 0 ? `Did you mean ${similar.join(' or ')}?` : 'Find it with glob.';
  return new ToolError(`${target.shown} does not exist. ${advice}`);
}
