import * as z from 'zod';
import { defineTool } from './tool';

export const todowriteTool = defineTool({
  name: 'todowrite',
  permission: 'todowrite',
  describe: () =>
    'Replaces the task list that the user sees. Use it for work of three or more steps, and update it as each one starts and ends.',
  schema: z.object({
    todos: z.array(
      z.object({ content: z.string(), status: z.enum(['pending', 'in_progress', 'completed', 'cancelled']) }),
    ),
  }),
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
