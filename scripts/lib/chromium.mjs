import { existsSync } from 'node:fs';
import { findProgram } from './programs.mjs';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const ON_MACOS = ['Chromium', 'Google Chrome'].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);

export function findChromium() {
  const found = process.env.REINS_CHROMIUM ?? NAMES.map(findProgram).find(Boolean) ?? ON_MACOS.find(existsSync);
  if (!found)
    throw new Error('The editor tests need Chromium or Chrome. Install one, or set REINS_CHROMIUM to its path.');
  return found;
}
