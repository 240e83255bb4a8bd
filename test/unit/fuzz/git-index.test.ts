import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { hasUnstagedChange } from '../../../src/core/permissions/bash/disk/git-index';
import type { RuleEvaluator } from '../../../src/core/permissions/evaluator';
import { nodeDisk } from '../../../src/node/disk';
import { openWorkspace } from '../../../src/node/workspace';
import { runs } from '../../support/fuzz';
import { makeScratch } from '../../support/scratch';

test.each([2, 4])('a damaged index of version %i never makes a changed file pass as unchanged', async (version) => {
  const s = makeScratch({ '.env': 'A', 'src/a.ts': 'B', 'src/b.ts': 'C' });
  onTestFinished(s.remove);
  s.shell(`git init -q; git add -A; git update-index --index-version ${version}; echo more >> .env`);
  const [whole, workspace] = [s.bytes('.git/index'), openWorkspace(s.root, s.env)];
  function isChanged(name: string, index: Uint8Array): boolean {
    const read = (path: string) => (path.endsWith('/index') ? index : nodeDisk.read(path));
    return hasUnstagedChange(s.path(name), { workspace, disk: { ...nodeDisk, read } } as RuleEvaluator);
  }
  expect(isChanged('src/b.ts', whole)).toBe(false);
  const place = fc.nat(whole.length - 1);
  await fc.assert(
    fc.property(fc.array(fc.tuple(place, fc.nat(255))), fc.option(place), (writes, end) => {
      const index = Buffer.from(whole);
      for (const [at, byte] of writes) index[at] = byte;
      expect(isChanged('.env', index.subarray(0, end ?? undefined))).toBe(true);
    }),
    runs(200),
  );
});
