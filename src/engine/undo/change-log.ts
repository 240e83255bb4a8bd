import { withLf } from '../../core/text/lines';
import type { LedgerHistory } from '../../core/undo/ledger/history';
import { edited } from '../../core/undo/merge/hunks';
import { linesOf } from '../../core/undo/merge/merge';
import { lastOpenTurn, selectRedo } from '../../core/undo/selection';
import { Undo } from '../../core/undo/undo';
import { diskFiles } from '../../node/disk-files';
import { openUndoStore } from '../../node/undo/store';
import { openWorkspace } from '../../node/workspace';
import type { Host } from '../host';

export const lastChangingTurn = ({ turns }: LedgerHistory) =>
  turns.findLast((turn) => turn.changes.some(({ doubt }) => !doubt));

const QUERIES = {
  changes: (ledgers) => ledgers.history().turns,
  undos: (ledgers) => ledgers.history().operations,
  unreviewed: (ledgers, path) => ledgers.unreviewed(path),
  'last-change': (ledgers) => [lastChangingTurn(ledgers.history())],
  'next-undo': (ledgers) => [lastOpenTurn(ledgers.history())],
  'next-redo': (ledgers) => selectRedo(ledgers.history())?.turns ?? [],
  'closed-buffers': (ledgers) => ledgers.closedBuffers().map(({ operation }) => operation),
} satisfies Record<string, (ledgers: Undo, path?: string) => readonly ({ session: string } | undefined)[]>;

export type ChangeQuery = keyof typeof QUERIES;

/** A view of what some sessions have changed. To change files, use `Session.undo`. */
export class ChangeLog {
  constructor(private readonly ledgers: Undo) {}

  /** The unreviewed hunks of a file, as it is now. */
  marks = (path: string) => this.ledgers.marks(path);
  followRename = (from: string, to: string) => this.ledgers.followRename(from, to);
  /** Makes changes undoable again that were gone at the last undo and are back, as after a change of branch. */
  reopenReturned = () => this.ledgers.reopenReturned();

  /** The ids of the sessions that have such a record. `path` narrows `unreviewed` to one file. */
  sessionsWith(query: ChangeQuery, path?: string): string[] {
    return [...new Set(QUERIES[query](this.ledgers, path).flatMap((record) => record?.session ?? []))];
  }

  /** A file's present text without its unreviewed hunks. Undefined where it has none. */
  async withoutMarks(path: string, text: string): Promise<string | undefined> {
    const edits = (await this.marks(path)).map(({ lines, removed }) => ({ span: lines, lines: removed }));
    return edits.length > 0 ? edited(linesOf(withLf(text)), edits).join('') : undefined;
  }
}

export function openChangeLog(host: Host, sessionIds: readonly string[]): ChangeLog {
  const [roots, files] = [host.roots(), host.editor?.files ?? diskFiles];
  const store = openUndoStore(openWorkspace(roots[0] ?? '/', host.env, roots), files);
  return new ChangeLog(new Undo(store, files, sessionIds));
}
