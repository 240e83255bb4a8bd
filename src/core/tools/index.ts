import type { Entry } from '../../protocol/entries';
import type { Disk } from '../base/disk';
import type { CommandChanges } from '../files/command-changes';
import type { FileServices } from '../files/file-services';
import { SeenFiles } from '../files/seen';
import { type Tool, withNote } from '../tool-api/tool';
import { bashTool } from './bash';
import { applyPatchTool } from './files/apply-patch';
import { editTool } from './files/edit';
import { globTool } from './files/glob';
import { grepTool } from './files/grep';
import { lspTool } from './files/lsp';
import { readTool } from './files/read';
import { writeTool } from './files/write';
import { jobTool } from './job';
import { questionTool } from './question';
import { skillTool } from './skill';
import { switchAgentTool } from './switch-agent';
import { taskTool } from './task';
import { todowriteTool } from './todowrite';
import { webfetchTool } from './webfetch';
import { websearchTool } from './websearch';

type ToolServices = Parameters<typeof fileTools>[0] &
  Parameters<typeof websearchTool>[0] &
  Parameters<typeof bashTool>[0] & { disk: Disk; fetch: typeof fetch; commandChanges: CommandChanges };

/** One session's tools. The order is fixed, because it is part of what providers cache. */
export function builtInTools(services: ToolServices): Tool[] {
  const { commandChanges } = services;
  return [
    ...fileTools(services),
    commandChanges.watch(bashTool(services)),
    commandChanges.watch(jobTool(services)),
    todowriteTool,
    webfetchTool(services),
    websearchTool(services),
    skillTool(services),
    questionTool,
    taskTool,
    switchAgentTool,
  ];
}

interface FileToolInputs extends Omit<FileServices, 'seen'> {
  seen?: SeenFiles;
  /** The host that the terminal is on, where that is not this machine. */
  remoteHost?: () => string | undefined;
  /** The session's entries, of all threads. */
  history?: () => readonly Entry[];
}

export function fileTools({ remoteHost, history, seen = new SeenFiles(history), ...inputs }: FileToolInputs): Tool[] {
  const services = { ...inputs, seen };
  const tools = [readTool, globTool, grepTool, editTool, writeTool, applyPatchTool].map((tool) => tool(services));
  if (services.language) tools.push(lspTool(services, services.language));
  return tools.map((tool) => ({
    ...tool,
    async prepare(input, context) {
      const action = await tool.prepare(input, context);
      const host = remoteHost?.();
      const note =
        host && `(File tools act on the local machine. The terminal is on ${host}: use bash for files there.)`;
      return withNote(action, note);
    },
  }));
}
