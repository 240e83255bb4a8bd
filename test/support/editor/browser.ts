import { join } from 'node:path';
import { chromium, type Page } from 'playwright-core';
import { findChromium } from '../../../scripts/lib/chromium.mjs';
import { startCodeServer } from '../../../scripts/lib/code-server.mjs';
import { dist, root } from '../../../scripts/lib/paths.mjs';
import { NODE_FLAGS } from '../node';
import type { Profile } from './profile';

const BROWSER_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  // An app's window has no address bar, which takes seconds to start and is drawn again with each frame.
  '--app=data:,',
];

/** A window lives for a minute or two: too short for optimised code to pay off, or for its heap to need much care. */
const SHORT_LIVED =
  '--js-flags=--max-lazy --no-maglev --no-opt --min-semi-space-size=64 --max-semi-space-size=64 --initial-old-space-size=512';

/** Every server has this name, whatever its port, so a window finds the workbench as the one before compiled it. */
const HOST = 'editor.localhost';

/** Browsers that run at once cannot share a cache, so each of Vitest's workers has its own. */
const CACHE = join(dist, 'browser-cache', process.env.VITEST_POOL_ID ?? String(process.pid));

/** With no GPU, the processor draws every frame of the workbench's spinners and progress bars. */
function stillSpinners(): void {
  if (window !== window.top) return;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync('.codicon, .codicon::before, .progress-bit { animation: none !important }');
  document.adoptedStyleSheets = [sheet];
}

/**
 * The workbench takes each message from the server as a Blob and reads that with a FileReader, which is two trips
 * to the browser's main process. This hands it the same bytes directly.
 */
function skipBlobs(): void {
  if (window !== window.top) return;
  window.WebSocket = class extends WebSocket {
    constructor(url: string) {
      super(url);
      this.binaryType = 'arraybuffer';
    }
  };
  window.FileReader = class extends FileReader {
    readAsArrayBuffer(data: Blob | ArrayBuffer) {
      if (data instanceof Blob) super.readAsArrayBuffer(data);
      else queueMicrotask(() => this.onload?.({ target: { result: data } } as ProgressEvent<FileReader>));
    }
  };
}

export interface ServedEditor {
  url: string;
  /** Still blank, so that the caller can prepare it. */
  page: Page;
  screenshot(name: string): Promise<string>;
  close(): Promise<void>;
}

/**
 * code-server on the profile, and a browser that can reach nothing else. With `quick`, both are tuned for a short
 * test and run unlike a user's, so a benchmark must leave it off.
 */
export async function serveEditor(profile: Profile, flags: string[], { quick = false } = {}): Promise<ServedEditor> {
  const executablePath = findChromium();
  if (!executablePath)
    throw new Error('There is no browser. Run "npm test", or set REINS_CHROMIUM to the path of one.');
  const server = await startCodeServer({
    profile: profile.folder,
    env: profile.env,
    flags: ['--auth', 'none', ...flags],
    nodeFlags: quick ? [...NODE_FLAGS, `--require=${join(root, 'test/support/editor/no-compression.cjs')}`] : [],
  });
  const hosts = `MAP ${HOST} ${new URL(server.url).host}, MAP * ~NOTFOUND`;
  const browser = await chromium.launchPersistentContext(join(profile.folder, 'browser'), {
    executablePath,
    args: [
      ...BROWSER_FLAGS,
      ...(quick ? [SHORT_LIVED] : []),
      `--host-resolver-rules=${hosts}`,
      `--disk-cache-dir=${CACHE}`,
    ],
    viewport: { width: 1400, height: 900 },
    permissions: ['clipboard-read', 'clipboard-write'],
    reducedMotion: 'reduce',
  });
  await browser.addInitScript(stillSpinners);
  if (quick) await browser.addInitScript(skipBlobs);
  const page = browser.pages()[0] ?? (await browser.newPage());
  page.setDefaultTimeout(60_000);
  page.setDefaultNavigationTimeout(180_000);
  return {
    url: `http://${HOST}`,
    page,
    async screenshot(name) {
      const path = `${root}/test-results/${name.replace(/[^\w.-]+/g, '-')}.png`;
      await page.screenshot({ path });
      return path;
    },
    async close() {
      await browser.close();
      await server.stop();
    },
  };
}
