import * as z from 'zod';
import type { FileServices } from '../files/file-services';
import type { FoundLine } from '../files/search';
import { collect, searchNeeds } from '../files/search-scope';
import { shownPath } from '../paths';
import { headOf } from '../text';
import { defineTool, type Tool, type ToolContext } from './tool';

const DESCRIPTION = `Search file contents, line by line, for a ripgrep regular expression; start it with (?i) to ignore \
case. Skips what .gitignore hides.`;

const schema = z.object({
  pattern: z.string().min(1),
  path: z.string().optional().describe('Folder or file; by default the workspace'),
  include: z.string().optional().describe('Glob, such as "*.{ts,tsx}"'),
});

const MAX_LINES = 100;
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
    describe: () => DESCRIPTION,
    prepare: ({ pattern, path, include }, context) => ({
      title: path ? `${pattern} in ${path}` : pattern,
      needs: searchNeeds('grep', pattern, path),
      async run() {
        // Models also write lists, such as "*.ts, *.js".
        const glob = include?.includes(',') && !include.includes('{') ? `{${include.replace(/,\s+/g, ',')}}` : include;
        const names = /^(?:[^!{}]*\/)?([\w*.{},-]+)$/.exec(glob ?? '')?.[1];
        const { found, notes } = await collect<FoundLine>(
          {
            path,
            glob,
            limit: MAX_LINES,
            find: (scope) => services.search.lines({ ...scope, pattern, names }),
            pathOf: (line) => line.path,
          },
          context,
          services,
        );
        return { output: [byFile(found, context) || NOTHING, ...notes, ...unsavedNote(services, context)].join('\n') };
      },
    }),
  });
}

function byFile(found: readonly FoundLine[], { workspace }: ToolContext): string {
  const lineText = ({ line, text }: FoundLine) => `${line}|${headOf(text, MAX_LINE_LENGTH)}`;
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
