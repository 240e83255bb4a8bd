import * as vscode from 'vscode';
import { externalTools, type Tool } from '../../engine';
import { oneLine } from '../../engine/light';
import type { Feature } from '../feature';
import { plainText, say } from '../ui';

const SETTING = 'extensionTools';

/** The setting's scope is the user's own settings, so that a project cannot turn a tool on. */
function ticked(): string[] {
  const names = vscode.workspace.getConfiguration('reins').get(SETTING);
  return Array.isArray(names) ? names : [];
}

/** The tools of `vscode.lm.tools` that the user has ticked. They are named and judged as an MCP server's are. */
export function extensionToolsFeature(): Feature & { tools(): Tool[] } {
  let made = { key: '', tools: [] as Tool[] };

  function tools(): Tool[] {
    const names = ticked();
    if (names.length === 0) return [];
    // VS Code has no event for a change to the list.
    const listed = vscode.lm.tools.filter(({ name }) => names.includes(name));
    const offered = listed
      .map(({ name, description, inputSchema }) => ({
        name,
        description,
        inputSchema: { type: 'object', ...inputSchema },
      }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
    const key = JSON.stringify(offered);
    if (key === made.key) return made.tools;
    const callable = offered.map((tool): Parameters<typeof externalTools>[0][number] => ({
      ...tool,
      server: 'vscode',
      call: async (input, signal) => (await import('./invoke')).invoke(tool.name, input, signal),
    }));
    made = { key, tools: externalTools(callable) };
    return made.tools;
  }

  return { tools, commands: { 'reins.chooseExtensionTools': choose } };
}

async function choose(): Promise<void> {
  const names = ticked();
  const items = vscode.lm.tools.map(({ name, description }) => ({
    name,
    label: plainText(name),
    detail: plainText(oneLine(description, 200)),
    picked: names.includes(name),
  }));
  if (items.length === 0) return say('No extension offers a tool to language models.');
  const picked = await vscode.window.showQuickPick(items, {
    title: "Reins: Choose Other Extensions' Tools",
    placeHolder: 'The model may use what you tick. Each call asks, unless a rule allows it.',
    canPickMany: true,
    matchOnDetail: true,
  });
  if (!picked) return;
  // An extension may be turned off in this window only.
  const absent = names.filter((name) => !items.some((item) => item.name === name));
  const all = [...absent, ...picked.map(({ name }) => name)];
  await vscode.workspace.getConfiguration('reins').update(SETTING, all, vscode.ConfigurationTarget.Global);
}
