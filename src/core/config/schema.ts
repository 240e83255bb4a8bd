import * as z from 'zod';
import type { Json } from '../../protocol/entries';

const text = z.string();
const flag = z.boolean();
export const texts = z.array(text);
const count = z.number().int().positive();
const size = z.number().nonnegative();
const headers = z.record(text, z.coerce.string());
const open = z.record(text, z.custom<Json>());

export const modelName = text.describe('provider/model');

const model = z
  .object({
    id: text.describe("The provider's own id, where it differs from the key."),
    name: text,
    limit: z.object({ context: size, input: size, output: size }).partial().describe('In tokens.'),
    cost: z
      .object({ input: size, output: size, cache_read: size.optional(), cache_write: size.optional() })
      .describe('Dollars for a million tokens.'),
    attachment: flag,
    reasoning: flag,
    modalities: z.object({ input: texts.optional() }),
    options: open,
    headers,
  })
  .partial();

export const providerSchema = z
  .object({
    name: text,
    npm: text.describe('The AI SDK package, such as @ai-sdk/openai-compatible.'),
    api: text.describe('The same as options.baseURL.'),
    env: texts.describe('The variables that may hold the key.'),
    options: open.describe('baseURL, apiKey, headers, timeouts and whatever else the provider takes.'),
    models: z.record(text, model),
  })
  .partial();

export const agentSchema = z
  .object({
    name: text.describe('In a markdown file, replaces the name of the file.'),
    description: text.describe('Tells the model and the user when to pick this agent.'),
    mode: z.enum(['primary', 'subagent', 'all']),
    prompt: text.describe("The agent's instructions."),
    model: modelName,
    temperature: z.number(),
    top_p: z.number(),
    steps: count.describe('The most steps of one turn.'),
    readOnly: flag.describe('The agent and its subagents change nothing.'),
    disable: flag,
    hidden: flag,
    options: open.describe('Passed to the provider.'),
  })
  .partial();

export const commandSchema = z
  .object({
    template: text.describe('The prompt. May hold $ARGUMENTS, $1, @path and !`command`.'),
    description: text,
    agent: text,
    model: modelName,
    subtask: flag.describe('Run it in a subagent.'),
  })
  .partial();

export const skillSchema = z.object({ name: z.coerce.string(), description: text }).partial();

export const mcpSchema = z
  .object({
    type: z.enum(['local', 'remote']),
    enabled: flag,
    timeout: count.describe('Milliseconds to wait for the server to start, and for each call.'),
    shared: flag.describe('Whether the sessions of a folder share it. By default they do if all its tools only read.'),
    command: texts.min(1).describe('The program and its arguments.'),
    cwd: text,
    environment: headers,
    url: text,
    headers,
    oauth: z.union([z.literal(false), open]).describe('false, or clientId, clientSecret, scope and callbackPort.'),
  })
  .partial();

export const sandboxSchema = z
  .object({
    enabled: flag.describe('Run commands inside the sandbox.'),
    writable_paths: texts.describe('Folders outside the workspace that commands may write to.'),
    allowed_hosts: texts.describe(
      'Hosts that commands may reach without asking. "package-registries" stands for the usual registries and their cache folders.',
    ),
  })
  .partial();

export const limitsSchema = z
  .object({ steps: count, cost: z.number().positive().describe('In dollars.'), seconds: z.number().positive() })
  .partial();

export const shellSchema = z.enum(['stateless', 'terminal']);

export const checkSchema = z.union([text.trim().min(1, 'the command is empty'), z.literal(false)], {
  error: 'expected a command, such as "npm test", or false',
});

export const hookSchema = z.object({
  type: z.literal('command').optional(),
  command: text.trim().min(1, 'the command is empty').describe("A shell line. It gets the event's JSON on stdin."),
  args: texts.optional().describe('With these, the command is started without a shell.'),
  timeout: z.number().positive().optional().describe('In seconds.'),
  async: flag.optional().describe('Do not wait for it, and ignore what it answers.'),
  if: text.optional().describe('A rule such as Bash(git *), which the call must match.'),
  statusMessage: text.optional(),
  shell: text.optional(),
});

export const formatterSchema = z
  .object({
    command: texts.min(1).describe('The program and its arguments. $FILE stands for the path.'),
    extensions: texts.describe('Such as ".ts".'),
    environment: headers,
    disabled: flag,
  })
  .partial();

export const fallbackSchema = z.array(text.trim().regex(/^[^/]+\/./, 'expected PROVIDER/MODEL'));

export const acpSchema = z
  .object({ attended_clients: texts.describe('The clients at which a person answers, by the names that they give.') })
  .partial();

export const importSchema = flag;

export const worktreeSchema = z
  .object({
    copy: z
      .array(
        text
          .min(1)
          .refine(
            (path) => !/^([a-z]:|[~/\\])|(^|[\\/])\.\.([\\/]|$)/i.test(path),
            'expected a path inside the project, such as ".env"',
          ),
      )
      .describe('Ignored files, folders or globs to bring, such as ".env".'),
    setup: checkSchema.describe('A command that runs before the first turn, such as "npm ci".'),
  })
  .partial();
