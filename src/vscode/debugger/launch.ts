import { extname } from 'node:path';
import * as vscode from 'vscode';
import { nodeDisk, ToolError } from '../../engine/light';

const NODE = { type: 'node', outputCapture: 'std', skipFiles: ['<node_internals>/**'] };
const BY_EXTENSION: Record<string, { type: string }> = {
  ...Object.fromEntries(['.js', '.cjs', '.mjs', '.ts', '.cts', '.mts'].map((extension) => [extension, NODE])),
  '.py': { type: 'debugpy' },
};

export const folderOf = (root: string) => vscode.workspace.getWorkspaceFolder(vscode.Uri.file(root));

/** Those of the folder, and then those of the workspace file and the user's settings. */
function listed<Item>(section: 'launch' | 'tasks', key: string, root: string): Item[] {
  const found = vscode.workspace.getConfiguration(section, vscode.Uri.file(root)).inspect<Item[]>(key);
  const lists = [found?.workspaceFolderValue, found?.workspaceValue, found?.globalValue];
  return lists.flatMap((list) => (Array.isArray(list) ? list.filter(Boolean) : []));
}

const configurationsIn = (root: string) => listed<vscode.DebugConfiguration>('launch', 'configurations', root);

function choices(root: string): string {
  const names = new Set(configurationsIn(root).map(({ name }) => JSON.stringify(name)));
  return names.size > 0 ? `The configurations are: ${[...names].join(', ')}.` : 'launch.json has no configuration.';
}

function withAdapter(configuration: vscode.DebugConfiguration): vscode.DebugConfiguration {
  const adapters: { type: string }[] = vscode.extensions.all.flatMap(
    ({ packageJSON }) => packageJSON.contributes?.debuggers ?? [],
  );
  if (adapters.some(({ type }) => type === configuration.type)) return configuration;
  throw new ToolError(`No extension for the debug type "${configuration.type}" is installed. Use logging instead.`);
}

/** The configuration is copied now, so that what the card shows is what starts. */
export function launchOf(
  { configuration, program, args }: { configuration?: string; program?: string; args?: string[] },
  root: string,
): vscode.DebugConfiguration {
  if (!vscode.workspace.isTrusted) throw new ToolError('VS Code does not debug until the user trusts this workspace.');
  if (!configuration === !program) throw new ToolError(`Give either program or configuration. ${choices(root)}`);
  if (program) {
    const adapter = BY_EXTENSION[extname(program)];
    if (!adapter) throw new ToolError(`program takes JavaScript, TypeScript or Python. ${choices(root)}`);
    const launch = { name: 'Reins', request: 'launch', program, args, cwd: root, console: 'internalConsole' };
    return withAdapter({ ...adapter, ...launch });
  }
  const named = configurationsIn(root).find(({ name }) => name === configuration);
  if (!named) throw new ToolError(`There is no configuration "${configuration}". ${choices(root)}`);
  return withAdapter({ ...JSON.parse(JSON.stringify(named)), ...(args && { args }) });
}

export function expectFile(path: string): void {
  if (nodeDisk.info(path)?.kind !== 'file') throw new ToolError(`${path} is not a file. Find it with glob.`);
}

/** For the card: the configuration, and the tasks that it runs. */
export function describeConfiguration(launch: vscode.DebugConfiguration, root: string): string {
  const tasks = listed<{ label?: string; dependsOn?: string | string[] }>('tasks', 'tasks', root);
  const labels = new Set([launch.preLaunchTask, launch.postDebugTask].filter(Boolean));
  const described = [];
  for (const label of labels) {
    const task = tasks.find((each) => each.label === label);
    for (const other of [task?.dependsOn ?? []].flat()) labels.add(other);
    if (task) described.push(`It runs the task ${JSON.stringify(task, null, 2)}`);
  }
  return [`Start the configuration ${JSON.stringify(launch, null, 2)}`, ...described].join('\n');
}
