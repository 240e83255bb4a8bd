import * as z from 'zod';
import { absolutePath, shownPath } from '../../base/paths';
import type { FileServices } from '../../files/file-services';
import { splitGlob } from '../../files/read/glob-pattern';
import { collect, cutNote, relativeGlobNote, searchNeeds } from '../../files/read/search-scope';
import { FOLDER_SYNONYMS } from '../../tool-api/arguments';
import { defineTool, type Tool } from '../../tool-api/tool';

const DESCRIPTION = `Find files by name, such as "*.{ts,tsx}" (at any depth) or "src/**/test_*.py". Skips what .gitignore hides.`;

const schema = z.object({
  pattern: z.string().min(1),
  path: z.string().optional().describe('Folder'),
});

const MAX_FILES = 300;

export function globTool(services: FileServices): Tool {
  return defineTool({
    name: 'glob',
    permission: 'glob',
    overlaps: 'reads',
    schema,
    synonyms: { ...FOLDER_SYNONYMS, target_directory: 'path', glob: 'pattern', glob_pattern: 'pattern' },
    describe: () => DESCRIPTION,
    prepare(input, context) {
      const { workspace } = context;
      const { folder, glob } = splitGlob(input.pattern);
      const path = folder ? absolutePath(folder, workspace, absolutePath(input.path ?? '.', workspace)) : input.path;
      return {
        title: input.path ? `${input.pattern} in ${input.path}` : input.pattern,
        needs: searchNeeds('glob', input.pattern, path),
        async run() {
          const { found, isCut, total, isPartial, guarded, notes } = await collect<string>(
            { path, glob, limit: MAX_FILES, find: (scope) => services.search.files(scope), pathOf: (file) => file },
            context,
            services,
          );
          const files = found.map((file) => shownPath(file, workspace)).sort();
          if (files.length === 0) files.push('No files found. To look in an ignored folder, give it as path.');
          if (found.length === 0 && !folder) notes.unshift(...relativeGlobNote(glob, path));
          if (isCut) notes.unshift(cutNote(found.length, total, isPartial, 'files'));
          if (guarded > 0) notes.push(`(${guarded} left out by the read rules.)`);
          return { output: [...files, ...notes].join('\n') };
        },
      };
    },
  });
}
