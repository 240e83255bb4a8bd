import * as z from 'zod';
import { ignored } from '../tool-api/arguments';
import { defineTool } from '../tool-api/tool';

export const todowriteTool = defineTool({
  name: 'todowrite',
  permission: 'todowrite',
  describe: () =>
    'Replaces the task list that the user sees. For work of three or more steps; update it as each starts and ends.',
  schema: z.object({
    todos: z.array(
      z.object({ content: z.string(), status: z.enum(['pending', 'in_progress', 'completed', 'cancelled']) }),
    ),
  }),
  synonyms: { plan: 'todos', step: 'content', id: ignored, priority: ignored, activeForm: ignored },
  prepare({ todos }) {
    const done = todos.filter(({ status }) => status === 'completed').length;
    const title = `${done} of ${todos.length} done`;
    const current = todos.find(({ status }) => status === 'in_progress');
    const output = `The list is updated: ${title}.${current ? ` In progress: ${current.content}` : ''}`;
    return {
      title,
      needs: [{ kind: 'subject', name: 'todowrite', subject: '*' }],
      run: async () => ({ output, display: { kind: 'todos', todos } }),
    };
  },
});
