import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { findChromium } from './lib/chromium.mjs';
import { root } from './lib/paths.mjs';
import { findProgram, run } from './lib/programs.mjs';
import { ensureCodeServer, withSetUp } from './lib/setup.mjs';

const REPORT = join(root, 'test-results', 'report.json');

const CHECKS = {
  lint: ['biome', 'check', '--error-on-warnings'],
  'types of src': ['tsc'],
  'types of webview': ['tsc', '-p', 'webview'],
  'unused code': ['knip'],
};

/** The programs that tests run for real, with their Debian packages. */
const NEEDED = {
  git: 'git',
  openssl: 'openssl',
  rg: 'ripgrep',
  zsh: 'zsh',
  ssh: 'openssh-client',
  sshd: 'openssh-server',
};
const NEEDED_ON_LINUX = { bwrap: 'bubblewrap', socat: 'socat', ps: 'procps' };

function requirePrograms() {
  const missing = Object.entries({ ...NEEDED, ...(process.platform === 'linux' && NEEDED_ON_LINUX) })
    .filter(([program]) => !findProgram(program) && !existsSync(`/usr/sbin/${program}`))
    .map(([, debianPackage]) => debianPackage);
  try {
    findChromium();
  } catch {
    missing.push('chromium');
  }
  if (missing.length === 0) return;
  throw new Error(
    `The tests need programs that are not installed. On Debian:\n  sudo apt-get install ${missing.join(' ')}`,
  );
}

function passes(title, [tool, ...args], env = process.env) {
  console.log(`\n== ${title}`);
  try {
    run(join(root, 'node_modules', '.bin', process.platform === 'win32' ? `${tool}.cmd` : tool), args, { env });
    return true;
  } catch {
    return false;
  }
}

/** A file that could not even be loaded, or an error outside any test, counts as a failure too. */
function runTests(filters) {
  rmSync(REPORT, { force: true });
  const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${REPORT}`];
  const allWell = passes('tests', ['vitest', 'run', ...reporters, ...filters], { ...process.env, REINS_BUILT: '1' });
  const report = existsSync(REPORT) ? JSON.parse(readFileSync(REPORT, 'utf8')) : { testResults: [] };
  const brokenFiles = report.testResults.filter(
    (file) => file.status === 'failed' && !file.assertionResults.some(({ status }) => status === 'failed'),
  );
  return {
    passed: report.numPassedTests ?? 0,
    failed: Math.max((report.numFailedTests ?? 0) + brokenFiles.length, allWell ? 0 : 1),
    skipped: report.numPendingTests ?? 0,
  };
}

await withSetUp(async () => {
  requirePrograms();
  ensureCodeServer();
  const failedChecks = Object.keys(CHECKS).filter((title) => !passes(title, CHECKS[title]));
  console.log('\n== package');
  const { packageExtension } = await import('./lib/vsix.mjs');
  await packageExtension();
  const { passed, failed, skipped } = runTests(process.argv.slice(2));
  if (failedChecks.length > 0) console.log(`Failed checks: ${failedChecks.join(', ')}`);
  console.log(`${passed} passed, ${failed + failedChecks.length} failed${skipped ? `, ${skipped} skipped` : ''}`);
  process.exitCode = failed + failedChecks.length > 0 ? 1 : 0;
});
