import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';
import { findChromium } from './scripts/lib/chromium.mjs';
import { extendPath, programTags } from './scripts/lib/test-programs.mjs';

extendPath();
const tags = programTags();

/** Tests spend about a third of their time waiting for a program or a timer. */
const maxWorkers = availableParallelism() + 1;

const project = (name, options) => ({
  test: { name, include: [`test/${name}/**/*.test.ts`], testTimeout: 30_000, maxWorkers, tags, ...options },
});

/** Loading the core, Playwright and other libraries anew for each file would cost about a second a file. */
const sharedModules = { isolate: false, setupFiles: 'test/support/clean-up.ts' };

const built = { globalSetup: 'test/support/editor/build-first.ts', testTimeout: 120_000, hookTimeout: 120_000 };

/** Windows open after the other tests. A third at once would starve them on two cores. */
const inWindow = {
  ...built,
  ...sharedModules,
  maxWorkers: 2,
  sequence: { groupOrder: 1 },
  expect: { poll: { timeout: 60_000, interval: 150 } },
};

/** The in-host suites are one small file that takes minutes. Vitest would start it last, and leave a core idle. */
class InHostFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ project }) => (project.name === 'e2e' ? 1 : 0);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    sequence: { sequencer: InHostFirst },
    projects: [
      project('unit', sharedModules),
      project('scenario', sharedModules),
      project('cli', { ...built, ...sharedModules }),
      project('install', built),
      project('servers', built),
      project('windows', built),
      ...(findChromium() ? [project('editor', inWindow), project('e2e', inWindow)] : []),
    ],
  },
});
