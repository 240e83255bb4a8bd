import * as z from 'zod';
import type { Json, JsonObject } from '../../protocol/entries';
import { commandTitle } from '../../protocol/transcript-calls';
import { ToolError } from '../base/errors';
import { oneLine } from '../base/strings';
import { DEFAULT_TIMEOUT_MS, describeShell } from '../shell/description';
import { refuseDeviceNames } from '../shell/device-names';
import { confineLate, mayLeaveSandbox, needsOf, place } from '../shell/placement';
import { runCommand } from '../shell/run';
import type { Shells } from '../shell/shells';
import { ignored, type Synonyms } from '../tool-api/arguments';
import { defineTool, type Tool } from '../tool-api/tool';

const schema = z.object({
  command: z.string(),
  workdir: z.string().optional().describe('Folder for this call only'),
  timeout: z.number().optional().describe(`In ms; default ${DEFAULT_TIMEOUT_MS}`),
  background: z.boolean().optional().describe('Start a job and return its id'),
  unsandboxed: z.boolean().optional().describe('Ask to run it outside the sandbox, where that stopped it'),
});

const synonyms: Synonyms = {
  command: commandOf,
  cmd: commandOf,
  cwd: 'workdir',
  dir: 'workdir',
  directory: 'workdir',
  dir_path: 'workdir',
  working_dir: 'workdir',
  working_directory: 'workdir',
  timeout_ms: 'timeout',
  run_in_background: 'background',
  is_background: 'background',
  dangerouslyDisableSandbox: 'unsandboxed',
  with_escalated_permissions: 'unsandboxed',
  sandbox_permissions: (value) => ({ unsandboxed: value === 'require_escalated' }),
  // These say how soon or how much Codex reports, and which rule it would propose.
  yield_time_ms: ignored,
  max_output_tokens: ignored,
  prefix_rule: ignored,
};

/** Codex gives a command as its words, most often `["bash", "-lc", LINE]`. */
function commandOf(value: Json): JsonObject {
  if (!Array.isArray(value) || !value.every((word) => typeof word === 'string')) return { command: value };
  const [program, flag = '', line] = value;
  if (value.length === 3 && program === 'bash' && /^-l?c$/.test(flag)) return { command: line };
  const quoted = (word: string) => (/^[\w./:@%+,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  return { command: value.map(quoted).join(' ') };
}

export function bashTool({ shells }: { shells: Shells }): Tool {
  return defineTool({
    name: 'bash',
    permission: 'bash',
    schema,
    synonyms,
    unlisted: (context) =>
      shells.status(context.shell).sandbox.state === 'on' && mayLeaveSandbox(context) ? [] : ['unsandboxed'],
    describe: ({ shell, policy, config, workspace, unattended }) =>
      describeShell({
        info: shells.info(shell),
        sandbox: shells.status(shell).sandbox,
        readOnly: policy.readOnly,
        unattended: !!unattended,
        allowedHosts: config.sandbox.allowedHosts,
        platform: workspace.platform,
      }),
    async prepare(input, context) {
      const { command } = input;
      if (!command.trim()) throw new ToolError('The command is empty. Give the line to run.');
      if (command.includes('\0')) throw new ToolError("A command cannot hold a NUL character. Use printf '\\0'.");
      const placement = await place(input, shells, context);
      const { folder, host, dialect, kind } = placement.info;
      if (context.workspace.platform === 'win32' && dialect === 'bash' && !host)
        await refuseDeviceNames(placement.line);
      const offersSandbox = () => kind === 'stateless' && context.shell === kind && shells.offersSandbox();
      return {
        title: oneLine(commandTitle(command, input.workdir), 200),
        needs: needsOf(input, placement),
        needsNow: () => needsOf(input, placement, shells.status(context.shell).sandbox.state === 'on'),
        preview: () =>
          ({ kind: 'command', command: placement.line, folder, host, offersSandbox: offersSandbox() }) as const,
        run: async (running) =>
          runCommand({ input, placement: await confineLate(placement, shells, context), shells, context, running }),
      };
    },
  });
}
