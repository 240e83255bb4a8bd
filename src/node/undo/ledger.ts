import { appendFileSync, existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { quietly, ReinsError } from '../../core/base/errors';
import type { PathContent, Snapshot } from '../../core/undo/ledger/change';
import { historyOf, type LedgerHistory } from '../../core/undo/ledger/history';
import { LEDGER_VERSION, type LedgerRecord } from '../../core/undo/ledger/records';
import type { SessionLedger } from '../../core/undo/ledger/store';
import { hashOf, ledgerFolder, PRIVATE_FILE, PRIVATE_FOLDER, writeOrRemove } from './folders';
import { asLine, recordsIn } from './json-lines';

/** One session's changes: an append-only list, and beside it the contents that the list names. */
export class Ledger implements SessionLedger {
  /** The bytes of content that this object has added. */
  stored = 0;
  private readonly file: string;
  private readonly contents: string;

  private cached?: { stamp: string; history: LedgerHistory };
  private wroteVersion = false;

  constructor(
    store: string,
    readonly session: string,
  ) {
    this.file = join(ledgerFolder(store, session), 'ledger.jsonl');
    this.contents = join(ledgerFolder(store, session), 'contents');
  }

  append(...records: LedgerRecord[]): void {
    this.create();
    appendFileSync(this.file, records.map(asLine).join(''), PRIVATE_FILE);
  }

  snapshot(item: PathContent | undefined): Snapshot | undefined {
    if (item?.kind !== 'file') return item;
    const hash = hashOf(item.bytes);
    const file = join(this.contents, hash);
    if (statSync(file, { throwIfNoEntry: false })?.size !== item.bytes.length) {
      this.create();
      writeOrRemove(file, item.bytes);
      this.stored += item.bytes.length;
    }
    return { kind: 'file', hash, mode: item.mode };
  }

  content(hash: string): Uint8Array | undefined {
    const bytes = quietly(() => readFileSync(join(this.contents, hash)));
    return bytes && hashOf(bytes) === hash ? bytes : undefined;
  }

  history(): LedgerHistory {
    const stats = statSync(this.file, { throwIfNoEntry: false });
    const stamp = `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`;
    if (this.cached?.stamp === stamp) return this.cached.history;
    const records = stats ? [...recordsIn<LedgerRecord>(readFileSync(this.file))] : [];
    if (records.some((record) => record.type === 'ledger' && record.version > LEDGER_VERSION)) {
      throw new ReinsError('store', 'A newer Reins recorded these changes. Update Reins to undo them.', {
        file: this.file,
      });
    }
    this.cached = { stamp, history: historyOf(this.session, records) };
    return this.cached.history;
  }

  /** Checked at each write, since clean-up may remove the ledger of a session that is open but idle. */
  private create(): void {
    if (this.wroteVersion && existsSync(this.contents)) return;
    mkdirSync(this.contents, PRIVATE_FOLDER);
    // Also appended to a ledger that an older Reins began, so that the older one refuses the new records.
    appendFileSync(this.file, asLine({ type: 'ledger', version: LEDGER_VERSION }), PRIVATE_FILE);
    this.wroteVersion = true;
  }
}
