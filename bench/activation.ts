// How long the installed extension takes to load and activate, by VS Code's own clock, beside its built-in Git extension.
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installExtension } from '../scripts/lib/code-server.mjs';
import { vsix } from '../scripts/lib/paths.mjs';
import { serveEditor } from '../test/support/editor/browser';
import { createProfile } from '../test/support/editor/profile';
import { Workbench } from '../test/support/editor/workbench';
import { writeTree } from '../test/support/scratch';
import { medians, rounded } from './support/measure';

const WINDOWS = 5;

const profile = createProfile();
const root = join(profile.folder, 'project');
writeTree(root, { 'README.md': '' });
installExtension(profile.folder, vsix);
const timings = join(profile.folder, 'own-time');
timeOwnCode();
const editor = await serveEditor(profile, ['--disable-workspace-trust']);
const workbench = new Workbench(editor.page);

/** VS Code's figure includes its loader's wait for a core, so the installed copy also gets timers around our code. */
function timeOwnCode(): void {
  const extensions = join(profile.folder, 'extensions');
  const installed = readdirSync(extensions).find((name) => name.startsWith('reins.reins-')) ?? '';
  const file = join(extensions, installed, 'dist', 'extension.cjs');
  const timed = `'use strict'; require('vscode'); const loadBegan = performance.now();
    ${readFileSync(file, 'utf8')};
    const [loadTime, untimed] = [performance.now() - loadBegan, exports.activate];
    exports.activate = (context) => {
      const began = performance.now();
      untimed(context);
      require('node:fs').writeFileSync(${JSON.stringify(timings)}, String(loadTime + performance.now() - began));
    };`;
  writeFileSync(file, timed);
}

async function activationOf(name: string): Promise<number> {
  const row = editor.page.locator('.runtime-extensions-editor .extension', {
    has: editor.page.getByText(name, { exact: true }),
  });
  return Number(/(\d+)ms/.exec(await row.locator('.activation-time', { hasText: /\d+ms/ }).innerText())?.[1]);
}

try {
  const runs = [];
  await editor.page.goto(`${editor.url}/?folder=${encodeURIComponent(root)}`);
  await workbench.ready();
  while (runs.length < WINDOWS) {
    await workbench.reload();
    await workbench.command('Developer: Show Running Extensions');
    runs.push({
      'Reins activates, ms': await activationOf('Reins'),
      'of that, our own code, ms': rounded(Number(readFileSync(timings, 'utf8'))),
      'Git activates, ms': await activationOf('Git'),
    });
  }
  console.table({ ...medians(runs), 'the .vsix, MB': rounded(statSync(vsix).size / 1e6, 2) });
} finally {
  await editor.close().then(profile.remove);
}
