import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, quietly, ToolError } from '../../../core/base/errors';
import { newId } from '../../../core/base/ids';
import type { Workspace } from '../../../core/base/workspace';
import { sameBytes } from '../../../core/text/codec';
import { hashIn, type PathContent } from '../../../core/undo/ledger/change';
import { PartlyApplied, type ToolWrite } from '../../../core/undo/ledger/journal';
import { outermostRoots } from '../folders';
import { dropIntent, saveIntent, type ToolIntent } from '../intents';
import { announceWrite } from './activity-records';
import type { ObservedChange, Recorder } from './recorder';

const modeOf = (path: string) => quietly(() => statSync(path).mode & 0o7777);
const fileOf = (bytes?: Uint8Array, mode?: number): PathContent | undefined => bytes && { kind: 'file', bytes, mode };

export const notRecorded = (error: unknown) =>
  new ToolError(
    `The call was not applied, because Reins could not store what is needed to undo it (${messageOf(error)}). Tell the user.`,
  );

/** The record of one tool call's writes. It is made under the write lock, before any of them. */
export class ToolWriteRecord {
  private readonly observed: (ObservedChange & { movedFrom?: string })[];
  private readonly intent: ToolIntent;

  constructor(
    writes: readonly ToolWrite[],
    private readonly workspace: Workspace,
    private readonly recorder: Recorder,
  ) {
    const { ledger, turn } = recorder;
    const folders = new Set(writes.flatMap(({ path, unsaved }) => (unsaved ? [] : missingFolders(dirname(path)))));
    this.observed = [
      ...[...folders].map((path): ObservedChange => ({ path, after: { kind: 'folder', mode: 0o755 } })),
      ...writes.map(({ before, after, ...write }) => {
        const mode = write.unsaved ? undefined : modeOf(write.path);
        return { ...write, before: fileOf(before, mode), after: fileOf(after, mode) };
      }),
    ];
    try {
      const changes = this.observed.map((change) => ({
        ...change,
        before: ledger.snapshot(change.before),
        after: ledger.snapshot(change.after),
      }));
      this.intent = { type: 'tool', id: newId('write'), time: Date.now(), session: ledger.session, turn, changes };
      saveIntent(workspace.store, outermostRoots(workspace), this.intent);
    } catch (error) {
      throw notRecorded(error);
    }
    for (const { path, unsaved } of writes) if (!unsaved) announceWrite(workspace.store, { path, by: ledger.session });
  }

  /** Moves the changes into the ledger, and returns those that are on disk. */
  succeeded(): ObservedChange[] {
    return this.close(() => true);
  }

  /** A failed call rolls back its writes. This records those that the rollback could not remove. */
  failed(error: unknown): ObservedChange[] {
    const stands = ({ path, after, unsaved }: ObservedChange) => {
      if (unsaved || after?.kind !== 'file') return !unsaved && existsSync(path) === !!after;
      return quietly(() => sameBytes(readFileSync(path), after.bytes)) ?? false;
    };
    return this.close((change) => error instanceof PartlyApplied && stands(change));
  }

  private close(wasMade: (change: ObservedChange) => boolean): ObservedChange[] {
    const { workspace, recorder, intent, observed } = this;
    const made = intent.changes.flatMap(({ movedFrom: _, ...change }, index) => {
      const seen = observed[index];
      if (!seen || !wasMade(seen)) return [];
      const mode = change.unsaved ? undefined : modeOf(change.path);
      for (const { after } of [seen, change]) if (after && after.kind !== 'link' && mode) after.mode = mode;
      return { seen, change };
    });
    const changes = made.map(({ change }) => change);
    // Where the ledger cannot be written, the intent stays for the next undo or run to finish.
    if (recorder.toolChanged(changes, intent.id)) dropIntent(workspace.store, intent);
    for (const { path, after } of changes.filter(({ unsaved, after }) => !unsaved && after?.kind !== 'folder'))
      announceWrite(workspace.store, { path, by: intent.session, hash: () => hashIn(after) });
    return made.map(({ seen }) => seen).filter(({ unsaved }) => !unsaved);
  }
}

/** Outermost first. */
function missingFolders(folder: string): string[] {
  return existsSync(folder) || folder === dirname(folder) ? [] : [...missingFolders(dirname(folder)), folder];
}
