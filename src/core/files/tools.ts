import type { Entry } from '../../protocol/entries';
import { messageOf, ToolError } from '../errors';
import { applyPatchTool } from '../tools/apply-patch';
import { editTool } from '../tools/edit';
import { globTool } from '../tools/glob';
import { grepTool } from '../tools/grep';
import { lspTool } from '../tools/lsp';
import { readTool } from '../tools/read';
import type { Action, Tool } from '../tools/tool';
import { writeTool } from '../tools/write';
import type { FileServices } from './file-services';
import { SeenFiles } from './seen';

interface FileToolInputs extends Omit<FileServices, 'seen'> {
  /** The host that the terminal is on, where that is not this machine. */
  remoteHost?: () => string | undefined;
  /** The session's entries, of all threads. */
  history?: () => readonly Entry[];
}

/** The file tools of one session. */
export function fileTools({ remoteHost, history, ...inputs }: FileToolInputs): Tool[] {
  const services = { ...inputs, seen: new SeenFiles(history) };
  const tools = [readTool, globTool, grepTool, editTool, writeTool, applyPatchTool].map((tool) => tool(services));
  if (services.language) tools.push(lspTool(services, services.language));
  return tools.map((tool) => ({
    ...tool,
    async prepare(input, context) {
      const action = await tool.prepare(input, context);
      const host = remoteHost?.();
      return host === undefined ? action : sayingItIsLocal(action, host);
    },
  }));
}

function sayingItIsLocal(action: Action, host: string): Action {
  const note = `\n(File tools act on the local machine. The terminal is on ${host}: use bash for files there.)`;
  return {
    ...action,
    failure: action.failure && action.failure + note,
    async run(running) {
      const result = await action.run(running).catch((error: unknown) => {
        throw error instanceof ToolError ? new ToolError(messageOf(error) + note) : error;
      });
      return { ...result, output: result.output + note };
    },
  };
}
