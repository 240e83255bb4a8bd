import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach } from 'vitest';
import { dist, tools } from '../../../scripts/lib/paths.mjs';
import { type Tree, writeTree } from '../scratch';
import { type ServedEditor, serveEditor } from './browser';
import { createProfile, PLAIN_SETTINGS, type Profile } from './profile';
import { Workbench } from './workbench';

const WINDOW_SETTINGS = {
  'security.workspace.trust.startupPrompt': 'never',
  // A second TypeScript server costs seconds in each window. The in-host suites run with both.
  'typescript.tsserver.useSyntaxServer': 'never',
};

/** The built-in extensions of every window. The other 80 or so add seconds to each load. */
const BUILT_INS = `diff git git-base javascript json log markdown-basics node_modules python shellscript theme-defaults
  theme-seti typescript-basics`.split(/\s+/);

interface TestExtension {
  /** At least `name`. It is published by "test", and activated at start-up unless this says otherwise. */
  manifest: { name: string } & Record<string, unknown>;
  /** CommonJS source that exports `activate`. */
  code: string;
}

interface WindowOptions {
  /** The project's files. With several folders, each path starts with its folder's name. */
  files?: Tree;
  /** Names for a multi-root workspace, or none for a window with no folder. */
  folders?: string[];
  homeFiles?: Tree;
  /** The user's reins.json. */
  config?: object;
  settings?: Record<string, unknown>;
  env?: Record<string, string>;
  /** Opens in Restricted Mode. */
  untrusted?: boolean;
  extensions?: TestExtension[];
  /** More of VS Code's own extensions, by their folders' names. */
  builtIns?: string[];
  /** With all of VS Code's own extensions and parts, and a browser and server that are not tuned. */
  stock?: boolean;
  /** Runs before the window opens, for `git init` and the like. */
  prepare?(paths: { root: string; home: string }): void | Promise<void>;
}

class EditorWindow extends Workbench {
  constructor(
    private readonly editor: ServedEditor,
    /** The project's folder, or the parent of a multi-root workspace's folders. */
    readonly root: string,
    readonly home: string,
  ) {
    super(editor.page);
  }

  /** Saves test-results/NAME.png and gives its path. */
  screenshot(name: string): Promise<string> {
    return this.editor.screenshot(name);
  }

  read(path: string): string {
    return readFileSync(join(this.root, path), 'utf8');
  }

  write(files: Tree): void {
    writeTree(this.root, files);
  }
}

/** Copies the one installation of the .vsix, which is seconds quicker than installing it for each window. */
function addExtensions(profile: Profile, extras: TestExtension[]): void {
  const [installed, folder] = [join(dist, 'installed', 'extensions'), join(profile.folder, 'extensions')];
  cpSync(installed, folder, { recursive: true });
  const list = JSON.parse(readFileSync(join(folder, 'extensions.json'), 'utf8').replaceAll(installed, folder));
  for (const { manifest, code } of extras) {
    const base = { publisher: 'test', version: '1.0.0', engines: { vscode: '^1.101.0' }, main: 'main.js' };
    const whole = { ...base, activationEvents: ['onStartupFinished'], ...manifest };
    writeTree(join(folder, manifest.name), { 'package.json': whole, 'main.js': code });
    list.push({
      identifier: { id: `test.${manifest.name}` },
      version: base.version,
      location: { $mid: 1, scheme: 'file', path: join(folder, manifest.name) },
      relativeLocation: manifest.name,
    });
  }
  writeFileSync(join(folder, 'extensions.json'), JSON.stringify(list));
}

/** The flags that leave out the other built-in extensions. A code-server of the developer's own keeps them. */
function fewBuiltIns(profile: Profile, more: string[] = []): string[] {
  const [all, few] = [join(tools, 'share/code-server/lib/vscode/extensions'), join(profile.folder, 'built-ins')];
  if (!existsSync(all)) return [];
  mkdirSync(few);
  for (const name of [...BUILT_INS, ...more]) symlinkSync(join(all, name), join(few, name));
  return ['--builtin-extensions-dir', few];
}

function workspaceQuery(root: string, folders: string[] | undefined): string {
  if (!folders) return `folder=${encodeURIComponent(root)}`;
  if (folders.length === 0) return 'ew=true';
  for (const name of folders) mkdirSync(join(root, name), { recursive: true });
  writeTree(root, { 'project.code-workspace': { folders: folders.map((path) => ({ path })) } });
  return `workspace=${encodeURIComponent(join(root, 'project.code-workspace'))}`;
}

/**
 * Opens a window with the .vsix installed. Await it at the top level of a test file: the window closes after the
 * file's last test, and a failed test leaves a screenshot.
 */
export async function openWindow(options: WindowOptions = {}): Promise<EditorWindow> {
  const profile = createProfile({ ...WINDOW_SETTINGS, ...(options.stock ? {} : PLAIN_SETTINGS), ...options.settings });
  const root = join(profile.folder, 'project');
  Object.assign(profile.env, options.env);
  mkdirSync(root);
  writeTree(root, options.files ?? {});
  writeTree(profile.home, options.homeFiles ?? {});
  if (options.config) writeTree(profile.home, { '.config/reins/reins.json': options.config });
  addExtensions(profile, options.extensions ?? []);
  await options.prepare?.({ root, home: profile.home });

  const flags = [
    ...(options.untrusted ? [] : ['--disable-workspace-trust']),
    ...(options.stock ? [] : fewBuiltIns(profile, options.builtIns)),
  ];
  const editor = await serveEditor(profile, flags, { quick: !options.stock });
  const window = new EditorWindow(editor, root, profile.home);
  const close = () => editor.close().then(profile.remove);
  try {
    const url = `${editor.url}/?${workspaceQuery(root, options.folders)}`;
    if (options.folders?.length) await window.openWorkspace(url);
    else await editor.page.goto(url).then(() => window.ready());
  } catch (error) {
    await editor.screenshot('failed-to-open').finally(close);
    throw error;
  }
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail') await editor.screenshot(`failed-${task.name.slice(0, 80)}`);
  });
  afterAll(close);
  return window;
}
