import { appendFileSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ReinsError } from '../../core/errors';
import type { Item, Snapshot } from '../../core/undo/change';
import { type History, historyOf, LEDGER_VERSION, type LedgerRecord } from '../../core/undo/history';
import { ledgerFolder, PRIVATE_FILE, PRIVATE_FOLDER } from './folders';
import { hashOf } from './hash';
import { asLine, recordsIn } from './json-lines';
import { quietly } from './quietly';

/** One session's changes: an append-only list, and beside it the contents that the list names. */
export class Ledger {
  /** The bytes of content that this object has added. */
  stored = 0;
  private readonly file: string;
  private readonly contents: string;

  constructor(store: string, sessionId: string) {
    this.file = join(ledgerFolder(store, sessionId), 'ledger.jsonl');
    this.contents = join(ledgerFolder(store, sessionId), 'contents');
  }

  append(record: LedgerRecord): void {
    this.create();
    appendFileSync(this.file, asLine(record), PRIVATE_FILE);
  }

  snapshot(item: Item | undefined): Snapshot | undefined {
    if (item?.kind !== 'file') return item;
    const hash = hashOf(item.bytes);
    const file = join(this.contents, hash);
    if (statSync(file, { throwIfNoEntry: false })?.size !== item.bytes.length) {
      this.create();
      writeFileSync(file, item.bytes, PRIVATE_FILE);
      this.stored += item.bytes.length;
    }
    return { kind: 'file', hash, mode: item.mode };
  }

  /** Undefined where it is missing or damaged. */
  content(hash: string): Uint8Array | undefined {
    const bytes = quietly(() => readFileSync(join(this.contents, hash)));
    return bytes && hashOf(bytes) === hash ? bytes : undefined;
  }

  history(): History {
    const records = existsSync(this.file) ? [...recordsIn<LedgerRecord>(readFileSync(this.file))] : [];
    if (records.some((record) => record.type === 'ledger' && record.version > LEDGER_VERSION)) {
      throw new ReinsError('store', 'A newer Reins recorded these changes. Update Reins to undo them.', {
        file: this.file,
      });
    }
    return historyOf(records);
  }

  /** Checked at each write, since clean-up may remove the ledger of a session that is open but idle. */
  private create(): void {
    if (existsSync(this.contents)) return;
    mkdirSync(this.contents, PRIVATE_FOLDER);
    appendFileSync(this.file, asLine({ type: 'ledger', version: LEDGER_VERSION }), PRIVATE_FILE);
  }
}
