import * as z from 'zod';
import { APPROVAL_MODES } from '../../protocol/permissions';
import { type Draft, IMAGE_TYPES, LIVE_SOURCES, VIEW_COMMANDS, type ViewMessage } from '../../protocol/view';

const text = z.string();
const line = z.int().positive();
const kind = <Kind extends string, Shape extends z.ZodRawShape>(name: Kind, shape: Shape) =>
  z.object({ kind: z.literal(name), ...shape });
const type = <Type extends string, Shape extends z.ZodRawShape>(name: Type, shape: Shape) =>
  z.object({ type: z.literal(name), ...shape });

const chips = z.array(
  z.discriminatedUnion('kind', [
    kind('file', { path: text, lines: z.object({ from: line, to: line }).optional() }),
    kind('text', { label: text, text, path: text.optional() }),
    kind('image', {
      label: text,
      mediaType: z.enum(IMAGE_TYPES),
      base64: text,
    }),
    kind('live', { source: z.enum(LIVE_SOURCES) }),
  ]),
);

export const draftSchema: z.ZodType<Draft> = z.object({ text, chips });

const answer = z.discriminatedUnion('kind', [
  kind('once', {}),
  kind('always', {
    grants: z.array(z.object({ name: text, pattern: text })),
    scope: z.enum(['session', 'workspace', 'settings']),
  }),
  kind('reject', { note: text.optional() }),
  kind('answers', { answers: z.array(z.array(text)) }),
  kind('dismiss', {}),
]);

const choices = z.object({
  agent: text.optional(),
  shell: z.enum(['stateless', 'terminal']).optional(),
  autoAccept: z.enum(['off', 'edits', 'all']).optional(),
  goal: z.literal('').optional(),
});

const sessionCommand = z.discriminatedUnion('type', [
  type('hold-queued', { id: text }),
  type('edit-queued', { id: text, text: text.optional() }),
  type('withdraw-queued', { id: text }),
  type('stop', {}),
  type('retry', {}),
  type('compact', {}),
  type('answer', { requestId: text, answer }),
  type('choose', { choices }),
  type('stop-job', { id: text }),
  type('show-job', { id: text }),
]);

const commandArguments = z
  .object({
    turn: text,
    path: text,
    requestId: text,
    via: z.enum(['editor', 'key', 'local']),
    mode: z.enum(APPROVAL_MODES),
    port: z.int(),
  })
  .partial();

const viewMessage: z.ZodType<ViewMessage> = z.discriminatedUnion('type', [
  type('ready', {}),
  type('box-ready', {}),
  type('focused', {}),
  type('earlier', { before: z.int().nonnegative() }),
  type('draft', { text: text.optional(), chips: chips.optional() }),
  type('send', { draft: draftSchema }),
  type('session', { command: sessionCommand }),
  type('run', { command: z.enum(VIEW_COMMANDS), args: commandArguments.optional() }),
  type('mentions', { query: text.max(200) }),
  type('commands', {}),
  type('drop', { uris: z.array(text) }),
  type('rewind', { entryId: text, text: text.optional() }),
  type('fork', { entryId: text }),
  type('open-session', { id: text }),
  type('open-file', { path: text, line: z.int().nonnegative().optional() }),
  type('open-folder', {}),
  type('copy', { text }),
  type('insert', { text }),
  type('give-back', { text }),
]);

/** Undefined for anything that the chat does not send. Fields that it does not send are dropped. */
export const checkedMessage = (message: unknown): ViewMessage | undefined => viewMessage.safeParse(message).data;
