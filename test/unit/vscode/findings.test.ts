import { expect, test } from 'vitest';
import { findingsIn } from '../../../src/vscode/comments/findings';

const FILES = ['src/a.ts', 'b.py', 'my docs/c.md', 'app/[id]/page.tsx'];
const placesIn = (review: string) =>
  findingsIn(review, (path) => FILES.find((file) => file === path)).map(
    ({ path, from, to }) => `${path} ${from}-${to}`,
  );

test.each([
  ['1. **src/a.ts:3** breaks.\n   - see b.py:9\n\n2. `b.py:4-6` leaks.', ['src/a.ts 3-3', 'b.py 4-6']],
  [
    '## Serious\n- src/a.ts:3 x\n- (b.py:4) y\n## Minor\n- `my docs/c.md:1` z',
    ['src/a.ts 3-3', 'b.py 4-4', 'my docs/c.md 1-1'],
  ],
  ['### Off by one in src/a.ts:3\n- called at b.py:1\n- and at b.py:2', ['src/a.ts 3-3']],
  ['In app/[id]/page.tsx:7 it fails.\n\nAlso [here](b.py#L2).', ['app/[id]/page.tsx 7-7', 'b.py 2-2']],
  ['| Place | Fault |\n|---|---|\n| b.py:1 | x |\n| b.py:5 | y |', ['b.py 1-1', 'b.py 5-5']],
  ['1. src/a.ts:3\n```\n2. b.py:4\n```', ['src/a.ts 3-3']],
  ['No findings. I checked http://localhost:3000 and gone.ts:4 at 10:30.', []],
])('the findings of %j', (review, places) => {
  expect(placesIn(review)).toEqual(places);
});
