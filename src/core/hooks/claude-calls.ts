import type { JsonObject } from '../../protocol/entries';
import { absolutePath } from '../base/paths';
import type { Workspace } from '../base/workspace';
import { type FilePatch, parsePatch } from '../files/match/patch';
import type { Tool, ToolResult } from '../tool-api/tool';

/** A call as a script that was written for Claude Code expects it. */
export interface ClaudeCall {
  name: string;
  input: JsonObject;
}

const NAMES: Record<string, string> = {
  bash: 'Bash',
  read: 'Read',
  edit: 'Edit',
  write: 'Write',
  glob: 'Glob',
  grep: 'Grep',
  webfetch: 'WebFetch',
  websearch: 'WebSearch',
  task: 'Agent',
  skill: 'Skill',
  todowrite: 'TodoWrite',
  question: 'AskUserQuestion',
  lsp: 'LSP',
};

const FIELDS: Record<string, string> = {
  filePath: 'file_path',
  oldString: 'old_string',
  newString: 'new_string',
  replaceAll: 'replace_all',
  background: 'run_in_background',
  include: 'glob',
};

/** A patch is one call for each file, and input for a job is a command, so that neither gets past a guard. */
export function claudeCalls(tool: Tool, input: JsonObject, workspace: Workspace): ClaudeCall[] {
  if (tool.mcp)
    return [{ name: `mcp__${tool.mcp.server}__${tool.permission.slice(tool.mcp.server.length + 1)}`, input }];
  if (tool.name === 'apply_patch')
    return parsePatch(String(input.patchText)).flatMap((patch) => patchCalls(patch, workspace));
  if (tool.name === 'job' && typeof input.input === 'string')
    return [{ name: 'Bash', input: { command: input.input } }];
  const name = NAMES[tool.name];
  if (name === undefined) return [{ name: tool.name, input }];
  const fields = Object.entries(input).map(([key, value]) => [
    (name === 'Skill' ? 'skill' : FIELDS[key]) ?? key,
    key === 'filePath' && typeof value === 'string' ? absolutePath(value, workspace) : value,
  ]);
  return [{ name, input: Object.fromEntries(fields) }];
}

function patchCalls(patch: FilePatch, workspace: Workspace): ClaudeCall[] {
  const call = (name: string, path: string, more: JsonObject) => ({
    name,
    input: { file_path: absolutePath(path, workspace), ...more },
  });
  if (patch.kind === 'add') return [call('Write', patch.path, { content: patch.text })];
  const lines = patch.kind === 'update' ? patch.hunks.flatMap((hunk) => hunk.lines) : [];
  const without = (sign: string) => lines.flatMap((line) => (line.sign === sign ? [] : line.text)).join('\n');
  const paths = patch.kind === 'update' && patch.moveTo ? [patch.path, patch.moveTo] : [patch.path];
  return paths.map((path) => call('Edit', path, { old_string: without('+'), new_string: without('-') }));
}

/** Our input for a hook's `updatedInput`, or undefined for a call that the hook saw in another shape. */
export function rewrittenInput(tool: Tool, before: JsonObject, updated: JsonObject): JsonObject | undefined {
  if (tool.name === 'apply_patch' || tool.name === 'job') return undefined;
  // The tools take Claude Code's parameter names. It has no `workdir`, so a hook does not mean to drop that.
  return tool.name === 'bash' && before.workdir ? { workdir: before.workdir, ...updated } : updated;
}

export function claudeResponse({ name, input }: ClaudeCall, { output }: ToolResult): JsonObject {
  // A command's two streams are one here.
  if (name === 'Bash') return { stdout: output, stderr: '', interrupted: false };
  return { ...(input.file_path && { filePath: input.file_path }), success: true, output };
}
