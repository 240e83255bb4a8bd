import { relative } from 'node:path';
import { root } from './paths.mjs';

const MOST_NAMES = 5;
const MOST_RERUN = 3;

/** A line for each skipped test, or one for a file with many. */
function skippedLines(files, program) {
  return files.flatMap((file) => {
    const path = relative(root, file.name);
    const tests = file.assertionResults.filter(({ status, tags }) => status === 'skipped' && tags?.includes(program));
    return tests.length > MOST_NAMES
      ? [`${path}: ${tests.length} tests`]
      : tests.map(({ title }) => `${path}: ${title}`);
  });
}

/** The files that failed, where they are few and all drive a window. */
export function failedWindowFiles(report) {
  const failed = (report?.testResults ?? []).filter(({ status }) => status === 'failed');
  const paths = failed.map(({ name }) => relative(root, name));
  return paths.length <= MOST_RERUN && paths.every((path) => /^test.(e2e|editor)./.test(path)) ? paths : [];
}

/** The first run's report, with the results of the files that were run again replaced. */
export function withSecondRun(first, { vitestPassed, report }) {
  if (!report) return { vitestPassed: false, report: first };
  const rerun = report.testResults.map(({ name }) => name);
  const testResults = [...first.testResults.filter(({ name }) => !rerun.includes(name)), ...report.testResults];
  const tests = testResults.flatMap(({ assertionResults }) => assertionResults);
  const count = (wanted) => tests.filter(({ status }) => status === wanted).length;
  const counts = {
    numPassedTests: count('passed'),
    numFailedTests: count('failed'),
    numPendingTests: count('skipped'),
  };
  return { vitestPassed, report: { testResults, ...counts }, rerun };
}

/**
 * The last lines of `npm test`, from Vitest's JSON report. A file that could not be loaded and an error outside any
 * test count as failures too. So does, in CI, a program that could not be fetched.
 */
export function summarise({ report, vitestPassed, failedChecks, missing, isCi, rerun = [] }) {
  const files = report?.testResults ?? [];
  const brokenFiles = files.filter(
    (file) => file.status === 'failed' && !file.assertionResults.some(({ status }) => status === 'failed'),
  );
  const failedTests = Math.max((report?.numFailedTests ?? 0) + brokenFiles.length, vitestPassed ? 0 : 1);
  const failedPrograms = missing.filter(({ wanted }) => isCi && wanted).map(({ name }) => name);
  const failed = failedTests + failedChecks.length + failedPrograms.length;
  const skipped = report?.numPendingTests ?? 0;
  const lines = missing.flatMap(({ name, command }) => {
    const tests = name === 'chromium' ? ['test/editor and test/e2e: every test'] : skippedLines(files, name);
    return [`Skipped for want of ${name}. To add it: ${command}`, ...tests.map((line) => `  ${line}`)];
  });
  lines.push(...rerun.map((file) => `Failed at first, and was run a second time: ${relative(root, file)}`));
  if (failedPrograms.length > 0) lines.push(`In CI a missing program is a failure: ${failedPrograms.join(', ')}`);
  if (failedChecks.length > 0) lines.push(`Failed checks: ${failedChecks.join(', ')}`);
  lines.push(`${report?.numPassedTests ?? 0} passed, ${failed} failed${skipped ? `, ${skipped} skipped` : ''}`);
  return { lines, failed };
}
