// Listing many stored sessions, beside the least that any listing costs: one stat a file.
// Then `reins run --continue` on a log of 200 MB, beside a log that holds only the part which is still sent.
import { execFile } from 'node:child_process';
import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { dist } from '../scripts/lib/paths.mjs';
import { openSessionStore } from '../src/node/store/session-store';
import { userFolders } from '../src/node/workspace';
import { writeLongLog } from '../test/support/long-log';
import { makeScratch } from '../test/support/scratch';
import { startModel } from '../test/support/scripted-model';
import { medians, rounded, timed } from './support/measure';

const SESSIONS = 5000;

const scratch = makeScratch();
const folder = join(scratch.home, 'sessions');
const store = openSessionStore(scratch.home);
for (let index = 0; index < SESSIONS; index++) {
  const log = store.create(index % 2 ? scratch.root : scratch.outside);
  log.acquire();
  log.append({ type: 'user', id: 'message', time: 0, agent: 'code', text: 'word '.repeat(2000) });
  log.append({ type: 'title', id: 'title', time: 0, title: `Session ${index}` });
  log.release();
}

const runs = Array.from({ length: 7 }, () => {
  rmSync(join(folder, 'index.json'), { force: true });
  return {
    'one stat a file': timed(() => readdirSync(folder).map((name) => statSync(join(folder, name)))),
    'listing, with the index to rebuild': timed(() => store.list()),
    listing: timed(() => store.list({ roots: [scratch.root] })),
  };
});
scratch.remove();
console.table(
  Object.fromEntries(
    Object.entries(medians(runs)).map(([name, ms]) => [name, { [`${SESSIONS} sessions, ms`]: rounded(ms) }]),
  ),
);

const REPORT_PEAK = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

async function resume(turns: number) {
  const { root, env, writeUserConfig, remove } = makeScratch();
  const model = await startModel();
  writeUserConfig(model.config({ model: { limit: { context: 1_000_000 } } }));
  const size = writeLongLog(join(userFolders(env).store, 'sessions', 'long.jsonl'), root, turns);
  const command = ['--import', REPORT_PEAK, join(dist, 'cli.js'), 'run', '--continue', 'Go on.'];
  const runs = [];
  try {
    for (let run = 0; run < 3; run++) {
      const started = performance.now();
      const running = promisify(execFile)(process.execPath, command, { cwd: root, env });
      running.child.stdin?.end();
      const { stderr } = await running;
      const peak = Number(stderr.trim().split('\n').at(-1)) / 1024;
      runs.push({ 'log, MB': size / 1e6, 'whole run, ms': performance.now() - started, 'peak memory, MB': peak });
    }
  } finally {
    model.close();
    remove();
  }
  return medians(runs);
}

const [live, long] = [await resume(1), await resume(192)];
console.table(
  Object.fromEntries(
    Object.entries(long).map(([name, figure]) => {
      const alone = live[name] ?? Number.NaN;
      return [name, { 'long log': rounded(figure), 'live part': rounded(alone), ratio: rounded(figure / alone, 2) }];
    }),
  ),
);
