import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/{unit,scenario}/**/*.test.ts'], testTimeout: 30_000 },
});
