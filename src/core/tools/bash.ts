import * as z from 'zod';
import { ToolError } from '../errors';
import { DEFAULT_TIMEOUT_MS, describeShell, LONGEST_TIMEOUT_MS } from '../shell/description';
import { refuseDeviceNames } from '../shell/device-names';
import { Execution, type Outcome } from '../shell/execution';
import { confineLate, confirmPlace, needsOf, type Placement, place } from '../shell/placement';
import { report } from '../shell/report';
import type { Shells } from '../shell/shells';
import { stateNote } from '../shell/state-note';
import { oneLine } from '../text';
import { defineTool, type Running, type Tool, type ToolContext, type ToolResult } from './tool';

/** Long enough to catch a command that fails at once. */
const JOB_START_MS = 500;

const schema = z.object({
  command: z.string(),
  workdir: z.string().optional().describe('Folder for this call only'),
  timeout: z.number().optional().describe(`In ms; default ${DEFAULT_TIMEOUT_MS}`),
  background: z.boolean().optional().describe('Start a job and return its id'),
});

const sandboxedSchema = schema.extend({
  unsandboxed: z.boolean().optional().describe('Ask the user to run it outside the sandbox, where that stopped it'),
});

type Input = z.output<typeof sandboxedSchema>;

export function bashTool({ shells }: { shells: Shells }): Tool {
  const definition = {
    name: 'bash',
    permission: 'bash',
    describe: ({ shell, policy, config, workspace }: ToolContext) =>
      describeShell({
        facts: shells.facts(shell),
        sandbox: shells.status(shell).sandbox,
        readOnly: policy.readOnly,
        allowedHosts: config.sandbox.allowedHosts,
        platform: workspace.platform,
      }),
    async prepare(input: Input, context: ToolContext) {
      const { command } = input;
      if (!command.trim()) throw new ToolError('The command is empty. Give the line to run.');
      if (command.includes('\0')) throw new ToolError("A command cannot hold a NUL character. Use printf '\\0'.");
      const placement = await place(input, shells, context);
      const { folder, host, dialect, kind } = placement.facts;
      if (context.workspace.platform === 'win32' && dialect === 'bash' && !host) await refuseDeviceNames(command);
      const offersSandbox = () => kind === 'stateless' && context.shell === kind && shells.offersSandbox();
      return {
        title: oneLine(command, 200),
        needs: needsOf(input, placement),
        preview: () => ({ kind: 'command', command, folder, host, offersSandbox: offersSandbox() }) as const,
        run: async (running: Running) =>
          run({ input, placement: await confineLate(placement, shells, context), shells, context, running }),
      };
    },
  };
  const plain = defineTool({ ...definition, schema });
  const sandboxed = defineTool({ ...definition, schema: sandboxedSchema });
  const offered = ({ shell }: ToolContext) => (shells.status(shell).sandbox.state === 'on' ? sandboxed : plain);
  return { ...sandboxed, parameters: (context) => offered(context).parameters(context) };
}

interface Call {
  input: Input;
  placement: Placement;
  shells: Shells;
  context: ToolContext;
  running: Running;
}

async function run(call: Call): Promise<ToolResult> {
  const { input, placement, context, running } = call;
  const timeout = Math.min(input.timeout && input.timeout > 0 ? input.timeout : DEFAULT_TIMEOUT_MS, LONGEST_TIMEOUT_MS);
  const { execution, release } = await start(call);
  const outcome = await execution.watch({
    ms: input.background ? JOB_START_MS : timeout,
    signal: context.signal,
    show: (tail) => running.showOutput(tail),
    untilWaiting: true,
  });
  const goesOn =
    outcome !== 'ended' && outcome !== 'stopped' && (input.background || placement.facts.kind === 'terminal');
  try {
    if (outcome !== 'ended' && !goesOn) await execution.stop();
    const remains = goesOn ? execution.ended.then((end) => end.leftovers) : execution.end?.leftovers;
    if (remains) void remains.then(await running.commandStarts({ background: true }));
  } finally {
    release();
  }
  if (execution.end?.neverStarted) throw new ToolError([...placement.notices, execution.end.notice].join(' '));
  const isJob = goesOn || (input.background && outcome === 'ended');
  const { command } = input;
  const { facts, confinement } = placement;
  const job = isJob ? call.shells.jobs.add({ command, execution, facts, confinement }) : undefined;
  const hint = facts.kind === 'stateless' && outcome === 'ended' && (await stateNote(command));
  return report({
    command,
    execution,
    confinement,
    notices: [...placement.notices, job ? jobNotice(job.id, outcome, call) : stopNotice(outcome, timeout)],
    hints: [whereabouts(call, execution), hint, execution.end?.leftovers && LEFTOVERS],
    failed: outcome !== 'ended' && !goesOn,
  });
}

async function start({ input, placement, shells, context, running }: Call) {
  const { facts, found, confinement } = placement;
  if (input.background) shells.jobs.checkRoom();
  const release = await running.commandStarts({ background: false });
  try {
    if (!input.background) await confirmPlace(placement, context);
    context.signal.throwIfAborted();
    const runner = confinement ?? (input.background ? shells.stateless : placement.shell);
    const workdir = facts.kind === 'terminal' && facts.folder === found.folder ? undefined : facts.folder;
    const request = { line: input.command, workdir, takesInput: input.background };
    return { execution: new Execution(runner, request, shells.newOutput()), release };
  } catch (error) {
    release();
    throw error;
  }
}

const LEFTOVERS =
  'The command left a process running, which ends with the session. Its further output is discarded; set background to keep it.';

function jobNotice(id: string, outcome: Outcome, { input }: Call): string {
  if (outcome === 'ended') return `Started as ${id}, which has already ended.`;
  if (input.background) return `Running as ${id}.`;
  const state = outcome === 'waiting' ? 'Waiting for input' : 'Still running';
  return `${state} in the terminal, as ${id}. The user can type into it, and the job tool can read it, send it input or stop it.`;
}

function stopNotice(outcome: Outcome, timeout: number): string | undefined {
  if (outcome === 'stopped') return 'Stopped before it finished.';
  if (outcome !== 'timeout') return undefined;
  return `Timed out after ${timeout} ms, and was killed with its children. Give a longer timeout, or set background.`;
}

/** Silent only for a command that ran, and left its shell, in the workspace root. */
function whereabouts({ placement, context }: Call, execution: Execution): string | undefined {
  const { facts, found, shell } = placement;
  const now = facts.kind === 'terminal' ? shell.facts() : found;
  const name = ({ folder, host }: typeof now) => (host ? `${folder} on ${host}` : folder);
  const local = now.host ? '. File tools still work on this machine' : '';
  if (name(now) !== name(found)) {
    return `Started in ${name(facts)}. The shell is now in ${name(now)}${found.host && !now.host ? ' on this machine' : ''}${local}`;
  }
  if (name(facts) === context.workspace.root) return undefined;
  return `${execution.end ? 'Ran' : 'Running'} in ${name(facts)}${local}`;
}
