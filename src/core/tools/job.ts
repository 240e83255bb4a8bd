// biome-ignore-all lint/suspicious/noControlCharactersInRegex: input for a job is checked for control characters
import * as z from 'zod';
import { ToolError } from '../errors';
import type { Need } from '../permissions/need';
import type { Job } from '../shell/jobs';
import { leaveSandbox } from '../shell/placement';
import { report } from '../shell/report';
import type { Shells } from '../shell/shells';
import { oneLine } from '../text';
import { defineTool, type Running, type Tool, type ToolContext } from './tool';

const DEFAULT_WAIT_MS = 2000;
const LONGEST_WAIT_MS = 600_000;
const QUIET_MS = 300;
const CONTROL_KEYS = new Set(['\x03', '\x04']);

const schema = z.object({
  id: z.string(),
  action: z.enum(['read', 'send', 'stop']),
  input: z.string().optional().describe('A line to send; \\u0003 is Ctrl+C, \\u0004 Ctrl+D'),
  wait: z.number().optional().describe(`Longest wait for output, in ms; default ${DEFAULT_WAIT_MS}`),
});

export function jobTool({ shells }: { shells: Shells }): Tool {
  return defineTool({
    name: 'job',
    permission: 'bash',
    schema,
    describe: () =>
      'Reads the new output of a job that bash started, sends it input, or stops it with its children. Jobs end with the session.',
    prepare({ id, action, input, wait = DEFAULT_WAIT_MS }, context) {
      const job = shells.jobs.get(id);
      const sent = action === 'send' ? keystrokes(input, job) : undefined;
      const line = sent === undefined || CONTROL_KEYS.has(sent) ? undefined : sent.slice(0, -1);
      const { folder, host } = job.facts;
      return {
        title: `${action} ${job.id}: ${oneLine(line ?? job.command, 160)}`,
        needs: line === undefined ? [] : needsOf(line, job, shells, context),
        preview: () => ({ kind: 'command', command: line ?? '', folder, host }),
        async run(running) {
          const release = await running.commandStarts({ background: false });
          const work = action === 'stop' ? job.execution.stop() : attend(job, sent, wait, running, context);
          await work.finally(release);
          const { command, execution, confinement } = job;
          const notes = { notices: [stateOf(job)], hints: [host && `On ${host}`] };
          return report({ command, execution, confinement, ...notes, host: shells.status(context.shell).host });
        },
      };
    },
  });
}

/** Only whole, plain lines are sent, so that what the job reads is what was judged. */
function keystrokes(input: string | undefined, job: Job): string {
  refuseEnded(job);
  if (input === undefined) throw new ToolError('Give "input" to send. An empty string presses Enter.');
  const text = input.replace(/\r\n?/g, '\n').replace(/\n$/, '');
  if (CONTROL_KEYS.has(text)) return text;
  const isKey = job.facts.kind === 'terminal' ? /[\x00-\x09\x0b-\x1f\x7f]/ : /[\x00-\x08\x0b-\x1f\x7f]/;
  if (isKey.test(text)) throw new ToolError('Not sent: input is plain text, or a lone Ctrl+C or Ctrl+D.');
  if (text.endsWith('\\')) throw new ToolError('Not sent: the input ends in a backslash. Send the whole line at once.');
  return `${text}\n`;
}

function refuseEnded(job: Job): void {
  if (job.execution.end) throw new ToolError(`Not sent: ${job.id} has ended. Read it for its last output.`);
}

function needsOf(line: string, { facts, confinement }: Job, shells: Shells, { policy, shell }: ToolContext): Need[] {
  const { dialect, folder, host } = facts;
  // A job that another agent started may be free to write where this agent is not.
  const sandboxed = confinement !== undefined && (confinement.readOnly || !policy.readOnly);
  const escapes = !confinement && shells.status(shell).sandbox.state !== 'off';
  return [
    { kind: 'command', line, dialect, folder, host, env: {}, sandboxed },
    ...(escapes ? [leaveSandbox(line, 'The job runs outside the sandbox.')] : []),
  ];
}

async function attend(job: Job, sent: string | undefined, wait: number, running: Running, { signal }: ToolContext) {
  if (sent !== undefined) {
    // Input for a command that has ended would reach the terminal's own shell.
    refuseEnded(job);
    job.execution.command.send(sent);
  }
  const ms = Math.min(Math.max(wait, 0), LONGEST_WAIT_MS);
  await job.execution.watch({ ms, signal, quietMs: QUIET_MS, show: (tail) => running.showOutput(tail) });
}

function stateOf({ id, execution }: Job): string {
  const { stoppedBy } = execution;
  if (!execution.end) return `${id} is still running.`;
  if (stoppedBy) return `${id} was stopped${stoppedBy === 'user' ? ' by the user' : ''}.`;
  return `${id} has ended${execution.end.exitCode === 0 ? ' with exit code 0' : ''}.`;
}
