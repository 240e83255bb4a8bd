import { absolutePath, pathsOf } from '../../base/paths';
import type { Workspace } from '../../base/workspace';
import { markdownBelow } from '../read/markdown';
import { ConfigReader, type ReaderContext } from '../read/reader';
import type { ConfigFile, ConfigLocation } from '../setting';
import { readClaudeAgent, readClaudeCommand, readCopilotPrompt } from './agents-and-commands';
import { readClaudeSettings } from './claude-settings';
import { readClaudeState, readMcpFile } from './mcp-files';

const CLAUDE = 'Claude Code';
/** Negative, so that every imported file lies below Reins's own config. */
const FIRST_RANK = -1000;

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};

/** Files that can hold denies or guards, and that Reins does not read. */
const UNREAD = [
  ['Cursor', '.cursorignore'],
  ['Cursor', '.cursor/cli.json'],
  ['Cursor', '.cursor/hooks.json'],
  ['Cline', '.clineignore'],
] as const;

const warnUnread = (reader: ConfigReader) =>
  reader.warn(1, 'Reins does not read this file, so nothing that it denies is denied. Copy that to reins.json.');

const warnAboveRoot = (reader: ConfigReader) =>
  reader.warn(1, 'As in Claude Code, this file counts only in its own folder. Its denies and hooks do not hold here.');

type Read = (reader: ConfigReader, name: string) => void;

export const claudeFolder = (workspace: Workspace) =>
  absolutePath(workspace.env.CLAUDE_CONFIG_DIR || '~/.claude', workspace);

export function managedFolder(workspace: Workspace): string {
  const chosen = workspace.env.REINS_CLAUDE_MANAGED_DIR;
  return chosen ? absolutePath(chosen, workspace) : (MANAGED_FOLDERS[workspace.platform] ?? '/etc/claude-code');
}

/** The files of Claude Code, Copilot and Cursor, lowest first. `folders` is empty where the project is not trusted. */
export function readImports(context: ReaderContext, folders: readonly string[]): ConfigFile[] {
  const { workspace, disk } = context;
  const { join } = pathsOf(workspace.platform);
  const { root, home } = workspace;
  const files: ConfigFile[] = [];
  let layer: ConfigLocation['layer'] = 'user';
  let rank = FIRST_RANK;

  function add(path: string, product: string, read: Read, { name = '', holdsRules = false } = {}): void {
    if (disk.info(path)?.kind !== 'file') return;
    // If the project is the home folder, the same file comes up in both layers.
    if (read !== readClaudeState && files.some((file) => file.path === path)) return;
    const file = new ConfigReader({ path, layer, rank, product, foreign: false }, context).read((own) =>
      read(own, name),
    );
    // Half a file could be an agent without its limits, or allows without their denies.
    files.push({ ...file, holdsRules, settings: file.error ? [] : file.settings });
  }
  function file(path: string, product: string, read: Read, holdsRules = false): void {
    rank++;
    add(path, product, read, { holdsRules });
  }
  function markdown(folder: string, product: string, read: Read, ending?: RegExp): void {
    rank++;
    for (const { path, name } of markdownBelow(context, folder, ending)) add(path, product, read, { name });
  }
  /** Looks at the folder first, so that a project without one pays for one look-up. */
  function claude(folder: string, settings: string[]): void {
    const end = rank + 5;
    if (disk.info(folder)?.kind === 'folder') {
      if (!disk.info(`${folder}/.`)) {
        const reader = new ConfigReader({ path: folder, layer, rank, product: CLAUDE, foreign: false }, context);
        const closed = reader.read(() => reader.fail(undefined, 'The folder cannot be opened. Check its permissions.'));
        files.push({ ...closed, holdsRules: true });
      }
      for (const name of settings) file(join(folder, name), CLAUDE, (reader) => readClaudeSettings(reader), true);
      markdown(join(folder, 'agents'), CLAUDE, readClaudeAgent);
      markdown(join(folder, 'commands'), CLAUDE, readClaudeCommand);
    }
    rank = end;
  }

  const state = join(workspace.env.CLAUDE_CONFIG_DIR ? claudeFolder(workspace) : home, '.claude.json');
  file(join(home, '.cursor', 'mcp.json'), 'Cursor', readMcpFile);
  file(state, CLAUDE, readClaudeState);
  claude(claudeFolder(workspace), ['settings.json']);

  layer = 'project';
  if (folders.length > 0) {
    file(join(root, '.cursor', 'mcp.json'), 'Cursor', readMcpFile);
    file(join(root, '.vscode', 'mcp.json'), 'Copilot', readMcpFile);
    markdown(join(root, '.github', 'prompts'), 'Copilot', readCopilotPrompt, /\.prompt\.md$/i);
    for (const [product, name] of UNREAD) add(join(root, name), product, warnUnread);
    for (const folder of folders) {
      if (folder !== root) add(join(folder, '.claude', 'settings.json'), CLAUDE, warnAboveRoot);
      file(join(folder, '.mcp.json'), CLAUDE, readMcpFile);
      const shared = folder === root ? ['settings.json'] : [];
      const local = folder === root || folder === folders[0] ? ['settings.local.json'] : [];
      claude(join(folder, '.claude'), [...shared, ...local]);
    }
    file(state, CLAUDE, readClaudeState);
  }

  layer = 'user';
  rank = -2;
  const managed = join(managedFolder(workspace), 'managed-settings.json');
  file(managed, CLAUDE, (reader) => readClaudeSettings(reader, { isManaged: true }), true);
  return files;
}
