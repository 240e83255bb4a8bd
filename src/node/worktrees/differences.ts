import { join, relative } from 'node:path';
import { messageOf } from '../../core/base/errors';
import type { Files } from '../../core/base/files';
import { isInside } from '../../core/base/paths';
import { type PathContent, sameItem, type Uncovered } from '../../core/undo/ledger/change';
import type { UndoStore } from '../../core/undo/ledger/store';
import { changesIn } from '../../core/undo/selection';
import { textCodec } from '../../core/undo/text-codec';
import { itemOf } from '../../core/undo/versions';
import { nodeDisk } from '../disk';
import { type MergeBase, stampOf } from './base';
import { asInput, type Git, namesIn } from './git';
import type { WorktreeRecord } from './records';

const SUBMODULE = '160000';
const LINK = '120000';

/** A file or link that one side has changed since the merge base. */
export interface ChangedPath {
  name: string;
  base?: PathContent;
  now?: PathContent;
}

export interface Survey {
  differences: ChangedPath[];
  /** What may be new, but cannot be carried to the other side. */
  left: Uncovered[];
}

export interface SurveyParts {
  record: WorktreeRecord;
  base: MergeBase;
  store: UndoStore;
  files: Files;
}

export const isExecutable = (item?: PathContent) =>
  process.platform !== 'win32' && item?.kind === 'file' && ((item.mode ?? 0) & 0o100) !== 0;

/** As in git, the only part of a mode that counts is whether the file can be run. */
export function isSameForGit(one?: PathContent, other?: PathContent): boolean {
  const plain = (item?: PathContent) => (item?.kind === 'file' ? { ...item, mode: Number(isExecutable(item)) } : item);
  return sameItem(plain(one), plain(other));
}

/** What is new in git's folder, which is the worktree or the project: committed or not, and unsaved text included. */
export async function survey(git: Git, parts: SurveyParts): Promise<Survey> {
  const { record, base, store, files } = parts;
  const unsaved = files.unsavedPaths().flatMap((path) => nameIn(git.folder, nodeDisk.realPath(path) ?? path) ?? []);
  const [committed, untracked, ignored] = await Promise.all([
    committedVersions(git, record.head, unsaved),
    git.names(['ls-files', '-z', '--others', '--exclude-standard']),
    ignoredEdits(git, parts),
  ]);
  const shared = base.files(store);
  const found: Survey = { differences: [], left: [] };
  for (const name of [...new Set([...committed.keys(), ...untracked, ...ignored.keys(), ...shared.keys()])].sort()) {
    const [path, known, inCommit] = [join(git.folder, name), shared.get(name), committed.get(name)];
    if (known?.stamp && known.stamp === stampOf(path) && !unsaved.includes(name)) continue;
    try {
      if (name.endsWith('/') || inCommit === SUBMODULE) throw new Error('it is a git repository of its own');
      const now = await itemWithTyping(path, parts);
      if (!now && name.includes('\ufffd')) throw new Error('its name is not UTF-8');
      const earlier = known ? base.itemOf(known) : (inCommit ?? ignored.get(name));
      const before =
        !known && inCommit && gainedCrLf(inCommit, now) ? await checkedOut(git, record.head, name, inCommit) : earlier;
      if (!isSameForGit(before, now)) found.differences.push({ name, base: before, now });
    } catch (error) {
      found.left.push({ path, reason: messageOf(error) });
    }
  }
  return found;
}

function nameIn(folder: string, path: string): string | undefined {
  if (!isInside(path, folder, process.platform)) return undefined;
  const name = relative(folder, path);
  return process.platform === 'win32' ? name.replaceAll('\\', '/') : name;
}

async function itemWithTyping(path: string, { store, files }: SurveyParts): Promise<PathContent | undefined> {
  const item = store.item(path);
  if (item?.kind !== 'file') return item?.kind === 'link' ? item : undefined;
  const text = files.unsavedText(path);
  const bytes = text === undefined ? undefined : await textCodec(files).encode(path, text, item.bytes);
  return bytes ? { ...item, bytes } : item;
}

/** The starting commit's version of each tracked file that may differ from it, and of those in `also`. */
async function committedVersions(git: Git, head: string, also: string[]) {
  const fields = await git.names(['diff-index', '-z', '--no-renames', '--ignore-submodules=dirty', head, '--']);
  const entries: { name: string; mode: string; id: string }[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [mode = '', newMode, id = ''] = (fields[at] ?? '').slice(1).split(' ');
    entries.push({ name: fields[at + 1] ?? '', mode: newMode === SUBMODULE ? SUBMODULE : mode, id });
  }
  const listed =
    also.length > 0 ? await git.with({ GIT_LITERAL_PATHSPECS: '1' }).names(['ls-tree', '-z', head, '--', ...also]) : [];
  for (const line of listed) {
    const [mode = '', , id = ''] = line.split(/[ \t]/);
    entries.push({ name: line.slice(line.indexOf('\t') + 1), mode, id });
  }
  const ids = entries.filter(({ mode }) => mode === LINK || mode.startsWith('100')).map(({ id }) => id);
  const blobs = new Map((await git.blobs(ids)).map((bytes, index) => [ids[index], bytes]));
  return new Map(
    entries.map(({ name, mode, id }): [string, PathContent | typeof SUBMODULE | undefined] => {
      const bytes = blobs.get(id);
      if (mode === SUBMODULE) return [name, SUBMODULE];
      if (mode === LINK) return [name, { kind: 'link', target: `${bytes}` }];
      return [name, bytes && { kind: 'file', bytes, mode: Number.parseInt(mode, 8) & 0o777 }];
    }),
  );
}

function gainedCrLf(before: PathContent, now?: PathContent): boolean {
  const [had, has] = [before, now].map((item) => item?.kind === 'file' && Buffer.from(item.bytes).includes('\r\n'));
  return !had && !!has;
}

/** With the line endings that a checkout gives the file. */
async function checkedOut(git: Git, head: string, name: string, stored: PathContent): Promise<PathContent> {
  if (stored.kind !== 'file') return stored;
  return { ...stored, bytes: await git.bytes(['cat-file', '--filters', `${head}:${name}`]) };
}

/** An ignored file that the agent wrote with a file tool is work, unlike a build's output. Gives what each held before. */
async function ignoredEdits(git: Git, { record, store }: SurveyParts): Promise<Map<string, PathContent | undefined>> {
  const ledgers = git.folder === record.place.folder ? record.sessions.map((id) => store.ledger(id)) : [];
  const writes = changesIn(ledgers.flatMap((ledger) => ledger.history().turns)).filter(
    ({ write, time, path }) => write && time >= record.madeAt && nameIn(git.folder, path),
  );
  const byName = Map.groupBy(writes, ({ path }) => nameIn(git.folder, path) ?? '');
  if (byName.size === 0) return new Map();
  const { stdout } = await git.attempt(
    ['check-ignore', '-z', '--stdin'],
    asInput([...byName.keys()].map((name) => `./${name}`)),
  );
  return new Map(
    namesIn(stdout).flatMap((listed) => {
      const name = listed.slice(2);
      const first = byName.get(name)?.[0];
      return first ? [[name, itemOf(first.path, first.before, store.ledger(first.session))]] : [];
    }),
  );
}
