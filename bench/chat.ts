// The chat in the installed package, in a short and in a long session, and `@` among many files.
import { availableParallelism, loadavg } from 'node:os';
import { join } from 'node:path';
import { installExtension } from '../scripts/lib/code-server.mjs';
import { vsix } from '../scripts/lib/paths.mjs';
import { openSessionStore } from '../src/node/store/session-store';
import { userFolders } from '../src/node/workspace';
import { NO_USAGE } from '../src/protocol/usage';
import { PathIndex } from '../src/vscode/chat/context/path-index';
import { chatOf } from '../test/support/chat';
import { serveEditor } from '../test/support/editor/browser';
import { createProfile } from '../test/support/editor/profile';
import { Workbench } from '../test/support/editor/workbench';
import { writeTree } from '../test/support/scratch';
import { say, startModel } from '../test/support/scripted-model';
import { median, rounded, timed } from './support/measure';

const SIZES = [50, 5000];
const FILES = 100_000;
const ANSWER =
  'The **total** in `src/cart.ts:3` ignores the quantity.\n\n- Multiply\n- Round once\n\n```ts\nconst sum = items.reduce((a, b) => a + b.price, 0);\n```\n\n';
const TOKENS = ANSWER.repeat(50).match(/.{1,4}/gs) ?? [];

const model = await startModel();
const profile = createProfile();
const root = join(profile.folder, 'project');
writeTree(root, { 'README.md': '' });
writeTree(profile.home, { '.config/reins/reins.json': model.config() });
installExtension(profile.folder, vsix);

function storeSession(messages: number): void {
  const log = openSessionStore(userFolders(profile.env).store).create(root);
  const origin = { provider: 'scripted', package: '', model: 'main' };
  log.acquire();
  log.append({ type: 'title', id: 'title', time: 0, title: `${messages} messages` });
  for (let turn = 0; turn < messages / 2; turn++) {
    const [time, agent, parts] = [0, 'code', [{ type: 'text' as const, text: ANSWER }]];
    log.append({ type: 'user', id: `u${turn}`, time, agent, text: `Question ${turn}` });
    log.append({ type: 'reply', id: `r${turn}`, time, agent, origin, parts, finish: 'stop', usage: NO_USAGE });
    log.append({ type: 'turn-end', id: `e${turn}`, time, turn: `u${turn}`, outcome: 'done' });
  }
  log.release();
}

/** Runs in the webview: the time from a click on a recent session to the frame after its rows are drawn. */
async function timeOpening(button: HTMLElement): Promise<number> {
  const started = performance.now();
  button.click();
  while (!document.querySelector('.answer')) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return performance.now() - started;
}

/** Runs in the webview, and counts from now on. */
function watchTurn() {
  const seen = { bytes: 0, longTasks: [] as number[] };
  new PerformanceObserver((list) => seen.longTasks.push(...list.getEntries().map(({ duration }) => duration))).observe({
    type: 'longtask',
  });
  addEventListener('message', ({ data }) => {
    seen.bytes += JSON.stringify(data).length;
  });
  return seen;
}

interface TraceEvent {
  tid: number;
  /** The thread's own CPU time, in microseconds. */
  tdur?: number;
  args?: { name?: string };
}

/** The most CPU time that one task of a page took during the work, which other load on the machine changes little. */
async function longestTaskDuring({ page }: Workbench, work: () => Promise<void>): Promise<number> {
  const browser = page.context().browser();
  await browser?.startTracing(page, { categories: ['-*', 'toplevel'] });
  await work();
  const events: TraceEvent[] = JSON.parse(String(await browser?.stopTracing())).traceEvents;
  const pages = new Set(events.filter(({ args }) => args?.name === 'CrRendererMain').map(({ tid }) => tid));
  return events.reduce((most, { tid, tdur = 0 }) => (pages.has(tid) ? Math.max(most, tdur / 1000) : most), 0);
}

async function measure(window: Workbench, messages: number) {
  const chat = chatOf(window);
  await chat.newSession();
  const opening = await chat.button(new RegExp(`^${messages} messages`)).evaluate(timeOpening);
  const watch = await window.chat.locator('main').evaluateHandle(watchTurn);
  model.script(say([...TOKENS, 'Finished.'], { pauseMs: 5 }));
  await chat.box.fill('Go on');
  const longestCpu = await longestTaskDuring(window, async () => {
    await window.page.keyboard.press('Enter');
    // Playwright's own searches would count as the page's tasks.
    while (!model.requests.at(-1)?.answered) await new Promise((resume) => setTimeout(resume, 500));
    await new Promise((resume) => setTimeout(resume, 1000));
  });
  const { bytes, longTasks } = await watch.evaluate(({ bytes, longTasks }) => ({ bytes, longTasks }));
  model.requests.length = 0;
  await chat.answered('Finished.');
  return {
    'opens in, ms': rounded(opening, 0),
    'tasks over 50 ms': longTasks.length,
    'the longest, ms': Math.max(0, ...longTasks),
    'the longest, CPU ms': rounded(longestCpu, 0),
    'bytes a token': rounded(bytes / TOKENS.length),
    elements: await window.chat.locator('*').count(),
  };
}

SIZES.forEach(storeSession);
const editor = await serveEditor(profile, ['--disable-workspace-trust']);
try {
  const window = new Workbench(editor.page);
  await editor.page.goto(`${editor.url}/?folder=${encodeURIComponent(root)}`);
  await window.ready();
  await window.command('Reins: Open Chat');
  await chatOf(window).box.waitFor();
  const rows: Record<string, object> = {};
  for (const messages of SIZES) rows[`${messages} messages`] = await measure(window, messages);
  console.table(rows);
  console.log(`Load average: ${rounded(loadavg()[0] ?? 0)} on ${availableParallelism()} cores`);
} catch (error) {
  await editor.screenshot('failed-bench-chat');
  throw error;
} finally {
  await editor.close();
  model.close();
  profile.remove();
}

const index = new PathIndex();
for (let file = 0; file < FILES; file++)
  index.add(`packages/part${file % 100}/src/area${file % 997}/component-${file}.tsx`);
const searches = ['', 'c', 'comp', 'component-9876', 'p7a3c12', 'nothing'].map((query) =>
  timed(() => index.find(query, 20)),
);
console.table({
  [`@ among ${FILES} files`]: {
    'median, ms': rounded(median(searches)),
    'slowest, ms': rounded(Math.max(...searches)),
  },
});
