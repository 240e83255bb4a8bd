import * as z from 'zod';
import { changeAction } from '../files/change-action';
import type { FileServices } from '../files/file-services';
import { defineTool, type Tool } from './tool';

const DESCRIPTION = `Create a file and its folders, or replace all of a file that you have read. For part of a file, use edit.`;

const schema = z.object({ filePath: z.string().min(1), content: z.string() });

export function writeTool(services: FileServices): Tool {
  return defineTool({
    name: 'write',
    permission: 'edit',
    schema,
    describe: ({ model }) => (model.prefersPatches ? undefined : DESCRIPTION),
    prepare: ({ filePath, content }, context) =>
      changeAction(services, context, [filePath], async (planner) => [await planner.write(filePath, content)]),
  });
}
