import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment } from '../../../core/base/workspace';
import type { Recorder } from '../track/recorder';
import { gitOptions, gitOutput } from './git';

export function repositoryAround(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryAround(dirname(folder));
}

/** Such as "main (1a2b3c4d)". */
async function headOf(repository: string, env: Environment): Promise<string> {
  const output = await gitOutput(['rev-parse', 'HEAD', '--abbrev-ref', 'HEAD'], gitOptions(repository, env));
  const [commit, branch] = output?.toString().split('\n') ?? [];
  return commit ? `${branch === 'HEAD' ? 'no branch' : branch} (${commit.slice(0, 8)})` : 'no commit';
}

/** Reads HEAD in each repository. Call the result later to record those in which it has moved. */
export async function watchHeads(repositories: readonly string[], env: Environment) {
  const heads = () => Promise.all(repositories.map((repository) => headOf(repository, env)));
  const before = await heads();
  return async (recorder: Recorder) => {
    for (const [index, now] of (await heads()).entries()) {
      if (now === before[index]) continue;
      const reason = `HEAD moved from ${before[index]} to ${now}; undo changes files only, so commits and branches stay`;
      recorder.cannotCover(join(repositoryAround(repositories[index] ?? '') ?? '', '.git'), reason);
    }
  };
}
