import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { build } from 'rolldown';
import { nodeBundle } from '../../../build.config.mjs';
import { buildId } from '../../../scripts/lib/build-id.mjs';
import { root } from '../../../scripts/lib/paths.mjs';
import { stageExtension } from '../../../scripts/lib/stage.mjs';
import { writeTree } from '../scratch';
import { serveEditor } from './browser';
import { createProfile, PLAIN_SETTINGS, type Profile } from './profile';
import type { Outcome } from './suite';

const SUITES = join(root, 'test', 'editor');
const ENDING = '.suite.ts';
const LONGEST_RUN_MS = 12 * 60_000;

interface Launch {
  profile: Profile;
  project: string;
  extension: string;
  tests: string;
}

function chosenSuites(): string[] {
  const wanted = process.env.REINS_SUITE?.split(',') ?? [''];
  return readdirSync(SUITES)
    .filter((file) => file.endsWith(ENDING) && wanted.some((start) => file.startsWith(start)))
    .map((file) => file.slice(0, -ENDING.length));
}

/** suites.cjs, with the `run` that VS Code calls. It lies inside the extension, and so gets the extension's own API. */
async function bundleSuites(outdir: string, outcomes: string): Promise<void> {
  const loaders = chosenSuites().map((name) => `'${name}': () => import('./${name}${ENDING}')`);
  const contents = `
    import { appendFileSync } from 'node:fs';
    import { runSuites } from '../support/editor/suite';
    const report = (outcome) => appendFileSync(${JSON.stringify(outcomes)}, JSON.stringify(outcome) + '\\n');
    export const run = () => runSuites({ ${loaders} }, new RegExp(${JSON.stringify(process.env.REINS_TEST ?? '')}), report);`;
  const entry = join(SUITES, 'suites.js');
  const plugin = {
    name: 'suites',
    resolveId: (id: string) => (id === entry ? id : null),
    load: (id: string) => (id === entry ? contents : null),
  };
  const options = nodeBundle({ input: entry, dir: outdir, buildId: buildId(), plugins: [plugin] });
  // A suite exports nothing, so tree shaking would drop it.
  await build({ ...options, treeshake: false, output: { ...options.output, minify: false } });
}

/** Installs an extension that adds a variable to terminals, as the Python extension does. */
function installVariableExtension({ folder }: Profile): void {
  const manifest = { name: 'variables', publisher: 'test', version: '1.0.0', engines: { vscode: '^1.80.0' } };
  writeTree(join(folder, 'extensions', 'test.variables-1.0.0'), {
    'package.json': { ...manifest, main: 'main.js', activationEvents: ['*'] },
    'main.js': `exports.activate = (context) => context.environmentVariableCollection.replace('FROM_EXTENSION', 'extension');`,
  });
}

async function runInCodeServer({ profile, project, extension, tests }: Launch): Promise<void> {
  const editor = await serveEditor(profile, ['--disable-workspace-trust'], { quick: true });
  try {
    const remote = (path: string) => `vscode-remote://${new URL(editor.url).host}${path}`;
    const payload = JSON.stringify([
      ['extensionDevelopmentPath', remote(extension)],
      ['extensionTestsPath', remote(tests)],
    ]);
    const exit = Promise.withResolvers<number>();
    await editor.page.exposeFunction('codeAutomationExit', exit.resolve);
    await editor.page.exposeFunction('codeAutomationLog', (type: string, args: unknown[]) => {
      if (process.env.REINS_EDITOR_LOG) process.stderr.write(`[${type}] ${args.join(' ')}\n`);
    });
    await editor.page.goto(`${editor.url}/?${new URLSearchParams({ folder: project, payload })}`);
    const code = await Promise.race([exit.promise, sleep(LONGEST_RUN_MS, 'no exit in time', { ref: false })]);
    await editor.screenshot('in-host-end');
    if (code !== 0) throw new Error(`The extension host ended with: ${code}. Set REINS_EDITOR_LOG=1 to see its log.`);
  } finally {
    await editor.close();
  }
}

async function runInDesktop({ profile, project, extension, tests }: Launch): Promise<void> {
  const { runTests } = await import('@vscode/test-electron');
  const folders = ['user-data', 'extensions'].map((name) => `--${name}-dir=${join(profile.folder, name)}`);
  await runTests({
    extensionDevelopmentPath: extension,
    extensionTestsPath: tests,
    extensionTestsEnv: profile.env,
    launchArgs: [project, ...folders, '--password-store=basic'],
  });
}

/** Runs the suites in one extension host. A host that crashes or hangs is one more failed outcome. */
export async function runInHost(): Promise<Outcome[]> {
  // One window has VS Code's own chat and `vscode.lm`, as most users' do.
  const profile = createProfile({ ...PLAIN_SETTINGS, 'chat.disableAIFeatures': false });
  const [project, extension] = [join(profile.folder, 'project'), join(profile.folder, 'extension')];
  const [tests, log] = [join(extension, 'suites.cjs'), join(profile.folder, 'outcomes.jsonl')];
  try {
    mkdirSync(project);
    stageExtension(extension);
    installVariableExtension(profile);
    await bundleSuites(extension, log);
    const launch = process.env.REINS_EDITOR === 'desktop' ? runInDesktop : runInCodeServer;
    const crashes = await launch({ profile, project, extension, tests }).then(
      () => [],
      (error) => [{ name: 'the extension host runs to its end', milliseconds: 0, failure: String(error) }],
    );
    const lines = existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : [];
    return [...lines.map((line): Outcome => JSON.parse(line)), ...crashes];
  } finally {
    profile.remove();
  }
}
