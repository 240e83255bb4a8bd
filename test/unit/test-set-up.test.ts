import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/paths.mjs';
import { failedWindowFiles, summarise, withSecondRun } from '../../scripts/lib/test-summary.mjs';

const report = {
  numPassedTests: 1,
  numPendingTests: 1,
  testResults: [
    {
      name: `${root}/test/a.test.ts`,
      status: 'passed',
      assertionResults: [
        { title: 'runs', status: 'passed', tags: [] },
        { title: 'in zsh', status: 'skipped', tags: ['zsh'] },
      ],
    },
  ],
};
const zsh = { name: 'zsh', command: 'sudo apt-get install zsh', wanted: true };
const run = { report, vitestPassed: true, failedChecks: [], missing: [zsh], isCi: false };

test('the last lines name the skipped tests and the command that adds their program', () => {
  expect(summarise(run)).toEqual({
    failed: 0,
    lines: [
      'Skipped for want of zsh. To add it: sudo apt-get install zsh',
      '  test/a.test.ts: in zsh',
      '1 passed, 0 failed, 1 skipped',
    ],
  });
});

test('in CI a missing program fails the run, unless it is a large one that was not asked for', () => {
  expect(summarise({ ...run, isCi: true }).failed).toBe(1);
  expect(summarise({ ...run, isCi: true, missing: [{ ...zsh, wanted: false }] }).failed).toBe(0);
});

test('a run of Vitest that left no report is a failure', () => {
  expect(summarise({ ...run, report: undefined, vitestPassed: false }).failed).toBe(1);
});

test.each(['start', 'test'])('npm %s -- --help prints help', (script) => {
  const help = execFileSync(process.execPath, [`${root}/scripts/${script}.mjs`, '--help'], { encoding: 'utf8' });
  expect(help).toContain(`Usage: npm ${script} --`);
});

const failing = (path: string, status = 'failed') => ({
  name: `${root}/${path}`,
  status,
  assertionResults: [{ status }],
});

test('only a failure in a window gets a second run', () => {
  const filesOf = (...paths: string[]) => failedWindowFiles({ testResults: paths.map((path) => failing(path)) });
  expect(filesOf('test/e2e/a.test.ts')).toEqual(['test/e2e/a.test.ts']);
  expect(filesOf('test/e2e/a.test.ts', 'test/unit/b.test.ts')).toEqual([]);
});

test.each([
  ['passed', '2 passed, 0 failed, 1 skipped'],
  ['failed', '1 passed, 1 failed, 1 skipped'],
])('a file that %s on its second run counts so, and is named', (status, total) => {
  const first = { testResults: [...report.testResults, failing('test/e2e/a.test.ts')] };
  const second = {
    vitestPassed: status === 'passed',
    report: { testResults: [failing('test/e2e/a.test.ts', status)] },
  };
  expect(summarise({ ...run, missing: [], ...withSecondRun(first, second) }).lines).toEqual([
    'Failed at first, and was run a second time: test/e2e/a.test.ts',
    total,
  ]);
});
