import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf, messageOf, ReinsError } from '../../core/base/errors';
import { newId } from '../../core/base/ids';
import type { SessionStore } from '../../core/thread/store';
import { type Entry, LOG_VERSION, type LogHeader, replyText } from '../../protocol/entries';
import { ledgerFolder } from '../undo/folders';
import { isSameFolder } from '../workspace';
import { dropLease, takeLease } from './lease';
import { LogFile } from './log-file';
import { entriesIn, headerIn, lineOf, wholeLength } from './log-format';
import { LOG_ENDING, summariesIn } from './summaries';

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

  function bytesOf(id: string): Buffer {
    const file = fileOf(id);
    try {
      return readFileSync(file);
    } catch (error) {
      if (codeOf(error) === 'ENOENT') throw noSuchSession(id);
      throw new ReinsError('store', `${file} cannot be read (${messageOf(error)}). It is left as it is.`);
    }
  }

  function open(id: string, fallbackRoot = ''): LogFile {
    const bytes = bytesOf(id);
    const header = headerIn(bytes, fileOf(id)) ?? newHeader(fallbackRoot);
    return new LogFile(fileOf(id), { ...header, id }, entriesIn(bytes), wholeLength(bytes));
  }

  return {
    open,
    create(root, project) {
      const header = newHeader(root, project);
      return new LogFile(fileOf(header.id), header);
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
      const wanted = text.toLowerCase();
      const asLogged = JSON.stringify(wanted).slice(1, -1);
      const found: string[] = [];
      for (const id of ids) {
        const bytes = await readFile(fileOf(id)).catch(() => Buffer.alloc(0));
        if (!bytes.toString().toLowerCase().includes(asLogged)) continue;
        if (entriesIn(bytes).some((entry) => wordsOf(entry).toLowerCase().includes(wanted))) found.push(id);
      }
      return found;
    },
    fork(id, before) {
      const { header, entries } = open(id);
      const cut = entries.findIndex((entry) => entry.id === before);
      const kept = cut < 0 ? entries : entries.slice(0, cut);
      const title = `${entries.findLast((entry) => entry.type === 'title')?.title ?? 'Untitled'} (fork)`;
      const copy = newHeader(header.root, header.project);
      const lines = [copy, ...kept, { type: 'title', id: newId('ent'), time: Date.now(), title } as const].map(lineOf);
      writeFileSync(fileOf(copy.id), lines.join(''), { flag: 'wx', mode: 0o600 });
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

function wordsOf(entry: Entry): string {
  if (entry.type === 'user') return entry.typed ?? entry.text;
  if (entry.type === 'title') return entry.title;
  return entry.type === 'reply' ? replyText(entry.parts) : '';
}
