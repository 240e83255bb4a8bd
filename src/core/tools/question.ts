import * as z from 'zod';
import { ignored } from '../tool-api/arguments';
import { defineTool } from '../tool-api/tool';

const NO_ANSWER = 'Make your best judgment and proceed.';

const question = z.object({
  question: z.string(),
  header: z.string().describe('A label of a few words'),
  options: z.array(z.object({ label: z.string(), description: z.string().default('') })),
  multiple: z.boolean().optional(),
});

export const questionTool = defineTool({
  name: 'question',
  permission: 'question',
  whenDenied: `Nobody can answer questions here. ${NO_ANSWER}`,
  describe: () =>
    'Asks the user to decide what you cannot find out yourself. Put the option that you recommend first. The user can always type another answer, so add no "Other".',
  schema: z.object({ questions: z.array(question).min(1) }),
  synonyms: { multiSelect: 'multiple', id: ignored },
  prepare: ({ questions }) => ({
    title: questions.map(({ header }) => header).join(', '),
    needs: [{ kind: 'subject', name: 'question', subject: '*' }],
    async run({ ask }) {
      const reply = await ask(questions);
      if (reply.kind === 'dismiss') return { output: `The user did not answer. ${NO_ANSWER}` };
      const answerTo = (index: number) => reply.answers[index]?.join('; ') || `(no answer) ${NO_ANSWER}`;
      return { output: questions.map(({ question }, index) => `${question}\nAnswer: ${answerTo(index)}`).join('\n\n') };
    },
  }),
});
