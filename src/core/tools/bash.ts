import * as z from 'zod';
import { ToolError } from '../errors';
import { DEFAULT_TIMEOUT_MS, describeShell } from '../shell/description';
import { refuseDeviceNames } from '../shell/device-names';
import { confineLate, needsOf, type Order, place } from '../shell/placement';
import { runCommand } from '../shell/run';
import type { Shells } from '../shell/shells';
import { oneLine } from '../text';
import { defineTool, type Running, type Tool, type ToolContext } from './tool';

const schema = z.object({
  command: z.string(),
  workdir: z.string().optional().describe('Folder for this call only'),
  timeout: z.number().optional().describe(`In ms; default ${DEFAULT_TIMEOUT_MS}`),
  background: z.boolean().optional().describe('Start a job and return its id'),
});

const sandboxedSchema = schema.extend({
  unsandboxed: z.boolean().optional().describe('Ask the user to run it outside the sandbox, where that stopped it'),
});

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
    async prepare(input: Order, context: ToolContext) {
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
          runCommand({ input, placement: await confineLate(placement, shells, context), shells, context, running }),
      };
    },
  };
  const plain = defineTool({ ...definition, schema });
  const sandboxed = defineTool({ ...definition, schema: sandboxedSchema });
  const offered = ({ shell }: ToolContext) => (shells.status(shell).sandbox.state === 'on' ? sandboxed : plain);
  return { ...sandboxed, parameters: (context) => offered(context).parameters(context) };
}
