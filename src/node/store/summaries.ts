import { readdirSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { messageOf, quietly } from '../../core/base/errors';
import type { LogHeader, SessionSummary } from '../../protocol/entries';
import { entryIn, headerIn, typeIn } from './log-format';
import { linesIn } from './log-lines';
import { readPrivateJson, writePrivateJson } from './private-file';

export const LOG_ENDING = '.jsonl';
const INDEX_VERSION = 2;

type Indexed = [size: number, updated: number, root: string, title: string, ending?: SessionSummary['ending'] | null];

/** Lists a folder of logs. Its index is only a cache: whatever it lacks or has wrong is read from the logs. */
export function summariesIn(folder: string): SessionSummary[] {
  const indexFile = join(folder, 'index.json');
  const known = readIndex(indexFile);
  const index: Record<string, Indexed> = {};
  const summaries: SessionSummary[] = [];
  let isStale = false;
  for (const name of namesIn(folder)) {
    const [id, file] = [name.slice(0, -LOG_ENDING.length), folder + sep + name];
    let updated = 0;
    try {
      const { size, mtimeMs } = statSync(file);
      updated = mtimeMs;
      const cached = known[id];
      const isFresh = cached?.[0] === size && cached[1] === updated;
      const row = isFresh ? cached : rowOf(file, size, updated);
      isStale ||= !isFresh;
      index[id] = row;
      // A session in which nothing was ever said has no title, and is not worth listing.
      if (row[3]) summaries.push({ id, root: row[2], title: row[3], updated, ending: row[4] ?? undefined });
    } catch (error) {
      const [, , root = '', title = id] = known[id] ?? [];
      if (known[id]) index[id] = [-1, updated, root, title];
      summaries.push({ id, root, title, updated, unreadable: messageOf(error) });
    }
  }
  // Without the index the next listing is only slower.
  if (isStale) quietly(() => writePrivateJson(indexFile, INDEX_VERSION, { sessions: index }));
  return summaries.sort((a, b) => b.updated - a.updated || (a.id < b.id ? 1 : -1));
}

function rowOf(file: string, size: number, updated: number): Indexed {
  let header: LogHeader | undefined;
  let title: string | undefined;
  let ending: SessionSummary['ending'];
  let [wasUsed, wasRewound] = [false, false];
  for (const line of linesIn(file)) {
    header ??= headerIn(line, file);
    const type = typeIn(line);
    const entry = type === 'title' || type === 'turn-end' ? entryIn(line) : undefined;
    if (entry?.type === 'title') title = entry.title;
    if (type === 'user') [wasUsed, ending] = [true, 'unfinished'];
    // A worktree can be applied before any message, and that can be undone.
    if (type === 'note' && header.project) wasUsed = true;
    if (type === 'rewind') wasRewound = true;
    if (type === 'turn-end') {
      ending = entry?.type === 'turn-end' && entry.outcome !== 'done' ? entry.outcome : undefined;
      wasRewound = false;
    }
  }
  title ??= wasUsed ? 'Untitled' : '';
  return [size, updated, header?.project ?? header?.root ?? '', title, wasRewound ? undefined : ending];
}

function namesIn(folder: string): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })) return [];
  return readdirSync(folder).filter((name) => name.endsWith(LOG_ENDING));
}

function readIndex(file: string): Record<string, Indexed | undefined> {
  const sessions = readPrivateJson<{ sessions: Record<string, Indexed> }>(file, INDEX_VERSION)?.sessions ?? {};
  return Object.values(sessions).every(Array.isArray) ? sessions : {};
}
