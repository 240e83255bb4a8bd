import * as z from 'zod';
import type { Json } from '../../../protocol/entries';
import { shownPath } from '../../base/paths';
import { headOf } from '../../base/strings';
import type { FileServices } from '../../files/file-services';
import { globsIn } from '../../files/read/glob-pattern';
import type { FileCount, FoundLine, SearchScope } from '../../files/read/search';
import { collect, cutNote, relativeGlobNote, searchNeeds } from '../../files/read/search-scope';
import { FOLDER_SYNONYMS, ignored, parsedIfText, type Synonyms } from '../../tool-api/arguments';
import { defineTool, type Tool, type ToolContext } from '../../tool-api/tool';

const DESCRIPTION = 'Search the lines of files for a ripgrep regex. Skips what .gitignore hides.';

const lineCount = z.int().min(0).optional();

const schema = z.object({
  pattern: z.string().min(1),
  path: z.string().optional().describe('Folder or file'),
  include: z.string().optional().describe('File glob'),
  ignoreCase: z.boolean().optional(),
  context: lineCount.describe('Lines around a match'),
  output: z.enum(['lines', 'files', 'count']).optional(),
  before: lineCount,
  after: lineCount,
  type: z.string().optional(),
  /** 0 for as many as can be shown. */
  limit: lineCount,
});

type GrepInput = z.output<typeof schema>;

const outputOf = (mode: Json) => ({
  output: mode === 'content' ? 'lines' : mode === 'files_with_matches' ? 'files' : mode,
});
const onlyIf = (usual: Json) => (value: Json) => (parsedIfText(value) === usual ? {} : undefined);

const synonyms: Synonyms = {
  ...FOLDER_SYNONYMS,
  file_path: 'path',
  regex: 'pattern',
  query: 'pattern',
  glob: 'include',
  file_pattern: 'include',
  include_pattern: 'include',
  '-i': 'ignoreCase',
  case_insensitive: 'ignoreCase',
  case_sensitive: (value) => ({ ignoreCase: !parsedIfText(value) }),
  '-C': 'context',
  context_lines: 'context',
  '-B': 'before',
  '-A': 'after',
  '-n': ignored,
  output: outputOf,
  output_mode: outputOf,
  head_limit: 'limit',
  max_results: 'limit',
  multiline: onlyIf(false),
  offset: onlyIf(0),
};

const MAX_LINES = 100;
const MAX_LINES_WITH_CONTEXT = 300;
const MAX_CONTEXT = 100;
const MAX_FILES = 300;
const MAX_LINE_LENGTH = 350;
const MAX_UNSAVED = 10;

/** It does not say whether a guarded file matched: with one pattern after another, that would spell the file out. */
const NOTHING = 'No matches. Ignored and binary files, and those that the read rules guard, are left out.';

export function grepTool(services: FileServices): Tool {
  return defineTool({
    name: 'grep',
    permission: 'grep',
    overlaps: 'reads',
    schema,
    synonyms,
    unlisted: () => ['before', 'after', 'type', 'limit'],
    describe: () => DESCRIPTION,
    prepare: (input, context) => ({
      title: input.path ? `${input.pattern} in ${input.path}` : input.pattern,
      needs: searchNeeds('grep', input.pattern, input.path),
      async run() {
        const search = input.output === 'files' || input.output === 'count' ? matchingFiles : matchingLines;
        const [text, ...notes] = await search(input, context, services);
        if (!text) notes.unshift(...relativeGlobNote(input.include, input.path));
        return { output: [text || NOTHING, ...notes, ...unsavedNote(services, context)].join('\n') };
      },
    }),
  });
}

function requestOf({ pattern, path, include: glob, ignoreCase, type }: GrepInput) {
  const names = globsIn(glob ?? '').length === 1 ? /^(?:[^!{}]*\/)?([\w*.{},-]+)$/.exec(glob ?? '')?.[1] : undefined;
  return { path, glob, query: (scope: SearchScope) => ({ ...scope, pattern, names, type, ignoreCase }) };
}

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

async function matchingLines(input: GrepInput, context: ToolContext, services: FileServices): Promise<string[]> {
  const { query, ...request } = requestOf(input);
  const around = (lines = input.context ?? 0) => Math.min(lines, MAX_CONTEXT);
  const [before, after] = [around(input.before), around(input.after)];
  const hasContext = before + after > 0;
  const most = hasContext ? MAX_LINES_WITH_CONTEXT : MAX_LINES;
  const { found, isCut, total, files, isPartial, notes } = await collect<FoundLine>(
    {
      ...request,
      limit: Math.min((input.limit || most) * (before + 1 + after), most),
      find: (scope) => services.search.lines({ ...query(scope), before, after }),
      pathOf: (line) => line.path,
      countOf: (line) => (line.isContext ? 0 : 1),
    },
    context,
    services,
  );
  const shown = found.filter((line) => !line.isContext).length;
  const cut = isCut ? [cutNote(shown, total, isPartial, `matching lines in ${counted(files, 'file')}`)] : [];
  return [byFile(found, hasContext, context), ...cut, ...notes];
}

async function matchingFiles(input: GrepInput, context: ToolContext, services: FileServices): Promise<string[]> {
  const { query, ...request } = requestOf(input);
  const { found, isCut, total, files, isPartial, notes } = await collect<FileCount>(
    {
      ...request,
      limit: Math.min(input.limit || MAX_FILES, MAX_FILES),
      find: (scope) => services.search.counts(query(scope)),
      pathOf: (file) => file.path,
      countOf: (file) => file.count,
    },
    context,
    services,
  );
  const counts = input.output === 'count';
  const lines = found.map(({ path, count }) => shownPath(path, context.workspace) + (counts ? `: ${count}` : ''));
  if (isCut) notes.unshift(cutNote(found.length, files, isPartial, 'files'));
  if (counts && total > 0)
    notes.unshift(
      `${isPartial ? 'At least' : 'Total:'} ${counted(total, 'matching line')} in ${counted(files, 'file')}.`,
    );
  return [lines.sort().join('\n'), ...notes];
}

/** With context, a match has ">" before its number, and "--" stands where lines are skipped. */
function byFile(found: readonly FoundLine[], hasContext: boolean, { workspace }: ToolContext): string {
  const lineText = ({ line, text, isContext }: FoundLine, index: number, lines: FoundLine[]) => {
    const gap = hasContext && line > (lines[index - 1]?.line ?? line) + 1 ? '--\n' : '';
    return `${gap}${hasContext && !isContext ? '>' : ''}${line}|${headOf(text, MAX_LINE_LENGTH)}`;
  };
  return [...Map.groupBy(found, ({ path }) => path)]
    .map(([path, lines]) => [shownPath(path, workspace), ...lines.map(lineText)].join('\n'))
    .sort()
    .join('\n\n');
}

function unsavedNote({ files }: FileServices, { policy, workspace }: ToolContext): string[] {
  const paths = files.unsavedPaths().filter((path) => policy.mayRead(path));
  const names = paths.slice(0, MAX_UNSAVED).map((path) => shownPath(path, workspace));
  return names.length > 0 ? [`(The disk was searched. Use read for the unsaved changes in: ${names.join(', ')})`] : [];
}
