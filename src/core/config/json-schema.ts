import * as z from 'zod';
import {
  agentSchema,
  commandSchema,
  limitsSchema,
  mcpSchema,
  modelName,
  providerSchema,
  sandboxSchema,
  shellSchema,
  textsSchema,
} from './schema';

const PERMISSIONS = {
  '*': 'Every name.',
  read: 'Reading a file. Patterns match its path.',
  edit: 'Changing a file, with any tool or a redirect. Patterns match its path.',
  bash: 'Patterns match each command of a shell line.',
  glob: 'Finding files by name.',
  grep: 'Searching in files.',
  external_directory: 'Any path outside the workspace.',
  remote: 'Commands on another machine. Patterns match the host.',
  webfetch: 'Patterns match the URL.',
  task: "Starting a subagent. Patterns match the subagent's name.",
  switch_agent: "Patterns match the target's name.",
  skill: "Patterns match the skill's name.",
  question: 'Asking the user a question.',
  todowrite: 'Keeping the todo list.',
  lsp: "Using the editor's language features.",
  doom_loop: 'Repeating a call that has had the same result three times.',
};

/** For completion and hovers in reins.json. Reading the file is more lenient, for other products' dialects. */
export function configJsonSchema(): Record<string, unknown> {
  const action = z.enum(['allow', 'ask', 'deny']);
  const rule = z.union([action, z.record(z.string(), action)]);
  const named = Object.entries(PERMISSIONS).map(([name, text]) => [name, rule.optional().describe(text)] as const);
  const permission = z
    .union([action, z.object(Object.fromEntries(named)).catchall(rule)])
    .describe('Rules by name and pattern. The last matching rule wins.');
  const byName = (entry: z.ZodType, text: string) => z.record(z.string(), entry).describe(text);

  const config = z.object({
    $schema: z.string(),
    model: modelName,
    small_model: modelName.describe('A cheaper model for small jobs, as provider/model.'),
    default_agent: z.string().describe('The agent of a new session.'),
    permission,
    provider: byName(providerSchema, 'Model providers, by id.'),
    agent: byName(
      agentSchema.extend({ permission: permission.optional() }),
      'Custom agents, and changes to built-in ones.',
    ),
    command: byName(commandSchema, 'Slash commands, by name.'),
    mcp: byName(mcpSchema, 'MCP servers, by name.'),
    instructions: textsSchema.describe('Paths, globs or URLs of more instructions for the model.'),
    skills: z.object({ paths: textsSchema.optional() }).describe('More folders that hold skills.'),
    shell: shellSchema.describe('Where commands run: each in a fresh process, or in a terminal that keeps its state.'),
    pass_env: textsSchema.describe('Variables holding provider keys that commands may see all the same.'),
    sandbox: sandboxSchema.describe("Confines commands. A project can tighten the user's sandbox but not loosen it."),
    limits: limitsSchema.describe('Where a run stops.'),
  });
  const schema = z.toJSONSchema(config.partial(), { io: 'input', target: 'draft-7', unrepresentable: 'any' });
  return { ...schema, title: 'Reins config', allowComments: true, allowTrailingCommas: true };
}
