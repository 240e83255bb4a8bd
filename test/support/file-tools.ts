// Also used inside the extension host, so it imports nothing of Vitest's.
import { agentsOf, primaryAgent } from '../../src/core/agents/agents';
import { ToolError } from '../../src/core/base/errors';
import type { Workspace } from '../../src/core/base/workspace';
import { createConfigSource } from '../../src/core/config/source';
import type { FileServices } from '../../src/core/files/file-services';
import type { ModelInfo } from '../../src/core/models/model';
import { createPolicy } from '../../src/core/permissions/policy';
import type { Action, RunContext, ToolContext, ToolResult } from '../../src/core/tool-api/tool';
import { fileTools } from '../../src/core/tools';
import type { ToolWrite } from '../../src/core/undo/ledger/journal';
import { nodeDisk as disk } from '../../src/node/disk';
import { diskFiles } from '../../src/node/disk-files';
import { locateRipgrep, ripgrepSearch } from '../../src/node/ripgrep';
import { withWriteLock } from '../../src/node/undo/write-lock';
import type { JsonObject } from '../../src/protocol/entries';

export interface ToolOptions extends Partial<Parameters<typeof fileTools>[0]> {
  model?: Partial<ModelInfo>;
}

/** The real file tools under the workspace's real rules, but with no gate: every action may run. */
export function fileToolsIn(workspace: Workspace, { model, ...services }: ToolOptions = {}) {
  const writes: ToolWrite[] = [];
  const journal: FileServices['journal'] = {
    recordWrites: (planned, write) =>
      withWriteLock(workspace.store, async () => {
        await write();
        writes.push(...planned);
      }),
  };
  const search = ripgrepSearch(() => locateRipgrep({ env: process.env }));
  const tools = fileTools({ files: diskFiles, disk, search, journal, ...services });

  const source = createConfigSource({ workspace, disk, projectConfig: true });
  const config = source.current();
  const agent = primaryAgent(config, 'code');
  const inputs = { workspace, disk, agent, ancestors: [], chosenAgent: 'code', sessionRules: [], grants: [] };
  const policy = createPolicy({ ...inputs, configOf: (root) => source.current(root) });
  const context: ToolContext = {
    workspace,
    config,
    policy,
    policyOf: () => policy,
    configOf: () => context.config,
    agent,
    agents: agentsOf(config),
    model: { name: 'scripted/main', hasPrice: false, takesImages: true, prefersPatches: false, ...model },
    shell: 'stateless',
    thread: '',
    reply: '',
    depth: 0,
    signal: new AbortController().signal,
  };

  async function prepare(name: string, input: JsonObject, more: Partial<ToolContext> = {}): Promise<Action> {
    const tool = tools.find((one) => one.name === name);
    if (!tool) throw new Error(`There is no tool ${name}.`);
    return tool.prepare(input, { ...context, ...more });
  }
  /** A `ToolError` comes back as a failed result. */
  const run = (action: Action | Promise<Action>): Promise<ToolResult> =>
    Promise.resolve(action)
      .then((ready) => ready.run({} as RunContext))
      .catch((error: unknown) => {
        if (error instanceof ToolError) return { failed: true, output: error.message };
        throw error;
      });
  const call = (name: string, input: JsonObject, more?: Partial<ToolContext>) => run(prepare(name, input, more));
  return {
    tools,
    context,
    writes,
    prepare,
    run,
    call,
    read: (filePath: string, more: JsonObject = {}) => call('read', { filePath, ...more }),
    edit: (filePath: string, oldString: string, newString: string, more: JsonObject = {}) =>
      call('edit', { filePath, oldString, newString, ...more }),
    overwrite: (filePath: string, content: string) => call('write', { filePath, content }),
    patch: (...lines: string[]) => call('apply_patch', { patchText: patchOf(...lines) }),
  };
}

export const patchOf = (...lines: string[]) => ['*** Begin Patch', ...lines, '*** End Patch'].join('\n');
