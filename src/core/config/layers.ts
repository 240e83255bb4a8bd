import { absolutePath, isInside, pathsOf } from '../base/paths';
import type { Workspace } from '../base/workspace';
import { readImports } from './imports/sources';
import { nodeOf } from './read/config-node';
import { readConfig, readConfigFile, readSettingsFile } from './read/json-config';
import { parseJsonc } from './read/jsonc';
import { mapOf } from './read/keys';
import { readKiloIgnore } from './read/kilo-ignore';
import { markdownBelow, readAgentFile, readCommandFile, readSkillsBelow } from './read/markdown';
import { ConfigReader, type ReaderContext } from './read/reader';
import type { ConfigFile, ConfigLocation } from './setting';

const PRODUCTS = [
  { name: 'kilo', folders: ['.kilocode', '.kilo'] },
  { name: 'opencode', folders: ['.opencode'] },
  { name: 'reins', folders: ['.reins'] },
];
const SKILL_FOLDERS = ['.claude/skills', '.agents/skills'];
const MARKDOWN: [folders: string[], read: (reader: ConfigReader, name: string) => void][] = [
  [['mode', 'modes'], (reader, name) => readAgentFile(reader, name, { mode: 'primary' })],
  [['agent', 'agents'], readAgentFile],
  [['command', 'commands'], readCommandFile],
];
/** The ranks reserved for each config folder, which is more than its files can use. */
const RANKS_IN_FOLDER = 100;

/** One of VS Code's settings files, or its values where the file is out of reach. */
export interface EditorSettings {
  path: string;
  values?: Record<string, unknown>;
}

export interface LayerOptions {
  projectConfig: boolean;
  editor?: { keys: readonly string[]; user: EditorSettings[]; workspace: EditorSettings[] };
}

/** From the top of the repository down to the root. */
export function projectFolders({ root, repository, platform }: Workspace): string[] {
  const { dirname } = pathsOf(platform);
  const folders = [root];
  if (!repository) return folders;
  for (let at = root; dirname(at) !== at && isInside(dirname(at), repository.top, platform); at = dirname(at)) {
    folders.unshift(dirname(at));
  }
  return folders;
}

/** Every config file of a workspace folder, lowest first. */
export function readLayers(context: ReaderContext, { projectConfig, editor }: LayerOptions): ConfigFile[] {
  const { workspace } = context;
  const { join } = pathsOf(workspace.platform);
  const walk = new LayerWalker(context);
  const keys = editor?.keys ?? ['permission'];
  walk.files.push(...readImports(context, projectConfig ? projectFolders(workspace) : []));

  for (const folder of SKILL_FOLDERS) walk.skills(join(workspace.home, folder));
  for (const { name, folders } of PRODUCTS) {
    walk.folder(join(workspace.configHome, name), name, name === 'reins' ? [] : ['config']);
    if (name === 'reins') continue;
    for (const folder of folders) walk.folder(join(workspace.home, folder), name);
    walk.variables(name);
  }
  walk.settings(editor?.user ?? [], keys);
  if (!projectConfig) return walk.files;

  const folders = projectFolders(workspace);
  for (const folder of folders) {
    walk.enterProject(folder);
    for (const skills of SKILL_FOLDERS) walk.skills(join(folder, skills));
    for (const { name, folders: own } of PRODUCTS) {
      walk.json(folder, name);
      for (const inner of own) walk.folder(join(folder, inner), name);
      if (name !== 'kilo') continue;
      walk.file(join(folder, '.kilocodeignore'), true, (reader) => readKiloIgnore(reader, folder));
    }
  }
  for (const folder of folders) {
    walk.enterProject(folder);
    if (folder === workspace.root) walk.settings(editor?.workspace ?? [], keys);
    walk.settings([{ path: join(folder, '.vscode', 'settings.json') }], keys);
  }
  return walk.files;
}

/**
 * Visits the config locations in order. Each has a fixed rank, whether or not it exists, so that the old settings of a
 * deleted file can be put back in the right position.
 */
class LayerWalker {
  readonly files: ConfigFile[] = [];
  private readonly visited = new Set<string>();
  private readonly join: (...parts: string[]) => string;
  private layer: ConfigLocation['layer'] = 'user';
  private outerFolder: string | undefined;
  private rank = 0;

  constructor(private readonly context: ReaderContext) {
    this.join = pathsOf(context.workspace.platform).join;
  }

  enterProject(folder: string): void {
    this.layer = 'project';
    this.outerFolder = folder === this.context.workspace.root ? undefined : folder;
  }

  json(folder: string, name: string): void {
    for (const ending of ['json', 'jsonc'])
      this.file(this.join(folder, `${name}.${ending}`), name !== 'reins', readConfigFile);
  }

  folder(folder: string, product: string, moreNames: string[] = []): void {
    const end = this.rank + RANKS_IN_FOLDER;
    if (this.context.disk.info(folder)?.kind === 'folder') {
      // Otherwise its files would look absent, and their denies would be dropped.
      if (!this.context.disk.info(`${folder}/.`)) {
        this.add(folder, false, (reader) =>
          reader.fail(undefined, 'The folder cannot be opened. Check its permissions.'),
        );
      }
      const others = PRODUCTS.map(({ name }) => name).filter((name) => name !== product);
      for (const name of [...moreNames, ...others, product]) this.json(folder, name);
      for (const [names, read] of MARKDOWN) {
        for (const below of names) this.markdown(this.join(folder, below), product !== 'reins', read);
      }
      for (const below of ['skill', 'skills']) this.skills(this.join(folder, below));
    }
    this.rank = end;
  }

  skills(folder: string): void {
    this.rank++;
    if (this.context.disk.info(folder)?.kind !== 'folder') return;
    this.add(folder, false, (reader) => readSkillsBelow(reader, folder));
  }

  /** The variables with which opencode and Kilo take more config. */
  variables(product: string): void {
    const { workspace } = this.context;
    const variable = (ending: string) => `${product.toUpperCase()}_${ending}`;
    const [file, folder] = ['CONFIG', 'CONFIG_DIR'].map((ending) => workspace.env[variable(ending)]);
    if (file) this.file(absolutePath(file, workspace), true, readConfigFile);
    if (folder) this.folder(absolutePath(folder, workspace), product);
    for (const name of ['CONFIG_CONTENT', 'PERMISSION'].map(variable)) {
      const text = workspace.env[name];
      if (!text) continue;
      this.rank++;
      this.add(`$${name}`, true, (reader) => {
        const value = parseJsonc(reader.file.path, text, workspace.env);
        readConfig(reader, name.endsWith('PERMISSION') ? mapOf([{ key: 'permission', value }]) : value);
      });
    }
  }

  settings(all: EditorSettings[], keys: readonly string[]): void {
    const end = this.rank + RANKS_IN_FOLDER;
    for (const { path, values } of all) {
      if (values) {
        this.rank++;
        this.add(path, false, (reader) => readConfig(reader, nodeOf(values)));
      } else {
        this.file(path, false, (reader) => readSettingsFile(reader, keys));
      }
    }
    this.rank = end;
  }

  file(path: string, foreign: boolean, read: (reader: ConfigReader) => void): void {
    this.rank++;
    this.addIfThere(path, foreign, read);
  }

  private markdown(folder: string, foreign: boolean, read: (reader: ConfigReader, name: string) => void): void {
    this.rank++;
    for (const { path, name } of markdownBelow(this.context, folder)) {
      this.addIfThere(path, foreign, (reader) => read(reader, name));
    }
  }

  private addIfThere(path: string, foreign: boolean, read: (reader: ConfigReader) => void): void {
    const { disk } = this.context;
    const kind = disk.info(path)?.kind;
    if (kind === 'file') this.add(path, foreign, read);
    else if (!kind && disk.linkTarget(path) !== undefined) {
      this.add(path, foreign, (reader) => reader.warn(undefined, 'This is a link to a file that does not exist.'));
    }
  }

  private add(path: string, foreign: boolean, read: (reader: ConfigReader) => void): void {
    // If the project is the home folder, the same file comes up in both layers.
    if (this.visited.has(path)) return;
    this.visited.add(path);
    const reader = new ConfigReader({ path, layer: this.layer, foreign, rank: this.rank }, this.context);
    reader.outerFolder = this.outerFolder;
    this.files.push(reader.read(read));
  }
}
