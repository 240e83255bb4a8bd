import { withSetUp } from './lib/setup.mjs';

await withSetUp(async () => {
  const { packageExtension } = await import('./lib/vsix.mjs');
  await packageExtension();
});
