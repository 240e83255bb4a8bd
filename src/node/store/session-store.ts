import { appendFileSync, closeSync, openSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { codeOf, messageOf, ReinsError } from '../../core/base/errors';
import { newId } from '../../core/base/ids';
import type { SessionStore } from '../../core/thread/store';
import { type Entry, LOG_VERSION, type LogHeader, replyText } from '../../protocol/entries';
import { ledgerFolder } from '../undo/folders';
import { isSameFolder } from '../workspace';
import { dropLease, takeLease } from './lease';
import { LogFile } from './log-file';
import { entryIn, headerIn, lineOf, typeIn } from './log-format';
import { linesIn } from './log-lines';
import { LOG_ENDING, summariesIn } from './summaries';

const BYTES_BETWEEN_PAUSES = 4 << 20;

const newHeader = (root: string, project?: string): LogHeader => ({
  type: 'session',
  version: LOG_VERSION,
  id: newId('ses'),
  root,
  ...(project && { project }),
  time: Date.now(),
});

const noSuchSession = (id: string) =>
  new ReinsError('usage', `There is no session "${id}". "reins sessions" lists them.`);

export function openSessionStore(store: string): SessionStore {
  const folder = join(store, 'sessions');

  function fileOf(id: string): string {
    if (!/^[\w-]+$/.test(id)) throw noSuchSession(id);
    return join(folder, id + LOG_ENDING);
  }

  function open(id: string, fallbackRoot = ''): LogFile {
    const file = fileOf(id);
    try {
      const [first] = linesIn(file);
      return LogFile.open(file, { ...(first ? headerIn(first, file) : newHeader(fallbackRoot)), id });
    } catch (error) {
      if (error instanceof ReinsError) throw error;
      if (codeOf(error) === 'ENOENT') throw noSuchSession(id);
      throw new ReinsError('store', `${file} cannot be read (${messageOf(error)}). It is left as it is.`);
    }
  }

  return {
    open,
    create(root) {
      const header = newHeader(root);
      return new LogFile(fileOf(header.id), header);
    },
    createInWorktree(root, project) {
      const header = newHeader(root, project);
      const log = new LogFile(fileOf(header.id), header);
      log.storeHeader();
      return log;
    },
    list({ roots } = {}) {
      const all = summariesIn(folder);
      if (!roots) return all;
      // An unreadable log has no known root, and is shown everywhere so that it does not seem lost.
      const isWanted = (root: string) => root === '' || roots.some((wanted) => isSameFolder(wanted, root));
      const wantedRoots = new Set([...new Set(all.map(({ root }) => root))].filter(isWanted));
      return all.filter(({ root }) => wantedRoots.has(root));
    },
    async search(ids, text) {
      const found: string[] = [];
      for (const id of ids) {
        if (await isSaidIn(fileOf(id), text.toLowerCase()).catch(() => false)) found.push(id);
      }
      return found;
    },
    fork(id, before) {
      const { header, entries } = open(id);
      const cut = entries.findIndex((entry) => entry.id === before);
      const kept = cut < 0 ? entries : entries.slice(0, cut);
      const title = `${entries.findLast((entry) => entry.type === 'title')?.title ?? 'Untitled'} (fork)`;
      const copy = newHeader(header.root, header.project);
      const descriptor = openSync(fileOf(copy.id), 'wx', 0o600);
      try {
        for (const each of [copy, ...kept, { type: 'title', id: newId('ent'), time: Date.now(), title } as const])
          appendFileSync(descriptor, lineOf(each));
      } finally {
        closeSync(descriptor);
      }
      return copy.id;
    },
    delete(id) {
      const file = fileOf(id);
      takeLease(`${file}.lock`, file);
      rmSync(file, { force: true });
      rmSync(ledgerFolder(store, id), { recursive: true, force: true });
      dropLease(`${file}.lock`);
    },
  };
}

/** `wanted` is in lower case. Pauses before each log and within a long one, so that the editor stays responsive. */
async function isSaidIn(file: string, wanted: string): Promise<boolean> {
  const asLogged = JSON.stringify(wanted).slice(1, -1);
  let nextPause = 0;
  for (const line of linesIn(file)) {
    if (line.start >= nextPause) nextPause = await setImmediate(line.start + BYTES_BETWEEN_PAUSES);
    if (typeIn(line) === 'result' || !line.bytes.toString().toLowerCase().includes(asLogged)) continue;
    const entry = entryIn(line);
    if (entry && wordsOf(entry).toLowerCase().includes(wanted)) return true;
  }
  return false;
}

function wordsOf(entry: Entry): string {
  if (entry.type === 'user') return entry.typed ?? entry.text;
  if (entry.type === 'title') return entry.title;
  return entry.type === 'reply' ? replyText(entry.parts) : '';
}
