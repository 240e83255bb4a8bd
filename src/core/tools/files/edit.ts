import * as z from 'zod';
import { ToolError } from '../../base/errors';
import { changeAction } from '../../files/edit/change-action';
import type { Planner } from '../../files/edit/plan';
import type { FileServices } from '../../files/file-services';
import { onLookAlikes } from '../../files/look-alike';
import { replacementsFor } from '../../files/match/match';
import { FILE_PATH_SYNONYMS, ignored, type Synonyms } from '../../tool-api/arguments';
import { defineTool, type Tool } from '../../tool-api/tool';

const DESCRIPTION = `Replace text in a file. oldString must match in exactly one place: copy it with its indentation, \
without read's line numbers, and with enough lines around it. Encoding and line endings are kept. In a notebook, edit \
inside one cell.`;

const schema = z.object({
  filePath: z.string().min(1),
  oldString: z.string(),
  newString: z.string(),
  replaceAll: z.boolean().optional(),
});

const synonyms: Synonyms = {
  ...FILE_PATH_SYNONYMS,
  old_str: 'oldString',
  new_str: 'newString',
  old_text: 'oldString',
  new_text: 'newString',
  instruction: ignored,
};

export function editTool(services: FileServices): Tool {
  return defineTool({
    name: 'edit',
    permission: 'edit',
    schema,
    synonyms,
    describe: ({ model }) => (model.prefersPatches ? undefined : DESCRIPTION),
    prepare(input, context) {
      const existing = input.oldString === '' ? [] : [input.filePath];
      return onLookAlikes('edit', existing, { workspace: context.workspace, disk: services.disk }, (actual) => {
        const filePath = actual(input.filePath);
        return changeAction(services, context, [filePath], async (planner) => [
          await plan({ ...input, filePath }, planner),
        ]);
      });
    },
  });
}

function plan({ filePath, oldString, newString, replaceAll }: z.output<typeof schema>, planner: Planner) {
  if (oldString === newString) throw new ToolError('oldString and newString are the same.');
  if (oldString === '') return planner.write(filePath, newString, { onlyNew: true });
  return planner.edit(filePath, (content, mayShow) => {
    const quote = { oldString: content.normalise(oldString), newString: content.normalise(newString), replaceAll };
    return replacementsFor(content.text, quote, mayShow);
  });
}
