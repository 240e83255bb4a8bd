import { mendGlobalGitInstall } from './lib/git-install.mjs';
import { withSetUp } from './lib/setup.mjs';

await withSetUp(async () => {
  const { bundle } = await import('./lib/bundle.mjs');
  await bundle();
  mendGlobalGitInstall();
});
