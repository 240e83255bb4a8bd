import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { root } from './paths.mjs';

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LICENCE_FILE.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), 'utf8').trim());
  return [`${name} ${version} (${license ?? 'licence below'})`, ...texts].join('\n\n');
}

/** The licence of every package that one of the files belongs to. */
export function thirdPartyNotices(files) {
  const folders = files.flatMap((path) => PACKAGE_FOLDER.exec(path.replaceAll('\\', '/'))?.[0] ?? []);
  const notices = [...new Set(folders)].map((folder) => noticeOf(resolve(root, folder))).sort();
  return `${['Reins includes the following software.', ...new Set(notices)].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
