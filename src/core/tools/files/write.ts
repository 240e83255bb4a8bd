import * as z from 'zod';
import { changeAction } from '../../files/edit/change-action';
import type { FileServices } from '../../files/file-services';
import { onLookAlikes } from '../../files/look-alike';
import { FILE_PATH_SYNONYMS } from '../../tool-api/arguments';
import { defineTool, type Tool } from '../../tool-api/tool';

const DESCRIPTION = `Create a file and its folders, or replace all of a file that you have read. For part of a file, use edit.`;

const schema = z.object({ filePath: z.string().min(1), content: z.string() });

export function writeTool(services: FileServices): Tool {
  return defineTool({
    name: 'write',
    permission: 'edit',
    schema,
    synonyms: { ...FILE_PATH_SYNONYMS, contents: 'content', file_text: 'content', text: 'content' },
    describe: ({ model }) => (model.prefersPatches ? undefined : DESCRIPTION),
    prepare: ({ filePath, content }, context) =>
      onLookAlikes('edit', [filePath], { workspace: context.workspace, disk: services.disk }, (actual) =>
        changeAction(services, context, [actual(filePath)], async (planner) => [
          await planner.write(actual(filePath), content),
        ]),
      ),
  });
}
