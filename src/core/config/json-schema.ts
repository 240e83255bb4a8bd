import * as z from 'zod';
import { HOOK_EVENTS } from '../base/config';
import * as schemas from './schema';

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
  websearch: 'Searching the web through the provider. Patterns match the query.',
  task: "Starting a subagent. Patterns match the subagent's name.",
  switch_agent: "Patterns match the target's name.",
  skill: "Patterns match the skill's name.",
  question: 'Asking the user a question.',
  todowrite: 'Keeping the todo list.',
  lsp: "Using the editor's language features.",
  debugger: "Driving the editor's debugger. Patterns match the action.",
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
  const agent = schemas.agentSchema.extend({ permission: permission.optional() });
  const byName = (entry: z.ZodType, text: string) => z.record(z.string(), entry).describe(text);

  const config = z.object({
    $schema: z.string(),
    model: schemas.modelName,
    small_model: schemas.modelName.describe('A cheaper model for small jobs, as provider/model.'),
    fallback_models: schemas.fallbackSchema.describe(
      'The models that take over, in order, when a provider stays down.',
    ),
    acp: schemas.acpSchema.describe('For "reins acp". It counts only in your own config.'),
    default_agent: z.string().describe('The agent of a new session.'),
    permission,
    provider: byName(schemas.providerSchema, 'Model providers, by id.'),
    agent: byName(agent, 'Custom agents, and changes to built-in ones.'),
    command: byName(schemas.commandSchema, 'Slash commands, by name.'),
    mcp: byName(schemas.mcpSchema, 'MCP servers, by name.'),
    instructions: schemas.texts.describe('Paths, globs or URLs of more instructions for the model.'),
    skills: z.object({ paths: schemas.texts.optional() }).describe('More folders that hold skills.'),
    shell: schemas.shellSchema.describe(
      'Where commands run: each in a fresh process, or in a terminal that keeps its state.',
    ),
    pass_env: schemas.texts.describe('Variables holding provider keys that commands may see all the same.'),
    sandbox: schemas.sandboxSchema.describe(
      "Confines commands. A project can tighten the user's sandbox but not loosen it.",
    ),
    checks: byName(schemas.checkSchema, 'Commands that must pass after a turn that changed files, by name.'),
    hooks: z
      .partialRecord(
        z.enum(HOOK_EVENTS),
        z.array(z.object({ matcher: z.string().optional(), hooks: z.array(schemas.hookSchema) })),
      )
      .describe("Commands that run at events, in Claude Code's format."),
    formatter: z
      .union([z.boolean(), z.record(z.string(), schemas.formatterSchema)])
      .describe('Programs that format a file after an edit, by name.'),
    import: schemas.importSchema.describe(
      "true takes over all of Claude Code's, Copilot's and Cursor's setup; false ignores it.",
    ),
    worktree: schemas.worktreeSchema.describe('What a new worktree needs to run the project.'),
    limits: schemas.limitsSchema.describe('Where a run stops.'),
  });
  const schema = z.toJSONSchema(config.partial(), { io: 'input', target: 'draft-7', unrepresentable: 'any' });
  return { ...schema, title: 'Reins config', allowComments: true, allowTrailingCommas: true };
}
