import * as z from 'zod';
import { ToolError } from '../../base/errors';
import { changeAction } from '../../files/edit/change-action';
import type { Editing, PlannedChange, Planner } from '../../files/edit/plan';
import type { FileServices } from '../../files/file-services';
import { onLookAlikes } from '../../files/look-alike';
import { replacementsForHunks } from '../../files/match/hunks';
import { type FilePatch, parsePatch } from '../../files/match/patch';
import { targetOf } from '../../files/open-file';
import { defineTool, type Tool } from '../../tool-api/tool';

const DESCRIPTION = `Add, change, move or delete files. The patch applies wholly or not at all.
*** Begin Patch
*** Add File: new.py
+every line after a plus
*** Update File: old.py
*** Move to: renamed.py
@@ def enclosing():
 unchanged line
-removed line
+added line
*** Delete File: unused.py
*** End Patch
"Move to" and the text after @@ are optional. Start each hunk with @@ and give about 3 unchanged lines around the \
change, copied from the file without read's line numbers, so that it matches in exactly one place. Encodings and line \
endings are kept. In a notebook, edit inside one cell.`;

const schema = z.object({ patchText: z.string() });

export function applyPatchTool(services: FileServices): Tool {
  return defineTool({
    name: 'apply_patch',
    permission: 'edit',
    schema,
    synonyms: { input: 'patchText', patch: 'patchText', diff: 'patchText' },
    describe: ({ model }) => (model.prefersPatches ? DESCRIPTION : undefined),
    prepare({ patchText }, context) {
      const { workspace } = context;
      const given = parsePatch(patchText);
      // A patch that deletes a look-alike is refused, since a wrong guess would cost a whole file.
      const updated = given.filter(({ kind }) => kind === 'update').map(({ path }) => path);
      return onLookAlikes('edit', updated, { workspace, disk: services.disk }, (actual) => {
        const patches = given.map((one) => (one.kind === 'update' ? { ...one, path: actual(one.path) } : one));
        const paths = patches.flatMap((one) => ('moveTo' in one && one.moveTo ? [one.path, one.moveTo] : one.path));
        return changeAction(services, context, paths, async (planner) => {
          const changes: PlannedChange[] = [];
          for (const patch of oncePerFile(patches, (path) => targetOf(path, workspace, services).real)) {
            changes.push(await plan(patch, planner));
          }
          return changes;
        });
      });
    },
  });
}

/** Two updates of one file are one update, and a file that is deleted and added is overwritten. */
function oncePerFile(patches: readonly FilePatch[], realPath: (path: string) => string): FilePatch[] {
  const byFile = new Map<string, FilePatch>();
  const twice = (path: string) => new ToolError(`The patch names ${path} twice. Put its changes in one section.`);
  for (const patch of patches) {
    const file = realPath(patch.path);
    const earlier = byFile.get(file);
    if (!earlier || (earlier.kind === 'delete' && patch.kind === 'add')) byFile.set(file, patch);
    else if (earlier.kind === 'update' && patch.kind === 'update' && !earlier.moveTo) {
      byFile.set(file, { ...patch, hunks: [...earlier.hunks, ...patch.hunks] });
    } else throw twice(patch.path);
  }
  const taken = new Set(byFile.keys());
  for (const [file, patch] of byFile) {
    if (patch.kind !== 'update' || !patch.moveTo || realPath(patch.moveTo) === file) continue;
    if (taken.has(realPath(patch.moveTo))) throw twice(patch.moveTo);
    taken.add(realPath(patch.moveTo));
  }
  return [...byFile.values()];
}

function plan(patch: FilePatch, planner: Planner): Promise<PlannedChange> {
  if (patch.kind === 'add') return planner.write(patch.path, patch.text);
  if (patch.kind === 'delete') return planner.remove(patch.path);
  const editing: Editing = (content, mayShow) => {
    try {
      return replacementsForHunks(content.text, patch.hunks, mayShow);
    } catch (error) {
      throw error instanceof ToolError ? new ToolError(`${patch.path}: ${error.message}`) : error;
    }
  };
  if (!patch.moveTo) return planner.edit(patch.path, editing);
  return planner.move(patch.path, patch.moveTo, patch.hunks.length > 0 ? editing : undefined);
}
