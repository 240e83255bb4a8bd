import { type FSWatcher, readdirSync, readlinkSync, unlinkSync, watch, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { quietly } from '../../../core/base/errors';
import type { Environment } from '../../../core/base/workspace';
import { gitOptions, gitOutput } from '../../undo/git/git';
import type { Layout } from '../layout';
import { entryAt, moveAside } from '../move-aside';
import { commonFolderOf, gitFolderAt, isGitFolder, realPathOf } from './git-folders';
import { type GitSurvey, INSTRUCTION_FILES, UNREADABLE } from './survey';

/** What `init`, `clone` and editors write. No value of these names a program or a file. */
const HARMLESS_KEY =
  /^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol|sparsecheckout(cone)?)|user\.(name|email)|(commit|tag)\.gpgsign|pull\.(rebase|ff)|init\.defaultbranch|extensions\.(objectformat|refstorage|relativeworktrees)|lfs\.repositoryformatversion|remote\..+\.(fetch|tagopt|gh-resolved)|submodule\.(.+\.)?active|branch\..+\.(merge|rebase|description|(vscode|github|gk)-[\w-]+))$/;
const NETWORK_URL = /^((https?|ssh|git):\/\/\w|[\w.-]+@\w[\w.-]*:(?!:))/;

interface Comparison {
  before: GitSurvey;
  after: GitSurvey;
  /** What the command was able to write. */
  layout: Layout;
  env: Environment;
}

/**
 * A mount cannot keep a file from being created, and git must be able to create files in its folder. So this takes away
 * whatever a command left there that a later git would run or read as config. It says what became of each.
 */
export async function repairGit(comparison: Comparison): Promise<string[]> {
  const { before, after, layout } = comparison;
  const inReach = (path: string) => layout.accessTo(dirname(path)) === 'write' && entryAt(path) !== undefined;
  const moved: string[] = [];
  // Git writes through a link, so one in its folder could make it overwrite the config or a hook.
  for (const link of after.links) if (!before.links.has(link) && inReach(link)) moved.push(removeLink(link));
  for (const path of after.controls)
    if (!before.controls.has(path) && inReach(path) && !isHarmlessControl(path, after)) moved.push(moveAside(path));
  for (const [path, text] of after.texts) {
    if (text === before.texts.get(path) || !inReach(path)) continue;
    const safe = await safeText(path, text, comparison);
    if (safe === text) continue;
    moved.push(moveAside(path));
    if (safe) quietly(() => writeFileSync(path, safe, { flag: 'wx' }));
  }
  for (const marker of after.markers) {
    const folder = gitFolderAt(marker);
    if (before.targets.has(marker) && before.targets.get(marker) === folder) continue;
    const isChecked = folder !== undefined && after.folders.has(folder) && isGitFolder(folder);
    if (inReach(marker) && (!isChecked || entryAt(marker)?.isSymbolicLink())) moved.push(moveAside(marker));
  }
  return moved;
}

/** Under another name it would still work, as the log of a branch of that name. */
function removeLink(link: string): string {
  const target = quietly(() => readlinkSync(link));
  const moved = moveAside(link, unlinkSync);
  return entryAt(link) ? moved : `${link}, a link to ${target}, is removed`;
}

function isHarmlessControl(path: string, { folders, markers }: GitSurvey): boolean {
  const name = basename(path);
  // Config is judged by its text.
  if (name.startsWith('config')) return true;
  if (name === 'commondir') return folders.has(commonFolderOf(dirname(path)) ?? '') && !markers.includes(dirname(path));
  return quietly(() => readdirSync(path))?.every((entry) => name === 'hooks' && entry.endsWith('.sample')) ?? false;
}

/** `text` where it adds nothing dangerous to what the file held before. Otherwise what is to take its place. */
async function safeText(path: string, text: string, comparison: Comparison): Promise<string | undefined> {
  const old = comparison.before.texts.get(path)?.replace(UNREADABLE, '');
  if (text === UNREADABLE) return old;
  const runs = INSTRUCTION_FILES[`${basename(dirname(path))}/${basename(path)}`];
  if (runs) {
    const known = new Set(old?.split('\n'));
    return text
      .split('\n')
      .filter((line) => known.has(line) || !runs.test(line))
      .join('\n');
  }
  const [known = [], entries] = await Promise.all([old ?? '', text].map((one) => entriesOf(one, comparison.env)));
  return entries?.every((entry) => known.includes(entry) || isHarmless(entry, dirname(path), comparison)) ? text : old;
}

/** Each is a key, a line break and a value. Undefined where git cannot parse the text. */
async function entriesOf(text: string, env: Environment): Promise<string[] | undefined> {
  const listed = await gitOutput(
    ['config', '--file', '-', '--no-includes', '--list', '-z'],
    gitOptions('/', env),
    text,
  );
  return listed?.toString().split('\0').filter(Boolean);
}

function isHarmless(entry: string, folder: string, { after, layout }: Comparison): boolean {
  const [key = '', value = ''] = entry.split(/\n(.*)/s);
  const place = realPathOf(resolve(folder, value)) ?? '';
  if (key === 'core.worktree')
    return after.markers.includes(join(place, '.git')) && gitFolderAt(join(place, '.git')) === folder;
  if (/^branch\..+\.(push)?remote$/.test(key)) return /^[\w.-]+$/.test(value);
  if (!/^(remote|submodule)\..+\.url$/.test(key)) return HARMLESS_KEY.test(key);
  // A push to a folder runs the hooks there, so that must be a checked repository or out of a command's reach.
  const isChecked = after.folders.has(place) || after.folders.has(join(place, '.git'));
  return (
    NETWORK_URL.test(value) ||
    (value.startsWith('/') && place !== '' && (isChecked || layout.accessTo(place) !== 'write'))
  );
}

/**
 * A new `commondir` redirects all of a repository's config, and an editor runs `git status` soon after any change. So it
 * is moved at once, not when the command ends. The result stops watching.
 */
export function watchForRedirects({ folders, controls }: GitSurvey, layout: Layout, caught: (what: string) => void) {
  const watchers = [...folders].flatMap((folder): FSWatcher | [] => {
    const path = join(folder, 'commondir');
    if (controls.has(path) || layout.accessTo(path) !== 'write') return [];
    const check = (_: string, name: string | null) => name === 'commondir' && entryAt(path) && caught(moveAside(path));
    return quietly(() => watch(folder, { persistent: false }, check).on('error', () => {})) ?? [];
  });
  return () => {
    for (const watcher of watchers) watcher.close();
  };
}
