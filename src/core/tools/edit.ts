import * as z from 'zod';
import { ToolError } from '../errors';
import { changeAction } from '../files/change-action';
import type { FileServices } from '../files/file-services';
import { replacementsFor } from '../files/match';
import { defineTool, type Tool } from './tool';

const DESCRIPTION = `Replace text in a file. oldString must match in exactly one place: copy it from the file with its \
indentation and without read's line numbers, and add neighbouring lines until it is unique. The file's encoding and \
line endings are kept. In a notebook, edit inside one cell.`;

const schema = z.object({
  filePath: z.string().min(1),
  oldString: z.string(),
  newString: z.string(),
  replaceAll: z.boolean().optional().describe('Replace every match'),
});

export function editTool(services: FileServices): Tool {
  return defineTool({
    name: 'edit',
    permission: 'edit',
    schema,
    describe: ({ model }) => (model.prefersPatches ? undefined : DESCRIPTION),
    prepare: ({ filePath, oldString, newString, replaceAll }, context) =>
      changeAction(services, context, [filePath], async (planner) => {
        if (oldString === newString) throw new ToolError('oldString and newString are the same.');
        if (oldString === '') return [await planner.write(filePath, newString, { onlyNew: true })];
        const change = await planner.edit(filePath, (content, mayShow) => {
          const quote = {
            oldString: content.normalise(oldString),
            newString: content.normalise(newString),
            replaceAll,
          };
          return replacementsFor(content.text, quote, mayShow);
        });
        return [change];
      }),
  });
}
