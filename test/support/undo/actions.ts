import type { Workspace } from '../../../src/core/base/workspace';
import type { Journal } from '../../../src/core/undo/ledger/journal';
import { lastOpenTurn, selectRedo, selectTurns } from '../../../src/core/undo/selection';
import { Undo } from '../../../src/core/undo/undo';
import { diskFiles } from '../../../src/node/disk-files';
import { fileToolsIn } from '../file-tools';

const PATCH = [
  ...['*** Update File: f.txt', '@@', '-line 1.', '+a much longer first line'],
  ...['*** Update File: run.sh', '*** Move to: bin/start.sh', '@@', '-echo the old words', '+echo new'],
  ...['*** Delete File: gone.txt', '*** Add File: new/deep/made.txt', '+made'],
];

/** One turn of a real tool, or an undo or redo of session "one", with no model and no session around it. */
export async function act(action: string, workspace: Workspace, journal: Journal): Promise<void> {
  if (action === 'edit' || action === 'patch') {
    const tools = fileToolsIn(workspace, { journal });
    journal.turnStarts(action);
    await (action === 'edit' ? tools.edit('f.txt', 'line 2.\nline 3.', 'two') : tools.patch(...PATCH));
    await journal.turnEnds();
    return;
  }
  const store = await journal.store();
  if ((await store.recover('one'))?.direction === action) return;
  const undo = new Undo(store, diskFiles, ['one']);
  const turn = lastOpenTurn(undo.history());
  const selection = action === 'redo' ? selectRedo(undo.history()) : turn && selectTurns([turn]);
  const { conflicts = [] } = selection ? await undo.apply(await undo.plan(selection)) : {};
  if (conflicts.length > 0) throw new Error(conflicts.map(({ path, reason }) => `${path}: ${reason}`).join('\n'));
}
