import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './lib/paths.mjs';
import { run } from './lib/programs.mjs';
import { ensureCodeServer, withSetUp } from './lib/setup.mjs';
import { setUpPrograms } from './lib/test-programs.mjs';
import { failedWindowFiles, summarise, withSecondRun } from './lib/test-summary.mjs';

const HELP = `Usage: npm test -- [--all] [FILTER...]

Fetches the programs that the tests need into .tools/, then runs lint, types, the check for unused code and the tests.

  --all     Also fetch the large programs: llama.cpp, Ollama, two Python MCP SDKs, Wine and Node for Windows
  FILTER    Passed to Vitest, such as test/unit or -t NAME`;

const REPORT = join(root, 'test-results', 'report.json');

const CHECKS = {
  lint: ['biome', 'check', '--error-on-warnings'],
  'types of src': ['tsc'],
  'types of webview': ['tsc', '-p', 'webview'],
  'unused code': ['knip'],
};

function passes(title, [tool, ...args], env = process.env) {
  console.log(`\n== ${title}`);
  try {
    run(join(root, 'node_modules', '.bin', process.platform === 'win32' ? `${tool}.cmd` : tool), args, { env });
    return true;
  } catch {
    return false;
  }
}

function runTests(filters) {
  rmSync(REPORT, { force: true });
  const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${REPORT}`];
  const env = { ...process.env, REINS_BUILT: '1' };
  const vitestPassed = passes('tests', ['vitest', 'run', ...reporters, ...filters], env);
  return { vitestPassed, report: existsSync(REPORT) ? JSON.parse(readFileSync(REPORT, 'utf8')) : undefined };
}

/** VS Code itself now and then loses a click or opens a workspace empty, so such a file gets one new window. */
function runWithSecondChance(filters) {
  const first = runTests(filters);
  const files = failedWindowFiles(first.report);
  if (files.length === 0 || filters.length > 0) return first;
  return withSecondRun(first.report, runTests(files));
}

const args = process.argv.slice(2);
if (args.includes('--help') || args.includes('-h')) {
  console.log(HELP);
  process.exit(0);
}

await withSetUp(async () => {
  // First, since conda makes no prefix of a folder that already holds the other programs.
  ensureCodeServer();
  const missing = setUpPrograms({ all: args.includes('--all') });
  const failedChecks = Object.keys(CHECKS).filter((title) => !passes(title, CHECKS[title]));
  console.log('\n== package');
  const { packageExtension } = await import('./lib/vsix.mjs');
  await packageExtension();
  const tests = runWithSecondChance(args.filter((arg) => arg !== '--all'));
  const isCi = !['', '0', 'false'].includes(process.env.CI ?? '');
  const { lines, failed } = summarise({ ...tests, failedChecks, missing, isCi });
  console.log(lines.join('\n'));
  process.exitCode = failed > 0 ? 1 : 0;
});
