import { withSetUp } from './lib/setup.mjs';

await withSetUp(async () => {
  const { bundle } = await import('./lib/bundle.mjs');
  await bundle();
});
