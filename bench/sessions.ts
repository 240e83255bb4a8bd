// Listing many stored sessions, beside the least that any listing costs: one stat a file.
import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { openSessionStore } from '../src/node/store/session-store';
import { makeScratch } from '../test/support/scratch';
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
