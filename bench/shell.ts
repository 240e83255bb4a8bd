// The stateless shell beside a bare spawn: the time of a small command, and the cost of 200 MB of output.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createConfigSource } from '../src/core/config/source';
import { Execution } from '../src/core/shell/execution';
import { nodeDisk as disk } from '../src/node/disk';
import { createShells } from '../src/node/shell/shells';
import { openWorkspace } from '../src/node/workspace';
import { makeScratch } from '../test/support/scratch';
import { median, rounded } from './support/measure';

const flood = (source: string) => `${source} | head -c 200000000`;

const CASES: Record<string, { line: string; runs: number }> = {
  'echo hi': { line: 'echo hi', runs: 300 },
  '200 MB of lines': { line: flood('yes 0123456789012345678901234567890123456789'), runs: 1 },
  '200 MB in one line': { line: flood("tr '\\0' x < /dev/zero"), runs: 1 },
  '200 MB in colour': { line: flood("yes $'\\e[32mPASS\\e[0m src/some/folder/a-file.test.ts ✓'"), runs: 1 },
  '200 MB of redraws': { line: flood("yes $'\\e[K[=======>      ] 54% of the download' | tr '\\n' '\\r'"), runs: 1 },
  '200 MB in Latin-1': { line: flood("yes $'un caf\\xe9 et un croissant, s il vous pla\\xeet'"), runs: 1 },
  '200 MB of binary': { line: flood('cat /dev/urandom'), runs: 1 },
};

const scratch = makeScratch();
const workspace = openWorkspace(scratch.root, scratch.env);
const config = createConfigSource({ workspace, disk, projectConfig: false }).current();
const shells = createShells({ workspace, disk, config: () => config });

async function throughReins(line: string): Promise<void> {
  const { shell } = await shells.open('stateless', { signal: new AbortController().signal });
  const execution = new Execution(shell, { line }, shells.newOutput());
  await execution.ended;
  execution.output.take();
}

/** Its output goes nowhere, so that this process's peak memory is Reins's alone. */
const bare = (line: string) => once(spawn('bash', ['-c', line], { env: scratch.env, stdio: 'ignore' }), 'close');

async function elapsed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

const table: Record<string, object> = {};
for (const [name, { line, runs }] of Object.entries(CASES)) {
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let run = 0; run < runs; run++) {
    ours.push(await elapsed(() => throughReins(line)));
    theirs.push(await elapsed(() => bare(line)));
  }
  table[name] = {
    'Reins, ms': rounded(median(ours)),
    'bare spawn, ms': rounded(median(theirs)),
    'peak memory so far, MB': rounded(process.resourceUsage().maxRSS / 1024, 0),
  };
}
await shells.close();
scratch.remove();
console.table(table);
