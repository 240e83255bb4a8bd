import * as z from 'zod';
import { defineTool, type RequiredPermission, type Tool, type ToolContext } from '../../engine';
import { absolutePath, oneLine, shownPath, ToolError } from '../../engine/light';
import type { DebugDriver } from './driver';

const DEFAULT_WAIT_MS = 30_000;
const LONGEST_WAIT_MS = 600_000;
/** In a smaller window the default tools leave no room for this one. */
const SMALLEST_WINDOW = 8192;

const DESCRIPTION = `Runs a program in the editor's debugger, to see real values instead of guessing or adding logging. \
start takes a JavaScript or Python program, or the name of a configuration in launch.json. start, continue and the steps \
wait for the next pause or the exit, and return the place, source, stack, locals and output; inspect returns them again. \
Uncaught exceptions pause. Start again after an edit. The program is stopped when you answer.`;

const schema = z.object({
  action: z.enum(['start', 'continue', 'next', 'stepIn', 'stepOut', 'inspect', 'evaluate', 'stop']),
  configuration: z.string().optional(),
  program: z.string().optional(),
  args: z.array(z.string()).optional(),
  breakpoints: z
    .array(z.object({ filePath: z.string(), line: z.int().positive(), condition: z.string().optional() }))
    .max(50)
    .optional()
    .describe('Replace your earlier ones'),
  expression: z.string().optional().describe('For evaluate'),
  timeout: z.number().optional().describe(`How long to wait for a pause, in ms; default ${DEFAULT_WAIT_MS}`),
});

type Input = z.output<typeof schema>;

export interface Drivers {
  open(session: string): Promise<DebugDriver>;
  find(session: string): DebugDriver | undefined;
}

export function debuggerTool(drivers: Drivers): Tool {
  return defineTool({
    name: 'debugger',
    permission: 'debugger',
    schema,
    synonyms: { path: 'filePath', file: 'filePath' },
    describe({ model: { contextLimit }, agent }) {
      const hasRoom = contextLimit === undefined ? agent.name === 'debug' : contextLimit >= SMALLEST_WINDOW;
      return hasRoom ? DESCRIPTION : undefined;
    },
    prepare: async (input, context) => prepare(input, context, await drivers.open(context.session)),
    workEnds: async (session) => drivers.find(session)?.workEnds(),
  });
}

function expectFitting({ action, expression, breakpoints, program, configuration, args }: Input): void {
  if ((action === 'evaluate') !== !!expression?.trim())
    throw new ToolError('evaluate needs an expression, and no other action takes one.');
  if (action !== 'start' && (program || configuration || args?.length))
    throw new ToolError('Only start takes a program, a configuration or args.');
  if (breakpoints?.length && ['inspect', 'evaluate', 'stop'].includes(action))
    throw new ToolError('Give breakpoints with start, continue or a step.');
}

async function prepare(input: Input, context: ToolContext, driver: DebugDriver) {
  expectFitting(input);
  const { describeConfiguration, expectFile, launchOf } = await import('./launch');
  const { workspace, policy, signal } = context;
  const { action, expression, timeout = 0 } = input;
  const program = input.program && absolutePath(input.program, workspace);
  const launch = action === 'start' ? launchOf({ ...input, program }, workspace.root) : undefined;
  const setsBreakpoints = !['inspect', 'evaluate', 'stop'].includes(action);
  const breakpoints = (setsBreakpoints ? input.breakpoints : undefined)?.map(({ filePath, line, condition }) => ({
    path: absolutePath(filePath, workspace),
    line,
    condition: condition?.trim() || undefined,
  }));
  const files = [...new Set([program || [], breakpoints?.map(({ path }) => path) ?? []].flat())];

  const command = program && [shownPath(program, workspace), ...(input.args ?? []).map((word) => JSON.stringify(word))];
  const subject = command ? command.join(' ') : (input.configuration ?? expression ?? '');
  const title = oneLine(`${action} ${subject}`, 200);
  const conditions = breakpoints?.flatMap(({ condition }) => condition ?? []) ?? [];
  const runsCode = !!launch || action === 'evaluate' || conditions.length > 0;
  const needs: RequiredPermission[] = [
    { kind: 'subject', name: 'debugger', subject: action },
    ...files.map((path) => ({ kind: 'path', name: 'read', path }) as const),
  ];
  if (conditions.length > 0) needs.push({ kind: 'subject', name: 'debugger', subject: 'evaluate' });
  if (runsCode && context.isSandboxed()) {
    const whole = [`debugger ${action}`, subject, ...conditions].filter(Boolean).join(' ');
    needs.push({
      kind: 'person',
      name: 'leave_sandbox',
      subject: whole,
      reason: 'The debugger runs outside the sandbox.',
    });
  }

  function preview() {
    const what = launch && !program ? describeConfiguration(launch, workspace.root) : `${VERBS[action]} ${subject}`;
    const places = (breakpoints ?? []).map(
      ({ path, line, condition }) =>
        `Pause at ${shownPath(path, workspace)}:${line}${condition ? ` if ${condition}` : ''}`,
    );
    return { kind: 'text', text: [what.trim(), ...places].join('\n') } as const;
  }
  const waitMs = Math.min(timeout > 0 ? timeout : DEFAULT_WAIT_MS, LONGEST_WAIT_MS);
  const call = { action, launch, breakpoints, expression, waitMs, signal, folders: workspace, mayRead: policy.mayRead };
  return {
    title,
    needs,
    preview,
    failure: launch ? undefined : driver.absence,
    async run(running: Parameters<DebugDriver['run']>[1]) {
      for (const path of files) expectFile(path);
      return driver.run(call, running);
    },
  };
}

const VERBS: Record<Input['action'], string> = {
  start: 'Run',
  continue: 'Let the program run on',
  next: 'Step over',
  stepIn: 'Step into',
  stepOut: 'Step out',
  inspect: 'Look at the paused program',
  evaluate: 'Evaluate',
  stop: 'Stop debugging',
};
