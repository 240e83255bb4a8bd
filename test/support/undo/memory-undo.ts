import { hash } from 'node:crypto';
import type { PathContent } from '../../../src/core/undo/ledger/change';
import { historyOf } from '../../../src/core/undo/ledger/history';
import { recordsOf } from '../../../src/core/undo/ledger/intent';
import type { LedgerRecord } from '../../../src/core/undo/ledger/records';
import type { SessionLedger, UndoStore } from '../../../src/core/undo/ledger/store';
import { Undo } from '../../../src/core/undo/undo';

const fileOf = (text?: string, mode?: number): PathContent | undefined =>
  text === undefined ? undefined : { kind: 'file', bytes: Buffer.from(text), mode };
const textOf = (item?: PathContent) => (item?.kind === 'file' ? Buffer.from(item.bytes).toString() : undefined);
const hashOf = (bytes: Uint8Array) => hash('sha1', bytes);

function memoryLedger(session: string) {
  const lines: string[] = [];
  const contents = new Map<string, Uint8Array>();
  let history: ReturnType<typeof historyOf> | undefined;
  const forget = () => {
    history = undefined;
  };
  const ledger: SessionLedger = {
    history() {
      history ??= historyOf(session, JSON.parse(`[${lines}]`));
      return history;
    },
    append(...records: LedgerRecord[]) {
      lines.push(...records.map((record) => JSON.stringify(record)));
      forget();
    },
    snapshot(item) {
      if (item?.kind !== 'file') return item;
      contents.set(hashOf(item.bytes), item.bytes);
      return { kind: 'file', hash: hashOf(item.bytes), mode: item.mode };
    },
    content: (name) => contents.get(name),
  };
  return { ...ledger, forget };
}

/** The real undo over a disk, an editor and ledgers that live in memory, so that a long run takes seconds. */
export function memoryUndo(sessions = ['one', 'two']) {
  const [disk, buffers] = [new Map<string, string>(), new Map<string, string>()];
  const ledgers = new Map(sessions.map((session) => [session, memoryLedger(session)]));
  let time = 0;
  const put = (path: string, text: string | undefined, unsaved?: boolean) => {
    if (text === undefined) for (const place of [disk, buffers]) place.delete(path);
    else (unsaved ? buffers : disk).set(path, text);
  };
  const store: UndoStore = {
    ledger: (session) => ledgers.get(session),
    hash: hashOf,
    item: (path) => fileOf(disk.get(path), 0o644),
    pathsIn: () => [],
    recover: async () => undefined,
    locked: (work) => work(),
    saveInTrash: () => undefined,
    async perform(intent, steps) {
      for (const { path, wanted, unsaved, underBuffer } of steps) {
        if (underBuffer && !wanted) disk.delete(path);
        else put(path, textOf(wanted), unsaved);
      }
      for (const [session, record] of recordsOf({ ...intent, time: ++time }, [])) ledgers.get(session).append(record);
      return { done: [...steps], conflicts: [] };
    },
  };
  const open = () => new Undo(store, { unsavedText: (path) => buffers.get(path), encodingOf: () => 'utf8' }, sessions);
  const world = {
    disk,
    buffers,
    undo: open(),
    /** What the user sees of a file. */
    text: (path: string) => buffers.get(path) ?? disk.get(path),
    /** The agent writes or removes a file, or with `unsaved` changes its buffer. */
    change(session: string, turn: string, path: string, text: string | undefined, unsaved?: boolean) {
      const ledger = ledgers.get(session);
      const [before, after] = [(unsaved ? buffers : disk).get(path), text].map((side) =>
        ledger.snapshot(fileOf(side, unsaved ? undefined : 0o644)),
      );
      ledger.append({ type: 'change', turn, time: ++time, path, before, after, unsaved });
      if (text === undefined) disk.delete(path);
      else put(path, text, unsaved);
    },
    reload() {
      for (const ledger of ledgers.values()) ledger.forget();
      world.undo = open();
    },
  };
  return world;
}
