import { join } from 'node:path';
import { chromium, type Page } from 'playwright-core';
import { findChromium } from '../../../scripts/lib/chromium.mjs';
import { startCodeServer } from '../../../scripts/lib/code-server.mjs';
import { root } from '../../../scripts/lib/paths.mjs';
import type { Profile } from './profile';

const BROWSER_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

export interface ServedEditor {
  url: string;
  /** Still blank, so that the caller can prepare it. */
  page: Page;
  screenshot(name: string): Promise<string>;
  close(): Promise<void>;
}

/** code-server on the profile, and a browser that can reach nothing else. */
export async function serveEditor(profile: Profile, flags: string[]): Promise<ServedEditor> {
  const executablePath = findChromium();
  if (!executablePath)
    throw new Error('There is no browser. Run "npm test", or set REINS_CHROMIUM to the path of one.');
  const [server, browser] = await Promise.all([
    startCodeServer({ profile: profile.folder, env: profile.env, flags: ['--auth', 'none', ...flags] }),
    // Only a browser with a profile on disk caches the workbench's code, which a reload would fetch and compile again.
    chromium.launchPersistentContext(join(profile.folder, 'browser'), {
      executablePath,
      args: BROWSER_FLAGS,
      viewport: { width: 1400, height: 900 },
      permissions: ['clipboard-read', 'clipboard-write'],
    }),
  ]);
  const page = browser.pages()[0] ?? (await browser.newPage());
  page.setDefaultTimeout(60_000);
  page.setDefaultNavigationTimeout(180_000);
  return {
    url: server.url,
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
