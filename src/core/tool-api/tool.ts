import * as z from 'zod';
import type { NewProblem } from '../../protocol/checks';
import type { Display, Preview } from '../../protocol/display';
import type { Image, JsonObject, ShellKind, Usage } from '../../protocol/entries';
import type { Question, QuestionAnswer } from '../../protocol/requests';
import type { Agent } from '../agents/agent';
import type { Config } from '../base/config';
import { ToolError } from '../base/errors';
import { objectOf } from '../base/json';
import type { Workspace } from '../base/workspace';
import type { ModelInfo } from '../models/model';
import type { Policy, RequiredPermission } from '../permissions/decision';
import { normaliseArguments, type Synonyms } from './arguments';

/** The context of one call, or of describing the tools. Long-lived services are passed to a tool's factory instead. */
export interface ToolContext {
  workspace: Workspace;
  config: Config;
  /** The config of one of the workspace's folders. `config` is that of the session's root. */
  configOf(root: string): Config;
  policy: Policy;
  /** The policy that another agent would have in this one's place. */
  policyOf(agent: Agent): Policy;
  agent: Agent;
  agents: readonly Agent[];
  model: ModelInfo;
  shell: ShellKind;
  /** Whether the sandbox is enabled, by config or by the person's choice. */
  isSandboxed(): boolean;
  /** The session's id, for a host's tool, which all sessions share. */
  session: string;
  /** Names the conversation: empty for the main one, else the subagent's `task` call. */
  thread: string;
  /** The same for all calls of one reply, which the model wrote before it saw any of their results. */
  reply: string;
  /** Reins runs one of the user's checks. The model did not make this call. */
  runsCheck?: boolean;
  /** How many agents stand above this one. */
  depth: number;
  /** Set where nobody can be asked. */
  unattended?: { autoApprove: boolean };
  signal: AbortSignal;
}

/** What the sandbox needs of the session while a command runs. It still works once the call and its turn are over. */
export interface Oversight {
  /** The line is known only to read. */
  onlyReads: boolean;
  /** Asks the person where the rules do not decide. `ended` takes the question back. */
  mayConnect(host: string, ended: AbortSignal): Promise<boolean>;
  /** Puts a note for the person into the conversation. */
  tell(text: string): void;
}

/** What an action can do once it has been permitted. */
export interface RunContext {
  /** Shows the latest end of the output. The caller keeps it short and throttles it. */
  showOutput(tail: string): void;
  /** Tells config and undo that a command is about to run. Call the result when it has ended. */
  commandStarts(options: { background: boolean }): Promise<() => void>;
  /** Asks for a permission that only comes up while running, such as for a redirect. Throws if it is refused. */
  permit(title: string, needs: RequiredPermission[]): Promise<void>;
  oversight: Oversight;
  /** `withdrawn` takes the questions back. */
  ask(questions: Question[], withdrawn?: AbortSignal): Promise<QuestionAnswer>;
  /** Takes effect once all calls of the reply have their results. */
  switchAgent(target: Agent, reason: string): void;
  /** Runs a subagent and resolves with its answer. */
  delegate(agent: Agent, description: string, prompt: string): Promise<string>;
}

export interface ToolResult {
  output: string;
  images?: Image[];
  display?: Display;
  /** The call went wrong, but has output or a display worth keeping. Otherwise throw a `ToolError`. */
  failed?: boolean;
  /** The versions of the files that the model has now seen, by real path. See `SeenFiles`. */
  seen?: Record<string, string>;
  newProblems?: NewProblem[];
  /** What a request of the tool's own to the provider cost. */
  usage?: Usage;
}

export interface Action {
  /** One short line for the card, such as a path or a command. */
  title: string;
  needs: RequiredPermission[];
  /** Takes the place of `needs`, where they can change while an approval waits. */
  needsNow?(): RequiredPermission[];
  /** Set if `run` is sure to fail and the model may know why, so that the user is not asked in vain. */
  failure?: string;
  /** Only called where a person is asked. */
  preview?(): Preview | Promise<Preview>;
  run(running: RunContext): Promise<ToolResult>;
}

export interface Tool {
  name: string;
  /** The permission whose `*` deny hides the tool. */
  permission: string;
  /** Calls with the same value that follow each other in a reply may run at the same time. */
  overlaps?: 'reads' | 'tasks';
  /** The MCP server that offers the tool, and what that tells the model about using its tools. */
  mcp?: { server: string; instructions?: string };
  /** Added to the result where the call is denied. */
  whenDenied?: string;
  /** A JSON Schema. */
  parameters(context: ToolContext): JsonObject;
  /** The text for the model, which must not change from step to step; undefined where the tool is not on offer. */
  describe(context: ToolContext): string | undefined;
  /** The input under the tool's own parameter names. */
  normalise?(input: JsonObject): JsonObject;
  /** Changes nothing. Must not tell the model anything about a file that the gate would keep from it. */
  prepare(input: JsonObject, context: ToolContext): Action | Promise<Action>;
  /** Ends what the tool has left running, while undo still records the turn. Takes a bounded time. */
  workEnds?(session: string): Promise<void>;
}

interface ToolDefinition<Schema extends z.ZodType> extends Omit<Tool, 'parameters' | 'prepare'> {
  schema: Schema;
  synonyms?: Synonyms;
  /** Parameters of the schema that work but are left out of what the model is offered. */
  unlisted?(context: ToolContext): readonly string[];
  prepare(input: z.output<Schema>, context: ToolContext): Action | Promise<Action>;
}

const MAX_REPORTED_FAULTS = 10;

/** Makes a tool whose arguments are normalised and then checked against a schema. */
export function defineTool<Schema extends z.ZodType>(definition: ToolDefinition<Schema>): Tool {
  const { schema, synonyms, unlisted, prepare, ...tool } = definition;
  let cached: JsonObject | undefined;
  function jsonSchema(): JsonObject {
    cached ??= jsonSchemaOf(schema);
    return cached;
  }
  function parameters(context: ToolContext): JsonObject {
    const leftOut = unlisted?.(context);
    if (!leftOut) return jsonSchema();
    const listed = Object.entries(objectOf(jsonSchema().properties)).filter(([name]) => !leftOut.includes(name));
    return { ...jsonSchema(), properties: Object.fromEntries(listed) };
  }
  return {
    ...tool,
    parameters,
    normalise: (given) => normaliseArguments(given, jsonSchema(), synonyms).input,
    prepare(given, context) {
      const { input, faults } = normaliseArguments(given, jsonSchema(), synonyms);
      const parsed = schema.safeParse(input);
      if (parsed.success && faults.length === 0) return prepare(parsed.data, context);
      const issues = parsed.error?.issues.map(({ path, message }) => `${path.join('.') || 'arguments'}: ${message}`);
      const problems = [...faults, ...(issues ?? [])].slice(0, MAX_REPORTED_FAULTS).join('; ');
      const names = Object.keys(objectOf(parameters(context).properties)).join(', ');
      throw new ToolError(
        `Invalid arguments for ${tool.name} (${problems}), so nothing ran. It takes ${names}. Correct them and call it again.`,
      );
    },
  };
}

/** Wraps an action so that its result, or its error, ends with a note. */
export function withNote(action: Action, note: string | undefined): Action {
  if (!note) return action;
  return {
    ...action,
    failure: action.failure && `${action.failure}\n${note}`,
    async run(running) {
      const result = await action.run(running).catch((error: unknown) => {
        throw error instanceof ToolError ? new ToolError(`${error.message}\n${note}`) : error;
      });
      return { ...result, output: `${result.output}\n${note}` };
    },
  };
}

function jsonSchemaOf(schema: z.ZodType): JsonObject {
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, {
    io: 'input',
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return parameters as JsonObject;
}
