import { randomUUID } from 'node:crypto';
import { dirname, join } from 'node:path';
import { ToolError } from '../../base/errors';
import { sameBytes, UTF8 } from '../../text/codec';
import { PartlyApplied, type ToolWrite } from '../../undo/ledger/journal';
import type { FileServices } from '../file-services';
import { causeOf, checkStillLeadsThere, type OpenFile } from '../open-file';
import type { PlannedChange } from './plan';

/** Makes all of the changes or none, and only to files that are still as they were when the changes were planned. */
export function commit(changes: readonly PlannedChange[], services: FileServices, signal?: AbortSignal): Promise<void> {
  return services.journal.recordWrites(changes.flatMap(writesOf), () => makeAll(changes, services), signal);
}

async function makeAll(changes: readonly PlannedChange[], services: FileServices): Promise<void> {
  const transaction = new Transaction(services);
  // Each file is checked again just before its own write, since writing to an editor takes time.
  for (const change of changes.slice(1)) await checkUnchanged(change, services);
  for (const change of changes) {
    try {
      await checkUnchanged(change, services);
      await transaction.make(change);
    } catch (error) {
      const cause =
        error instanceof ToolError ? error.message : `${change.file.shown} cannot be written: ${causeOf(error)}.`;
      if (await transaction.rollBack()) throw new ToolError(`${cause} The call was not applied.`);
      throw new PartlyApplied(`${cause} Some of its changes could not be rolled back: check each file.`);
    }
  }
  await transaction.finish();
}

async function checkUnchanged({ file, movedTo }: PlannedChange, services: FileServices): Promise<void> {
  for (const expected of movedTo ? [file, movedTo] : [file]) {
    checkStillLeadsThere(expected, services);
    if (await isAsOpened(expected, services)) continue;
    throw new ToolError(`${expected.shown} changed while this call was waiting. Read it again and keep those changes.`);
  }
}

async function isAsOpened({ real, bytes, unsaved }: OpenFile, { files }: FileServices): Promise<boolean> {
  if (files.refresh) await files.refresh(real);
  if (files.unsavedText(real) !== unsaved) return false;
  if (unsaved !== undefined) return true;
  const now = await files.readBytes(real);
  return now && bytes ? sameBytes(now, bytes) : now === bytes;
}

function writesOf({ file, after, movedTo }: PlannedChange): ToolWrite[] {
  const write = { path: file.real, before: file.bytes };
  if (movedTo) return [write, { path: movedTo.real, after: after?.bytes ?? file.bytes, movedFrom: file.real }];
  return [{ ...write, after: after?.bytes, ...(file.unsaved !== undefined && { unsaved: true }) }];
}

class Transaction {
  private readonly rollbackSteps: (() => Promise<void>)[] = [];
  private readonly setAside: string[] = [];

  constructor(private readonly services: FileServices) {}

  async make({ file, after, movedTo }: PlannedChange): Promise<void> {
    if (movedTo) await this.move(file.real, movedTo.real);
    if (after && !(file.bytes && sameBytes(file.bytes, after.bytes)))
      await this.write({ ...file, real: (movedTo ?? file).real }, after.bytes);
    if (after || movedTo) return;
    // Renaming instead of deleting lets a rollback restore the mode and hard links, even on a full disk.
    const aside = join(dirname(file.real), `.reins-deleted-${randomUUID()}`);
    await this.move(file.real, aside);
    this.setAside.push(aside);
  }

  async finish(): Promise<void> {
    await Promise.allSettled(this.setAside.map((path) => this.services.files.remove(path)));
  }

  /** False if a step could not be rolled back. */
  async rollBack(): Promise<boolean> {
    let whole = true;
    for (const step of this.rollbackSteps.toReversed()) {
      await step().catch(() => {
        whole = false;
      });
    }
    return whole;
  }

  private async write({ real, bytes: old, unsaved }: OpenFile, bytes: Uint8Array): Promise<void> {
    const { files } = this.services;
    if (unsaved !== undefined) {
      await files.replaceUnsavedText(real, UTF8.decode(bytes));
      const written = files.unsavedText(real);
      this.rollbackSteps.push(async () => {
        if (files.unsavedText(real) !== written) throw new Error('The user has typed since.');
        await files.replaceUnsavedText(real, unsaved);
      });
      return;
    }
    if (!old) this.noteNewFolders(dirname(real));
    await files.writeBytes(real, bytes);
    this.rollbackSteps.push(() => (old ? files.writeBytes(real, old) : files.remove(real)));
  }

  private async move(from: string, to: string): Promise<void> {
    const { files } = this.services;
    this.noteNewFolders(dirname(to));
    await files.move(from, to);
    this.rollbackSteps.push(() => files.move(to, from));
  }

  private noteNewFolders(folder: string): void {
    const { disk, files } = this.services;
    if (disk.info(folder) || dirname(folder) === folder) return;
    this.noteNewFolders(dirname(folder));
    this.rollbackSteps.push(async () => {
      if (disk.info(folder)) await files.remove(folder);
    });
  }
}
