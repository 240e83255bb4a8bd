import { defineConfig } from 'vitest/config';
import { findChromium } from './scripts/lib/chromium.mjs';
import { extendPath, programTags } from './scripts/lib/test-programs.mjs';

extendPath();
const tags = programTags();

const project = (name, options) => ({
  test: { name, include: [`test/${name}/**/*.test.ts`], testTimeout: 30_000, maxWorkers: '100%', tags, ...options },
});

const built = { globalSetup: 'test/support/editor/build-first.ts', testTimeout: 120_000, hookTimeout: 120_000 };

/** A window keeps two cores busy, so windows open one at a time, after the other tests. */
const inWindow = (groupOrder) => ({
  ...built,
  maxWorkers: 1,
  sequence: { groupOrder },
  expect: { poll: { timeout: 60_000 } },
});

export default defineConfig({
  test: {
    projects: [
      project('unit'),
      project('scenario'),
      project('cli', built),
      project('install', built),
      project('servers', built),
      project('windows', built),
      ...(findChromium() ? [project('editor', inWindow(1)), project('e2e', inWindow(2))] : []),
    ],
  },
});
